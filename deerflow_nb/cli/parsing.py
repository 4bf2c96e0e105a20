"""Options as people type them, with mistakes told in a line."""

import argparse
import difflib
import re
import shlex
from collections.abc import Sequence
from typing import Any, NoReturn

from deerflow_nb.errors import UsageError

# A comment follows two spaces, so that `goal count the # of rows` keeps its words.
_QUOTED_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|\s\s#\s.*""")


class HelpShown(UsageError):
    """Not a mistake, but nothing is left to do."""

    def _render_traceback_(self) -> list[str]:
        return []


class Joined(argparse.Action):
    """For --budget: given twice, both hold."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        setattr(options, self.dest, "+".join(filter(None, [getattr(options, self.dest), value])))


class Parser(argparse.ArgumentParser):
    intermixed = False  # options may come between the words

    def __init__(self, prog: str, description: str = "", **others: Any) -> None:
        prog = prog.replace("/ ", "/")  # in the workbench, the program's name is a slash
        super().__init__(prog, description=description, allow_abbrev=False, **others)

    def read(self, words: Sequence[str]) -> argparse.Namespace:
        options, unknown = (
            self.parse_known_intermixed_args(words) if self.intermixed else self.parse_known_args(words)
        )
        if not unknown:
            return options
        if not unknown[0].startswith("-"):
            raise UsageError(f"`{unknown[0]}` is not an option of {self.prog}. {self.description}")
        near = difflib.get_close_matches(unknown[0], list(self._option_string_actions), 1)
        listing = "%deerflow help" if self.prog.startswith("%%") else f"{self.prog} --help"
        fix = f"Did you mean `{near[0]}`?" if near else f"`{listing}` lists them."
        raise UsageError(f"Unknown option `{unknown[0]}`. {fix}")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{self.prog}: {message}. See `{self.prog} --help`.")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise HelpShown


def split(line: str) -> list[str]:
    """As a shell would, except that backslashes are for Windows paths and `a, b` is one list."""
    line = line.translate(str.maketrans("“”\u00a0\u3000", '""  '))
    words = shlex.shlex(_QUOTED_OR_COMMENT.sub(r"\1", line), posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""
    try:
        listed = list(words)
    except ValueError:
        raise UsageError("A quotation mark in the options is not closed. Close it, or remove it.") from None
    joined: list[str] = []
    for word in listed:
        if joined and re.fullmatch(r"[\w,]+,", joined[-1]) and not word.startswith("-"):
            joined[-1] += word
        else:
            joined.append(word)
    return joined
