"""What the verbs need of a notebook or a terminal."""

from collections.abc import Callable
from typing import Any, Protocol

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.run import Run


class Surface(Protocol):
    client: DeerFlowClient
    last_run: Run | None

    @property
    def variables(self) -> dict[str, Any]: ...

    @property
    def name(self) -> str: ...

    def thread_id(self) -> str: ...

    def new_thread(self) -> str: ...

    def adopt_thread(self, thread_id: str) -> None: ...

    def cell_key(self, prompt: str) -> str: ...

    def perform(self, begin: Callable[[bool], Run], *, bind: str | None = None) -> None:
        """Show a run until it ends. `begin` is told whether anyone is there to answer questions."""

    def offer_code(self, code: str) -> None: ...
