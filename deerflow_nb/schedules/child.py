"""A firing's process, as its scheduler sees it."""

import math
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from deerflow_nb.door.scheduled import VARIABLE
from deerflow_nb.events import Ending
from deerflow_nb.options import Budget
from deerflow_nb.store.schedules import Firing, Schedule

# With -P, no file in the schedule's folder can stand in for a library.
COMMAND = (sys.executable, "-P", "-m", "deerflow_nb.schedules.firing")
REPORT_SECONDS = 900  # beyond the budget, to verify and deliver
STOP_SECONDS = 8


def kill_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


class Child:
    """It stops when its input closes, so it never outlives a scheduler that was killed."""

    def __init__(self, schedule: Schedule, firing: Firing, on_exit: Callable[[], None]) -> None:
        self.firing = firing
        self._cut: tuple[Ending, str] | None = None
        allowed = Budget.parse(schedule.job.budget).seconds or math.inf
        self._deadline = time.monotonic() + allowed + REPORT_SECONDS
        environment = {name: value for name, value in os.environ.items() if name != VARIABLE}
        if schedule.job.settings:
            environment["DEERFLOW_CONFIG"] = schedule.job.settings
        for name in environment.keys() & {"DEERFLOW_HOME", "DEERFLOW_CONFIG"}:  # it starts in another folder
            environment[name] = environment[name] and str(Path(environment[name]).expanduser().resolve())
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*COMMAND, firing.id],
            cwd=schedule.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,  # Ctrl-C is for the scheduler
        )

        def await_exit() -> None:
            self._process.wait()
            on_exit()

        self._waiter = threading.Thread(target=await_exit, daemon=True)
        self._waiter.start()

    def is_alive(self) -> bool:
        return self._process.returncode is None

    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def stop(self, reason: str) -> None:
        assert self._process.stdin
        self._cut = self._cut or ("stopped", reason)
        self._deadline = min(self._deadline, time.monotonic() + STOP_SECONDS)
        self._process.stdin.close()

    def kill(self, ending: Ending, reason: str) -> None:
        self._cut = self._cut or (ending, reason)
        kill_descendants(self._process.pid)
        self._process.kill()

    def wait(self) -> None:
        """After `stop`."""
        self._waiter.join(max(0, self._deadline - time.monotonic()))
        if self.is_alive():
            self.kill("stopped", "")
            self._waiter.join()

    def ending(self) -> tuple[Ending, str]:
        """For a process that recorded none."""
        if self._cut:
            return self._cut
        if (code := self._process.returncode) < 0:
            return "failed", f"Its process was killed by signal {-code}. The machine may be short of memory."
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 4000))
        said = self._errors.read().decode(errors="replace").strip().splitlines()
        return "failed", said[-1] if said else f"Its process ended with status {code}, and no result."

    def close(self) -> None:
        self.stop("")
        self._errors.close()
