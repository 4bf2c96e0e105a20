"""Freeing space: once a day by itself, or when asked. Whatever is in use just now is left alone."""

import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from deerflow_nb.config.database import StorageConfig
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.store import deleting, usage
from deerflow_nb.store.blobs import Blobs
from deerflow_nb.store.home import Store
from deerflow_nb.store.retention import DAY, Retention, live_runs

RECENT_SECONDS = 3600  # a blob this new may belong to a run that has yet to log it
CHORE = "pruning"


@dataclass
class Pruned:
    threads: int = 0
    runs: int = 0
    files: int = 0
    size: int = 0


def prune_when_due(store: Store, settings: StorageConfig) -> threading.Thread | None:
    """Prunes in the background. A process that ends meanwhile leaves the rest to the next."""

    def is_due() -> bool:
        rows = store.database.execute("SELECT done FROM chores WHERE name = ?", (CHORE,))
        if not rows:  # a new store has nothing old
            _mark_done(store)
        return bool(rows) and abs(time.time() - rows[0][0]) >= DAY

    def work() -> None:
        with suppress(DeerFlowError, OSError):  # `clean` would say what is wrong
            if claim := store.claim(CHORE):
                try:
                    if is_due():
                        prune(store, settings, RECENT_SECONDS)
                finally:
                    claim.release()
                    _mark_done(store)

    if deleting.has_files_to_delete(store) and not live_runs(store):  # the user asked for that
        deleting.finish_deleting(store)
    if not (settings.prune and is_due()):
        return None
    (thread := threading.Thread(target=work, name="deerflow-pruning", daemon=True)).start()
    return thread


def _mark_done(store: Store) -> None:
    store.database.execute(
        "INSERT INTO chores VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET done = excluded.done",
        (CHORE, time.time()),
    )


def clean(store: Store, settings: StorageConfig, older_than_days: float | None, dry_run: bool) -> Pruned:
    busy = bool(live_runs(store))
    copies = [one for blobs in store.copies for one in Blobs(blobs.folder).listing().values() if not busy]
    if not (busy or dry_run):  # first, since it works on a full disk
        store.trim_copies(0)
    asked_before = 0 if older_than_days is None else time.time() - older_than_days * DAY
    pruned = prune(store, settings, RECENT_SECONDS * busy, asked_before, dry_run)
    pruned.files += len(copies)
    pruned.size += sum(copy.size for copy in copies)
    if not (dry_run or store.shared):  # Postgres vacuums by itself
        store.database.execute("VACUUM")
        store.database.settle()
    return pruned


def prune(
    store: Store, settings: StorageConfig, grace: float, asked_before: float = 0, dry_run: bool = False
) -> Pruned:
    database, now, pruned = store.database, time.time(), Pruned()
    blobs = store.blobs.listing()
    summaries = usage.summaries(database, remember=not dry_run)
    retention = Retention(store, summaries, asked_before)
    retention.decide(settings, blobs)
    for thread in retention.threads_to_go():
        pruned.threads += dry_run or _delete_thread(store, thread, retention.updated[thread])
    for run in retention.runs:  # newest first, so that one which stays after all keeps what it builds on
        if run in retention.kept:
            continue
        if dry_run or _delete_run(store, run):
            pruned.runs += 1
            pruned.size += summaries.pop(run).size
        else:
            retention.keep([run])
    if not dry_run:
        for run in summaries.keys() - retention.runs.keys():
            # Written after its thread was deleted, by a process that had been cut off from the database.
            if not database.execute("SELECT 1 FROM events WHERE run = ? AND seq = 0", (run,)):
                pruned.runs += _delete_run(store, run)
        database.execute("DELETE FROM node_cache WHERE expires < ?", (now,))
        for table in ("run_summaries", "commands"):
            database.execute(f"DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = run)")
        store.local_claims.sweep()
        deleting.finish_deleting(store)
    used = usage.blobs_in_use(database, summaries)
    for name, blob in blobs.items():
        if name not in used and blob.used <= now - grace:
            pruned.files += 1
            pruned.size += blob.size
            if not dry_run:
                store.blobs.remove(name, now - grace)
    return pruned


def _delete_thread(store: Store, thread: str, updated: float) -> bool:
    """Unless it has been used since."""
    if not (claim := store.claim_folder(folder := store.thread_folder(thread))):
        return False
    try:
        with store.database.transaction():
            delete = "DELETE FROM threads WHERE id = ? AND updated = ? RETURNING 1"
            if not store.database.execute(delete, (thread, updated)):
                return False
            store.database.execute("DELETE FROM turns WHERE thread = ?", (thread,))
        shutil.rmtree(folder, ignore_errors=True)
        return True
    finally:
        claim.release()


def _delete_run(store: Store, run: str) -> bool:
    """Unless it has been replayed or resumed since."""
    database = store.database
    with database.transaction():
        if database.execute("SELECT 1 FROM turns WHERE run = ?", (run,)) or store.is_claimed(f"run {run}"):
            return False
        database.execute("DELETE FROM events WHERE run = ?", (run,))
        database.execute("DELETE FROM runs WHERE id = ?", (run,))
    return True
