"""One kernel's side of the product: its client, its thread, and how its runs are shown."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from deerflow_nb.cli.trusting import ask_about
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door.scheduled import terms
from deerflow_nb.errors import DeerFlowError, NoModelError, RunFailedError, UnapprovedError
from deerflow_nb.run import Run
from deerflow_nb.views import saved, wording
from deerflow_nb.views.cell import NotebookOutput, TerminalOutput
from deerflow_nb.views.tap import tap_of

from .namespace import Namespace
from .place import Place
from .threads import NotebookThreads

Output = NotebookOutput | TerminalOutput


class Notebook:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.firing = firing = terms()
        self.client = DeerFlowClient(folder=place.folder, notebook=firing.notebook if firing else place.file)
        self.threads = NotebookThreads(place)
        self.namespace = Namespace(place.shell.user_ns)
        self.last_run: Run | None = None
        self._live: list[Run] = []
        self._wishes: dict[
            str, tuple[str | None, Callable[[Run], None] | None]
        ] = {}  # -r and --export, for resume
        self._tap = tap_of(place.kernel)

    def warm(self) -> None:
        import deerflow_nb.views.live  # noqa: F401

        saved.message("", "running", "")  # loads the Markdown parser
        with suppress(DeerFlowError):  # the first cell will say what is wrong
            self.client.prepare(self.threads.current(self.client.store))

    def perform(
        self,
        begin: Callable[[bool], Run],
        *,
        bind: str | None = None,
        background: bool = False,
        then: Callable[[Run], None] | None = None,
    ) -> None:
        """`begin` is told whether anyone is there to answer questions."""
        output: Output = (
            NotebookOutput(self.place.shell, self._tap) if self.place.kernel else TerminalOutput()
        )
        try:
            run = self.last_run = self._begun(begin, output)
        except BaseException as error:
            setup = isinstance(error, NoModelError)
            output.replace(saved.message(wording.SETUP, "waiting", "Set up a model") if setup else None)
            raise
        earlier_bind, earlier_then = (
            self._wishes.get(run.id, (None, None)) if run.state.resumed else (None, None)
        )
        self._wishes[run.id] = bind, then = bind or earlier_bind, then or earlier_then
        self._live = [other for other in (*self._live, run) if not other.done.done()]
        if bind:
            self.namespace.variables[bind] = run
        before = self.namespace.marks(run.state.start.options.outputs) if background else {}
        run.when_finished(lambda run: self.namespace.receive(run, before))
        if background:
            if then:
                run.when_finished(then)
            return output.follow_in_background(run)
        try:
            output.follow(run)
            if then:
                then(run)
        except KeyboardInterrupt:
            run.stop()
            raise _Interrupted from None
        finally:
            output.finish(run) if run.done.done() else output.follow_in_background(run)
        if run.status == "failed":
            raise RunFailedError(run.error)

    def stop_earlier(self, cell: str) -> None:
        """Running a cell again clears its card, and with it the only way to stop its background run."""
        for run in self._live:
            if run.cell == cell:
                run.stop()

    def _begun(self, begin: Callable[[bool], Run], output: Output) -> Run:
        try:
            return begin(output.attended)
        except UnapprovedError:
            if not (output.attended and (request := self.client.config.unapproved)):
                raise
        ask_about(request, output.ask)
        return begin(output.attended)

    # What the verbs need of a surface.

    def thread_id(self) -> str:
        return self.threads.pruned(self.client.store)

    def new_thread(self) -> str:
        self.last_run = None
        self.client.prepare(thread_id := self.threads.begin(self.client.store))
        return thread_id

    def adopt_thread(self, thread_id: str) -> None:
        self.threads.adopt(thread_id)

    @property
    def variables(self) -> dict[str, Any]:
        return self.namespace.variables

    @property
    def name(self) -> str:
        return Path(self.client.notebook or "notebook").stem

    def cell_key(self, prompt: str) -> str:
        return self.threads.cell_key(prompt)

    def offer_code(self, code: str) -> None:
        self.place.shell.set_next_input(code, replace=False)


class _Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        return ["KeyboardInterrupt: the run was stopped."]
