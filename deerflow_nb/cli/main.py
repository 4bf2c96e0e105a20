"""The `deerflow-nb` command: a verb, one question, or the workbench."""

import io
import os
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from deerflow_nb.cli import arguments, piped, verbs
from deerflow_nb.cli.arguments import PROGRAM
from deerflow_nb.cli.parsing import HelpShown
from deerflow_nb.cli.terminal import EXIT, Terminal
from deerflow_nb.errors import DeerFlowError, UsageError

INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = _reported(Terminal(), sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        for descriptor in (1, 2):  # or Python would complain as it flushes them on the way out
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        return PIPE_CLOSED
    return status


def _reported(terminal: Terminal, words: list[str]) -> int:
    try:
        if words[:1] == ["help"] and (not words[1:] or words[1] in verbs.VERBS):
            words = [*words[1:2], "--help"]
        if words and words[0] in verbs.VERBS:
            _verb(terminal, words)
        else:
            terminal.json = "--json" in words  # so that a mistake in the other options is JSON too
            _question(terminal, arguments.read(words))
    except HelpShown:
        return 0
    except BrokenPipeError:
        raise
    except (DeerFlowError, OSError) as error:
        terminal.complain(error)
        return EXIT["usage" if isinstance(error, UsageError) else "failed"]
    return terminal.exit_status


def _verb(terminal: Terminal, words: list[str]) -> None:
    try:
        arguments.check_verb(words)
        verbs.dispatch(terminal, PROGRAM, words)
    except UsageError as error:
        if len(words) > 2 and not any(word.startswith("-") for word in words):
            error.args = (f"{error}\nIf that was a question, put all of it in quotes.",)
        raise


def _question(terminal: Terminal, options: Namespace) -> None:
    if options.version:
        from importlib.metadata import version

        return print(PROGRAM, version(PROGRAM))
    terminal.json, terminal.quiet = options.json, options.quiet
    terminal.choose_thread(options.thread, options.go_on)
    typing = bool(sys.stdin) and sys.stdin.isatty()
    waits = "-" in options.file
    options.file = [name for name in options.file if name != "-"]
    if options.question is None and typing and not waits:
        return _workbench(terminal, options)
    if options.question in (None, "-"):
        if waits:
            raise UsageError("With `-f -`, standard input is the file. Give the question too, in quotes.")
        return terminal.ask(piped.question(patient=options.question == "-"), options)
    with tempfile.TemporaryDirectory(prefix="deerflow-") as folder:
        if (waits or not typing) and (path := piped.data(Path(folder), patient=waits)):
            options.file.append(str(path))
        terminal.ask(options.question, options)


def _workbench(terminal: Terminal, options: Namespace) -> None:
    if not (terminal.attended and sys.stdout.isatty()):
        raise UsageError(
            f'Give a question: {PROGRAM} "QUESTION". The workbench needs a terminal, and no --json.'
        )
    from deerflow_nb.cli.screen.workbench import Workbench

    Workbench(terminal, options).run()
    terminal.exit_status = 0
