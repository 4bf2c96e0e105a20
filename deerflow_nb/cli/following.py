"""Staying with a run until it ends: its progress, its questions, and the signals that stop it."""

import json
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Protocol

import msgspec

from deerflow_nb.events import Asked
from deerflow_nb.run import Run
from deerflow_nb.views import text

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class View(Protocol):
    def shown(self) -> AbstractContextManager[None]:
        """Left while a question is asked, and entered again afterwards."""

    def draw(self, run: Run) -> None: ...


class Silent:
    def shown(self) -> AbstractContextManager[None]:
        return nullcontext()

    def draw(self, run: Run) -> None:
        pass


class Lines(text.Progress, Silent):
    pass


class JsonLines(Silent):
    """The stored events, which hold no keys."""

    _printed = 0

    def draw(self, run: Run) -> None:
        for event in run.state.events[self._printed :]:
            self._printed += 1
            print_json(event)


def print_json(value: object) -> None:
    print(json.dumps(msgspec.to_builtins(value)), flush=True)  # ASCII, so no escape reaches a terminal


def in_foreground() -> bool:
    """Whether stderr is a terminal that this process has to itself, unlike a job begun with `&`."""
    with suppress(OSError, ValueError):
        terminal = sys.stderr.isatty()
        return terminal and (sys.platform == "win32" or os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp())
    return False


@contextmanager
def signals() -> Iterator[list[int]]:
    """The first is noted, so that the run ends in good order. A second does not wait."""
    caught: list[int] = []

    def note(number: int, frame: object) -> None:
        caught.append(number)
        if len(caught) > 1 and number == signal.SIGINT:
            raise KeyboardInterrupt

    heard = [number for number in _STOPPING if signal.getsignal(number) != signal.SIG_IGN]  # as under nohup
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in heard if main}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def follow(run: Run, view: View, caught: list[int]) -> None:
    answered: set[str] = set()
    try:
        while question := _until_asked(run, view, caught, answered):
            answered.add(question.id)
            _put(question, run, caught)
    finally:
        run.stop()  # if the reader has gone, nothing more is spent


def _until_asked(run: Run, view: View, caught: list[int], answered: set[str]) -> Asked | None:
    with view.shown():
        while True:
            if caught:
                run.stop(wait=False)
            ended = run.done.done()
            view.draw(run)
            waiting = [question for question in run.questions if question.id not in answered]
            if ended or (waiting and run.attended and not caught):
                return None if ended else waiting[0]
            with suppress(TimeoutError):
                run.wait(text.POLL_SECONDS)


def _put(question: Asked, run: Run, caught: list[int]) -> None:
    from deerflow_nb.cli.screen.questions import ask

    def is_open() -> bool:
        return question.id in run.state.questions and not caught

    try:
        reply = ask(question, is_open)
    except KeyboardInterrupt:
        return caught.append(signal.SIGINT)
    if is_open():
        run.respond(reply, question.id)
