"""Freeing disk space. Whatever a kernel is using just now is left alone."""

import re
import shutil
import time
from pathlib import Path

from deerflow_nb.store.home import Store

RECENT_SECONDS = 3600  # a blob this new may belong to a run that has yet to log it


def size_of(folder: Path) -> int:
    """Hard links count once."""
    stats = (path.lstat() for path in folder.rglob("*") if path.is_file())
    return sum({stat.st_ino: stat.st_size for stat in stats}.values())


def clean(store: Store, older_than_days: float | None) -> int:
    """Returns how many threads were deleted."""
    deleted = 0 if older_than_days is None else _delete_threads(store, time.time() - older_than_days * 86_400)
    running = [run for (run,) in store.database.execute("SELECT id FROM runs WHERE status = 'running'")]
    busy = any(store.is_claimed(f"run {run}") for run in running)
    if not busy:
        store.trim_copies(0)
    bodies = store.database.execute("SELECT body FROM events")
    used = {digest for (body,) in bodies for digest in re.findall(r'"([0-9a-f]{32})"', body)}
    used |= {blob for (blob,) in store.database.execute("SELECT blob FROM documents")}
    for path in store.blobs.folder.iterdir():
        if path.name not in used and not (busy and time.time() - path.stat().st_mtime < RECENT_SECONDS):
            path.unlink(missing_ok=True)
    store.database.execute("VACUUM")
    store.database.settle()
    return deleted


def _delete_threads(store: Store, before: float) -> int:
    database, deleted = store.database, 0
    for (thread_id,) in database.execute("SELECT id FROM threads WHERE updated < ?", (before,)):
        if claim := store.claim_folder(folder := store.thread_folder(thread_id)):
            shutil.rmtree(folder, ignore_errors=True)
            with database.transaction():
                database.execute("DELETE FROM turns WHERE thread = ?", (thread_id,))
                database.execute("DELETE FROM threads WHERE id = ?", (thread_id,))
            claim.release()
            deleted += 1
    # A recording stays while any thread has it as a turn, or has a turn that was built on it.
    kept = {run for (run,) in database.execute("SELECT run FROM turns")}
    kept |= {earlier for run in list(kept) for earlier in store.logs.load(run).start.history}
    for (run,) in database.execute("SELECT id FROM runs WHERE started < ?", (before,)):
        if run not in kept and not store.is_claimed(f"run {run}"):
            with database.transaction():
                database.execute("DELETE FROM events WHERE run = ?", (run,))
                database.execute("DELETE FROM runs WHERE id = ?", (run,))
    return deleted
