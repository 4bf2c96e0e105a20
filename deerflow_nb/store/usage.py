"""What refers to what. Anything that looks like a blob's or a run's name counts, so nothing need register."""

import re
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from deerflow_nb.store.database import Database
from deerflow_nb.store.tables import pages, tables

PAGE_EVENTS = 25
KEPT_RUN = "kept_run"  # a column of this name, in any table, keeps a run
_NAME = re.compile(r"\b[0-9a-f]{12}(?:[0-9a-f]{20})?\b")
_NO_USERS = {"events", "run_summaries", "stored_files", "stored_chunks", "copied"}


class Summary(Struct):
    size: int = 0  # of the log
    names: set[str] = set()
    origin: str = ""
    parent: str = ""  # the workflow run that it is a part of
    delivered: bool = False


class _Event(Struct):
    type: str


class _Start(Struct):
    history: tuple[str, ...] = ()
    origin: str = ""
    parent: str = ""


def summaries(database: Database, remember: bool = True) -> dict[str, Summary]:
    """Of every run. A log is read a few events at a time, and again only if it has grown."""
    lengths = dict(database.execute("SELECT run, max(seq) + 1 FROM events GROUP BY run"))
    found = {
        run: msgspec.json.decode(summary, type=Summary)
        for rows in pages(database, tables()["run_summaries"])
        for run, events, summary in rows
        if lengths.get(run) == events
    }
    for run in lengths.keys() - found.keys():
        found[run] = _read(database, run, lengths[run])
        if remember:
            database.execute(
                "INSERT INTO run_summaries VALUES (?, ?, ?) "
                "ON CONFLICT (run) DO UPDATE SET events = excluded.events, summary = excluded.summary",
                (run, lengths[run], msgspec.json.encode(found[run]).decode()),
            )
    return found


def _read(database: Database, run: str, length: int) -> Summary:
    summary = Summary()
    for first in range(0, length, PAGE_EVENTS):
        for seq, body in database.execute(
            "SELECT seq, body FROM events WHERE run = ? AND seq >= ? AND seq < ?",
            (run, first, first + PAGE_EVENTS),
        ):
            summary.size += len(body)
            summary.names.update(_NAME.findall(body))
            summary.delivered |= msgspec.json.decode(body, type=_Event).type == "FileDelivered"
            if seq == 0:
                start = msgspec.json.decode(body, type=_Start)
                summary.names.update(start.history)
                summary.origin, summary.parent = start.origin, start.parent
    return summary


def blobs_in_use(database: Database, runs: Mapping[str, Summary]) -> set[str]:
    """Whatever these runs name, and every digest outside the logs."""
    in_tables = {digest for text in _texts(database) for digest in digests_in(text)}
    return in_tables.union(*(summary.names for summary in runs.values()))


def digests_in(text: str) -> set[str]:
    return {name for name in _NAME.findall(text) if len(name) == 32}


def _texts(database: Database) -> Iterator[str]:
    for table in tables().values():
        for rows in pages(database, table) if table.name not in _NO_USERS else ():
            yield from (value for row in rows for value in row if isinstance(value, str))


def kept_runs(database: Database) -> set[str]:
    keeping = (table.name for table in tables().values() if KEPT_RUN in table.columns)
    return {run for name in keeping for (run,) in database.execute(f"SELECT {KEPT_RUN} FROM {name}")}
