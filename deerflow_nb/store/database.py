"""The SQLite file, and its format version."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from deerflow_nb.errors import StoreError

# The files in schema/N take a store from version N - 1 to N. Released ones never change: add a folder.
SCHEMA = Path(__file__).parent / "schema"
VERSION = max(int(folder.name) for folder in SCHEMA.iterdir())


def migration(version: int) -> list[str]:
    scripts = (path.read_text("utf-8") for path in sorted((SCHEMA / str(version)).glob("*.sql")))
    return [statement for script in scripts for statement in script.split(";\n") if statement.strip()]


class Database:
    """One connection for all threads of a process; several processes may share the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        path.touch(mode=0o600)
        # Switching to WAL does not wait for other connections, so openers take turns.
        with FileLock(path.with_suffix(".lock"), mode=0o600), self._explained():
            self._connection = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = NORMAL")  # survives a killed process
            self._connection.execute("PRAGMA secure_delete = ON")
            self._migrate()

    def _migrate(self) -> None:
        [(version,)] = self.execute("PRAGMA user_version")
        if version > VERSION:
            raise StoreError(f"{self._path} was written by a newer deerflow-nb. Upgrade to open it.")
        for number in range(version + 1, VERSION + 1):
            with self.transaction():
                for statement in (*migration(number), f"PRAGMA user_version = {number}"):
                    self.execute(statement)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"Cannot use {self._path}: {error}. Check the disk, or set DEERFLOW_HOME to another folder."
            ) from error

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(statement, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            self.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def settle(self) -> None:
        """Fold the write-ahead log into the file, which also puts it safely on disk."""
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
