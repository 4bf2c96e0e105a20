"""A child process's line to its parent, which it does not outlive. `child.py` is the other end."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import NoReturn

import msgspec

from deerflow_nb.models.local.messages import Message


class Parent:
    def __init__(self, tidy_up: Callable[[], None] = lambda: None) -> None:
        self._tidy_up = tidy_up
        self._inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever a library prints goes to the log
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._watch, args=(os.getppid(),), daemon=True).start()

    def send(self, message: Message) -> None:
        try:
            self._out.write(msgspec.json.encode(message) + b"\n")
            self._out.flush()
        except OSError:
            self._leave()

    def receive(self) -> Message:
        return self._inbox.get()

    def has_spoken(self) -> bool:
        return not self._inbox.empty()

    def _read(self) -> None:
        # Not sys.stdin: the interpreter aborts if it exits while a daemon thread is reading that.
        for line in os.fdopen(os.dup(0), "rb"):
            self._inbox.put(msgspec.json.decode(line, type=Message))
        self._leave()

    def _watch(self, parent_pid: int) -> None:
        # A fork of the parent, such as a multiprocessing worker, holds the pipe open after its death.
        while os.getppid() == parent_pid:
            time.sleep(1)
        self._leave()

    def _leave(self) -> NoReturn:
        with contextlib.suppress(Exception):
            self._tidy_up()
        os._exit(0)
