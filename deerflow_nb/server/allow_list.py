"""Which MCP servers may be added over HTTP."""

import shlex
from collections.abc import Mapping
from typing import Any

from deerflow_nb.config import mcp
from deerflow_nb.config.server import ServerConfig
from deerflow_nb.errors import UsageError


def vet(given: Any, filled: Any, saved: Any, limits: ServerConfig) -> None:
    """`filled` is `given` with its masked values put back from `saved`."""
    if isinstance(saved, dict) and _reach(filled) == _reach(saved):
        return
    if given != filled:
        raise UsageError(
            "A saved key stays with the address or command that it was saved for. Give it again."
        )
    if names := sorted(mcp.variables_named(given)):
        raise UsageError(
            f"Over HTTP an entry cannot refer to ${names[0]}. Give the value, or use `%deerflow mcp add`."
        )
    if refusal := _refusal(given, limits):
        raise UsageError(f"{refusal} in your own deerflow.yaml, or use `%deerflow mcp add` in a cell.")


def vet_folder(entries: Mapping[str, Any]) -> None:
    """To approve a folder's file adds its servers. They start in that folder, where a listed command may differ."""
    for name, entry in entries.items():
        if isinstance(entry, dict) and (entry.get("command") or mcp.variables_named(entry)):
            raise UsageError(
                f"This folder's MCP server `{name}` starts a command or reads a variable, which cannot be "
                "approved over HTTP. Run `%deerflow trust` in a cell."
            )


def _reach(entry: Mapping[str, Any]) -> list[Any]:
    return [mcp.kind_of(entry), *(entry.get(key) or None for key in mcp.REACH)]


def _refusal(entry: Mapping[str, Any], limits: ServerConfig) -> str:
    """Whatever its type, and on or off, since either can be changed later."""
    if not any(entry.get(key) for key in ("command", "args", "env", "cwd")):
        return ""
    words = [entry.get("command"), *(entry.get("args") or ())]
    if entry.get("cwd") or not any(_matches(words, line) for line in limits.mcp_commands):
        return "That command, with those arguments and no `cwd`, must be listed under `server: {mcp_commands: [...]}`"
    if others := [name for name in entry.get("env") or () if name not in limits.mcp_env]:
        return f"The variable {others[0]} must be listed under `server: {{mcp_env: [...]}}`"
    return ""


def _matches(words: list[Any], line: str) -> bool:
    try:
        allowed = shlex.split(line)
    except ValueError:
        return False
    if len(allowed) < 2 or allowed[-1] != "*":
        return words == allowed
    fixed, more = words[: len(allowed) - 1], words[len(allowed) - 1 :]
    return fixed == allowed[:-1] and all(
        isinstance(w, str) and not w.strip().startswith(("-", "@")) for w in more
    )
