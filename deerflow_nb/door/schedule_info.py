"""Schedules and firings as plain data, for programs and for the API."""

import re
from pathlib import Path
from typing import Literal, TypedDict

from deerflow_nb.door import timetable
from deerflow_nb.store.schedules import Cause, Firing, Schedule, Status

REPORTS_FOLDER = "deerflow_reports"


class FiringInfo(TypedDict):
    """Times are ISO 8601, in the schedule's zone."""

    id: str
    schedule_id: str
    cause: Cause
    status: Status
    due: str
    started: str | None
    ended: str | None
    error: str
    notes: list[str]
    cost: float | None  # in US dollars; None if a model has no price
    tokens: int
    run_ids: list[str]
    thread_id: str | None
    report: str | None  # an absolute path
    verified: bool | None
    executed: str | None  # the executed copy of a notebook


class ScheduleInfo(TypedDict):
    id: str
    name: str
    folder: str
    prompt: str | None
    notebook: str | None
    cron: str | None
    at: str | None
    timezone: str
    when: str  # in words
    status: Literal["active", "paused", "finished"]
    paused_because: str
    next: str | None
    continuing: bool
    budget: str
    reuse_code: bool
    files: list[str]
    model: str | None
    web: bool | None
    network: bool
    deliver: str | None
    reports: str  # the folder that they go to
    last: FiringInfo | None


class ScheduleList(TypedDict):
    schedules: list[ScheduleInfo]
    scheduler_running: bool


class SchedulePreview(TypedDict):
    when: str
    timezone: str
    times: list[str]


class ScheduleHistory(TypedDict):
    firings: list[FiringInfo]  # the latest first


def slug(text: str, words: int) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower())[:words])[:40].strip("-")


def reports_folder(schedule: Schedule) -> Path:
    return Path(schedule.folder, REPORTS_FOLDER, slug(schedule.name, 20) or schedule.id)


def _written(at: float | None, zone: str) -> str | None:
    return None if at is None else timetable.written(at, zone)


def firing_info(firing: Firing, zone: str) -> FiringInfo:
    outcome = firing.outcome
    return FiringInfo(
        id=firing.id,
        schedule_id=firing.schedule,
        cause=firing.cause,
        status=firing.status,
        due=timetable.written(firing.due, zone),
        started=_written(firing.started, zone),
        ended=_written(firing.ended, zone),
        error=outcome.error,
        notes=outcome.notes,
        cost=outcome.cost,
        tokens=outcome.tokens,
        run_ids=outcome.runs,
        thread_id=outcome.thread,
        report=next(iter(outcome.reports), None),
        verified=outcome.verified,
        executed=outcome.executed,
    )


def schedule_info(schedule: Schedule, last: Firing | None) -> ScheduleInfo:
    job, zone = schedule.job, schedule.job.timezone
    is_over = schedule.next_at is None and not (last and last.is_open)
    return ScheduleInfo(
        id=schedule.id,
        name=schedule.name,
        folder=schedule.folder,
        prompt=job.prompt,
        notebook=job.notebook,
        cron=job.cron,
        at=_written(job.at, zone),
        timezone=zone,
        when=timetable.in_words(job.cron, job.at, zone),
        status="paused" if schedule.paused else "finished" if is_over else "active",
        paused_because=schedule.paused,
        next=None if schedule.paused else _written(schedule.next_at, zone),
        continuing=job.continuing,
        budget=job.budget,
        reuse_code=job.reuse_code,
        files=list(job.files),
        model=job.model,
        web=job.web,
        network=job.network,
        deliver=job.deliver,
        reports=str(reports_folder(schedule)),
        last=firing_info(last, zone) if last else None,
    )
