"""The client's methods for MCP settings. The first two have DeerFlow's shapes."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict
from urllib.parse import urlsplit

from deerflow_nb import background
from deerflow_nb.config import mcp
from deerflow_nb.config.extensions import extension_files, update_extensions
from deerflow_nb.config.load import Config
from deerflow_nb.errors import NotFoundError, UsageError

MASK = "***"
_ALL_PRIVATE = ("env", "headers", "extra_token_params")


class McpConfig(TypedDict):
    mcp_servers: dict[str, dict[str, Any]]


class McpTool(TypedDict):
    name: str
    description: str
    asks: bool  # before it runs


class McpServerInfo(TypedDict):
    name: str
    type: str
    where: str  # its command or host, without the parts where keys go
    description: str
    enabled: bool
    own: bool  # False for a folder's, which is changed in the folder's file
    problem: str
    tools: list[McpTool] | None  # None until it has been started once


class McpServerList(TypedDict):
    servers: list[McpServerInfo]


class McpMethods(ABC):
    folder: Path
    _config_path: Path | None

    @property
    @abstractmethod
    def config(self) -> Config: ...

    def get_mcp_config(self) -> McpConfig:
        """The user's servers and the folder's approved ones. `$NAME` stays as written, and keys are masked."""
        in_force = {name: server.written for name, server in self.config.mcp_servers.items()}
        entries = mcp.server_entries(self.mcp_files()[0]) | in_force
        return {"mcp_servers": {name: _shown(entry) for name, entry in entries.items()}}

    def update_mcp_config(self, mcp_servers: Mapping[str, Any]) -> McpConfig:
        """Replace the user's own servers. What comes back unchanged from `get_mcp_config` stays as it was."""
        if not isinstance(mcp_servers, Mapping):
            raise UsageError('Give the servers by name: {"time": {"command": "mcp-server-time"}}')
        shown = self.get_mcp_config()["mcp_servers"]

        def replace(raw: dict[str, Any]) -> None:
            own, kept = raw.get("mcpServers") or {}, {}
            for name, entry in mcp_servers.items():
                if name not in shown or entry != shown[name]:
                    kept[name] = _checked(name, _restored(entry, own.get(name), _shown(own.get(name))))
                    self._vet_mcp_server(entry, kept[name], own.get(name))
                elif name in own:  # otherwise it is the folder's, and must not spread to every folder
                    kept[name] = own[name]
            _store(raw, kept)

        update_extensions(self.mcp_files()[0], replace)
        return self.get_mcp_config()

    def add_mcp_server(self, name: str, entry: Mapping[str, Any]) -> None:
        path = self.mcp_files()[0]

        def add(raw: dict[str, Any]) -> None:
            if name in (own := mcp.server_entries(path)):
                raise UsageError(f"There is already a server `{name}`. First run: mcp remove {name}")
            _store(raw, own | {name: _checked(name, dict(entry))})
            self._vet_mcp_server(entry, entry, None)

        update_extensions(path, add)

    def remove_mcp_server(self, name: str) -> None:
        path = self.mcp_files()[0]

        def remove(raw: dict[str, Any]) -> None:
            if name not in mcp.server_entries(path):
                raise NotFoundError(f"{path} has no server `{name}`. `mcp list` shows where each is set.")
            del raw["mcpServers"][name]

        update_extensions(path, remove)

    def switch_mcp_server(self, name: str, enabled: bool) -> McpServerInfo:
        path = self.mcp_files()[0]

        def switch(raw: dict[str, Any]) -> None:
            if not isinstance(entry := (raw.get("mcpServers") or {}).get(name), dict):
                raise NotFoundError(f"{path} has no server `{name}`. `mcp list` shows where each is set.")
            entry.pop("disabled", None)
            entry["enabled"] = enabled

        update_extensions(path, switch)
        return self._mcp_server(name)

    def list_mcp_servers(self) -> McpServerList:
        """With the tools that each offered when it was last started. None is started for this."""
        config, own = self.config, mcp.server_entries(self.mcp_files()[0])
        entries = own | {name: server.written for name, server in config.mcp_servers.items()}
        return {
            "servers": [_info(name, entry, own.get(name) == entry, config) for name, entry in entries.items()]
        }

    def test_mcp_server(self, name: str) -> McpServerInfo:
        """Start it, and ask for its tools. If that fails, `problem` says why."""
        from deerflow_nb.mcp.hub import shared_hub

        if (known := self._mcp_server(name))["problem"]:
            return known
        if not known["enabled"]:
            raise UsageError(f"`{name}` is switched off. Switch it on first.")
        _, problems = background.wait_for(shared_hub().check(self.config.mcp_servers[name]))
        return {**self._mcp_server(name), "problem": " ".join(problems)}

    def _mcp_server(self, name: str) -> McpServerInfo:
        for server in self.list_mcp_servers()["servers"]:
            if server["name"] == name:
                return server
        raise NotFoundError(f"There is no MCP server `{name}`. See: mcp list")

    def _vet_mcp_server(self, given: Any, filled: Any, saved: Any) -> None:  # noqa: B027
        """Every new or changed entry passes here before it is saved. `filled` has its masked values back."""

    def mcp_files(self) -> list[Path]:
        """The user's own file, then the folder's if there is one."""
        return [path for path, _ in extension_files(self.folder, self._config_path)]


