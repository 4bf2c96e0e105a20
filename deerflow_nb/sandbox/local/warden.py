"""A small process outside the sandbox. It starts it, holds it to its limits, and leaves nothing behind.

Being a process of its own, it does so even when the notebook's kernel is busy or has been killed.
"""

import contextlib
import os
import resource
import signal
import sys
import time
from typing import TYPE_CHECKING, NoReturn

from deerflow_nb.sandbox.local import confine
from deerflow_nb.sandbox.local.plan import Plan
from deerflow_nb.sandbox.local.processes import kill_session, members, reap_children

if TYPE_CHECKING:
    from socket import socket

TICK_SECONDS = 0.02


def main(sources: dict[str, str], plan: Plan) -> NoReturn:
    told_to_stop: list[int] = []
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda number, _: told_to_stop.append(number))
    sys.path += plan["site_folders"]  # for psutil, where there is no /proc
    if sys.platform == "linux":
        confine.adopt_orphans()
    gate = _gate_for(plan)
    session = os.fork()
    if session == 0:
        _become_sandbox(plan, gate[1] if gate else None)
    status = 1
    try:
        os.close(0)  # the stream is the worker's alone, so the host sees when it ends
        os.close(1)
        status = _watch(plan, session, gate, told_to_stop)
    finally:
        with contextlib.suppress(OSError):  # it may not have made its session yet
            os.kill(session, signal.SIGKILL)
        kill_session(session, reap=True)
        _remove(plan["own_folder"])
    os._exit(status)


def _gate_for(plan: Plan) -> "tuple[socket, socket] | None":
    if not (plan["filter"] and plan["filter"]["asks_about_signals"]):
        return None
    import socket

    return socket.socketpair()


def _watch(plan: Plan, session: int, gate: "tuple[socket, socket] | None", told_to_stop: list[int]) -> int:
    import threading

    from deerflow_nb.sandbox.local.usage import MEMORY_SECONDS, Meter

    with contextlib.suppress(OSError):
        os.nice(-10)  # only root may, and only root's fork bombs meet no other bound
    if gate:
        import socket

        from deerflow_nb.sandbox.local.signal_gate import answer_forever

        gate[1].close()
        for listener in socket.recv_fds(gate[0], 1, 1)[1]:
            threading.Thread(target=answer_forever, args=(listener, session), daemon=True).start()
    meter = Meter(lambda: members(session), plan["limits"], plan["writable"])
    threading.Thread(target=meter.watch_disk, daemon=True).start()
    while not (passed := meter.passed_limit()):
        if told_to_stop or os.getppid() != plan["owner"] or session in reap_children():
            break
        time.sleep(MEMORY_SECONDS if meter.resting else TICK_SECONDS)
    return passed


def _become_sandbox(plan: Plan, gate: "socket | None") -> NoReturn:
    try:
        os.setsid()
        os.write(2, f"{os.getpid()}\n".encode())  # lets the host clean up if the warden itself is killed
        os.chdir(plan["working_folder"])
        _set_backstops(plan)
        if sys.platform == "linux":
            confine.die_with_parent()
        command = plan["command"]
        if plan["ruleset"]:
            confine.apply_ruleset(plan["ruleset"])
        if plan["filter"] and plan["mechanism"] == "bubblewrap":
            # bubblewrap needs the calls that the filter forbids, so it applies the filter itself.
            program, writing_end = os.pipe()
            os.write(writing_end, bytes.fromhex(plan["filter"]["program"]))
            os.set_inheritable(program, True)
            command = [command[0], "--seccomp", str(program), *command[1:]]
        elif plan["filter"]:
            listener = confine.apply_filter(plan["filter"])
            if gate:
                import socket

                socket.send_fds(gate, [b"."], [listener])
        os.execve(command[0], command, plan["environment"])
    except BaseException as error:
        os.write(2, f"{error}\n".encode())
    os._exit(1)


def _set_backstops(plan: Plan) -> None:
    """What the kernel can enforce between two of the warden's looks."""
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_FSIZE, plan["limits"]["disk_bytes"])
    with contextlib.suppress(OSError):  # when the machine runs out of memory, this goes before the notebook
        os.write(os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
    with contextlib.suppress(OSError):
        # This limit counts all the user's threads, in the sandbox or not, so it must be a loose one.
        running = int(os.read(os.open("/proc/loadavg", os.O_RDONLY), 200).split()[3].partition(b"/")[2])
        _lower(resource.RLIMIT_NPROC, running + plan["limits"]["processes"] + 8192)


def _lower(kind: int, limit: int) -> None:
    limit = min(value for value in (limit, *resource.getrlimit(kind)) if value != resource.RLIM_INFINITY)
    resource.setrlimit(kind, (limit, limit))


def _remove(folder: str) -> None:
    from pathlib import Path

    from deerflow_nb.sandbox.removal import empty_folder

    with contextlib.suppress(OSError, RecursionError):
        empty_folder(Path(folder))
        Path(folder).rmdir()
