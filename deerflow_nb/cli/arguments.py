"""Telling a question from a verb. When in doubt it refuses, since a question costs money."""

import argparse
import difflib
import shlex
from contextlib import suppress
from pathlib import Path

from deerflow_nb.cli.options import add_run_options
from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.verbs import VERBS, listing
from deerflow_nb.errors import UsageError

PROGRAM = "deerflow-nb"
_USAGE = """%(prog)s "QUESTION" [OPTIONS]   ask once; piped text is attached
       %(prog)s [OPTIONS]              open the workbench, or ask what is piped
       %(prog)s VERB [--help]"""
_EXITS = "exit status: 0 completed, 1 failed, 2 bad usage, 3 limit, 4 stopped, 130 Ctrl-C"
# What people try on a command that they do not know yet.
_GUESSES = (
    "ask chat config continue help init install list login ls run setup start status stop update version"
)


def run_parser(program: str, **others: object) -> Parser:
    add_run_options(parser := Parser(program, "Ask about your files or the web.", **others))
    parser.add_argument(
        "--replay", action="store_true", help="show the recorded answer, if nothing has changed"
    )
    return parser


def parser() -> Parser:
    made = run_parser(
        PROGRAM,
        usage=_USAGE,
        epilog=f"verbs:\n{listing()}\n{_EXITS}".replace("%", "%%"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    where = made.add_mutually_exclusive_group().add_argument
    where("-c", "--continue", dest="go_on", action="store_true", help="go on with the last conversation here")
    where("--thread", metavar="ID", help="go on with this conversation")
    made.add_argument("--json", action="store_true", help="print the run's events, one to a line")
    made.add_argument("-q", "--quiet", action="store_true", help="show no progress, only warnings and errors")
    made.add_argument("--version", action="store_true", help="show the version")
    return made


def read(words: list[str]) -> argparse.Namespace:
    """`question` is None if there is none. Whatever follows `--` is the question, with no checks."""
    cut = words.index("--") if "--" in words else len(words)
    command = parser()
    options, loose = command.parse_known_args(words[:cut])
    # argparse takes a word with a space in it for text, even after a dash.
    command.read([word for word in loose if word.startswith("-") and word != "-" and " " not in word])
    if options.file:  # the shell has turned `-f *.csv` into several words
        options.file += [word for word in loose if is_path(word)]
        loose = [word for word in loose if not is_path(word)]
    if literal := words[cut + 1 :]:
        if loose:
            raise UsageError(f"`{loose[0]}` is not an option. After `--` comes the whole question.")
        options.question = " ".join(literal)
    else:
        options.question = _question(loose)
    return options


def _question(loose: list[str]) -> str | None:
    if not loose:
        return None
    first, whole = loose[0].strip(), shlex.quote(" ".join(loose)[:200])
    if not first and len(loose) == 1:
        raise UsageError("The question is empty. Write it in quotes, or leave it out to open the workbench.")
    as_question = f"To ask it as a question: {PROGRAM} {'-- ' * (len(loose) == 1)}{whole}"
    if first in VERBS:
        raise UsageError(f"The verb `{first}` goes first, before any option. {as_question}")
    if near := _verb_like(first.lower().lstrip("/%")):
        raise UsageError(f"Unknown verb `{first}`. Did you mean `{near}`? {as_question}")
    if first in _GUESSES.split():
        raise UsageError(f"Unknown verb `{first}`; `{PROGRAM} --help` lists them. {as_question}")
    if path := next(filter(is_path, loose), None):
        raise UsageError(
            f'`{path}` is a path. Attach it, and ask: {PROGRAM} "QUESTION" -f {shlex.quote(path)}'
        )
    if len(loose) > 1:
        raise UsageError(f"A question is one argument, in quotes. {as_question}")
    return first


def _verb_like(word: str) -> str | None:
    if not (word.isascii() and word.isalnum()):
        return None
    swapped = (verb for verb in VERBS if sorted(verb) == sorted(word))
    return next(iter(difflib.get_close_matches(word, VERBS, 1, cutoff=0.75)), None) or next(swapped, None)


def check_verb(words: list[str]) -> None:
    """`goal` is the one verb that takes any words, and it spends money on them."""
    if words[0] == "goal":
        VERBS["goal"].arguments(goal := Parser(f"{PROGRAM} goal", add_help=False))
        if len(condition := goal.parse_known_args(words[1:])[0].condition) > 1:
            raise UsageError(f"Put the goal in quotes: {PROGRAM} goal {shlex.quote(' '.join(condition))}")


def is_path(word: str) -> bool:
    with suppress(OSError, RuntimeError, ValueError):
        return bool(word) and Path(word).expanduser().exists()
    return False
