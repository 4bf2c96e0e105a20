"""Every table that the migrations make, so that pruning and copying cannot overlook a new one."""

import functools
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from deerflow_nb.store.database import VERSION, Database, migration

PAGE_ROWS = 100


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    key: tuple[str, ...]

    def key_of(self, row: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(row[self.columns.index(column)] for column in self.key)


@functools.cache
def tables() -> dict[str, Table]:
    found = {}
    with closing(sqlite3.connect(":memory:")) as model:
        for statement in (one for number in range(VERSION) for one in migration(number + 1)):
            model.execute(statement)
        for (name,) in model.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            about = model.execute("SELECT name, pk FROM pragma_table_info(?)", (name,)).fetchall()
            key = tuple(column for column, place in sorted(about, key=lambda pair: pair[1]) if place)
            found[name] = Table(name, tuple(column for column, _ in about), key)
    return found


def marks(count: int) -> str:
    return f"({', '.join('?' * count)})"


def pages(database: Database, table: Table) -> Iterator[list[Any]]:
    """In the order of the key, so that a row which is deleted meanwhile makes it skip no other."""
    key, after = ", ".join(table.key), ""
    last: tuple[Any, ...] = ()
    while rows := database.execute(
        f"SELECT {', '.join(table.columns)} FROM {table.name} {after} ORDER BY {key} LIMIT {PAGE_ROWS}", last
    ):
        yield rows
        after, last = f"WHERE ({key}) > {marks(len(table.key))}", table.key_of(rows[-1])
