"""The default LangGraph stores: an owner-only file in which what is deleted is really gone, or a shared table.

LangGraph's own SQLite store needs a native vector extension and leaves deleted text in its pages.
"""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from langgraph.store.base import BaseStore, GetOp, Op, PutOp, Result, SearchItem, SearchOp

from deerflow_nb.errors import StoreError
from deerflow_nb.store.database import Database, explained

VERSION = 1
_SCHEMA = """CREATE TABLE items (namespace TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
    created REAL NOT NULL, updated REAL NOT NULL, PRIMARY KEY (namespace, key))"""


class SqliteStore(BaseStore):
    """Gets, puts, deletes and lists by prefix, which is all that memory asks of a store. A batch is atomic."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        puts = [op for op in ops if isinstance(op, PutOp)]
        try:
            if not self._path.exists():
                self._path.touch(mode=0o600)
            # A rollback journal ends with its transaction; a write-ahead log would keep old text.
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as db:
                db.execute("PRAGMA secure_delete = ON")
                db.execute("PRAGMA temp_store = MEMORY")
                self._prepare(db)
                with db:
                    db.execute("BEGIN IMMEDIATE" if puts else "BEGIN")
                    results = [
                        _perform(lambda *query: db.execute(*query).fetchall(), "items", op) for op in ops
                    ]
                if any(op.value is None for op in puts):
                    db.execute("VACUUM")  # a row that once moved between pages may have left a copy
                return results
        except sqlite3.DatabaseError as error:
            raise explained(
                self._path, error, "Check the disk, or move the file away to start afresh."
            ) from error

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not _version(db):
            with db:
                db.execute("BEGIN IMMEDIATE")
                if not _version(db):
                    db.execute(_SCHEMA)
                    db.execute(f"PRAGMA user_version = {VERSION}")
        if _version(db) > VERSION:
            raise StoreError(f"{self._path} was written by a newer deerflow-nb. Upgrade to open it.")


class DatabaseStore(BaseStore):
    def __init__(self, database: Database) -> None:
        self._db = database

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        with self._db.transaction() if any(isinstance(op, PutOp) for op in ops) else nullcontext():
            return [_perform(self._db.execute, "memory_items", op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _perform(execute: Callable[[str, Sequence[object]], list[Any]], table: str, op: Op) -> Result:
    if isinstance(op, SearchOp) and not op.filter and not op.query:
        prefix = _joined(op.namespace_prefix)
        rows = execute(
            f"SELECT * FROM {table} WHERE namespace >= ? AND namespace < ? ORDER BY 1, 2 LIMIT ? OFFSET ?",
            (prefix, prefix + "\U0010ffff", op.limit, op.offset),
        )
        return [_item(*row) for row in rows]
    if not isinstance(op, GetOp | PutOp):
        raise NotImplementedError("This store has no filters, queries or lists of namespaces.")
    place = (_joined(op.namespace), op.key)
    if isinstance(op, GetOp):
        rows = execute(f"SELECT * FROM {table} WHERE namespace = ? AND key = ?", place)
        return _item(*rows[0]) if rows else None
    if op.value is None:
        execute(f"DELETE FROM {table} WHERE namespace = ? AND key = ?", place)
    else:
        execute(
            f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?) ON CONFLICT (namespace, key) "
            "DO UPDATE SET value = excluded.value, updated = excluded.updated",
            (*place, json.dumps(op.value, ensure_ascii=False), now := time.time(), now),
        )
    return None


def _joined(namespace: tuple[str, ...]) -> str:
    return "".join(f"{label}." for label in namespace)


def _item(namespace: str, key: str, value: str, created: float, updated: float) -> SearchItem:
    times = datetime.fromtimestamp(created, UTC), datetime.fromtimestamp(updated, UTC)
    return SearchItem(tuple(namespace.split(".")[:-1]), key, msgspec.json.decode(value), *times)
