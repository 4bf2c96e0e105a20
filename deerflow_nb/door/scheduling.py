"""The client's methods for schedules. They only keep the books: a scheduler does the work."""

import platform
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from deerflow_nb.config.models import resolve
from deerflow_nb.config.schedules import SchedulesConfig
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.door import timetable
from deerflow_nb.door.asking import Question
from deerflow_nb.door.schedule_info import FiringInfo as FiringInfo
from deerflow_nb.door.schedule_info import ScheduleHistory as ScheduleHistory
from deerflow_nb.door.schedule_info import ScheduleInfo as ScheduleInfo
from deerflow_nb.door.schedule_info import ScheduleList as ScheduleList
from deerflow_nb.door.schedule_info import SchedulePreview as SchedulePreview
from deerflow_nb.door.schedule_info import firing_info, schedule_info, slug
from deerflow_nb.errors import NotFoundError, UsageError
from deerflow_nb.method.attachments import expand
from deerflow_nb.options import Budget
from deerflow_nb.store.schedules import KEPT_FIRINGS, PRESENCE, Job, Schedule, Schedules

if TYPE_CHECKING:
    from deerflow_nb.config.load import Config
    from deerflow_nb.store.home import Store
    from deerflow_nb.store.projects import Project

MAX_NAME_CHARS, MAX_PREVIEW, MAX_NOTEBOOK_BYTES = 80, 100, 200_000_000


class ScheduleMethods:
    """`schedule` is an id, or a name."""

    if TYPE_CHECKING:
        folder: Path
        person: str

        @property
        def config(self) -> "Config": ...

        @property
        def store(self) -> "Store": ...

        @property
        def project(self) -> "Project": ...

    @property
    def _schedules(self) -> Schedules:
        return Schedules(self.store.database)

    def list_schedules(self) -> ScheduleList:
        """Those of every folder."""
        books = self._schedules
        listed = [_info(books, schedule) for schedule in books.every()]
        return ScheduleList(schedules=listed, scheduler_running=self.store.is_claimed(PRESENCE))

    def preview_schedule(
        self, *, cron: str | None = None, at: str | None = None, timezone: str | None = None, count: int = 5
    ) -> SchedulePreview:
        """The next times of a cron expression, or the one time `at`. Nothing is saved."""
        _require_count(count, MAX_PREVIEW)
        cron, once, zone = _when(cron, at, timezone)
        times = (
            islice(timetable.times_after(cron, zone, time.time()), count) if cron else [_to_come(once, zone)]
        )
        return SchedulePreview(
            when=timetable.in_words(cron, once, zone),
            timezone=zone,
            times=[timetable.written(at, zone) for at in times],
        )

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
        config, books, folder = self.config, self._schedules, self.folder
        config.require_approval()
        _require_text(prompt=prompt, name=name, budget=budget, model=model, deliver=deliver)
        cron, once, zone = _when(cron, at, timezone)
        if bool(prompt) == bool(notebook):
            raise UsageError("Give a question or a --notebook to schedule, and not both.")
        if notebook:
            if files or model or network or web is not None:
                raise UsageError(
                    "In a notebook, -f, -m, --web and --network go on its cells, not on the schedule."
                )
            _require_text(notebook=(notebook := str(notebook)))
            read_notebook(path := folder / Path(notebook).expanduser())
            notebook, folder = str(path.resolve()), path.resolve().parent
            default_name, files = "".join(filter(str.isprintable, path.stem))[:MAX_NAME_CHARS], ()
        else:
            prompt, notebook = Secrets.of(config).hide(prompt or "").strip(), None
            files = Question(prompt=prompt, files=files).options().files
            for pattern in files:
                _require_text(files=pattern)
                next(iter(expand(pattern, folder)), None)  # raises if nothing fits
            if model:
                resolve(config, model)
            digest = xxhash.xxh3_64_hexdigest(repr((prompt, files)).encode())
            default_name = f"{slug(prompt, 4) or 'question'}-{digest[:4]}"
        name = (name or default_name).strip()
        if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable()):
            raise UsageError(
                f"A schedule's name is one line of 1 to {MAX_NAME_CHARS} characters. Choose another."
            )
        job = Job(
            prompt=prompt or None,
            notebook=notebook,
            cron=cron,
            at=once,
            timezone=zone,
            budget=_whole_budget(budget, config.settings.schedules.budget),
            continuing=bool(continuing),
            reuse_code=bool(reuse_code),
            files=files,
            model=model or None,
            web=None if web is None else bool(web),
            network=bool(network),
            deliver=deliver or None,
            host=platform.node(),
            settings=str(config.named.resolve()) if config.named else None,
            project=None if notebook or self.project.folder else self.project.id,
            person=self.person,
        )
        # Saving the same times again, as Run All does, neither loses a firing nor repeats one.
        old = next((other.job for other in books.named(name) if other.folder == str(folder)), None)
        if old and (old.cron, old.at, old.timezone) == (cron, once, zone):
            next_at = None
        else:
            next_at = timetable.next_time(cron, zone, time.time()) if cron else _to_come(once, zone)
        return self.get_schedule(books.put(str(folder), name, job, next_at))

    def get_schedule(self, schedule: str) -> ScheduleInfo:
        return _info(self._schedules, self._schedule(schedule))

    def pause_schedule(self, schedule: str) -> ScheduleInfo:
        """A firing under way goes on."""
        found = self._schedule(schedule)
        self._schedules.pause(found.id, found.paused or "By hand.")
        return self.get_schedule(found.id)

    def resume_schedule(self, schedule: str) -> ScheduleInfo:
        """Times of a cron expression that passed during the pause are not caught up."""
        found = self._schedule(schedule)
        cron, zone = found.job.cron, found.job.timezone
        self._schedules.resume(
            found.id, timetable.next_time(cron, zone, time.time()) if cron else found.next_at
        )
        return self.get_schedule(found.id)

    def run_schedule_now(self, schedule: str) -> FiringInfo:
        """Queue a firing, and return at once."""
        found = self._schedule(schedule)
        if not (firing := self._schedules.queue_now(found.id)):
            raise NotFoundError(f"The schedule `{found.name}` was just deleted.")
        return firing_info(firing, found.job.timezone)

    def schedule_history(self, schedule: str, limit: int = 20) -> ScheduleHistory:
        _require_count(limit, KEPT_FIRINGS)
        found = self._schedule(schedule)
        firings = self._schedules.history(found.id, limit)
        return ScheduleHistory(firings=[firing_info(firing, found.job.timezone) for firing in firings])

    def delete_schedule(self, schedule: str) -> None:
        """A firing under way is stopped. Reports and threads are kept."""
        self._schedules.delete(self._schedule(schedule).id)

    def _schedule(self, schedule: str) -> Schedule:
        _require_text(schedule=schedule)
        if found := self._schedules.get(schedule):
            return found
        named = self._schedules.named(schedule)
        named = [other for other in named if other.folder == str(self.folder)] or named
        if not named:
            raise NotFoundError(f"There is no schedule `{schedule[:80]}`. `schedule list` shows them.")
        if len(named) > 1:
            raise UsageError(
                f"Several folders have a schedule `{schedule}`. Give its id, from `schedule list`."
            )
        return named[0]


