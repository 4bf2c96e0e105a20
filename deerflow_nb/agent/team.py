"""Who can be asked for help, and with which tools."""

import difflib
import pkgutil
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from deerflow_nb.agent.context import prompt
from deerflow_nb.agent.tools import code, files, steering
from deerflow_nb.agent.tools.base import Tool, tool
from deerflow_nb.agent.tools.functions import function_tool
from deerflow_nb.config.settings import Settings, SubagentConfig
from deerflow_nb.errors import ConfigError

ROLES = ("lead", "summary", "judge", "memory")
BUILT_IN = ("researcher", "coder", "reporter", "critic", "general-purpose")
_WORKING = [
    tool(code.python),
    tool(code.bash),
    tool(files.read_file),
    tool(files.write_file),
    tool(files.str_replace),
    tool(files.present_files, advertised=False),
]
LEAD_ONLY = {item.name: item for item in (tool(steering.write_todos), tool(steering.ask_clarification))}
_DEERFLOW_ONLY_TOOLS = {"ls", "glob", "grep", "image_search", "view_image", "web_search", "web_fetch"}


@dataclass(frozen=True)
class Member:
    config: SubagentConfig
    graph: Any = None  # a compiled LangGraph graph, in place of our own loop


@dataclass
class Team:
    tools: dict[str, Tool] = field(default_factory=dict)  # those that every agent may have
    members: dict[str, Member] = field(default_factory=dict)

    def tools_of(self, member: Member) -> dict[str, Tool]:
        allowed = member.config.tools
        return {name: item for name, item in self.tools.items() if allowed is None or name in allowed}


def assemble(
    settings: Settings, functions: Mapping[str, Callable[..., Any]], subagents: Mapping[str, Member]
) -> Team:
    own = [*map(_imported, settings.tools), *functions.values()]
    team = Team({item.name: item for item in _WORKING})
    for item in map(function_tool, own):
        if item.name in {*(built_in.name for built_in in _WORKING), *LEAD_ONLY, "task"}:
            raise ConfigError(f"`{item.name}` is the name of a built-in tool. Rename the function.")
        team.tools[item.name] = item
    configured = {
        name: Member(config, _imported(config.graph) if config.graph else None)
        for name, config in settings.subagents.agents.items()
    }
    for name, member in (
        {name: Member(SubagentConfig()) for name in BUILT_IN} | configured | dict(subagents)
    ).items():
        team.members[name] = member = _completed(name, member)
        if unknown := set(member.config.tools or ()) - team.tools.keys() - _DEERFLOW_ONLY_TOOLS:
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
    if member.graph is not None and not hasattr(member.graph, "ainvoke"):
        raise ConfigError(f"The graph of sub-agent `{name}` is not compiled. Give the result of .compile().")
    return Member(config, member.graph)


def _imported(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f"Cannot import `{path}` from deerflow.yaml: {error}. Write it as module:name."
        ) from None
