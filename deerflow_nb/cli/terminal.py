"""The terminal as a surface: its conversation, and how a run and its results are shown."""

import os
import shutil
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from deerflow_nb import events as ev
from deerflow_nb.cli import following, keeping, trusting
from deerflow_nb.cli.options import run_keywords
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import DeerFlowError, NoModelError, NotFoundError, UsageError
from deerflow_nb.run import Run
from deerflow_nb.store.threads import new_id
from deerflow_nb.views import text, wording

ORIGIN = "terminal"
EXIT = {"completed": 0, "failed": 1, "usage": 2, "limit": 3, "stopped": 4}
_THREADS_SEARCHED = 1000
_COLOURS = {"completed": "green", "failed": "red", "info": "dim"}


class _Client(DeerFlowClient):
    def start(self, prompt: str, inputs: Mapping[str, Any] | None = None, **options: Any) -> Run:
        """So that the runs which verbs begin are the terminal's too."""
        return super().start(prompt, inputs, **{"origin": ORIGIN} | options)


class Terminal:
    """Until told otherwise, its conversation is the one last used in this folder."""

    name = "notebook"

    def __init__(self) -> None:
        self.client: DeerFlowClient = _Client()
        self.last_run: Run | None = None
        self.variables: dict[str, Any] = {}
        self.program = "deerflow-nb "  # what comes before a verb
        self.json = self.quiet = False
        self.exit_status = 0
        self._spent: dict[str, ev.Usage] = {}  # by run, since a resumed one counts from its start
        self._thread: str | None = None

    @property
    def attended(self) -> bool:
        return not self.json and bool(sys.stdin) and sys.stdin.isatty() and following.in_foreground()

    @property
    def spent(self) -> ev.Usage:
        return sum(self._spent.values(), ev.Usage())

    def choose_thread(self, named: str | None, go_on: bool) -> None:
        if named is not None and not self.client.store.threads.get(named):
            raise NotFoundError(f"There is no thread `{named}`. `%deerflow threads` lists them.")
        self._thread = named or (self._latest_own() if go_on else new_id())

    def _latest_own(self) -> str:
        """Not a notebook's, a schedule's or a chat's, which have their own order of turns."""
        store, folder = self.client.store, str(self.client.folder)
        if (latest := store.threads.latest_in(folder)) and not store.threads.turns(latest):
            thread = store.threads.get(latest)
            if thread and not thread.notebook:  # `new` has just begun it
                return latest
        for thread in store.threads.recent(_THREADS_SEARCHED):
            turns = store.threads.turns(thread.id) if thread.folder == folder and not thread.notebook else []
            if turns and store.logs.load(turns[0].run).start.origin in (ORIGIN, ""):
                return thread.id
        raise UsageError(
            "There is no conversation to continue in this folder. Leave out --continue to begin one."
        )

    def ask(self, prompt: str, options: Namespace) -> None:
        if options.plan and not self.attended:
            raise UsageError(
                "--plan needs someone at a terminal to approve it, with no --json or piped input."
            )
        if options.export:  # before any money is spent
            self.client.check_export(Path(options.export), prompt, "", options.overwrite)

        def begin(attended: bool) -> Run:
            where: dict[str, Any] = {"thread_id": self.thread_id(), "attended": attended, "detached": False}
            return self.client.start(prompt, replay=options.replay, **where, **run_keywords(options))

        self.perform(begin, export=options.export, overwrite=options.overwrite)

    def perform(
        self,
        begin: Callable[[bool], Run],
        *,
        bind: str | None = None,
        export: str | None = None,
        overwrite: bool = False,
    ) -> None:
        self.settle_trust()
        view = self._view()
        with following.signals() as caught:
            with view.shown():
                run = self.last_run = begin(self.attended)
            following.follow(run, view, caught)
        self._spent[run.id] = run.usage
        self.exit_status = 128 + caught[0] if caught and run.status == "stopped" else EXIT[run.status]
        self._conclude(run, None if caught else export, overwrite)
        if ending := next((number for number in caught if number != signal.SIGINT), None):
            raise SystemExit(128 + ending)

    def _view(self) -> following.View:
        if self.json or self.quiet:
            return following.JsonLines() if self.json else following.Silent()
        if following.in_foreground() and os.environ.get("TERM") != "dumb":
            from deerflow_nb.cli.screen.board import Board

            return Board(Secrets.of(self.client.config).hide)
        return following.Lines()

    def _conclude(self, run: Run, export: str | None, overwrite: bool) -> None:
        on_screen = not self.json and sys.stdout.isatty()
        files, values, report = list(run.files), list[str](), None
        try:
            kept, values = keeping.keep(run, shutil.get_terminal_size().columns if on_screen else None)
            files += kept
        except (DeerFlowError, OSError) as error:
            run.remarks.append(ev.Noted(f"Figures and tables were not saved: {error}", "warning"))
        try:
            self._print_answer(run, on_screen)
            self._print_notes(run, [*values, *(f"Saved {os.path.relpath(path)}" for path in files)])
        finally:  # `| head` has had enough, but the report was asked for too
            if export and run.status in ("completed", "limit"):
                report = run.export(export, overwrite=overwrite)
        if report:
            self.tell(repr(report), "info" if report.verified else "warning")
        if self.json:
            result = {"type": "Result", "run": run.id, "thread": run.thread_id, "status": run.status}
            written = report and {"path": str(report.path), "verified": report.verified}
            more = {"answer": text.answer(run), "error": run.error, "usage": run.usage, "report": written}
            following.print_json(result | more | {"files": list(map(str, files)), "replayed": run.replayed})

    def _print_answer(self, run: Run, on_screen: bool) -> None:
        if self.json or not (plain := text.answer_with_tables(run)):
            return
        if on_screen:
            from deerflow_nb.cli.screen.board import show_answer

            return show_answer(run)
        print(plain, flush=True)

    def _print_notes(self, run: Run, results: list[str]) -> None:
        for line in results:
            self.tell(line, "result")
        for note in wording.notes(run):
            self.tell(self.worded(note.text), note.level)
        if run.error:
            self.tell(self.worded(run.error), "failed" if run.status == "failed" else "warning")
        self.tell(" · ".join(wording.facts(run)), run.status)

    def tell(self, line: str, kind: str) -> None:
        if self.quiet and kind in ("info", "completed"):
            return
        if not sys.stderr.isatty():
            return text.say(line)
        from deerflow_nb.cli.screen import board

        board.tell(line, "" if kind == "result" else _COLOURS.get(kind, "yellow"))

    def complain(self, error: Exception) -> None:
        message = self.hide(self.worded(str(error)))
        if isinstance(error, NoModelError):
            message += f" Or choose one with `{self.program}models use NAME`."
        self.tell("deerflow-nb: " * (self.program != "/") + message, "failed")
        if self.json:
            following.print_json({"type": "Error", "kind": type(error).__name__, "error": message})

    def worded(self, message: str) -> str:
        """Messages are written for a notebook."""
        return message.replace("`%deerflow ", f"`{self.program}").replace("run this cell again", "ask")

    def hide(self, line: str) -> str:
        with suppress(DeerFlowError, OSError):
            return Secrets.of(self.client.config).hide(line)
        return line

    def settle_trust(self) -> None:
        if self.attended and (request := self.client.config.unapproved):
            from deerflow_nb.cli.screen.questions import ask

            trusting.ask_about(request, ask)

    # What else the verbs need of a surface.

    def thread_id(self) -> str:
        self._thread = (
            self._thread or self.client.store.threads.latest_in(str(self.client.folder)) or new_id()
        )
        return self._thread

    def new_thread(self) -> str:
        self._thread, self.last_run = new_id(), None
        self.client.store.threads.ensure(self._thread, str(self.client.folder))
        return self._thread

    def adopt_thread(self, thread_id: str) -> None:
        self._thread = thread_id

    def cell_key(self, prompt: str) -> str:
        return new_id()

    def offer_code(self, code: str) -> None:
        print(text.printable(code))
