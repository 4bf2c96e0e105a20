"""Deleting a thread's rows, with the recordings and stored files that nothing else uses."""

import re
import time

import msgspec

from deerflow_nb.store import following
from deerflow_nb.store.home import Store

_DIGEST = re.compile(r'"([0-9a-f]{32})"')
_FEW = 20  # for more files than this, one pass over the logs is quicker than a search for each


class _Start(msgspec.Struct):
    at: float
    history: tuple[str, ...] = ()


def delete_thread(store: Store, thread_id: str) -> None:
    database = store.database
    digests: set[str] = set()
    with database.transaction():
        runs = {row.id for row in following.latest(database, thread_id, 2**31 - 1)}
        database.execute("DELETE FROM turns WHERE thread = ?", (thread_id,))
        database.execute("DELETE FROM threads WHERE id = ?", (thread_id,))
        for run in runs - _still_needed(store, runs):
            for (body,) in database.execute("DELETE FROM events WHERE run = ? RETURNING body", (run,)):
                digests.update(_DIGEST.findall(body))
            database.execute("DELETE FROM commands WHERE run = ?", (run,))
            database.execute("DELETE FROM runs WHERE id = ?", (run,))
    _remove_unused(store, digests)
    database.settle()


def _still_needed(store: Store, runs: set[str]) -> set[str]:
    """Another thread's own runs, those that it replayed, and those that its runs were built on."""
    database = store.database
    used = (
        "SELECT 1 FROM turns WHERE run = ? "
        "UNION ALL SELECT 1 FROM runs JOIN threads ON threads.id = runs.thread WHERE runs.id = ?"
    )
    needed = {run for run in runs if database.execute(used, (run, run))}
    for run, body in database.execute(
        "SELECT run, body FROM runs JOIN events ON run = id AND seq = 0 WHERE body LIKE ? ORDER BY started DESC",
        ('%"history":["%',),
    ):
        if run in needed or run not in runs:
            needed.update(msgspec.json.decode(body, type=_Start).history)
    return needed


def _remove_unused(store: Store, digests: set[str]) -> None:
    database, shelves = store.database, (store.blobs, store.inputs, store.uploads)
    unused = {digest for digest in digests if any(shelf.has(digest) for shelf in shelves)}
    # A run marks a file as used just before it logs it, so one marked since a live run's last event stays.
    live = (row for row in following.unfinished(database, None) if store.is_claimed(f"run {row.id}"))
    lasts = [
        event.at for row in live for event in following.events(database, row.id, row.events - 1, row.events)
    ]
    since = min([time.time(), *lasts])
    unused -= {blob for (blob,) in database.execute("SELECT blob FROM documents")}
    if len(unused) <= _FEW:
        mention = "SELECT 1 FROM events WHERE body LIKE ? LIMIT 1"
        unused = {digest for digest in unused if not database.execute(mention, (f'%"{digest}"%',))}
    else:
        for (run,) in database.execute("SELECT id FROM runs"):
            for (body,) in database.execute("SELECT body FROM events WHERE run = ?", (run,)):
                unused.difference_update(_DIGEST.findall(body))
    for digest in unused:
        for shelf in shelves:
            shelf.remove(digest, since)
