"""The public handle on one run."""

import asyncio
import concurrent.futures
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.citations.references import Reference, references_of
from deerflow_nb.door import results
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.method.attachments import Attachment
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.state import RunState, Status

if TYPE_CHECKING:
    import pandas as pd

    from deerflow_nb.client import DeerFlowClient
    from deerflow_nb.report.model import Export

STOP_SECONDS, PAUSE_SECONDS = 0.9, 0.05


class Run:
    def __init__(
        self,
        client: "DeerFlowClient",
        state: RunState,
        history: Sequence[RunState],
        inputs: Inputs,
        thread_id: str,
        cell: str = "",
        replayed: bool = False,
    ) -> None:
        self._client, self._inputs = client, inputs
        self._store = client.store  # editing the settings must not move a live run
        self.state = state  # what views show
        self.history = history
        self.thread_id, self.cell, self.replayed = thread_id, cell, replayed
        self.remarks: list[ev.Noted] = []  # about this showing of the run, so not part of its log
        self.files: list[Path] = []
        self.attended = False
        self.while_waiting: Callable[[], None] | None = None  # lets a card hear its buttons during `wait`
        self.unisolated = state.isolation == "none"
        self.done: Future[None] = Future()
        self.done.set_running_or_notify_cancel()
        self._attachments: Sequence[Attachment] = ()
        self._variables: dict[str, Any] = {}
        self._finishers: list[Callable[[Run], None]] | None = []
        self._lock = threading.RLock()
        self._stop: Callable[[], object] = lambda: None
        self._respond: Callable[[str, str | None], None] = lambda question, reply: None

    @property
    def id(self) -> str:
        return self.state.id

    @property
    def folder(self) -> Path:
        return self._client.folder

    @property
    def status(self) -> Status:
        return "running" if self.state.end and not self.done.done() else self.state.status

    @property
    def answer(self) -> str:
        return self.state.answer

    @property
    def error(self) -> str:
        """Why the run ended early, if it did."""
        return self.state.end.error if self.state.end else ""

    @property
    def variables(self) -> dict[str, Any]:
        with self._lock:
            for name, returned in list(self.state.variables.items()):
                if name not in self._variables:
                    self._variables[name] = self._load(returned)
            return self._variables

    def _load(self, returned: ev.VariableReturned) -> object:
        from deerflow_nb.data.packet import load

        if returned.blob:
            return load(self._store.blobs.path(returned.blob), allow_pickle=False)
        if returned.name in self._inputs.originals:
            return self._inputs.originals[returned.name]
        return self._inputs.original(returned.name, self.state.inputs[returned.name].digest)

    @property
    def figures(self) -> list[results.Figure]:
        return [results.Figure(step.code, output) for step, output in self.state.shown if output.is_figure]

    @property
    def sources(self) -> list[results.Source]:
        return results.sources_of(self.state, self.history)

    @property
    def references(self) -> Sequence[Reference]:
        """The sources whose citations passed their check, numbered as the card shows them."""
        return references_of(self.state, self.history)

    @property
    def claims(self) -> list[ev.Claim]:
        return list(self.state.end.claims) if self.state.end else []

    @property
    def usage(self) -> ev.Usage:
        """What this run spent: nothing, if it was replayed."""
        return ev.Usage() if self.replayed else self.state.usage

    @property
    def questions(self) -> list[ev.Asked]:
        return list(self.state.questions.values())

    @property
    def requests(self) -> list[dict[str, Any]]:
        """The body of every request that went to a model."""
        return list(self._requests())

    @property
    def first_request(self) -> dict[str, Any] | None:
        return next(self._requests(), None)

    def _requests(self) -> Iterator[dict[str, Any]]:
        from deerflow_nb.door import tracing

        return tracing.requests(self.state, self.history, self._store.blobs)

    @property
    def trace(self) -> "pd.DataFrame":
        from deerflow_nb.door import tracing

        return tracing.trace(self.state, self.history, self._store)

    def wait(self, timeout: float | None = None) -> "Run":
        """Block until the run ends. Raises TimeoutError if it has not by then; the run goes on."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while self.while_waiting and not self.done.done() and time.monotonic() + PAUSE_SECONDS < deadline:
            self.while_waiting()
            concurrent.futures.wait([self.done], PAUSE_SECONDS)
        self.done.result(None if timeout is None else max(0, deadline - time.monotonic()))
        return self

    async def finished(self) -> "Run":
        await asyncio.shield(asyncio.wrap_future(self.done))
        return self

    def stop(self, wait: bool = True) -> None:
        """End the run and keep what was done."""
        background.call(lambda: self._stop())
        with suppress(TimeoutError):
            self.done.result(STOP_SECONDS if wait else 0)

    def respond(self, reply: str | None = "", question_id: str | None = None) -> None:
        """Answer the open question. Text answers it or edits the plan, "" approves, and None refuses."""
        if not (question_id := question_id or next(iter(self.state.questions), None)):
            raise UsageError("This run is not waiting for an answer.")
        background.call(lambda: self._respond(question_id, reply))

    def export(self, path: str | Path, *, data: bool = True, overwrite: bool = False) -> "Export":
        """Write a report (.ipynb, .html or .md), checked by running it in a clean sandbox; or .bib references."""
        return self._client.export([self], path, data=data, overwrite=overwrite)

    def when_finished(self, action: Callable[["Run"], None]) -> None:
        """Do this before `wait` returns, or now if the run has ended."""
        with self._lock:
            if self._finishers is not None:
                return self._finishers.append(action)
        action(self)

    def _finish(self) -> None:
        with self._lock:
            finishers, self._finishers = self._finishers or [], None
        try:
            for action in (Run._deliver, *finishers):
                try:
                    action(self)
                except (DeerFlowError, OSError) as error:
                    self.remarks.append(ev.Noted(str(error), "warning"))
        finally:
            self.done.set_result(None)

    def _deliver(self) -> None:
        self.files = results.deliver(self.state, self._store.blobs, self.folder)

    def __repr__(self) -> str:
        return (
            f"<Run {self.id} {self.status}: {(self.error or self.answer or self.state.start.prompt)[:200]!r}>"
        )
