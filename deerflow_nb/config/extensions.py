"""Finding, reading and changing extensions_config.json, which holds MCP servers and skill switches."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deerflow_nb.config.files import find_nearest, read_limited, replace_privately
from deerflow_nb.config.paths import config_home
from deerflow_nb.errors import ConfigError

FILE_NAME = "extensions_config.json"
LOCK_SECONDS = 30


def extension_files(folder: Path, config_path: Path | None = None) -> list[tuple[Path, bool]]:
    """Each file, and whether its place is trusted. The user's own is always first, even if it is not there yet."""
    named = config_path or os.environ.get("DEERFLOW_CONFIG")
    own = (Path(named).expanduser().absolute().parent if named else config_home()) / FILE_NAME
    nearest = find_nearest(folder, FILE_NAME)
    if nearest is None or nearest.resolve() == own.resolve():
        return [(own, True)]
    return [(own, True), (nearest, False)]


def read_extensions(path: Path) -> dict[str, Any]:
    """The file as written, with `$NAME` values left alone. A missing or empty file gives {}."""
    content = read_limited(path)
    try:
        raw = json.loads(content) if content.strip() else {}
    except json.JSONDecodeError as error:
        raise ConfigError(
            f"{path} is not valid JSON at line {error.lineno}: {error.msg}. Correct that line."
        ) from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{path} cannot be read as JSON. Save it as plain UTF-8 text.") from None
    if not isinstance(raw, dict):
        raise ConfigError(f'{path} must hold a JSON object, such as {{"mcpServers": {{}}, "skills": {{}}}}.')
    return raw


def update_extensions(path: Path, change: Callable[[dict[str, Any]], None]) -> None:
    """Let `change` edit the content in place. If it raises, the file stays as it was."""
    from filelock import FileLock, Timeout

    path = path.resolve()  # a file linked from a dotfiles repository stays linked
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS, mode=0o600):
            change(raw := read_extensions(path))
            text = json.dumps(raw, indent=2, ensure_ascii=False) + "\n"
            replace_privately(path, text.encode(errors="backslashreplace"))
    except Timeout:
        raise ConfigError(f"Another process is changing {path}. Try again when it has finished.") from None
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Check its permissions.") from None
