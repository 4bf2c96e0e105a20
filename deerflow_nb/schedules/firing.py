"""One firing, in a process of its own: run the job, write its report, deliver it, and record the outcome."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from deerflow_nb import background
from deerflow_nb.channels import service as channels
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.door import control, scheduled, timetable
from deerflow_nb.door.schedule_info import reports_folder
from deerflow_nb.errors import DeerFlowError, StoreError
from deerflow_nb.events import Ending
from deerflow_nb.options import Budget
from deerflow_nb.schedules.child import kill_descendants
from deerflow_nb.store.schedules import Outcome, Schedules

MAX_ERROR_CHARS = 1000
WIND_DOWN_SECONDS = 3


class Work:
    def __init__(self, firing_id: str) -> None:
        client = DeerFlowClient()
        client.config.require_approval()  # first, since the settings may name the store
        self.store, self.secrets = client.store, Secrets.of(client.config)
        self.books, self.id = Schedules(self.store.database), firing_id
        firing = self.books.firing(firing_id)
        if not (firing and (schedule := self.books.get(firing.schedule))):
            raise StoreError(
                f"The settings in {client.folder} name another store. Add the schedule again there."
            )
        self.schedule, self.job, job = schedule, schedule.job, schedule.job
        self.client = DeerFlowClient(notebook=job.notebook, project=job.project, person=job.person)
        self.stamp = f"{timetable.local(time.time(), job.timezone):%Y-%m-%d_%H%M%S}_{firing_id[:4]}"
        self.abandoned = False
        budget = Budget.parse(job.budget)
        self.terms = scheduled.Terms(
            firing_id,
            schedule.id if job.continuing else firing_id,
            job.notebook,
            str(reports_folder(schedule) / f"{self.stamp}.ipynb"),
            budget,
            time.monotonic() + (budget.seconds or 0),
            job.reuse_code,
        )

    @property
    def outcome(self) -> Outcome:
        return firing.outcome if (firing := self.books.firing(self.id)) else Outcome()

    def fire(self) -> None:
        os.environ[scheduled.VARIABLE] = msgspec.json.encode(self.terms).decode()
        ending: Ending = "completed"
        error = ""
        try:
            self._run()
        except TimeoutError:
            ending, error = "limit", "The schedule's time is used up. Give it a larger --budget."
        except Exception as fault:
            ending, error = "failed", _told(fault)
        ending, error = self._by_its_runs() or (ending, error)
        with self.books.outcome(self.id) as outcome:
            if ending == "completed" and not outcome.reports:
                outcome.notes.append("No question was asked, so there is only the executed copy.")
        if self.abandoned:
            return
        try:
            self._deliver(ending, self.secrets.hide(error))
        except Exception as fault:
            undelivered = f"Not delivered to {self.job.deliver}: {_told(fault)}"
            ending, error = (ending, f"{error} {undelivered}") if error else ("failed", undelivered)
        with self.books.outcome(self.id) as outcome:
            outcome.ending, outcome.error = ending, self.secrets.hide(error)[:MAX_ERROR_CHARS]

    def _run(self) -> None:
        job, report = self.job, Path(self.terms.report)
        if job.deliver:  # both before anything is spent
            channels.check_target(self.client.config, job.deliver)
        self.client.check_export(report, self.id, "", False)
        if job.notebook:
            from deerflow_nb.schedules.notebook import execute

            copy = report.with_stem(f"{report.stem}_executed")
            try:
                execute(Path(job.notebook), copy, self.terms.deadline, self.secrets)
            finally:
                with self.books.outcome(self.id) as outcome:
                    outcome.executed = str(copy) if copy.is_file() else None
            return
        options: dict[str, Any] = {"model": job.model, "web": job.web, "network": job.network}
        self.client.run(job.prompt or "", files=job.files, thread_id=self.terms.thread, **options)
        scheduled.write_reports()

    def _by_its_runs(self) -> tuple[Ending, str] | None:
        """A run that did not complete is the cause of whatever went wrong after it."""
        outcome = self.outcome
        for state in map(self.store.logs.load, outcome.runs):
            if not state.end or state.end.status == "completed":
                continue
            if state.end.status == "failed":
                return "failed", state.end.error
            left = scheduled.left_of(self.terms, scheduled.spent(self.store, outcome.runs))
            if state.end.status == "limit" or not left:
                return "limit", f"Run {state.id} met a limit. The schedule's budget is {self.job.budget}."
            if state.start.options.plan and not state.steps:
                return "failed", "Nobody is there to approve a plan. Take --plan off the cell."
            return "stopped", state.end.error
        return ("limit", scheduled.USED_UP) if outcome.over_budget else None

    def _deliver(self, ending: Ending, error: str) -> None:
        if not self.job.deliver:
            return
        outcome = self.outcome
        threads = dict.fromkeys(self.store.logs.load(run_id).start.thread for run_id in outcome.runs)
        runs = [run for thread in threads for run in self.client.thread(thread) if run.id in outcome.runs]
        if "failed" in map(self.store.logs.status, outcome.runs):  # its words may name the owner's endpoints
            error = f"A run failed. `deerflow-nb schedule history {self.schedule.id}` says why."
        said = {"limit": "stopped at its budget"}.get(ending, ending)
        text = "\n".join(filter(None, [f"Schedule {self.schedule.name}: {said}.", error, *outcome.notes]))
        finished = [outcome.executed] if outcome.executed and ending == "completed" else []
        files = [Path(path) for path in outcome.reports or finished]
        background.wait_for(channels.deliver(self.client, self.job.deliver, text, runs, files))

    def end_with_scheduler(self) -> None:
        while os.read(0, 1):
            pass
        self.abandoned = True
        with suppress(DeerFlowError):
            for run_id in (runs := self.outcome.runs):
                control.stop(self.store, run_id)
            deadline = time.monotonic() + WIND_DOWN_SECONDS
            while time.monotonic() < deadline and any(control.is_live(self.store, run) for run in runs):
                time.sleep(0.05)
        kill_descendants(os.getpid())
        os._exit(1)


def _told(fault: Exception) -> str:
    return str(fault) if isinstance(fault, DeerFlowError) else f"{type(fault).__name__}: {fault}"


def main() -> None:
    try:
        work = Work(sys.argv[1])
    except DeerFlowError as error:
        sys.exit(" ".join(str(error).split()))  # the scheduler records the last line
    threading.Thread(target=work.end_with_scheduler, daemon=True).start()
    work.fire()


if __name__ == "__main__":
    main()
