"""Who can be asked for help, and with which tools."""

import difflib
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from deerflow_nb.agent.context import prompt
from deerflow_nb.agent.tools import code, files, research, steering
from deerflow_nb.agent.tools.base import Tool, tool
from deerflow_nb.agent.tools.functions import function_tool
from deerflow_nb.config.load import Config
from deerflow_nb.config.settings import SubagentConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.skills.catalogue import Catalogue

ROLES = ("lead", "summary", "judge", "memory")
BUILT_IN = ("researcher", "coder", "reporter", "critic", "general-purpose")
_WORKING = [
    tool(code.python),
    tool(code.bash),
    tool(files.read_file),
    tool(files.write_file),
    tool(files.str_replace),
    tool(files.present_files, advertised=False),
    tool(research.web_search, concurrent=True),
    tool(research.web_fetch, concurrent=True),
    tool(research.search_sources, concurrent=True),
]
LEAD_ONLY = {item.name: item for item in (tool(steering.write_todos), tool(steering.ask_clarification))}
_DEERFLOW_ONLY_TOOLS = {"ls", "glob", "grep", "image_search", "view_image"}
_BY_THE_RUN = {"task", "skill", "find_tools", "use_tool", "generate_image", "generate_video"}


@dataclass(frozen=True)
class Member:
    config: SubagentConfig
    graph: Any = None  # a compiled LangGraph graph or a Workflow, in place of our own loop

    @property
    def is_workflow(self) -> bool:
        return hasattr(self.graph, "work_for")


@dataclass
class Team:
    skills: Catalogue
    tools: dict[str, Tool] = field(default_factory=dict)  # those that every agent may have
    members: dict[str, Member] = field(default_factory=dict)

    def tools_of(self, member: Member) -> dict[str, Tool]:
        allowed = member.config.tools
        return {name: item for name, item in self.tools.items() if allowed is None or name in allowed}


def assemble(
    config: Config,
    functions: Mapping[str, Callable[..., Any]],
    subagents: Mapping[str, Member],
    skills: Catalogue,
) -> Team:
    settings = config.settings
    own = [*map(_imported, settings.tools), *functions.values()]
    team = Team(skills, {item.name: item for item in _WORKING})
    for item in map(function_tool, own):
        if item.name in {*(built_in.name for built_in in _WORKING), *LEAD_ONLY, *_BY_THE_RUN}:
            raise ConfigError(f"`{item.name}` is the name of a built-in tool. Rename the function.")
        team.tools[item.name] = item
    configured = {
        name: Member(entry, _imported(entry.graph) if entry.graph else None)
        for name, entry in settings.subagents.agents.items()
    }
    for name, member in (
        {name: Member(SubagentConfig()) for name in BUILT_IN} | configured | dict(subagents)
    ).items():
        team.members[name] = member = _completed(name, member)
        unknown = set(member.config.tools or ()) - team.tools.keys() - _DEERFLOW_ONLY_TOOLS - _BY_THE_RUN
        if unknown and not config.mcp_servers:  # whose tools are known only once they are asked
            raise ConfigError(
                f"Sub-agent `{name}` lists unknown tools: {', '.join(sorted(unknown))}. "
                f"Choose from: {', '.join(team.tools)}."
            )
    roles = [*ROLES, *team.members]
    for role in settings.roles.keys() - roles:  # it may be a sub-agent that only another client adds
        if near := difflib.get_close_matches(role, roles, 1, cutoff=0.8):
            raise ConfigError(f"`roles` names `{role}`, which is no role. Did you mean `{near[0]}`?")
    return team


def _completed(name: str, member: Member) -> Member:
    config = member.config
    if name in BUILT_IN:
        description, _, role = prompt(f"roles/{name}").partition("\n\n")
        config = msgspec.structs.replace(
            config, description=config.description or description, system_prompt=config.system_prompt or role
        )
    if not re.fullmatch(r"[\w-]{1,64}", name):
        raise ConfigError(f"`{name}` cannot name a sub-agent. Use letters, digits, - and _.")
    if not config.description:
        raise ConfigError(f"Sub-agent `{name}` needs a description: the lead chooses by it.")
    if member.is_workflow:
        about = ". ".join(filter(None, [config.description.rstrip("."), member.graph.how_to_ask]))
        config = msgspec.structs.replace(config, description=about)
    elif member.graph is not None and not hasattr(member.graph, "ainvoke"):
        raise ConfigError(f"The graph of sub-agent `{name}` is not compiled. Give the result of .compile().")
    return Member(config, member.graph)


def _imported(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f"Cannot import `{path}` from deerflow.yaml: {error}. Write it as module:name."
        ) from None
