"""Names that one holder has at a time, and that a killed process lets go of."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import xxhash
from filelock import BaseFileLock, FileLock, Timeout

from deerflow_nb.errors import StoreError
from deerflow_nb.store.database import unusable

GATE_SECONDS = 30


class Claim(Protocol):
    @property
    def is_locked(self) -> bool:
        """False once released, or if someone else took it while the database was out of reach.

        While it is out of reach, asking raises StoreError.
        """

    def release(self) -> None: ...


class Claims(Protocol):
    def take(self, name: str) -> Claim | None: ...

    def is_taken(self, name: str) -> bool: ...


class FileClaims:
    """For the processes of one machine."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def take(self, name: str) -> BaseFileLock | None:
        with self._gate():
            return _locked(self._path(name))

    def is_taken(self, name: str) -> bool:
        if not (path := self._path(name)).exists():
            return False
        with self._gate():
            if lock := _locked(path):
                lock.release()
            return lock is None

    def sweep(self) -> None:
        for path in self._folder.glob("?" * 16):
            with self._gate():
                if lock := _locked(path):
                    lock.release()
                    path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._folder / xxhash.xxh3_64_hexdigest(name.encode())

    @contextmanager
    def _gate(self) -> Iterator[None]:
        """Asking holds a lock for a moment, so those who ask and those who take go one at a time."""
        try:
            with FileLock(self._folder / "gate", mode=0o600).acquire(GATE_SECONDS, poll_interval=0.001):
                yield
        except Timeout:
            raise StoreError(
                f"A suspended process holds {self._folder / 'gate'}. Resume or end it."
            ) from None
        except OSError as error:
            raise unusable(self._folder, error) from None


def _locked(path: Path) -> BaseFileLock | None:
    lock = FileLock(path, timeout=0, thread_local=False, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock
