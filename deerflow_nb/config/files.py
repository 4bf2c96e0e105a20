"""Finding, reading and replacing the small files that hold settings."""

import tempfile
from pathlib import Path

from deerflow_nb.errors import ConfigError

MAX_FILE_BYTES = 1_000_000


def find_nearest(folder: Path, name: str) -> Path | None:
    return next((path for place in (folder, *folder.parents) if (path := place / name).is_file()), None)


def read_limited(path: Path) -> bytes:
    """A missing file is empty."""
    try:
        if not path.is_file():
            return b""
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ConfigError(f"{path} is over 1 MB, which is too large for settings. Check the file.")
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def replace_privately(path: Path, content: bytes) -> None:
    """Whole or not at all, and readable by its owner only."""
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as drafts:
        (draft := Path(drafts, path.name)).touch(mode=0o600)
        draft.write_bytes(content)
        draft.replace(path)
