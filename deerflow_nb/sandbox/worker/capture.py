"""Reads what code prints, and keeps its head and tail."""

import codecs
import contextlib
import fcntl
import os
import sys
import time
from collections import deque

from deerflow_nb.sandbox.frames import MAX_TEXT_CHARACTERS, Link, Message

PIPE_BYTES = 1 << 20
HALF = MAX_TEXT_CHARACTERS // 2


class OutputPipe:
    def __init__(self, descriptor: int, stream: str) -> None:
        self.descriptor = descriptor
        self.stream = stream
        self.ended = False
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        os.set_blocking(descriptor, False)
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, PIPE_BYTES // 4)

    def read(self) -> str:
        """All that the pipe holds now."""
        if self.ended:
            return ""
        try:
            data = os.read(self.descriptor, PIPE_BYTES)
        except BlockingIOError:
            return ""
        self.ended = not data
        return self._decoder.decode(data, final=self.ended)


class Transcript:
    """Sends the head of the text as it comes, and the tail when the request ends."""

    def __init__(self, host: Link) -> None:
        self._host = host
        self._head_room = HALF
        self._tail: deque[tuple[str, str]] = deque()
        self._tail_size = 0
        self._dropped = 0
        self._late_displays: list[tuple[int, Message]] = []  # each with the amount of tail before it

    def add(self, stream: str, text: str) -> None:
        head, rest = text[: self._head_room], text[self._head_room :]
        if head:
            self._head_room -= len(head)
            self._send(stream, head)
        if rest:
            self._tail.append((stream, rest))
            self._tail_size += len(rest)
            self._trim()
            if len(rest) < 4096:
                time.sleep(0.0005)  # waking for every line of a flood would slow the writer down

    def add_display(self, display: Message) -> None:
        if self._tail:
            self._late_displays.append((self._dropped + self._tail_size, display))
        else:
            self._host.send(display)

    def close(self) -> None:
        if self._dropped:
            self._send(self._tail[0][0], f"\n[... {self._dropped:,} characters left out ...]\n")
        position, displays = self._dropped, deque(self._late_displays)
        for stream, text in self._tail:
            while displays and displays[0][0] <= position:
                self._host.send(displays.popleft()[1])
            self._send(stream, text)
            position += len(text)
        for _, display in displays:
            self._host.send(display)

    def _trim(self) -> None:
        while (excess := self._tail_size - HALF) > 0:
            stream, oldest = self._tail.popleft()
            if len(oldest) > excess:
                self._tail.appendleft((stream, oldest[excess:]))
            self._tail_size -= min(excess, len(oldest))
            self._dropped += min(excess, len(oldest))

    def _send(self, stream: str, text: str) -> None:
        self._host.send({"kind": "text", "stream": stream, "text": text})
