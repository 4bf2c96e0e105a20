"""Owns the stream to the host, and runs no untrusted code itself.

Python runs in a second process. So output is drained, and interrupts and file requests are served,
even while that process is busy importing or stuck in a C library.
"""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from typing import Any, NoReturn

from deerflow_nb.sandbox.frames import Link, Message, failed
from deerflow_nb.sandbox.worker import files, selfcheck
from deerflow_nb.sandbox.worker.capture import OutputPipe, Transcript

STREAMS = ("stdout", "stderr")
REPEAT_INTERRUPT_SECONDS = 0.15  # os.system() and a bare `except:` each swallow one

CHORES: dict[str, Callable[..., Any]] = {
    "breaches": selfcheck.breaches,
    "read_file": files.read_file,
    "write_file": files.write_file,
    "deliverables": files.deliverables,
    "copy_out": files.copy_out,
    "clear_files": files.clear_files,
}


def main(sources: dict[str, str], settings: None) -> NoReturn:
    host = Link(os.dup(0), os.dup(1))
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    files.make_folders()

    requests, replies, stdout, stderr = (os.pipe() for _ in range(4))
    interpreter_pid = os.fork()
    if interpreter_pid == 0:
        host.close()
        os.setpgid(0, 0)  # as in Jupyter, an interrupt also reaches the programs that a cell runs
        os.dup2(stdout[1], 1)
        os.dup2(stderr[1], 2)
        for unused in (requests[1], replies[0], *stdout, *stderr):
            os.close(unused)
        from deerflow_nb.sandbox.worker.interpreter import Interpreter

        Interpreter(Link(requests[0], replies[1]), sources).serve()

    for unused in (requests[0], replies[1], stdout[1], stderr[1]):
        os.close(unused)
    pipes = [OutputPipe(stdout[0], "stdout"), OutputPipe(stderr[0], "stderr")]
    Supervisor(host, Link(replies[0], requests[1]), interpreter_pid, pipes).serve()


