"""The `deerflow-nb` command."""

import sys
from collections.abc import Callable
from typing import Any

from deerflow_nb.cli import verbs
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.errors import DeerFlowError, RunFailedError
from deerflow_nb.run import Run
from deerflow_nb.store.threads import new_id
from deerflow_nb.views import text


class Terminal:
    """Its conversation is the one last used in this folder."""

    name = "notebook"

    def __init__(self) -> None:
        self.client = DeerFlowClient()
        self.last_run: Run | None = None
        self.variables: dict[str, Any] = {}
        self._thread: str | None = None

    def thread_id(self) -> str:
        self._thread = (
            self._thread or self.client.store.threads.latest_in(str(self.client.folder)) or new_id()
        )
        return self._thread

    def new_thread(self) -> str:
        self._thread = new_id()
        self.client.store.threads.ensure(self._thread, str(self.client.folder))
        return self._thread

    def adopt_thread(self, thread_id: str) -> None:
        self._thread = thread_id

    def cell_key(self, prompt: str) -> str:
        return new_id()

    def perform(self, begin: Callable[[bool], Run], *, bind: str | None = None) -> None:
        run = self.last_run = begin(sys.stdin.isatty())
        try:
            text.follow(run)
        finally:
            run.stop()
            text.show(run)
        if run.status != "completed":
            raise RunFailedError(f"The run ended as `{run.status}`.")

    def offer_code(self, code: str) -> None:
        print(text.printable(code))


def main() -> int:
    try:
        verbs.dispatch(Terminal(), "deerflow-nb", sys.argv[1:])
    except DeerFlowError as error:
        print(text.printable(f"deerflow-nb: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
