"""Reading runs that other processes may be writing. Each look costs only what is new."""

from typing import NamedTuple

from deerflow_nb import events as ev
from deerflow_nb.errors import NotFoundError
from deerflow_nb.store.database import Database
from deerflow_nb.store.threads import IS_A_PART, SHARED_THREAD

_ROWS = (
    "SELECT runs.id, status, (SELECT max(seq) + 1 FROM events WHERE run = runs.id), coalesce(notebook, ''), "
    "coalesce((SELECT min(cell) FROM turns WHERE run = runs.id AND turns.thread = runs.thread), '') "
    "FROM runs LEFT JOIN threads ON threads.id = runs.thread"
)
# A thread's own runs, and the recordings that its cells replayed.
_OF_THREAD = "runs.id IN (SELECT id FROM runs WHERE thread = ? UNION SELECT run FROM turns WHERE thread = ?)"


class RunRow(NamedTuple):
    id: str
    status: str  # "running" stays when its process is killed
    events: int
    notebook: str
    cell: str


class Delivered(NamedTuple):
    run: str
    blob: str


def row_of(database: Database, run_id: str) -> RunRow:
    if rows := database.execute(f"{_ROWS} WHERE runs.id = ?", (run_id,)):
        return RunRow(*rows[0])
    raise NotFoundError(f"There is no run `{run_id}`. It may have been deleted with its thread.")


def latest(database: Database, thread_id: str | None, limit: int) -> list[RunRow]:
    where, values = _among(thread_id)
    rows = database.execute(f"{_ROWS} WHERE {where} ORDER BY started DESC LIMIT ?", (*values, limit))
    return [RunRow(*row) for row in rows]


def unfinished(database: Database, thread_id: str | None) -> list[RunRow]:
    where, values = _among(thread_id)
    rows = database.execute(f"{_ROWS} WHERE status = 'running' AND {where} ORDER BY started DESC", values)
    return [RunRow(*row) for row in rows]


def _among(thread_id: str | None) -> tuple[str, tuple[str, ...]]:
    if thread_id is None:
        return f"runs.thread NOT LIKE ? AND NOT {IS_A_PART}", (f"{SHARED_THREAD}%",)
    return _OF_THREAD, (thread_id, thread_id)


def events(database: Database, run_id: str, first: int, end: int) -> list[ev.Event]:
    rows = database.execute(
        "SELECT body FROM events WHERE run = ? AND seq >= ? AND seq < ? ORDER BY seq", (run_id, first, end)
    )
    return [ev.decode(body) for (body,) in rows]


def delivered(database: Database, thread_id: str, run_id: str | None = None) -> dict[str, Delivered]:
    """By name, the latest of each."""
    rows = database.execute(
        f"SELECT run, body FROM runs JOIN events ON run = runs.id WHERE {_OF_THREAD} AND body LIKE ? "
        "ORDER BY started, seq",
        (thread_id, thread_id, '{"type":"FileDelivered"%'),
    )
    found = ((run, ev.decode(body)) for run, body in rows if run_id in (None, run))
    return {file.name: Delivered(run, file.blob) for run, file in found if isinstance(file, ev.FileDelivered)}
