"""`deerflow-nb` with no question: one conversation, a question or a slash command at a time."""

import copy
import difflib
import re
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from prompt_toolkit.application import get_app
from prompt_toolkit.formatted_text import FormattedText
from rich.table import Table
from rich.text import Text

from deerflow_nb.cli import arguments, verbs
from deerflow_nb.cli.parsing import HelpShown, Parser, split
from deerflow_nb.cli.screen import board, prompting
from deerflow_nb.cli.screen.markdown import Prose
from deerflow_nb.cli.terminal import Terminal
from deerflow_nb.config.models import default_name
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.method.attachments import expand
from deerflow_nb.options import Budget
from deerflow_nb.skills.finding import picked_skill
from deerflow_nb.views import wording
from deerflow_nb.views.text import one_line

_KEYS = (
    "Enter sends, and Alt-Enter adds a line. Tab completes commands and paths. Up and Ctrl-R search the history. "
    "Ctrl-C stops a run, and Ctrl-D leaves. /VERB --help explains a verb, and /SKILL QUESTION picks a skill."
)
_LEAVING = ("exit", "quit")


class Workbench:
    def __init__(self, terminal: Terminal, options: Namespace) -> None:
        self._terminal, self._options = terminal, options
        self._own: dict[str, Callable[[str], None]] = {
            "attach": self._attach,
            "plan": self._plan,
            "options": self._set_options,
            "help": self._help,
        }
        self._files: list[str] = options.file
        _check(options)

    def run(self) -> None:
        terminal = self._terminal
        terminal.program = "/"
        session = prompting.session(self._commands, _parser_of, terminal.hide)
        self._attempt(self._greet)
        while True:
            board.console().line()
            hint = [("ansibrightblack", self._standing())]
            try:
                line = session.prompt(placeholder=partial(_until_done, hint)).strip()
            except KeyboardInterrupt:
                if not session.default_buffer.text:
                    board.tell("Ctrl-D or /exit leaves.", "dim")
                continue
            except EOFError:
                break
            if line.lower().removeprefix("/") in _LEAVING:
                break
            if line:
                self._attempt(self._take, line)
        if terminal.last_run:
            board.tell(f"Go on later with: deerflow-nb --thread {terminal.thread_id()}", "dim")

    def _attempt(self, action: Callable[..., None], *given: str) -> None:
        try:
            action(*given)
        except HelpShown:
            pass
        except (DeerFlowError, OSError) as error:
            self._terminal.complain(error)
        except KeyboardInterrupt:
            board.tell("Stopped.", "yellow")

    def _greet(self) -> None:
        terminal, client = self._terminal, self._terminal.client
        board.tell(f"deerflow-nb in {client.folder.name or client.folder}", "bold")
        board.tell("Ask a question, or type /help. Ctrl-D leaves.", "dim")
        if earlier := client.history(terminal.thread_id()):
            last = one_line(earlier[-1].start.prompt)[:200]
            board.tell(f"Continuing after {wording.counted(len(earlier), 'turn')}. The last: {last}", "dim")
        terminal.settle_trust()
        if not (self._options.model or default_name(client.config)):
            board.console().line()
            board.console().print(Prose(terminal.worded(wording.SETUP)))
        client.prepare(terminal.thread_id())

    def _standing(self) -> str:
        """What the next question goes with, and what the conversation has cost."""
        options, spent = self._options, self._terminal.spent
        parts = [f"-f {Path(name).name or name}" for name in self._files]
        for name in ("model", "plan", "review", "web", "network", "budget", "reuse_code", "export"):
            if (value := getattr(options, name)) is False and name == "web":
                parts.append("--no-web")
            elif value:
                parts.append(f"--{name.replace('_', '-')}" + f" {value}" * (value is not True))
        total = f"{wording.cost(spent) if spent.cost else wording.tokens(spent)} so far"
        said = " ".join(["Ask with" if parts else "Ask a question", *parts])
        line = Text(one_line(said + f" · {total}" * bool(spent.total_tokens)))
        line.truncate(board.console().width - 3, overflow="ellipsis")
        return line.plain

    def _take(self, line: str) -> None:
        name = picked_skill(line)
        rest = line[len(name or "") + 1 :].strip()
        if name in self._own:
            self._own[name](rest)
        elif name in verbs.VERBS:
            verbs.dispatch(self._terminal, "/", [name, *split(rest)])
        elif line.lower() in ("help", "?", "/"):
            self._help("")
        elif line in verbs.VERBS:
            raise UsageError(f"Did you mean `/{line}`? Commands start with a slash.")
        elif name and name not in (known := self._commands()):
            near = difflib.get_close_matches(name.lower(), known, 1)
            fix = f"Did you mean `/{near[0]}`?" if near else "`/help` and `/skills` list them."
            raise UsageError(f"There is no command or skill `/{name}`. {fix}")
        elif name and not rest:
            raise UsageError(f"Write the question after the skill's name: /{name} QUESTION")
        else:
            self._ask(line)

    def _ask(self, prompt: str, plan: bool = False) -> None:
        options = copy.copy(self._options)
        options.file, options.plan = self._files, plan or options.plan
        before = self._terminal.last_run
        try:
            self._terminal.ask(prompt, options)
        finally:
            if self._terminal.last_run is not before:  # the conversation has the files now
                self._files, self._options.output, self._options.export = [], [], None

    def _commands(self) -> dict[str, str]:
        found = {name: action.__doc__ or "" for name, action in self._own.items()} | {"exit": "Leave."}
        found |= {name: verb.action.__doc__ or "" for name, verb in verbs.VERBS.items()}
        with suppress(DeerFlowError):
            for skill in self._terminal.client.list_skills()["skills"]:
                found.setdefault(skill["name"], f"Skill: {skill['description']}")
        return found

    def _attach(self, rest: str) -> None:
        """Attach files, folders or globs to the next question; `clear` takes them off."""
        if not rest:
            raise UsageError("Say what to attach: /attach PATH")
        if rest == "clear":
            self._files = []
            return
        # Tab leaves a space in a name as it is, and a dropped file comes with a backslash before it.
        whole = [name for name in (rest, re.sub(r"\\(.)", r"\1", rest)) if arguments.is_path(name)]
        patterns = whole[:1] or split(rest)
        count = sum(len(list(expand(pattern, Path.cwd()))) for pattern in patterns)
        self._files = [*self._files, *patterns]
        board.tell(f"{wording.counted(count, 'file')} will go with the next question.", "dim")

    def _plan(self, rest: str) -> None:
        """Ask a question, and approve a plan before any work."""
        if not rest:
            raise UsageError("Write the question after it: /plan QUESTION")
        self._ask(rest, plan=True)

    def _set_options(self, rest: str) -> None:
        """Replace the options for the next questions, as in /options --budget 1usd --no-web; or `clear`."""
        options = arguments.run_parser("/options").read([] if rest == "clear" else split(rest) or ["--help"])
        _check(options)
        self._options, self._files = options, [*self._files, *options.file]

    def _help(self, rest: str) -> None:
        """List the commands."""
        if (name := rest.removeprefix("/")) in verbs.VERBS:
            return verbs.dispatch(self._terminal, "/", [name, "--help"])
        listing = Table.grid(padding=(0, 2))
        listing.add_column(style="cyan", no_wrap=True)
        for name, about in self._commands().items():
            if not about.startswith("Skill: "):
                listing.add_row(f"/{name}", about)
        board.console().print(listing, "", _KEYS, sep="\n")


def _until_done(hint: list[tuple[str, str]]) -> FormattedText:
    """Left in the scrollback, it would read as something that was asked."""
    return FormattedText([] if get_app().is_done else hint)


def _check(options: Namespace) -> None:
    """Now, not after a question has been typed."""
    if options.budget:
        Budget.parse(options.budget)
    for pattern in options.file:
        next(expand(pattern, Path.cwd()))


def _parser_of(name: str) -> Parser | None:
    if name not in verbs.VERBS:
        return arguments.run_parser(name) if name == "options" else None
    verbs.VERBS[name].arguments(parser := Parser(name))
    return parser