class Supervisor:
    def __init__(self, host: Link, interpreter: Link, interpreter_pid: int, pipes: list[OutputPipe]) -> None:
        self._host = host
        self._interpreter = interpreter
        self._interpreter_pid = interpreter_pid
        self._interpreter_pipes = pipes
        self._selector = selectors.DefaultSelector()

        self._transcript: Transcript | None = None  # set while a request is open
        self._heard: list[OutputPipe] = []  # the pipes that belong to that request
        self._waiting: Message | None = None  # a request that the interpreter has yet to take
        self._woken = False
        self._shell: subprocess.Popen[bytes] | None = None
        self._next_interrupt: float | None = None

    def serve(self) -> NoReturn:
        signalled, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._watch(signalled, lambda: self._on_child_exit(signalled))
        self._watch(self._host.incoming, self._on_request)
        self._watch(self._interpreter.incoming, self._on_interpreter)
        for pipe in self._interpreter_pipes:
            self._watch_output(pipe)
        while True:
            for key, _ in self._selector.select(REPEAT_INTERRUPT_SECONDS if self._next_interrupt else None):
                key.data()
            if self._next_interrupt and time.monotonic() >= self._next_interrupt:
                self._interrupt()

    def _watch(self, descriptor: int, handler: Callable[[], None]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, handler)

    def _watch_output(self, pipe: OutputPipe) -> None:
        def on_output() -> None:
            # What background jobs print later is read and dropped, so that they never block.
            self._copy(pipe)
            if pipe.ended:
                self._selector.unregister(pipe.descriptor)
                os.close(pipe.descriptor)

        self._watch(pipe.descriptor, on_output)

    def _copy(self, pipe: OutputPipe) -> None:
        text = pipe.read()
        if text and self._transcript and pipe in self._heard:
            self._transcript.add(pipe.stream, text)

    def _catch_up(self) -> None:
        for pipe in self._heard:
            self._copy(pipe)

    def _on_request(self) -> None:
        try:
            request, payload = self._host.receive()
        except EOFError:
            self._signal(self._interpreter_pid, signal.SIGKILL)
            os._exit(0)
        verb = request["do"]
        if verb == "interrupt":
            self._interrupt()
        elif verb in CHORES:
            self._do_chore(verb, request["with"], payload)
        elif verb == "bash":
            self._start_shell(request["with"]["command"])
        else:
            self._transcript = Transcript(self._host)
            self._waiting = request
            if not self._woken:
                self._woken = True
                with contextlib.suppress(BrokenPipeError):  # its exit is about to be reported
                    self._interpreter.send({"prepare": verb})

    def _do_chore(self, verb: str, given: Message, payload: bytes) -> None:
        if verb == "write_file":
            given["content"] = payload
        try:
            result = CHORES[verb](**given)
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            self._host.send(failed("SandboxError", f"{given.get('path', verb)}: {cause}"))
            return
        if isinstance(result, bytes):
            self._host.send({"kind": "reply"}, result)
        else:
            self._host.send({"kind": "reply", "value": result})

    def _start_shell(self, command: str) -> None:
        pairs = [os.pipe() for _ in STREAMS]
        self._transcript = Transcript(self._host)
        self._heard = [OutputPipe(pair[0], stream) for pair, stream in zip(pairs, STREAMS, strict=True)]
        for pipe in self._heard:
            self._watch_output(pipe)
        try:
            self._shell = subprocess.Popen(
                ["bash", "-c", command], stdout=pairs[0][1], stderr=pairs[1][1], process_group=0
            )
        except (OSError, ValueError) as error:
            self._finish(failed(type(error).__name__, f"Could not start bash: {error}"))
        finally:
            for _, writing_end in pairs:
                os.close(writing_end)

    def _on_interpreter(self) -> None:
        try:
            message, _ = self._interpreter.receive()
            if message["kind"] == "ready":
                self._hand_over()
            elif message["kind"] == "display":
                self._catch_up()
                if self._transcript:
                    self._transcript.add_display(message)
                self._interpreter.send({})  # it waits for this, which keeps text and displays in order
            else:
                self._finish(message)
        except (EOFError, BrokenPipeError):
            self._signal(self._interpreter_pid, signal.SIGKILL)
            self._report_crash(os.waitpid(self._interpreter_pid, 0)[1])

    def _hand_over(self) -> None:
        request, self._waiting, self._woken = self._waiting, None, False
        if request:
            self._heard = self._interpreter_pipes
        self._interpreter.send(request or {})

    def _on_child_exit(self, signalled: int) -> None:
        os.read(signalled, 4096)
        ended, status = os.waitpid(self._interpreter_pid, os.WNOHANG)
        if ended:
            self._report_crash(status)
        if self._shell and (code := self._shell.poll()) is not None:
            self._shell = None
            self._finish(
                failed("CommandFailed", f"The command {_fate(code)}.") if code else {"kind": "reply"}
            )

    def _interrupt(self) -> None:
        if self._shell:
            self._signal(self._shell.pid, signal.SIGKILL)
        elif self._waiting:
            self._waiting = None
            self._finish(failed("KeyboardInterrupt", "Stopped before it began."))
        elif self._transcript:
            self._signal(self._interpreter_pid, signal.SIGINT)
            self._next_interrupt = time.monotonic() + REPEAT_INTERRUPT_SECONDS

    def _finish(self, reply: Message) -> None:
        self._catch_up()
        if self._transcript:
            self._transcript.close()
        self._transcript, self._heard, self._next_interrupt = None, [], None
        self._host.send(reply)

    def _report_crash(self, status: int) -> NoReturn:
        self._heard = self._interpreter_pipes
        self._finish({"kind": "crash", "how": _fate(os.waitstatus_to_exitcode(status))})
        os._exit(0)

    @staticmethod
    def _signal(group: int, number: int) -> None:
        with contextlib.suppress(OSError):
            os.killpg(group, number)


def _fate(code: int) -> str:
    return f"exited with status {code}" if code >= 0 else f"was ended by a signal ({signal.strsignal(-code)})"
