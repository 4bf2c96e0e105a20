"""Loading a skill on demand, and holding an agent to the tools that the skill allows."""

import asyncio
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent import figures, reading
from deerflow_nb.agent.context import AgentContext, RunContext
from deerflow_nb.agent.tools.base import Job, Refused, Tool, tool
from deerflow_nb.skills import finding
from deerflow_nb.skills.skill import Skill

LISTING_CHARS = 700
_ALWAYS_ALLOWED = {"skill", "write_todos", "ask_clarification", "present_files"}
_GO_BETWEENS = {"find_tools", "use_tool"}  # the tool that they lead to is checked


@dataclass(frozen=True)
class ServerTool(Tool):
    address: str = ""  # mcp__SERVER__TOOL, which unlike its name cannot be taken for another server's


def _offered(run: RunContext) -> list[Skill]:
    return run.team.skills.offered(run.settings.media.kinds)


def skill_tools(run: RunContext) -> list[Tool]:
    if not (offered := _offered(run)):
        return []
    # By the thread's first question, so that the tool's text stays the same and prompts stay cached.
    listed = finding.listing(offered, (*run.history, run.state)[0].start.prompt, LISTING_CHARS)
    about = f"Load a skill that fits before you work; other words search. {'; '.join(listed.splitlines())}"
    return [tool(skill, description=about)]


async def skill(job: Job, name: str) -> str:
    run = job.agent.run
    if name.strip("/ ").lower() in run.team.skills.skills:
        return await load(job.agent, run.team.skills.usable(name.strip("/ "), run.settings.media.kinds))
    if not (found := finding.search(_offered(run), name)):
        raise Refused("No skill matches those words.")
    return "Load one by its name:\n" + "\n".join(f"{item.name}: {item.description[:300]}" for item in found)


async def load(agent: AgentContext, chosen: Skill, by_user: bool = False) -> str:
    """Returns the skill's instructions, with its files in the sandbox."""
    run = agent.run
    body = await asyncio.to_thread(chosen.body)
    limit = None if chosen.allowed_tools is None else tuple(sorted(chosen.allowed_tools))
    for used in [
        chosen,
        *(other for other in run.team.skills.mentioned_in(body) if other.name != chosen.name),
    ]:
        await _attach(agent, used, limit if used is chosen else None, by_user)
    if figures.FOLDER in body:
        await figures.attach(run)
    only = (
        "" if limit is None else f"\n\nWith this skill, only these tools work: {', '.join(limit) or 'none'}."
    )
    return f"The skill `{chosen.name}`:\n\n{body}{only}"


async def _attach(agent: AgentContext, used: Skill, limit: tuple[str, ...] | None, by_user: bool) -> None:
    files, digest = await asyncio.to_thread(lambda: (used.files(), used.digest()))
    agent.run.emit(ev.SkillLoaded(used.name, digest, limit, by_user, agent=agent.id))
    for name, content in files.items():
        await reading.add_file(
            agent.run, f"{used.sandbox_folder.removeprefix('uploads/')}/{name}", content, "skill"
        )


def require_allowed(agent: AgentContext, name: str) -> None:
    """The lead's skills bind its sub-agents too, and no other skill widens the one that the user picked."""
    binding = [s for s in agent.run.state.skills if s.agent in (agent.id, ev.LEAD) and s.tools is not None]
    binding = [skill for skill in binding if skill.by_user] or binding
    allowed = {tool for skill in binding for tool in skill.tools or ()}
    allowed |= {"search_sources"} if allowed & {"read_file", "web_fetch"} else set()
    names = [name]
    if isinstance(called := agent.run.team.tools.get(name), ServerTool):
        names += [called.address, called.address.removeprefix("mcp__").replace("__", "_", 1)]
    patterns = allowed | _ALWAYS_ALLOWED | _GO_BETWEENS
    if binding and not any(fnmatchcase(each, pattern) for each in names for pattern in patterns):
        listed = ", ".join(sorted(allowed)) or "none"
        raise Refused(f"The skill `{binding[0].name}` does not allow `{name}`. It allows: {listed}.")


def with_our_paths(run: RunContext, call: ev.ToolCall) -> ev.ToolCall:
    """A model that knows DeerFlow writes its /mnt paths unprompted."""
    rewritten = {
        key: run.team.skills.rewrite_paths(value)
        for key, value in call.arguments.items()
        if key in ("code", "command", "path")
        and isinstance(value, str)
        and re.search("/mnt/(skills|user-data)", value)
    }
    return replace(call, arguments=call.arguments | rewritten) if rewritten else call
