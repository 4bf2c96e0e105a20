"""Options as people type them, with mistakes told in a line."""

import argparse
import difflib
import re
from collections.abc import Sequence
from typing import Any, NoReturn

from deerflow_nb.errors import UsageError

_QUOTED = r""""[^"]*"|(?<!\w)'[^']*\'"""
# A comment follows two spaces, so that `goal count the # of rows` keeps its words.
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|\s\s#\s.*")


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
    """As a shell would, but a backslash or an apostrophe is itself, and `-i a, b` is one list."""
    line = _QUOTED_OR_COMMENT.sub(r"\1", line.translate(str.maketrans("“”\u00a0\u3000", '""  ')))
    words: list[str] = []
    for written in re.findall(rf"(?:{_QUOTED}|\S)+", line):
        if re.search(r"""^'|\"""", re.sub(_QUOTED, "x", written)):
            raise UsageError("A quotation mark in the options is not closed. Close it, or remove it.")
        word = re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], written)
        in_list = len(words) > 1 and words[-2].startswith("-") and re.fullmatch(r"[\w,]+,", words[-1])
        if in_list and not word.startswith("-"):
            words[-1] += word
        else:
            words.append(word)
    return words