def _info(name: str, entry: Any, own: bool, config: Config) -> McpServerInfo:
    from deerflow_nb.mcp import catalog

    shown, server = _shown(entry), config.mcp_servers.get(name)
    listing = catalog.remembered(server) if server else None
    kind = server.type if server else str(shown["type"])
    try:
        host = urlsplit(str(shown["url"] or "")).netloc.rpartition("@")[2]
    except ValueError:
        host = ""
    return {
        "name": name,
        "type": kind,
        "where": str(shown["command"] or "").partition(" ")[0] if kind == "stdio" else host,
        "description": str(shown["description"] or ""),
        "enabled": server.enabled if server else bool(shown["enabled"]),
        "own": own,
        "problem": "" if server else " ".join(mcp.parse({name: entry}, config.environment)[1]),
        "tools": [
            McpTool(name=t.name, description=t.description, asks=catalog.asks(server, t)) for t in listing
        ]
        if server and listing is not None
        else None,
    }


def _store(raw: dict[str, Any], entries: dict[str, Any]) -> None:
    if len(entries) > mcp.MAX_SERVERS:
        raise UsageError(f"There can be at most {mcp.MAX_SERVERS} MCP servers. Remove some.")
    raw["mcpServers"] = entries


def _checked(name: str, entry: Any) -> Any:
    try:
        masked = MASK in json.dumps(entry, allow_nan=False)
    except (TypeError, ValueError):
        raise UsageError(f"The settings of `{name}` must be plain JSON values.") from None
    if masked:
        raise UsageError(f"`{name}` has a {MASK} that stands for no saved value. Give the value, or a $NAME.")
    # Variables may be set later. The stand-in passes wherever text or an address is needed.
    stand_ins = dict.fromkeys(mcp.variables_named(entry), "https://unset.invalid")
    if problems := mcp.parse({name: entry}, stand_ins)[1]:
        raise UsageError(problems[0].replace("is left out", "cannot be saved", 1))
    return entry


def _shown(entry: Any) -> dict[str, Any]:
    entry = entry if isinstance(entry, dict) else {}
    kind = mcp.kind_of(entry)
    defaults = {"enabled": entry.get("disabled") is not True, "type": kind, "description": "", "oauth": None}
    defaults |= {"command": None, "args": [], "env": {}, "url": None, "headers": {}}
    secrets = sorted(mcp.secrets_in(entry), key=len, reverse=True)
    return defaults | {key: _masked(value, secrets, key in _ALL_PRIVATE) for key, value in entry.items()}


def _masked(value: Any, secrets: list[str], private: bool) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, secrets, private or key in _ALL_PRIVATE) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets, private) for item in value]
    if not isinstance(value, str):
        return MASK if private and value is not None else value
    if mcp.variable_in(value):
        return value
    for secret in secrets:
        value = value.replace(secret, MASK)
    return MASK if private else value


def _restored(new: Any, old: Any, shown: Any) -> Any:
    """`new`, with the saved value wherever it still has that value's masked form."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {k: _restored(item, old[k], shown[k]) if k in old else item for k, item in new.items()}
    if isinstance(new, list) and isinstance(old, list):
        saved = [(mask, item) for mask, item in zip(shown, old, strict=True) if mask != item]
        masks = [mask for mask, _ in saved]
        if [item for item in new if item in masks] != masks:  # no telling which is which
            return new
        originals = (item for _, item in saved)
        return [next(originals) if item in masks else item for item in new]
    return old if new == shown and old is not None else new
