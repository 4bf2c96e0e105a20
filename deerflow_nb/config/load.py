"""Finding and reading settings."""

import difflib
import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from deerflow_nb.config import deerflow, mcp, trust
from deerflow_nb.config.extensions import extension_files
from deerflow_nb.config.files import find_nearest, read_limited
from deerflow_nb.config.paths import config_home
from deerflow_nb.config.section import Section
from deerflow_nb.config.settings import ModelConfig, Settings
from deerflow_nb.errors import ConfigError, UnapprovedError

if TYPE_CHECKING:
    import yaml

FILE_NAME = "deerflow.yaml"
URL, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
MAX_VALUES, MAX_CHARS = 100_000, 5_000_000  # after aliases are expanded


@dataclass(frozen=True)
class Config:
    """The settings in force for one folder."""

    settings: Settings = field(repr=False)
    files: tuple[Path, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    unapproved: trust.Request | None = None
    unused: tuple[str, ...] = ()  # parts of a DeerFlow config.yaml that have no effect here
    mcp_servers: Mapping[str, mcp.McpServer] = field(default_factory=dict, repr=False)
    mcp_problems: tuple[str, ...] = ()
    named: Path | None = None  # the file that the caller chose

    def require_approval(self) -> None:
        """Going on without the folder's settings could send data to a model that the user did not mean."""
        if request := self.unapproved:
            raise UnapprovedError(
                f"The settings in {request.folder} need your approval ({'; '.join(request.lines)}). Run "
                "`%deerflow trust` (or `deerflow-nb trust`) to use them, or `trust --ignore` to go without."
            )


def load_config(folder: Path, config_path: str | Path | None = None) -> Config:
    """A section in the folder's file replaces that section of the user's file."""
    named = config_path or os.environ.get("DEERFLOW_CONFIG")
    own = Path(named).expanduser() if named else config_home() / FILE_NAME
    if named and not own.is_file():
        raise ConfigError(f"The settings file {own} does not exist. Correct the path in DEERFLOW_CONFIG.")
    raw, unused = _read_yaml(own)
    files = [own] if own.is_file() else []
    variables = _read_dotenv(config_home()) | _read_dotenv(own.parent)

    [(own_extensions, _), *nearby] = extension_files(folder, Path(named) if named else None)
    own_servers = mcp.server_entries(own_extensions)
    nearby_servers = mcp.server_entries(nearby[0][0]) if nearby else {}

    found = None if named else find_nearest(folder, FILE_NAME)
    place = found.parent if found else folder
    apart = not named and place != own.parent
    local, local_unused = _read_yaml(place / FILE_NAME) if apart else ({}, ())
    local_variables = _read_dotenv(place) | _read_dotenv(folder) if apart else {}
    request = trust.request_for(
        place,
        local | {"mcpServers": nearby_servers},
        local_variables,
        raw | {"own servers": own_servers},
        variables,
    )
    decision = trust.decision_on(request) if request else trust.APPROVED
    if decision == trust.APPROVED:
        raw, unused, variables = raw | local, unused + local_unused, variables | local_variables
        files += [found] if found and apart else []

    environment = _with_real_environment(variables)
    servers, problems = mcp.parse(own_servers, environment)
    if nearby_servers and decision == trust.APPROVED:
        more, more_problems = mcp.parse(nearby_servers, environment, nearby[0][0].parent)
        servers, problems = servers | more, problems + more_problems
    settings, unapproved = _convert(raw, environment, files), request if decision is None else None
    return Config(
        settings,
        tuple(files),
        environment,
        unapproved,
        unused,
        servers,
        tuple(problems),
        own if named else None,
    )


def _with_real_environment(saved: dict[str, str]) -> dict[str, str]:
    """The real environment wins, except that a key saved with an endpoint never parts from it."""
    real = {name: value for name, value in os.environ.items() if value}
    merged = saved | real
    if URL in saved and KEY in saved and merged[URL] == saved[URL] and URL not in real:
        merged |= {KEY: saved[KEY], f"UNUSED_{KEY}": real.get(KEY, "")}  # still to be hidden
    elif URL in saved and merged[URL] != saved[URL]:
        merged |= {KEY: real.get(KEY, ""), f"UNUSED_{KEY}": saved.get(KEY, "")}
    return {name: value for name, value in merged.items() if value}


def _read_dotenv(folder: Path) -> dict[str, str]:
    """The values never enter os.environ, where the user's own code and subprocesses would see them."""
    if not (path := folder / ".env").is_file():
        return {}
    from dotenv import dotenv_values

    try:
        text = read_limited(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    values = dotenv_values(stream=io.StringIO(text, newline=None), interpolate=False)
    return {name: value for name, value in values.items() if value or (value == "" and name == KEY)}


def _read_yaml(path: Path) -> tuple[dict[str, Any], tuple[str, ...]]:
    if not path.is_file():
        return {}, ()
    import yaml

    try:
        loader = yaml.SafeLoader(read_limited(path))
        raw = (
            loader.construct_document(_within_limits(top, path))
            if (top := loader.get_single_node())
            else None
        )
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a key.
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConfigError(f"{path} is not valid YAML{line}: {error.problem}. Correct that line.") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise ConfigError(f"{path} cannot be read as YAML. Save it as plain UTF-8 text.") from None
    if raw is None:
        return {}, ()
    if not isinstance(raw, dict):
        raise ConfigError(f"{path} must hold `name: value` settings, such as `models:`.")
    raw = {str(key): value for key, value in raw.items() if value is not None}
    return deerflow.translate(raw) if deerflow.recognises(raw) else (raw, ())


def _within_limits(top: "yaml.Node", path: Path) -> "yaml.Node":
    """Checked before any value is built: some versions of PyYAML expand `<<` aliases as they build."""
    import yaml

    waiting, values, characters = [top], 0, 0
    while waiting:
        node, values = waiting.pop(), values + 1
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
        else:
            waiting += chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        if values + len(waiting) > MAX_VALUES or characters > MAX_CHARS:
            raise ConfigError(
                f"{path} expands to over {MAX_VALUES:,} values or {MAX_CHARS:,} characters. "
                "Check its YAML aliases."
            )
    return top


def substitute(value: Any, environment: Mapping[str, str]) -> Any:
    """An unset variable stays as written, and is an error only when something needs it."""
    if isinstance(value, dict):
        return {key: substitute(item, environment) for key, item in value.items()}
    if isinstance(value, list):
        return [substitute(item, environment) for item in value]
    if name := trust.variable_in(value):
        return environment.get(name, value)
    return value


def _model_entry(entry: Any) -> Any:
    if not isinstance(entry, dict):
        return entry
    entry = {
        "base_url" if key == "api_base" else key: item for key, item in entry.items() if item is not None
    }
    known = {key: item for key, item in entry.items() if key in ModelConfig.__struct_fields__}
    others = {key: item for key, item in entry.items() if key not in known}
    for key in others:
        if near := difflib.get_close_matches(str(key), ModelConfig.__struct_fields__, 1, cutoff=0.85):
            raise ConfigError(f"Unknown model setting `{key}`. Did you mean `{near[0]}`?")
    names = {"name": entry.get("model"), "model": entry.get("name")}
    return names | known | {"options": others}


def _convert(raw: dict[str, Any], environment: Mapping[str, str], files: list[Path]) -> Settings:
    raw = substitute(raw, environment)
    if isinstance(raw.get("models"), list):
        raw["models"] = [_model_entry(entry) for entry in raw["models"]]
    try:
        return msgspec.convert(raw, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object contains unknown field", "unknown setting")
        fix = "See docs/settings.md for what it takes."
        if misspelt := re.search(r"unknown setting `(.*?)`", problem):
            known = [name for section in Section.__subclasses__() for name in section.__struct_fields__]
            if near := difflib.get_close_matches(misspelt[1], set(known) - {misspelt[1]}, 1):
                fix = f"Did you mean `{near[0]}`?"
        raise ConfigError(f"In {' or '.join(map(str, reversed(files)))}: {problem}. {fix}") from None
