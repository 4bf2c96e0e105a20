"""Runs a stdio server, and ends it and all that it started when it exits or the kernel is gone.

Run as a script: guard.py PSUTIL_FOLDER KERNEL_PID MAX_BYTES COMPLAINT COMMAND [ARGUMENT ...]. Being a process
of its own, it works even after the kernel has been killed. It leads a process group, which the server joins.
"""

import contextlib
import ctypes
import io
import os
import signal
import subprocess
import sys
import threading
import time

TICK_SECONDS = 0.1
GRACE_SECONDS = 1  # less than the SDK waits between SIGTERM and SIGKILL
PR_SET_CHILD_SUBREAPER = 36


def main(kernel: int, max_bytes: int, complaint: str, command: list[str]) -> None:
    told_to_stop: list[int] = []
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda number, _: told_to_stop.append(number))
    if sys.platform == "linux":  # orphans stay our descendants, even those that left the group
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        sys.exit(f"Cannot run `{command[0]}`: {error.strerror}")
    try:
        os.close(0)  # the server's alone, so that the kernel sees when it ends
        relay = threading.Thread(target=_relay, args=(server.stdout, max_bytes, complaint), daemon=True)
        relay.start()
        while not told_to_stop and os.getppid() == kernel and server.pid not in _reap():
            time.sleep(TICK_SECONDS)
        _end_descendants()
        relay.join(GRACE_SECONDS)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


def _relay(output: io.BufferedReader, max_bytes: int, complaint: str) -> None:
    """Passes the server's messages on, because the SDK would gather a line of any length."""
    with contextlib.suppress(OSError), open(1, "wb") as kernel:
        while line := output.readline(max_bytes + 1):
            if len(line) > max_bytes:
                os.write(2, f"\n{complaint}\n".encode())
                break
            kernel.write(line)
            kernel.flush()


def _reap() -> list[int]:
    ended = []
    with contextlib.suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            ended.append(pid)
    return ended


def _end_descendants() -> None:
    import psutil

    left: list[psutil.Process] = []
    for number in (signal.SIGTERM, signal.SIGKILL):
        left = list({*left, *psutil.Process().children(recursive=True)})
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)
        left = psutil.wait_procs(left, GRACE_SECONDS)[1]


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    main(int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5:])
