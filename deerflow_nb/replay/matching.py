"""Finding the recording that a request would only repeat, or else what has changed since."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deerflow_nb import events as ev
from deerflow_nb.method.attachments import Attachment
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.replay.sharing import SHARED_THREAD, import_beside
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store

# A budget is left out: a run that completed is the same whatever it was allowed to spend.
_OPTIONS_THAT_MATTER = {
    "inputs": "-i",
    "outputs": "-o",
    "cells": "the cells that --cells shows",
    "model": "-m",
    "plan": "--plan",
    "review": "--review",
    "web": "--web",
    "network": "--network",
}


@dataclass(frozen=True)
class Request:
    start: ev.RunStarted
    inputs: Inputs
    attachments: Sequence[Attachment]
    previous: str | None  # the run that this cell had before


def find_recording(store: Store, request: Request, reusing: bool = False) -> tuple[RunState | None, str]:
    """The recording; or None, with the change that makes the nearest one stale."""
    start, change = request.start, ""
    for run_id, recorded in _candidates(store, request):
        found = _changed_request(recorded, start)
        state = None if found else store.logs.load(run_id)
        if state and state.reused and not reusing:
            continue  # it has no prose
        if state and not (found := _changed_data(store, state, request)):
            return state, ""
        if run_id == request.previous or recorded.history == start.history:
            change = change or found
    if not change and request.previous and store.logs.status(request.previous) == "completed":
        edited = store.logs.load(request.previous).start.prompt.strip() != start.prompt.strip()
        change = "the question changed" * edited
    return None, change


def find_code(store: Store, request: Request) -> RunState | None:
    """The latest run of this question by a model, whatever its data was."""
    states = (store.logs.load(run_id) for run_id, _ in _candidates(store, request))
    return next((state for state in states if not state.reused and state.steps), None)


def _candidates(store: Store, request: Request) -> list[tuple[str, ev.RunStarted]]:
    # A recording from someone else answers only in the folder that its file is in.
    shared = import_beside(store, Path(request.start.folder))
    starts = store.logs.starts(request.start.prompt)
    usable = [
        (run_id, start) for run_id, start in starts if start.thread != SHARED_THREAD or run_id in shared
    ]
    return sorted(usable, key=lambda candidate: candidate[0] != request.previous)


def _changed_request(recorded: ev.RunStarted, start: ev.RunStarted) -> str:
    for name, flag in _OPTIONS_THAT_MATTER.items():
        before, now = getattr(recorded.options, name), getattr(start.options, name)
        if (set(before) != set(now)) if name in ("inputs", "outputs") else before != now:
            return f"{flag} changed"
    if start.goal and recorded.goal != start.goal:
        return "the goal changed"
    return "an earlier turn changed" if recorded.history != start.history else ""


def _changed_data(store: Store, state: RunState, request: Request) -> str:
    inputs = request.inputs
    files = {file.name: file.digest for file in request.attachments}
    for name in sorted(files.keys() | state.attachments.keys()):
        if name not in state.attachments or files.get(name) != state.attachments[name].digest:
            return f"the file {name} changed"
    read = {name: value for name, value in state.inputs.items() if not value.from_tool}
    for name, value in read.items():
        if name not in inputs.values:
            return f"`{name}` is no longer defined"
        if inputs.summary(name) != value.summary:
            return f"`{name}` changed from {value.summary} to {inputs.summary(name)}"
    for name in inputs.named:
        if name not in read and name not in state.variables and name not in state.start.options.outputs:
            return f"`{name}` is new"
    for name, value in read.items():
        if inputs.digest(name) != value.digest:
            return f"`{name}` changed"
    blobs = [
        *(variable.blob for variable in state.variables.values()),
        *(file.blob for file in state.files.values()),
    ]
    return "" if all(store.blobs.has(blob) for blob in blobs if blob) else "part of the recording was removed"
