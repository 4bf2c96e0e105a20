"""Deleting threads, with the recordings and stored files that nothing else uses."""

import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from deerflow_nb.store import following, usage
from deerflow_nb.store.database import unusable
from deerflow_nb.store.home import Store

LOGGING_SECONDS = 60  # a run stores a file a moment before its log names it
DOOMED = "deleting"  # a folder with an empty file for each stored file that is yet to go


def delete_thread(store: Store, thread_id: str) -> set[str]:
    """Returns the threads that went: this one, and those of the agents that its workflows called."""
    database = store.database
    summaries = usage.summaries(database)
    with database.transaction():
        homes: dict[str, str] = dict(database.execute("SELECT id, thread FROM runs"))
        turns: list[tuple[str, str]] = database.execute("SELECT thread, run FROM turns")
        own = {run for run, thread in homes.items() if thread == thread_id}
        parts = {run for run, summary in summaries.items() if summary.parent in own and run in homes}
        others = {thread for thread, run in turns if run not in parts}
        threads = {thread_id} | ({homes[run] for run in parts} - others)
        for thread in threads:
            database.execute("DELETE FROM turns WHERE thread = ?", (thread,))
            database.execute("DELETE FROM threads WHERE id = ?", (thread,))

        remaining = {thread for (thread,) in database.execute("SELECT id FROM threads")}
        loose = _with_named(own | parts | {run for thread, run in turns if thread in threads}, summaries)
        kept = {run for run, thread in homes.items() if thread in remaining or run not in loose}
        kept |= {run for thread, run in turns if thread not in threads}
        gone = [summaries[run] for run in _delete_runs(store, loose - _with_named(kept, summaries))]

    delete_files(store, {name for summary in gone for name in summary.names if len(name) == 32})
    database.settle()
    return threads


def delete_files(store: Store, names: Iterable[str]) -> None:
    """Unless something else refers to them. One that a live run may have stored waits until that has ended."""
    now = time.time()
    try:
        for name in names:
            (store.home / DOOMED).mkdir(mode=0o700, exist_ok=True)
            (note := store.home / DOOMED / name).touch(mode=0o600)
            os.utime(note, (now, now))
    except OSError as error:
        raise unusable(store.home, error) from None
    finish_deleting(store)


def has_files_to_delete(store: Store) -> bool:
    return any((store.home / DOOMED).glob("*"))


def finish_deleting(store: Store) -> None:
    if not (notes := list((store.home / DOOMED).glob("*"))):
        return
    quiet_since = _quiet_since(store)
    used = usage.blobs_in_use(store.database, usage.summaries(store.database))
    for note in notes:
        with suppress(FileNotFoundError):  # another process was first
            deleted = note.stat().st_mtime  # what was used after this, someone has stored again
            for shelf in (store.blobs, store.inputs, store.uploads) if note.name not in used else ():
                shelf.remove(note.name, min(deleted, quiet_since))
            if note.name in used or deleted <= quiet_since:
                note.unlink()


def _with_named(runs: Iterable[str], summaries: Mapping[str, usage.Summary]) -> set[str]:
    """With every run that their logs name, such as the turns that they were built on."""
    found, waiting = set(), list(runs)
    while waiting:
        if (run := waiting.pop()) in summaries and run not in found:
            found.add(run)
            waiting += summaries[run].names
    return found


def _delete_runs(store: Store, runs: set[str]) -> set[str]:
    # A run keeps its claim for a moment after it has ended.
    ended = {run for run in runs if store.logs.status(run) != "running" or not store.is_claimed(f"run {run}")}
    for run in ended:
        for table in ("events", "commands", "run_summaries"):
            store.database.execute(f"DELETE FROM {table} WHERE run = ?", (run,))
        store.database.execute("DELETE FROM runs WHERE id = ?", (run,))
    return ended


def _quiet_since(store: Store) -> float:
    """A file used after this may be one that a live run has yet to log."""
    now, database = time.time(), store.database
    live = (row for row in following.unfinished(database, None) if store.is_claimed(f"run {row.id}"))
    lasts = (
        event for row in live for event in following.events(database, row.id, row.events - 1, row.events)
    )
    return min((event.at - LOGGING_SECONDS for event in lasts), default=now)