def read_notebook(path: Path) -> Any:
    import nbformat

    try:
        if not path.is_file():
            raise UsageError(f"There is no notebook {path}. Check the path, or save the notebook first.")
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise UsageError(f"{path} is over 200 MB. Clear its outputs, and save it.")
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(
            f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
        ) from None
    try:
        notebook = nbformat.convert(nbformat.reader.reads(content), 4)
        if all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            return notebook
    except Exception:  # the reader raises whatever it stumbles over
        pass
    raise UsageError(f"{path} is not a notebook. Give an .ipynb file that Jupyter can open.")


def _info(books: Schedules, schedule: Schedule) -> ScheduleInfo:
    recent = books.history(schedule.id, 100)
    return schedule_info(schedule, next((firing for firing in recent if firing.status != "skipped"), None))


def _require_text(**values: object) -> None:
    for name, value in values.items():
        if value is not None and not (
            isinstance(value, str) and "\0" not in value and value.encode(errors="replace").decode() == value
        ):
            raise UsageError(f"`{name}` must be plain text.")


def _require_count(count: int, most: int) -> None:
    if not (isinstance(count, int) and 1 <= count <= most):
        raise UsageError(f"Ask for 1 to {most:,} times.")


def _when(cron: str | None, at: str | None, timezone: str | None) -> tuple[str | None, float | None, str]:
    _require_text(cron=cron, at=at, timezone=timezone)
    if bool(cron) == bool(at):
        raise UsageError('Say when, with one of --cron "0 9 * * MON" and --at "2030-03-01 09:00".')
    zone = timetable.zone_named(timezone)
    if cron:
        return timetable.read_cron(cron, zone, time.time()), None, zone
    return None, timetable.read_time(at or "", zone), zone


def _to_come(at: float | None, zone: str) -> float:
    if at is None or at <= time.time():
        raise UsageError(f"{timetable.written(at or 0, zone)} has passed. Give a later time.")
    return at


def _whole_budget(given: str | None, default: str) -> str:
    """A firing always has a limit on its spending, and one on its time."""
    parts: list[str] = []
    for source in filter(None, [given, default, SchedulesConfig().budget]):
        kinds = {bool(Budget.parse(part).seconds) for part in parts}
        parts += [part.strip() for part in source.split("+") if bool(Budget.parse(part).seconds) not in kinds]
    return "+".join(parts)
