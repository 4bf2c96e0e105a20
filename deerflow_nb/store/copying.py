"""Copying a SQLite store into Postgres. A later copy brings what is new, and undoes nothing done there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import xxhash

from deerflow_nb.store.database import Database
from deerflow_nb.store.home import Store
from deerflow_nb.store.shared_blobs import SharedBlobs
from deerflow_nb.store.tables import Table, marks, pages, tables
from deerflow_nb.store.usage import digests_in

_NOT_COPIED = {"commands", "chores", "copied", "run_summaries"}
_FIRST = ("events", "runs")  # so that a copy which is cut short leaves no turn without its log


class Ledger:
    def __init__(self, database: Database) -> None:
        self._db = database

    @staticmethod
    def fingerprint(*values: object) -> str:
        return xxhash.xxh3_128_hexdigest(repr(values).encode())

    def read(self, items: Sequence[str]) -> dict[str, str]:
        return dict(
            self._db.execute(f"SELECT item, content FROM copied WHERE item IN {marks(len(items))}", items)
        )

    def write(self, contents: Mapping[str, str]) -> None:
        if contents:
            self._db.execute(
                f"INSERT INTO copied VALUES {', '.join([marks(2)] * len(contents))} "
                "ON CONFLICT (item) DO UPDATE SET content = excluded.content",
                [text for pair in contents.items() for text in pair],
            )


@dataclass
class Copied:
    rows: Counter[str] = field(default_factory=Counter)  # new or brought up to date, by table
    files: int = 0
    differing: int = 0  # rows that were changed on both sides, and stay as Postgres has them


def copy_store(source: Store, target: Store) -> Copied:
    assert isinstance(target.blobs, SharedBlobs)
    copied, ledger = Copied(), Ledger(target.database)
    for digest in source.blobs.listing():
        if digest.isalnum() and not ledger.read([digest]):
            copied.files += target.blobs.send(source.blobs.path(digest), digest)
            ledger.write({digest: ""})
    parted: set[str] = set()  # runs that went on differently on each side
    for name in dict.fromkeys([*_FIRST, *tables()]):
        for rows in pages(source.database, tables()[name]) if name not in _NOT_COPIED else ():
            with target.database.transaction():
                written = _copy_rows(target.database, tables()[name], rows, copied, parted)
            # New work may use a file that an earlier copy brought, and that has been deleted there since.
            for digest in digests_in(" ".join(str(value) for row in written for value in row)):
                if source.blobs.has(digest):
                    copied.files += target.blobs.send(source.blobs.path(digest), digest)
    # A turn that moved between two copies is now there twice.
    target.database.execute(
        "DELETE FROM turns WHERE EXISTS (SELECT 1 FROM turns AS later WHERE later.thread = turns.thread "
        "AND later.cell = turns.cell AND (later.at, later.position) > (turns.at, turns.position))"
    )
    return copied


def _copy_rows(
    database: Database, table: Table, rows: list[Any], copied: Copied, parted: set[str]
) -> list[Any]:
    ledger, columns, key = Ledger(database), ", ".join(table.columns), ", ".join(table.key)
    items = {ledger.fingerprint(table.name, *table.key_of(row)): row for row in rows}
    before = ledger.read(list(items))
    changed = {item: row for item, row in items.items() if before.get(item) != ledger.fingerprint(*row)}
    if not changed:
        return []
    found = database.execute(
        f"SELECT {columns} FROM {table.name} WHERE ({key}) IN ({', '.join([marks(len(table.key))] * len(changed))})",
        [value for row in changed.values() for value in table.key_of(row)],
    )
    there = {table.key_of(row): ledger.fingerprint(*row) for row in found}
    writes, agreed = [], {}
    for item, row in changed.items():
        ours, theirs = ledger.fingerprint(*row), there.get(table.key_of(row))
        if theirs not in (ours, before.get(item)) or (table.name in _FIRST and row[0] in parted):
            copied.differing += 1
            parted.update([row[0]] if table.name == "events" and item not in before else [])
        else:
            agreed[item] = ours
            writes += [row] * (theirs != ours)
    if writes:
        updates = ", ".join(f"{column} = excluded.{column}" for column in table.columns)
        database.execute(
            f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([marks(len(table.columns))] * len(writes))} "
            f"ON CONFLICT ({key}) DO UPDATE SET {updates}",
            [value for row in writes for value in row],
        )
    ledger.write(agreed)
    copied.rows[table.name] += len(writes)
    return writes
