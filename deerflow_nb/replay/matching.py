"""Finding the recording that a request would only repeat, or else what has changed since."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from deerflow_nb import events as ev
from deerflow_nb.method.attachments import Attachment
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.replay.sharing import import_beside
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.threads import SHARED_THREAD

if TYPE_CHECKING:
    from deerflow_nb.skills.catalogue import Catalogue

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
    "thinking": "`thinking`",
    "delegate": "`delegate`",
}


@dataclass(frozen=True)
class Request:
    start: ev.RunStarted
    history: Sequence[RunState]
    inputs: Inputs
    attachments: Sequence[Attachment]
    previous: str | None  # the run that this cell had before
    later: Sequence[str]  # the runs of the turns after it
    skills: Callable[[], "Catalogue"]  # slow, and needed only if a recording loaded one
    earlier_files: Mapping[str, Attachment | None]  # of earlier turns, as they are now; None if gone


def as_seen_from(scope: str, person: str, state: RunState) -> RunState:
    """What was recalled in one project, or for one person, is not passed on to another."""
    if (state.start.memory_scope, state.start.person) == (scope, person):
        return state
    return RunState.fold(state.id, map(ev.without_memory, state.events))


def find_recording(store: Store, request: Request, reusing: str = "") -> tuple[RunState | None, str]:
    """The recording; or None, with the change that makes the nearest one stale.

    With `reusing`, only a run of that recording's code will do, and without it only one that has prose.
    """
    start, change = request.start, ""
    for run_id, recorded in _candidates(store, request):
        found = _changed_request(recorded, request)
        state = None if found else store.logs.load(run_id)
        if state and (state.reused != reusing or (reusing and state.saw_the_world)):
            continue
        if state and not (found := _changed_data(store, state, request)):
            return state, ""
        if run_id == request.previous or recorded.folder in (start.folder, ""):
            change = change or found
    if not change and request.previous and store.logs.status(request.previous) == "completed":
        edited = store.logs.load(request.previous).start.prompt.strip() != start.prompt.strip()
        change = "the question changed" * edited
    return None, change


def find_code(store: Store, request: Request) -> RunState | None:
    """The nearest run of this question by a model, whatever its data was."""
    states = {run_id: store.logs.load(run_id) for run_id, _ in _candidates(store, request)}
    if request.previous in states and (origin := states.get(states[request.previous].reused)):
        return origin
    return next((state for state in states.values() if not state.reused and state.steps), None)


def _candidates(store: Store, request: Request) -> list[tuple[str, ev.RunStarted]]:
    """The nearest first: this cell's own, then those that follow the same turns, then this folder's."""
    start = request.start
    # A recording from someone else answers only in the folder that its file is in.
    shared = import_beside(store, Path(start.folder))
    starts = store.logs.starts(start.prompt)

    def distance(candidate: tuple[str, ev.RunStarted]) -> tuple[bool, ...]:
        run_id, other = candidate
        return (
            run_id != request.previous,
            other.history != start.history,
            other.folder not in (start.folder, ""),
        )

    def is_usable(run_id: str, other: ev.RunStarted) -> bool:
        if other.person != start.person:
            return False
        if other.thread == SHARED_THREAD:
            return run_id in shared
        # An answer may repeat what was recalled for it, which belongs to its own project.
        recalled = None if other.memory_scope == start.memory_scope else store.logs.load(run_id).recalled
        return not (recalled and recalled.lines)

    return sorted((item for item in starts if is_usable(*item)), key=distance)


def _changed_request(recorded: ev.RunStarted, request: Request) -> str:
    start = request.start
    for name, flag in _OPTIONS_THAT_MATTER.items():
        before, now = getattr(recorded.options, name), getattr(start.options, name)
        if (set(before) != set(now)) if name in ("inputs", "outputs") else before != now:
            return f"{flag} changed"
    if start.goal and recorded.goal != start.goal:
        return "the goal changed"
    # A colleague need not have the author's project.
    if (recorded.folder or start.instructions) and recorded.instructions != start.instructions:
        return "the project's instructions changed"
    # A turn that was still going in the background was no part of the recording's conversation.
    ended = tuple(
        turn.id
        for turn in request.history
        if turn.id in recorded.history or not (turn.end and turn.start.at < recorded.at < turn.end.at)
    )
    return "an earlier turn changed" if recorded.history != ended else ""


def _is_a_result(store: Store, name: str, state: RunState, request: Request) -> bool:
    """On a second Run All, a word of the question may have become a variable that the runs themselves made."""
    return (
        name in state.start.options.outputs
        or name in state.variables
        or any(name in store.logs.load(run_id).variables for run_id in request.later)
    )


def _changed_file(state: RunState, request: Request) -> str:
    before = {name: file.digest for name, file in state.user_files.items()}
    now = {file.name: file.digest for file in request.attachments}
    for name in sorted(before.keys() | now.keys()):
        is_earlier = name in request.earlier_files
        is_gone = is_earlier and not request.earlier_files[name] and name not in now
        if before.get(name) == now.get(name) or is_gone:
            continue
        if is_earlier or (name in before and name in now):
            return f"the file {name} changed"
        return f"the file {name} {'is new' if name in now else 'is no longer attached'}"
    return ""


def _changed_data(store: Store, state: RunState, request: Request) -> str:
    inputs = request.inputs
    if change := _changed_file(state, request):
        return change
    searched = any(step.call.name == "search_sources" for step in state.steps.values())
    used_shelf = searched or any(url.startswith("shelf/") for url in state.sources)
    if used_shelf and state.start.folder and state.start.shelf != request.start.shelf:
        return "the project's shelf changed"
    for loaded in state.skills:
        skill = request.skills().skills.get(loaded.name)
        if skill is None and not state.start.folder:  # a colleague need not have the author's skills
            continue
        if skill is None or not skill.enabled or skill.digest() != loaded.digest:
            return f"the skill `{loaded.name}` changed"
    read = {name: value for name, value in state.inputs.items() if not value.from_tool}
    for name, value in read.items():
        if name not in inputs.values:
            return f"`{name}` is no longer defined"
        if inputs.summary(name) != value.summary:
            return f"`{name}` changed from {value.summary} to {inputs.summary(name)}"
    for name in inputs.named:
        if name not in read and not _is_a_result(store, name, state, request):
            return f"`{name}` is new"
    for name, value in read.items():
        if inputs.digest(name) != value.digest:
            return f"`{name}` changed"
    blobs = [
        *(variable.blob for variable in state.variables.values()),
        *(file.blob for file in state.files.values()),
    ]
    return "" if all(store.blobs.has(blob) for blob in blobs if blob) else "part of the recording was removed"
