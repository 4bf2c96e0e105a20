"""Finds and ends a sandbox's processes. They are exactly those of one session, which none can leave."""

import contextlib
import os
import signal
import sys
import time

GIVE_UP_SECONDS = 10  # a process stuck in the kernel dies when it comes out


def members(session: int) -> list[int]:
    found = []
    for pid in _all_pids():
        try:
            if os.getsid(pid) == session:
                found.append(pid)
        except OSError:
            continue
    return found


def kill_session(session: int, reap: bool) -> None:
    """With `reap`, the caller is the ancestor of them all, and waits until none is left."""
    deadline = time.monotonic() + GIVE_UP_SECONDS
    signalled: set[int] = set()
    while (left := set(members(session))) and time.monotonic() < deadline:
        if not reap and left <= signalled:
            return
        for pid in left - signalled:
            with contextlib.suppress(OSError):
                os.killpg(os.getpgid(pid), signal.SIGKILL)  # a whole group at once outruns any forking
                os.kill(pid, signal.SIGKILL)
                signalled.add(pid)
        if reap:
            reap_children()
        time.sleep(0.002)


def reap_children() -> list[int]:
    ended = []
    with contextlib.suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            ended.append(pid)
    return ended


def _all_pids() -> list[int]:
    if sys.platform == "linux":
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208 (speed)
    import psutil

    return [pid for pid in psutil.pids() if pid]
