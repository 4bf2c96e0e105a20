"""The `mcpServers` part of extensions_config.json, in DeerFlow's shape."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Meta, Struct

from deerflow_nb.config.extensions import read_extensions
from deerflow_nb.errors import ConfigError

MAX_SERVERS = 100
MAX_DEPTH = 8
# All that decides what starts, or where keys go.
REACH = ("command", "args", "env", "cwd", "url", "headers", "oauth")

Seconds = Annotated[float, Meta(gt=0, le=86_400)]

_VARIABLE = re.compile(r"(?P<scheme>(?:Bearer|Basic|Token) )?\$(\{)?(?P<name>[A-Za-z_]\w*)(?(2)\})")
_SECRET_NAME = re.compile(
    r"(key|token|secret|passw(or)?d|passphrase|passcode|authorization|cookie|credentials?"
    r"|(?<![a-z])(db|pg|api)?(pass|pw|tok|pat|auth|creds?|jwt|bearer)|[a-z_-]pwd)"
    r"([_-]?(\d+|value|prod|dev|test))?$",
    re.I,
)
# Hiding these would garble results: a path, an address, a host or mailbox, a time zone, a cloud region.
_PLACE = re.compile(
    r"[~.]*/[\w ./-]*|[\w+]+://.*|[a-z\d._@-]+\.[a-z]{2,12}(:\d+)?"
    r"|[A-Z][a-z]+/[A-Za-z_/]+|[a-z]+-[a-z-]+-\d"
)
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20}")


class OAuth(Struct, frozen=True):
    token_url: str
    grant_type: Literal["client_credentials", "refresh_token"] = "client_credentials"
    client_id: str = ""
    client_secret: str = ""
    refresh_token: str = ""
    scope: str = ""
    audience: str = ""
    extra_token_params: dict[str, str] = {}
    token_field: str = "access_token"
    token_type_field: str = "token_type"
    expires_in_field: str = "expires_in"
    default_token_type: str = "Bearer"
    refresh_skew_seconds: Annotated[float, Meta(ge=0)] = 60

    def __repr__(self) -> str:
        return f"OAuth({self.grant_type})"


class Routing(Struct, frozen=True):
    keywords: tuple[str, ...] = ()


class McpServer(Struct, frozen=True):
    name: str
    written: dict[str, Any]  # the entry as it stands in the file
    enabled: bool = True
    description: str = ""
    type: Literal["stdio", "sse", "http"] = "stdio"
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    oauth: OAuth | None = None
    tool_name_prefix: bool = True
    session_init_timeout: Seconds = 60
    tool_call_timeout: Seconds = 120
    routing: Routing = Routing()
    allow: bool | tuple[str, ...] = False  # tools that may run without asking

    def __repr__(self) -> str:
        return f"McpServer({self.name!r}, {self.type})"  # most fields can hold a key


def server_entries(path: Path) -> dict[str, Any]:
    """As written, with `$NAME` values left alone."""
    entries = read_extensions(path).get("mcpServers") or {}
    if not isinstance(entries, dict):
        raise ConfigError(f'In {path}, `mcpServers` must map names to servers: {{"name": {{"url": ...}}}}.')
    if len(entries) > MAX_SERVERS:
        raise ConfigError(f"{path} lists over {MAX_SERVERS} MCP servers. Remove those you do not use.")
    return entries


def parse(
    entries: Mapping[str, Any], environment: Mapping[str, str], folder: Path | None = None
) -> tuple[dict[str, McpServer], list[str]]:
    """The servers by name, and a line for each entry that cannot be used.

    Commands start in `folder`, or else in the user's home. The notebook's folder is no default, because
    `npx` and `python -m` would load code from it.
    """
    servers, problems = {}, []
    for name, entry in entries.items():
        try:
            servers[name] = _server(name, entry, environment, folder or Path.home())
        except ValueError as error:
            problem = str(error).replace("`$.", "`")
            problems.append(f"MCP server `{name}` is left out: {problem}. See docs/mcp.md.")
    return servers, problems


def kind_of(entry: Mapping[str, Any]) -> str:
    kind = str(entry.get("type") or entry.get("transport") or ("http" if entry.get("url") else "stdio"))
    return "http" if re.fullmatch(r"streamable.?http", kind, re.I) else kind


def variables_named(value: Any) -> set[str]:
    """The variables that entries refer to. Whoever sets one of them decides what the server does."""
    return {name for _, text in _texts(value) if (name := variable_in(text))}


def variable_in(text: str) -> str | None:
    return match["name"] if (match := _VARIABLE.fullmatch(text)) else None


def secrets_of(servers: Mapping[str, McpServer]) -> list[str]:
    fields = ("args", "env", "url", "headers", "oauth")
    filled = [{key: msgspec.to_builtins(getattr(s, key)) for key in fields} for s in servers.values()]
    found = set(secrets_in(filled))
    for server, settings in zip(servers.values(), filled, strict=True):
        for key in ("env", "headers", "oauth"):
            found.update(_from_variables(server.written.get(key), settings[key]))
    return sorted(found)


def _from_variables(written: Any, filled: Any) -> Iterator[str]:
    """What people keep out of the file is probably a key, whatever it is called."""
    if isinstance(written, dict) and isinstance(filled, dict):
        for name, item in written.items():
            yield from _from_variables(item, filled.get(name))
    elif isinstance(written, str) and isinstance(filled, str) and (match := _VARIABLE.fullmatch(written)):
        value = filled.removeprefix(match["scheme"] or "")
        if _SECRET_NAME.search(match["name"]) or (len(value) >= 8 and not _PLACE.fullmatch(value)):
            yield value


def secrets_in(settings: Any) -> list[str]:
    """Values under a name or flag that says so, passwords and keys in URLs, and random-looking words."""
    found = []
    for name, text in _texts(settings):
        if _SECRET_NAME.search(name):
            found.append(re.sub(r"^(Bearer|Basic|Token) ", "", text))
        pairs = re.findall(r"([\w-]+)(?:=|: ?(?!//))(?:Bearer )?([^\s&]+)", text)
        found += [value for key, value in pairs if _SECRET_NAME.search(key)]
        found += re.findall(r"//[^/:@]*:([^/@]+)@", text)
        if not text.startswith(("/", ".", "~")) and not name.lower().endswith("id"):  # results need their ids
            found += [word for word in re.findall(r"[\w-]+", text) if _RANDOM_RUN.search(word)]
    return sorted(
        {form for text in found if text and not variable_in(text) for form in (text, unquote(text))}
    )


def _texts(value: Any) -> Iterator[tuple[str, str]]:
    """Each string with its key or, in a list, the flag before it."""
    waiting = [("", value)]
    while waiting:
        name, item = waiting.pop()
        if isinstance(item, str):
            yield name, item
        elif isinstance(item, Mapping):
            waiting += [(str(key), inner) for key, inner in item.items()]
        elif isinstance(item, list | tuple):
            flags = [word if isinstance(word, str) and word.startswith("-") else "" for word in item]
            waiting += zip(["", *flags], item, strict=False)


def _server(name: str, entry: Any, environment: Mapping[str, str], folder: Path) -> McpServer:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise ValueError("its name must be a line of text")
    if not isinstance(entry, dict):
        raise ValueError("it must be an object with a `command` or a `url`")
    given = {key: item for key, item in entry.items() if item is not None}
    if isinstance(given.get("oauth"), dict) and given["oauth"].get("enabled") is False:
        del given["oauth"]
    fields = _filled({key: given[key] for key in McpServer.__struct_fields__ if key in given}, environment)
    if (kind := kind_of(given)) not in ("stdio", "sse", "http"):
        raise ValueError("`type` must be stdio, sse or http")
    if given.get("disabled") is True:  # how other programs spell it
        fields["enabled"] = False
    server = msgspec.convert(fields | {"name": name, "type": kind, "written": entry}, McpServer, strict=False)
    if server.enabled:
        used = [given.get(key) for key in REACH]
        if unset := sorted(variables_named(used) - environment.keys()):
            raise ValueError(f"${unset[0]} is not set; put it in the .env beside your settings")
        _check(server)
    return msgspec.structs.replace(server, cwd=str(folder / server.cwd if server.cwd else folder))


def _filled(value: Any, environment: Mapping[str, str], key: str = "", depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    if key in ("args", "env", "headers", "extra_token_params"):  # people write ports and switches unquoted
        if isinstance(value, dict):
            value = {name: _as_text(item) for name, item in value.items()}
        elif isinstance(value, list):
            value = list(map(_as_text, value))
    if isinstance(value, dict):
        return {k: _filled(item, environment, k, depth + 1) for k, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_filled(item, environment, "", depth + 1) for item in value]
    if isinstance(value, str) and (match := _VARIABLE.fullmatch(value)) and match["name"] in environment:
        return (match["scheme"] or "") + environment[match["name"]]
    return value


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value


def _check(server: McpServer) -> None:
    if server.type == "stdio":
        if not server.command:
            raise ValueError("it needs a `command`, or a `url`")
        return
    _check_url(server.url, "url")
    for name, value in server.headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not re.fullmatch(r"([!-~]([ -~]*[!-~])?)?", value):
            raise ValueError(f"the header `{name}` must be one line of ASCII with no space at its ends")
    if oauth := server.oauth:
        _check_url(oauth.token_url, "oauth.token_url")
        needed = ("refresh_token",) if oauth.grant_type == "refresh_token" else ("client_id", "client_secret")
        if missing := [key for key in needed if not getattr(oauth, key)]:
            raise ValueError(f"the {oauth.grant_type} grant needs `oauth.{missing[0]}`")


def _check_url(url: str, setting: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message quotes part of the URL
        usable = False
    if not usable:
        raise ValueError(f"`{setting}` must be an http:// or https:// address")
