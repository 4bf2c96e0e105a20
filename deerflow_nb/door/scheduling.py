"""The client's methods for schedules. They only keep the books: a scheduler does the work."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from deerflow_nb.config.load import Config
    from deerflow_nb.store.home import Store


class FiringInfo(TypedDict):
    """Times are ISO 8601, in the schedule's zone."""

    id: str
    schedule_id: str
    cause: Literal["schedule", "catch-up", "manual"]
    status: Literal["queued", "running", "completed", "limit", "failed", "stopped", "skipped"]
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


class ScheduleMethods:
    """`schedule` is an id, or a name."""

    if TYPE_CHECKING:
        folder: Path

        @property
        def config(self) -> "Config": ...

        @property
        def store(self) -> "Store": ...

    def list_schedules(self) -> ScheduleList:
        """Those of every folder."""
        raise NotImplementedError

    def preview_schedule(
        self, *, cron: str | None = None, at: str | None = None, timezone: str | None = None, count: int = 5
    ) -> SchedulePreview:
        """The next times of a cron expression, or the one time `at`. Nothing is saved."""
        raise NotImplementedError

    def create_schedule(
        self,
        prompt: str | None = None,
        *,
        notebook: str | Path | None = None,
        cron: str | None = None,
        at: str | None = None,
        timezone: str | None = None,
        name: str | None = None,
        continuing: bool = False,
        budget: str | None = None,
        reuse_code: bool = False,
        files: Iterable[str | Path] = (),
        model: str | None = None,
        web: bool | None = None,
        network: bool = False,
        deliver: str | None = None,
    ) -> ScheduleInfo:
        """Give `prompt` or `notebook`, and `cron` or `at`. One of the same name in this folder is updated."""
        raise NotImplementedError

    def get_schedule(self, schedule: str) -> ScheduleInfo:
        raise NotImplementedError

    def pause_schedule(self, schedule: str) -> ScheduleInfo:
        raise NotImplementedError

    def resume_schedule(self, schedule: str) -> ScheduleInfo:
        raise NotImplementedError

    def run_schedule_now(self, schedule: str) -> FiringInfo:
        """Queue a firing, and return at once."""
        raise NotImplementedError

    def schedule_history(self, schedule: str, limit: int = 20) -> ScheduleHistory:
        raise NotImplementedError

    def delete_schedule(self, schedule: str) -> None:
        """A firing under way is stopped. Reports and threads are kept."""
        raise NotImplementedError
