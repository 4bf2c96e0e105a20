"""A folder may have been cloned from anyone, so its risky settings wait for the user's approval."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deerflow_nb.config.database import shown_url
from deerflow_nb.config.mcp import secrets_in
from deerflow_nb.config.paths import data_home
from deerflow_nb.config.settings import OPENAI_COMPATIBLE
from deerflow_nb.errors import ConfigError

APPROVED = "approved"
IGNORED = "ignored"
MAX_PATH_CHARS = 300  # of a name with all those above it, which each of its values repeats

# Whatever is not listed needs approval, so a new setting is safe until someone thinks about it.
_HARMLESS = re.compile(
    r"""thinking | roles\..* | subagents\.(width|timeout_seconds)
    | sandbox\.(mechanism|timeout_seconds|max_idle)
    | models\.\d+\.(name|model|display_name|description|supports_\w+|context_window|temperature|max_tokens
                    |fallbacks\.\d+|\w+_per_minute|stream_chunk_timeout)""",
    re.VERBOSE,
)
_HARMLESS_VALUES = {
    "sandbox.backend": ("auto", "local"),
    "models.N.use": (OPENAI_COMPATIBLE,),
    "models.N.api_key": ("$OPENAI_API_KEY",),
}
_SECRET_NAME = re.compile(r"key|token|secret|password|authorization", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    folder: Path
    lines: tuple[str, ...]  # what the user is asked to approve, with keys hidden
    digest: str


def variable_in(value: object) -> str | None:
    """The name in a whole `$NAME` or `${NAME}` value."""
    match = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", value) if isinstance(value, str) else None
    return match[1] or match[2] if match else None


def request_for(
    folder: Path,
    raw: Mapping[str, Any],
    dotenv: Mapping[str, str],
    user_settings: Mapping[str, Any],
    user_variables: Mapping[str, str],
) -> Request | None:
    settings = dict(_leaves(raw))
    risky = {
        path: value
        for path, value in settings.items()
        # Replacing a section of the user's own could drop their private endpoint or their limits.
        if not _harmless(path, value) or (path.split(".")[0] in user_settings and not _tightens(path, value))
    }
    risky |= {name: value for name, value in raw.items() if name in user_settings and value in ({}, [])}
    referred = {variable_in(value) for value in [*risky.values(), *dict(_leaves(user_settings)).values()]}
    for name, value in dotenv.items():
        names_code = name == "DEERFLOW_MODEL" and value.startswith("local")
        if (
            name == "OPENAI_BASE_URL"
            or name in referred - {"OPENAI_API_KEY"}
            or names_code
            or user_variables.get(name, value) != value
        ):
            risky[f".env {name}"] = value
    if not risky:
        return None
    # A variable of any name is a key if a key's setting refers to it.
    keys = {f".env {variable_in(value)}" for path, value in settings.items() if _SECRET_NAME.search(path)}
    lines = tuple(
        f"{path}: {_shown('key' if path in keys else path, value)}" for path, value in risky.items()
    )
    for secret in secrets_in(dict(raw)):
        if re.fullmatch(r"[\w-]{12,}", secret):  # or a "key" could be chosen to hide a host or a command
            lines = tuple(line.replace(secret, "(hidden)") for line in lines)
    return Request(folder, lines, hashlib.sha256(repr((str(folder), risky)).encode()).hexdigest())


def decision_on(request: Request) -> str | None:
    path = _record(request)
    return path.read_text() if path.is_file() else None


def decide(request: Request, decision: str) -> None:
    data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    _record(request).parent.mkdir(mode=0o700, exist_ok=True)
    _record(request).touch(mode=0o600)
    _record(request).write_text(decision)


def forget(folder: Path) -> None:
    for place in (folder, *folder.parents):
        for record in (data_home() / "trust").glob(f"{_folder_key(place)}-*"):
            record.unlink()


def _folder_key(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:16]


def _record(request: Request) -> Path:
    return data_home() / "trust" / f"{_folder_key(request.folder)}-{request.digest}"


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if len(path) > MAX_PATH_CHARS:
        raise ConfigError(
            f"The setting {path[:60]!r}... is nested too deeply, or its name is too long. Remove it."
        )
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    else:
        yield path, value


def _tightens(path: str, value: object) -> bool:
    return (path, value) in (("profile", "names"), ("memory.enabled", False))


def _harmless(path: str, value: object) -> bool:
    if _tightens(path, value) or value in _HARMLESS_VALUES.get(re.sub(r"\d+", "N", path), ()):
        return True
    downloads_a_model = isinstance(value, str) and value.partition(":")[0] == "local"
    return bool(_HARMLESS.fullmatch(path)) and not variable_in(value) and not downloads_a_model


def _shown(path: str, value: object) -> str:
    if _SECRET_NAME.search(path) and isinstance(value, str) and not variable_in(value):
        return "(hidden)"
    if isinstance(value, str) and (path == "database.url" or re.match(r"postgres(ql)?://", value)):
        return value if variable_in(value) else shown_url(value)
    return re.sub(r"//[^/@]*@", "//", " ".join(str(value).split()))
