"""What the store asks of a database, its migrations, and the SQLite file that is the default."""

import errno
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from deerflow_nb.errors import StoreError

# The files in schema/N take a store from version N - 1 to N. Released ones never change: add a folder.
SCHEMA = Path(__file__).parent / "schema"
VERSION = max(int(folder.name) for folder in SCHEMA.iterdir())

_FULL = "Free some space (`deerflow-nb clean` may help), or set DEERFLOW_HOME to a folder on another disk."
_NOT_YOURS = "Set DEERFLOW_HOME to a folder of yours that you can write to."
_UNKNOWN = "Check the disk, or set DEERFLOW_HOME to another folder."
_FIXES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: f"The disk may be full. {_FULL}",
    sqlite3.SQLITE_READONLY: _NOT_YOURS,
    sqlite3.SQLITE_CANTOPEN: _NOT_YOURS,
    sqlite3.SQLITE_BUSY: "Another process has been writing to it for 30 s. Try again, or end that process.",
}


class Database(Protocol):
    """One connection for all threads of a process. Several processes may share the database."""

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]: ...

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing, and with no other writer meanwhile. One inside another joins it."""

    def settle(self) -> None:
        """Put what was written safely on disk."""


def migration(version: int) -> list[str]:
    scripts = (path.read_text("utf-8") for path in sorted((SCHEMA / str(version)).glob("*.sql")))
    return [statement for script in scripts for statement in script.split(";\n") if statement.strip()]


def versions_after(version: int, place: object) -> range:
    if version > VERSION:
        raise StoreError(f"{place} was written by a newer deerflow-nb. Upgrade to open it.")
    return range(version + 1, VERSION + 1)


def unusable(place: Path, error: OSError) -> StoreError:
    fix = _FULL if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else _NOT_YOURS
    return StoreError(f"Cannot use {place}: {error.strerror}. {fix}")


def explained(path: Path, error: sqlite3.DatabaseError, otherwise: str = _UNKNOWN) -> StoreError:
    fix = _FIXES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, otherwise)
    return StoreError(f"Cannot use {path}: {error}. {fix}")


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        path.touch(mode=0o600)
        # Switching to WAL does not wait for other connections, so openers take turns.
        with FileLock(path.with_suffix(".lock"), mode=0o600):
            try:
                self._connection = sqlite3.connect(
                    path, timeout=30, isolation_level=None, check_same_thread=False
                )
            except sqlite3.DatabaseError as error:
                raise explained(self._path, error) from error
            self.execute("PRAGMA journal_mode = WAL")
            self.execute("PRAGMA synchronous = NORMAL")  # survives a killed process
            self.execute("PRAGMA secure_delete = ON")
            self._migrate()

    def _migrate(self) -> None:
        [(version,)] = self.execute("PRAGMA user_version")
        for number in versions_after(version, self._path):
            with self.transaction():
                for statement in (*migration(number), f"PRAGMA user_version = {number}"):
                    self.execute(statement)

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            try:
                return self._connection.execute(statement, parameters).fetchall()
            except sqlite3.DatabaseError as error:
                raise explained(self._path, error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                self.execute("BEGIN IMMEDIATE")
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()  # does nothing after a commit

    def settle(self) -> None:
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
