"""Memory's own folder: owner-only files that are written whole or not at all, and locks."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock

from deerflow_nb.errors import StoreError

LOCK_SECONDS = 60


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def lock(folder: Path, name: str) -> BaseFileLock:
    """A killed process lets go of it."""
    for place in (folder.parent, folder, folder / "locks"):
        place.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(folder / "locks" / name, timeout=LOCK_SECONDS, thread_local=False, mode=0o600)


@contextmanager
def locked(folder: Path, name: str) -> Iterator[None]:
    try:
        with lock(folder, name):
            yield
    except OSError as error:
        raise StoreError(
            f"Cannot use {folder}: {error}. Check the disk, or set DEERFLOW_HOME to a folder of yours."
        ) from error


def write(path: Path, content: bytes) -> None:
    """The caller holds the lock that guards `path`."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    part = path.with_suffix(".part")
    part.touch(mode=0o600)
    with part.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    part.replace(path)
