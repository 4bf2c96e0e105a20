"""The process that holds the variables and runs untrusted Python."""

import contextlib
import ctypes
import importlib
import io
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from deerflow_nb.sandbox import frames
from deerflow_nb.sandbox.frames import Link, Message
from deerflow_nb.sandbox.worker import libraries
from deerflow_nb.sandbox.worker.variables import Variables

if TYPE_CHECKING:
    from deerflow_nb.sandbox.worker.shell import Shell

_C_LIBRARY = ctypes.CDLL(None)


class Interpreter:
    def __init__(self, supervisor: Link, sources: dict[str, str]) -> None:
        self._supervisor = supervisor
        self._sources = sources
        self._pid = os.getpid()
        self._main = ModuleType("__main__")
        self._talking = threading.Lock()  # threads may display things too
        self._interruptible = False
        self._interrupted = False
        variables = Variables(vars(self._main))
        self._verbs: dict[str, Callable[..., Any]] = {
            "call": self._call,
            "bind": variables.bind,
            "unbind": variables.unbind,
            "fetch": variables.fetch,
            "variables": variables.summaries,
            "digests": variables.digests,
        }

    @cached_property
    def _shell(self) -> "Shell":
        from deerflow_nb.sandbox.worker.shell import Shell

        return Shell.create(self._main, self._send_display)

    def serve(self) -> NoReturn:
        signal.signal(signal.SIGINT, self._on_interrupt)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
        sys.modules["__main__"] = self._main
        sys.path.append("")  # last, so that a stray random.py breaks nothing
        libraries.configure_on_import()
        warm_ups = libraries.warm_ups(lambda: self._shell)
        self._talking.acquire()  # released only while code runs
        try:
            while True:
                while warm_ups and self._stays_idle(warm_ups[0].idle_seconds):
                    with contextlib.suppress(Exception):  # code that needs the library will see the error
                        warm_ups.pop(0).run()
                self._serve_one()
        except (EOFError, BrokenPipeError):
            os._exit(0)

    def _stays_idle(self, seconds: float) -> bool:
        return not select.select([self._supervisor.incoming], [], [], seconds)[0]

    def _serve_one(self) -> None:
        # The request is handed over only after slow preparation, so cancelling it meanwhile costs nothing.
        if self._supervisor.receive()[0]["prepare"] == "python":
            with contextlib.suppress(Exception):  # `_answer` tries again, and reports the error
                _ = self._shell
        self._interrupted = False
        self._supervisor.send({"kind": "ready"})
        request, _payload = self._supervisor.receive()
        if not request:
            return
        self._talking.release()
        reply = self._answer(request["do"], request["with"])
        _flush()
        if os.getpid() != self._pid:  # the code forked, and this is the copy
            os._exit(0)
        self._talking.acquire()
        self._supervisor.send_packed(reply)

    def _answer(self, verb: str, given: Message) -> bytes:
        signal.signal(signal.SIGINT, self._on_interrupt)  # earlier code may have replaced it
        try:
            try:
                self._allow_interrupts()
                if verb == "python":
                    return frames.pack(self._shell.run(given["code"]))
                reply = frames.pack({"kind": "reply", "value": self._verbs[verb](**given)})
                if len(reply) > frames.MAX_MESSAGE_BYTES:
                    raise ValueError(f"the result is too large to return ({len(reply) >> 20} MB)")
                return reply
            finally:
                self._interruptible = False
        except BaseException as error:
            from deerflow_nb.errors import DeerFlowError

            name = type(error).__name__
            cause = str(error) if isinstance(error, DeerFlowError) else f"{name}: {error}"
            return frames.pack(frames.failed(name, cause))

    def _call(self, function: str, arguments: Message, sources: dict[str, str]) -> Any:
        self._sources.update(sources)
        module, _, name = function.partition(":")
        return getattr(importlib.import_module(module), name)(**arguments)

    def _send_display(self, frame: bytes) -> None:
        _flush()
        if os.getpid() == self._pid:
            with self._uninterrupted(), self._talking:
                self._supervisor.send_packed(frame)
                self._supervisor.receive()

    def _on_interrupt(self, *_: object) -> None:
        self._interrupted = not self._interruptible
        if self._interruptible:
            raise KeyboardInterrupt

    def _allow_interrupts(self) -> None:
        self._interruptible = True
        if self._interrupted:
            self._on_interrupt()

    @contextlib.contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        """Half a frame would break the stream, so an interrupt waits for the end of this block."""
        if threading.current_thread() is not threading.main_thread() or not self._interruptible:
            yield
            return
        self._interruptible = False
        try:
            yield
        finally:
            self._allow_interrupts()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(Exception):  # code may have closed or replaced it
            if stream:
                stream.flush()
    _C_LIBRARY.fflush(None)
