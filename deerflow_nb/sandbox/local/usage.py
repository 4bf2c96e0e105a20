"""Measures what a sandbox uses. Resource limits cannot: they count address space, or ignore root."""

import contextlib
import os
import stat
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from deerflow_nb.sandbox.local import plan

OWN_PROCESSES = 4  # the worker's two, and bubblewrap's or a container's
MAX_THREADS = 4096
RECOUNT_SECONDS = 0.5
MEMORY_SECONDS = 0.05
DISK_SECONDS = 0.2
REST_SECONDS = 2  # a list of processes can miss one, so even a sandbox at rest is looked at this often
DISK_SLACK_BYTES = 4 << 20
MIN_FILE_BYTES = 4096  # so that endless empty files count too


class Meter:
    def __init__(self, members: Callable[[], list[int]], limits: plan.Limits, writable: list[str]) -> None:
        self._members = members
        self._limits = limits
        self._writable = writable
        self._pids = members()
        self._newest_pid = ""
        self._next_count = self._next_weighing = self._next_look = 0.0
        self._over_disk = False
        self._cpu_times: dict[int, int] | None = None
        self._has_run = threading.Event()  # since the disk was last measured
        self.resting = False

    def passed_limit(self) -> int:
        """The warden's exit status for the limit that has been passed, or zero. Cheap to ask often."""
        if self._over_disk:
            return plan.OVER_DISK
        # Processes that have not run since they were last measured have not grown, forked or written.
        now, cpu_times = time.monotonic(), _cpu_times(self._pids)
        if not cpu_times or cpu_times != self._cpu_times:
            self._cpu_times, self.resting = cpu_times, False
            self._has_run.set()
        elif self.resting and now < self._next_look:
            return 0
        else:
            self.resting, self._next_look, self._next_weighing = True, now + REST_SECONDS, now
        return self._measure(now)

    def _measure(self, now: float) -> int:
        newest_pid = _newest_pid()
        if newest_pid != self._newest_pid or now >= self._next_count:
            self._pids = self._members()
            self._newest_pid, self._next_count = newest_pid, now + RECOUNT_SECONDS
            if len(self._pids) > self._limits["processes"] + OWN_PROCESSES:
                return plan.OVER_PROCESSES
        if now >= self._next_weighing:
            self._next_weighing = now + MEMORY_SECONDS
            sizes = {pid: _memory_and_threads(pid) for pid in self._pids}
            if sum(threads for _, threads in sizes.values()) > MAX_THREADS + self._limits["processes"]:
                return plan.OVER_PROCESSES
            limit = self._limits["memory_bytes"]
            if sum(size for size, _ in sizes.values()) > limit:
                if sum(_fair_share(pid, size) for pid, (size, _) in sizes.items()) > limit:
                    return plan.OVER_MEMORY
                self._next_weighing += 2 * (time.monotonic() - now)
        return 0

    def watch_disk(self) -> None:
        """Runs on a thread of its own, since a walk may be slow."""
        # A folder that starts out too full may shrink but not grow, so that code can tidy it.
        least = self._disk_bytes()
        free, pause = (0, 0), DISK_SECONDS
        while not self._over_disk:
            time.sleep(pause)
            self._has_run.wait()
            self._has_run.clear()
            with contextlib.suppress(OSError):
                volume = os.statvfs(self._writable[0])
                if free == (volume.f_bfree, volume.f_ffree):
                    continue
                free = volume.f_bfree, volume.f_ffree
            began = time.monotonic()
            used = self._disk_bytes()
            least = min(least, used)
            self._over_disk = used > max(self._limits["disk_bytes"], least + DISK_SLACK_BYTES)
            pause = max(DISK_SECONDS, 5 * (time.monotonic() - began))

    def _disk_bytes(self) -> int:
        sizes = {}
        folders = list(self._writable)
        while folders:
            with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with contextlib.suppress(OSError):
                        info = entry.stat(follow_symlinks=False)
                        sizes[info.st_ino] = max(info.st_blocks * 512, MIN_FILE_BYTES)
                        if stat.S_ISDIR(info.st_mode):
                            folders.append(entry.path)
        for pid in self._pids:  # files that were deleted but are still open for writing
            with contextlib.suppress(OSError):
                for link in Path(f"/proc/{pid}/fd").iterdir():
                    info = link.stat()
                    if (
                        stat.S_ISREG(info.st_mode)
                        and not info.st_nlink
                        and link.lstat().st_mode & stat.S_IWUSR
                    ):
                        sizes[info.st_ino] = info.st_blocks * 512
        return sum(sizes.values())


def _cpu_times(pids: list[int]) -> dict[int, int] | None:
    """In nanoseconds, from the clocks that clock_getcpuclockid(3) names. None if they cannot all be read."""
    try:
        return (
            {pid: time.clock_gettime_ns(~pid << 3 | 2) for pid in pids} if sys.platform == "linux" else None
        )
    except OSError:
        return None


def _newest_pid() -> str:
    return _read("/proc/loadavg").rpartition(" ")[2]


def _memory_and_threads(pid: int) -> tuple[int, int]:
    """Mapped files are left out, since the system can drop their pages."""
    if sys.platform == "linux":
        status = _read(f"/proc/{pid}/status")
        return 1024 * _total(status, "RssAnon", "RssShmem", "VmSwap"), _total(status, "Threads")
    import psutil

    try:
        process = psutil.Process(pid)
        return process.memory_info().rss, process.num_threads()
    except psutil.Error:
        return 0, 0


def _fair_share(pid: int, otherwise: int) -> int:
    """Slower, but counts only once the pages that forked workers share."""
    report = _read(f"/proc/{pid}/smaps_rollup")
    if "Pss_Anon" in report:
        return 1024 * _total(report, "Pss_Anon", "Pss_Shmem", "SwapPss")
    return min(otherwise, _memory_and_threads(pid)[0])  # it may have ended since


def _total(report: str, *fields: str) -> int:
    values = (report.partition(f"\n{field}:")[2].split(maxsplit=1) for field in fields)
    return sum(int(value[0]) for value in values if value)


def _read(path: str) -> str:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 1 << 16).decode("latin-1")
        finally:
            os.close(descriptor)
    except OSError:
        return ""
