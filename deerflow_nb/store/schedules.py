"""Schedules and their firings. Each change names the state that it starts from, so only one process makes it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import msgspec

from deerflow_nb.events import Ending
from deerflow_nb.store.database import Database
from deerflow_nb.store.threads import new_id

KEPT_FIRINGS = 1000  # of each schedule
PRESENCE = "scheduler"  # a claim that some scheduler holds, as long as one is running

Cause = Literal["schedule", "catch-up", "manual"]
Status = Literal["queued", "running", "completed", "limit", "failed", "stopped", "skipped"]


class Job(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    prompt: str | None = None
    notebook: str | None = None
    cron: str | None = None
    at: float | None = None
    timezone: str
    budget: str
    continuing: bool = False
    reuse_code: bool = False
    files: tuple[str, ...] = ()
    model: str | None = None
    web: bool | None = None
    network: bool = False
    deliver: str | None = None
    # Of the client that made it:
    host: str = ""
    settings: str | None = None
    project: str | None = None
    person: str = ""


class Schedule(NamedTuple):
    id: str
    folder: str
    name: str
    job: Job
    next_at: float | None
    planned: float
    paused: str  # why
    failures: int  # in a row


class Outcome(msgspec.Struct, omit_defaults=True):
    ending: Ending | None = None  # as the firing's own process sees it
    error: str = ""
    over_budget: bool = False  # a run was refused for that
    notes: list[str] = []
    runs: list[str] = []
    thread: str | None = None
    cost: float | None = 0.0
    tokens: int = 0
    reports: list[str] = []
    verified: bool | None = None
    executed: str | None = None


class Firing(NamedTuple):
    id: str
    schedule: str
    position: int
    due: float
    cause: Cause
    status: Status
    started: float | None
    ended: float | None
    outcome: Outcome

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running")


def _json(value: Job | Outcome) -> str:
    return msgspec.json.encode(value).decode()


class Schedules:
    def __init__(self, database: Database) -> None:
        self._db = database

    def _schedules(self, where: str, *parameters: object) -> list[Schedule]:
        rows = (
            Schedule(*row) for row in self._db.execute(f"SELECT * FROM schedules WHERE {where}", parameters)
        )
        return [row._replace(job=_decoded(row.job, Job)) for row in rows]

    def _firings(self, where: str, *parameters: object) -> list[Firing]:
        rows = (Firing(*row) for row in self._db.execute(f"SELECT * FROM firings WHERE {where}", parameters))
        return [row._replace(outcome=_decoded(row.outcome, Outcome)) for row in rows]

    def every(self) -> list[Schedule]:
        return self._schedules("1 = 1 ORDER BY folder, name")

    def get(self, schedule_id: str) -> Schedule | None:
        return next(iter(self._schedules("id = ?", schedule_id)), None)

    def named(self, name: str) -> list[Schedule]:
        return self._schedules("name = ?", name)

    def out_of_date(self, now: float, planned_after: float) -> list[Schedule]:
        """Those that are due, and those whose next time was set by a clock far ahead of this one."""
        return self._schedules(
            "paused = '' AND (next_at <= ? OR (planned > ? AND next_at IS NOT NULL)) ORDER BY next_at",
            now,
            planned_after,
        )

    def put(self, folder: str, name: str, job: Job, next_at: float | None) -> str:
        """One of the same name keeps its id, its history and its pause. Without `next_at`, its next time too."""
        [(schedule_id,)] = self._db.execute(
            "INSERT INTO schedules VALUES (?, ?, ?, ?, ?, ?, '', 0) ON CONFLICT (folder, name) "
            "DO UPDATE SET job = excluded.job, next_at = coalesce(excluded.next_at, schedules.next_at) RETURNING id",
            (new_id(), folder, name, _json(job), next_at, time.time()),
        )
        return str(schedule_id)

    def pause(self, schedule_id: str, reason: str) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE schedules SET paused = ? WHERE id = ?", (reason, schedule_id))
            self._db.execute(
                "UPDATE firings SET status = 'skipped', outcome = ? "
                "WHERE schedule = ? AND status = 'queued' AND cause != 'manual'",
                (_json(Outcome(error="The schedule was paused first.")), schedule_id),
            )

    def resume(self, schedule_id: str, next_at: float | None) -> None:
        self._db.execute(
            "UPDATE schedules SET paused = '', failures = 0, next_at = ?, planned = ? WHERE id = ? AND paused != ''",
            (next_at, time.time(), schedule_id),
        )

    def delete(self, schedule_id: str) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM schedules WHERE id = ?", (schedule_id,))
            self._db.execute("DELETE FROM firings WHERE schedule = ?", (schedule_id,))
            self._keep(schedule_id, [])

    def advance(
        self, seen: Schedule, now: float, next_at: float | None, due: float | None, cause: Cause
    ) -> None:
        """Set the next time and queue a firing for `due`, both or neither. Of several callers, the first counts."""
        with self._db.transaction():
            won = self._db.execute(
                "UPDATE schedules SET next_at = ?, planned = ? WHERE id = ? AND next_at = ? AND paused = '' "
                "RETURNING id",
                (next_at, now, seen.id, seen.next_at),
            )
            if won and due is not None:
                self._queue(seen.id, due, cause)

    def queue_now(self, schedule_id: str) -> Firing | None:
        with self._db.transaction():
            if self.get(schedule_id):
                self._queue(schedule_id, time.time(), "manual")
            return next(iter(self.history(schedule_id, 1)), None)

    def _queue(self, schedule_id: str, due: float, cause: Cause) -> None:
        position = 1 + next((firing.position for firing in self.history(schedule_id, 1)), 0)
        busy = self._firings("schedule = ? AND status IN ('queued', 'running')", schedule_id)
        outcome = Outcome(error="The last firing was still going." * bool(busy))
        self._db.execute(
            "INSERT INTO firings VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, ?) ON CONFLICT DO NOTHING",
            (new_id(), schedule_id, position, due, cause, "skipped" if busy else "queued", _json(outcome)),
        )
        self._db.execute(
            "DELETE FROM firings WHERE schedule = ? AND position <= ? AND status NOT IN ('queued', 'running')",
            (schedule_id, position - KEPT_FIRINGS),
        )

    def firing(self, firing_id: str) -> Firing | None:
        return next(iter(self._firings("id = ?", firing_id)), None)

    def open_firings(self) -> list[Firing]:
        return self._firings("status IN ('queued', 'running') ORDER BY due")

    def history(self, schedule_id: str, limit: int) -> list[Firing]:
        return self._firings("schedule = ? ORDER BY position DESC LIMIT ?", schedule_id, limit)

    def begin(self, firing_id: str) -> bool:
        return bool(
            self._db.execute(
                "UPDATE firings SET status = 'running', started = ? WHERE id = ? AND status = 'queued' RETURNING id",
                (time.time(), firing_id),
            )
        )

    @contextmanager
    def outcome(self, firing_id: str) -> Iterator[Outcome]:
        """To change, briefly. Changes are dropped once the firing has ended."""
        with self._db.transaction():
            yield (outcome := firing.outcome if (firing := self.firing(firing_id)) else Outcome())
            self._db.execute(
                "UPDATE firings SET outcome = ? WHERE id = ? AND status = 'running'",
                (_json(outcome), firing_id),
            )

    def end(self, firing: Firing, status: Ending, outcome: Outcome, pause_after: int) -> None:
        """Being stopped is no failure. Meeting the budget is one, or it would be spent in vain for ever."""
        with self._db.transaction():
            ended = self._db.execute(
                "UPDATE firings SET status = ?, ended = ?, outcome = ? WHERE id = ? AND status = 'running' "
                "RETURNING id",
                (status, time.time(), _json(outcome), firing.id),
            )
            if not (ended and (schedule := self.get(firing.schedule))) or status == "stopped":
                return
            failures = 0 if status == "completed" else schedule.failures + 1
            self._db.execute("UPDATE schedules SET failures = ? WHERE id = ?", (failures, schedule.id))
            if failures >= pause_after:
                self.pause(schedule.id, f"Failures in a row: {failures}. The last: {outcome.error}")
            if status == "completed":
                self._keep(schedule.id, outcome.runs)

    def _keep(self, schedule_id: str, run_ids: list[str]) -> None:
        self._db.execute("DELETE FROM schedule_runs WHERE schedule = ?", (schedule_id,))
        for run_id in run_ids:
            self._db.execute("INSERT INTO schedule_runs VALUES (?, ?)", (schedule_id, run_id))


def _decoded(text: Any, kind: type[Job | Outcome]) -> Any:
    return msgspec.json.decode(text, type=kind)
