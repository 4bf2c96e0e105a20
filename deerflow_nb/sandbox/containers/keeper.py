"""Holds the container's end of the stream: starts the worker, keeps it to its limits, and moves files."""

import contextlib
import ctypes
import json
import os
import queue
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from deerflow_nb.sandbox.containers import keeper_checks as checks
from deerflow_nb.sandbox.containers import wire
from deerflow_nb.sandbox.containers.keeper_files import ROOT, Files
from deerflow_nb.sandbox.local import plan
from deerflow_nb.sandbox.local.usage import Meter

TICK_SECONDS = 0.1
LEASE_MARGIN_SECONDS = 10  # so that the keeper is the first to notice, and can say why
AFTER_A_STEP = ("changes", "send", "ports")
_PR_SET_DUMPABLE = 4


def main(sources: dict[str, str], settings: dict[str, Any]) -> NoReturn:
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # code has the same user, yet cannot reach in
    while not Path(wire.LEASE).exists():
        time.sleep(0.005)
    lease = os.open(wire.LEASE, os.O_WRONLY)
    Path(wire.LEASE).unlink()
    Keeper(lease, settings).serve()


class Keeper:
    def __init__(self, lease: int, settings: dict[str, Any]) -> None:
        self._lease, self._settings = lease, settings
        self._sending, self._ending = threading.Lock(), threading.Lock()
        self._connections: dict[int, queue.SimpleQueue[bytes]] = {}
        self._extend_lease(working=True)
        self._files = Files(self._send, lambda: iter(lambda: self._next(wire.FILE), b""))
        self._worker = _start_worker(settings)
        self._requests: dict[str, Callable[..., Any]] = {
            "facts": checks.facts,
            "reachable": checks.reachable,
            "update": self._files.update,
            "changes": self._files.changes,
            "send": self._files.send,
            "ports": lambda: list(checks.listening()),
        }

    def serve(self) -> NoReturn:
        for job in (self._relay_worker, self._watch):
            threading.Thread(target=job, daemon=True).start()
        while True:
            request = json.loads(self._next(wire.MESSAGE))
            try:
                answer = {"value": self._requests[request["do"]](**request["with"])}
            except OSError as error:
                answer = {"error": error.strerror or str(error)}
            self._extend_lease(working=request["do"] not in AFTER_A_STEP)
            self._send(wire.message(answer))

    def _next(self, wanted: int) -> bytes:
        """Serves frames of the other kinds meanwhile."""
        read = sys.stdin.buffer.read
        while len(header := read(wire.HEADER.size)) == wire.HEADER.size:
            kind, number, size = wire.HEADER.unpack(header)
            data = read(size)
            if kind == wire.END:
                break
            self._extend_lease(working=kind != wire.APP)
            if kind == wanted:
                return data
            if kind == wire.WORKER:
                assert self._worker.stdin
                with contextlib.suppress(OSError):  # its end is about to be reported
                    self._worker.stdin.write(data)
                    self._worker.stdin.flush()
            elif kind == wire.APP:
                self._to_app(number, data)
        self._end(0)

    def _extend_lease(self, working: bool) -> None:
        seconds = self._settings["idle_seconds"] + working * self._settings["step_seconds"]
        self._deadline = time.monotonic() + seconds
        os.write(self._lease, f"{seconds + LEASE_MARGIN_SECONDS}\n".encode())

    def _send(self, frame: bytes) -> None:
        with self._sending, contextlib.suppress(OSError):
            sys.stdout.buffer.write(frame)
            sys.stdout.buffer.flush()

    def _relay_worker(self) -> None:
        assert self._worker.stdout
        while data := os.read(self._worker.stdout.fileno(), wire.CHUNK_BYTES):
            self._send(wire.frame(wire.WORKER, data))
        self._end(0)

    def _watch(self) -> None:
        writable = [str(ROOT / "files"), str(ROOT / "home"), "/tmp", "/dev/shm"]
        meter = Meter(checks.processes, self._settings["limits"], writable)
        threading.Thread(target=meter.watch_disk, daemon=True).start()
        while not (passed := meter.passed_limit()) and time.monotonic() < self._deadline:
            time.sleep(TICK_SECONDS)
        self._end(passed or wire.IDLE)

    def _end(self, status: int) -> NoReturn:
        with self._ending:
            with contextlib.suppress(OSError):
                os.kill(-1, signal.SIGKILL)  # all in this container but its first process and this one
            self._send(wire.message(status or checks.ran_out_of_memory() * plan.OVER_MEMORY, wire.END))
            time.sleep(0.2)  # an engine may drop the last bytes of a container that has ended
            os._exit(0)

    def _to_app(self, number: int, data: bytes) -> None:
        """A connection's first frame holds the port."""
        if waiting := self._connections.get(number):
            waiting.put(data)
            if not data:
                del self._connections[number]
        elif data:
            waiting = self._connections[number] = queue.SimpleQueue()
            threading.Thread(target=self._connect, args=(number, int(data), waiting), daemon=True).start()

    def _connect(self, number: int, port: int, waiting: "queue.SimpleQueue[bytes]") -> None:
        def inward() -> None:
            with contextlib.suppress(OSError):
                for data in iter(waiting.get, b""):
                    app.sendall(data)
                app.shutdown(socket.SHUT_RDWR)

        with (
            contextlib.suppress(OSError, KeyError),
            socket.create_connection((checks.listening()[port], port)) as app,
        ):
            threading.Thread(target=inward, daemon=True).start()
            while data := app.recv(1 << 16):
                self._send(wire.frame(wire.APP, data, number))
        self._send(wire.frame(wire.APP, number=number))


def _start_worker(settings: dict[str, Any]) -> "subprocess.Popen[bytes]":
    def lower_limits() -> None:
        size = settings["limits"]["disk_bytes"]
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with contextlib.suppress(OSError):  # the font list, where the image has one ready
        shutil.copytree("/opt/matplotlib", ROOT / "home/.matplotlib")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KUBERNETES_")}
    environment |= settings["environment"] | {
        "HOME": f"{ROOT}/home",
        "USER": "sandbox",  # its number has no name in the image
        "TMPDIR": "/tmp",
        "MPLCONFIGDIR": f"{ROOT}/home/.matplotlib",
    }
    for name, folder in (("PYTHONPATH", "python"), ("NODE_PATH", "node_modules")):
        environment[name] = ":".join(filter(None, [f"{ROOT}/packages/{folder}", os.environ.get(name)]))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", settings["bootstrap"]],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=ROOT / "files",
        env=environment,
        preexec_fn=lower_limits,
        start_new_session=True,
    )
