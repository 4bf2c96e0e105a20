"""The command in a real pseudo-terminal, read as a person would see it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pexpect
import pyte

from support.waiting import until

COMMAND = str(Path(sys.executable).with_name("deerflow-nb"))
CTRL_C, CTRL_D, UP, ALT_ENTER = "\x03", "\x04", "\x1b[A", "\x1b\r"


class Screen:
    def __init__(self, *words, columns=100, rows=40):
        unset = ("COLUMNS", "LINES", "NO_COLOR")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        environment |= {"TERM": "xterm-256color", "PYTHONUTF8": "1"}
        self.child = pexpect.spawn(
            COMMAND, list(words), dimensions=(rows, columns), env=environment, encoding="utf-8", use_poll=True
        )
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.screen.write_process_input = self.child.send  # it is asked where its cursor is
        self.stream, self.raw, self._text = pyte.Stream(self.screen), "", ""

    @property
    def text(self):
        """The scrollback, then the screen."""
        before = len(self.raw)
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            for _ in range(20):
                self.raw += (chunk := self.child.read_nonblocking(65536, 0))
                self.stream.feed(chunk)
        if len(self.raw) > before:
            columns = range(self.screen.columns)
            rows = (*self.screen.history.top, *(self.screen.buffer[y] for y in range(self.screen.lines)))
            self._text = "\n".join("".join(row[x].data for x in columns).rstrip() for row in rows).rstrip()
        return self._text

    def sees(self, *wanted):
        try:
            return until(lambda: all(part in self.text for part in wanted) and self.text)
        except AssertionError:
            raise AssertionError(f"{wanted} never showed in:\n{self.text}") from None

    def at_prompt(self):
        """An empty input line is the last thing on the screen."""
        try:
            until(lambda: self.text.rpartition("\n")[2].startswith("› ") and self.screen.cursor.x == 2)
        except AssertionError:
            raise AssertionError(f"No prompt in:\n{self.text}") from None
        return self.text

    def enter(self, line, *wanted):
        self.at_prompt()
        self.child.send(line + "\r")
        return self.sees(*wanted)

    def exit_status(self):
        until(lambda: self.text is not None and not self.child.isalive())
        return self.child.exitstatus

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.close(force=True)
