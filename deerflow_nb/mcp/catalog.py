"""What servers offer: remembered on disk, named for the model, and searched."""

import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from deerflow_nb.config.mcp import McpServer
from deerflow_nb.mcp.files import path_for, write_private

MAX_NAME = 64  # the shortest limit among providers
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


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
    """The best matches by BM25, after any tool that the query names. Words are not translated."""
    documents = [
        Counter(
            _terms(tool.remote_name) * 3 + _terms(f"{tool.description} {tool.keywords} {_parameters(tool)}")
        )
        for tool in tools
    ]
    usual = sum(document.total() for document in documents) / max(len(tools), 1) or 1
    mentioned = set(re.findall(r"[A-Za-z0-9_-]+", query))
    scores = [1e6 * (tool.name in mentioned) for tool in tools]
    for term in set(_terms(query[:1000])):
        holders = [index for index, document in enumerate(documents) if term in document]
        rarity = math.log(1 + (len(tools) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index in holders:
            count, length = documents[index][term], documents[index].total() / usual
            scores[index] += rarity * count / (count + 0.3 + 0.9 * length)
    best = sorted(range(len(tools)), key=lambda index: -scores[index])
    return [tools[index] for index in best[: max(limit, 0)] if scores[index]]


def _parameters(tool: RemoteTool) -> str:
    return " ".join(properties) if isinstance(properties := tool.schema["properties"], dict) else ""


def _terms(text: str) -> list[str]:
    """Word stems, and pairs of characters for scripts that have no spaces."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    words = re.findall(rf"[^\W_{_CJK}]+", text)
    runs = re.findall(rf"[{_CJK}]+", text)
    stems = [re.sub(r"(?<=\w{3})(ies|ing|e[sd]?|(?<!s)s|y)$", "", word) for word in words]
    return stems + [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))]
