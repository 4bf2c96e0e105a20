"""What servers offer: remembered on disk, named for the model, and searched."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from deerflow_nb import ranking
from deerflow_nb.config.mcp import McpServer
from deerflow_nb.mcp.files import path_for, write_private

MAX_NAME = 64  # the shortest limit among providers


class Listed(Struct, frozen=True):
    """A tool as its server describes it."""

    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool


class RemoteTool(Struct, frozen=True):
    server: str
    name: str  # unique, and accepted by every provider
    remote_name: str
    description: str
    schema: dict[str, Any]
    asks: bool  # needs the user's approval before it runs
    keywords: str = ""  # what the settings say of its server


def identity(server: McpServer) -> tuple[Any, ...]:
    """The settings that make it another server. Timeouts and `allow` take effect without a restart."""
    started_by = (server.command, server.args, server.env, server.cwd)
    reached_by = (server.url, server.headers, server.oauth)
    return (server.name, server.type, *(started_by if server.type == "stdio" else reached_by))


def listing_path(server: McpServer) -> Path:
    return path_for("tools-1", identity(server))


def remembered(server: McpServer) -> list[Listed] | None:
    try:
        return msgspec.json.decode(listing_path(server).read_bytes(), type=list[Listed])
    except (OSError, ValueError):
        return None


def remember(server: McpServer, listing: list[Listed]) -> None:
    with suppress(OSError):  # without the list, the server is only started sooner
        write_private(listing_path(server), msgspec.json.encode(listing))


def asks(server: McpServer, tool: Listed) -> bool:
    if isinstance(server.allow, bool):
        return not (tool.read_only or server.allow)
    return not (tool.read_only or {tool.name, _wanted_name(server, tool)} & set(server.allow))


def named(
    listings: Iterable[tuple[McpServer, list[Listed]]], taken: Collection[str] = ()
) -> list[RemoteTool]:
    pairs = [(server, tool) for server, listing in listings for tool in listing]
    uses = Counter([*taken, *(_wanted_name(*pair) for pair in pairs)])
    tools = []
    for server, tool in pairs:
        name = _wanted_name(server, tool)
        # All who want a name give it up, so that no server can stand in for another by being listed first.
        if uses[name] > 1 or len(name) > MAX_NAME or not (server.name + tool.name).isascii():
            mark = hashlib.sha256(ascii((server.name, tool.name)).encode()).hexdigest()[:8]
            name = f"{name[: MAX_NAME - 9].rstrip('_')}_{mark}"
        schema: dict[str, Any] = {"properties": {}} | tool.schema | {"type": "object"}
        schema.pop("$schema", None)
        keywords = " ".join([server.name, server.description, *server.routing.keywords])
        tools.append(
            RemoteTool(server.name, name, tool.name, tool.description, schema, asks(server, tool), keywords)
        )
    return tools


def _wanted_name(server: McpServer, tool: Listed) -> str:
    name = f"{server.name}_{tool.name}" if server.tool_name_prefix else tool.name
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name if name[:1].isalpha() else f"mcp_{name.lstrip('_')}"


def find(tools: Sequence[RemoteTool], query: str, limit: int = 5) -> list[RemoteTool]:
    """The best matches, after any tool that the query names. Words are not translated."""
    mentioned = set(re.findall(r"[A-Za-z0-9_-]+", query))
    first = [place for place, tool in enumerate(tools) if tool.name in mentioned]
    best = ranking.best(map(_searched, tools), _humps_apart(query[:1000]))
    return [tools[place] for place in dict.fromkeys(first + best)][: max(limit, 0)]


def _searched(tool: RemoteTool) -> str:
    """Its name counts three times."""
    parameters = properties if isinstance(properties := tool.schema["properties"], dict) else ()
    return _humps_apart(" ".join([*[tool.remote_name] * 3, tool.description, tool.keywords, *parameters]))


def _humps_apart(text: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
