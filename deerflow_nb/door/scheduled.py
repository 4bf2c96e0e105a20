"""What holds for every run of a firing, whether a prompt, a cell or a notebook's own code asks for it."""

import dataclasses
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.door import asking
from deerflow_nb.errors import UsageError
from deerflow_nb.options import Budget
from deerflow_nb.run import Run
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.schedules import KEPT_FIRINGS, Firing, Schedules

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient

VARIABLE = "DEERFLOW_FIRING"  # holds the terms, so that a notebook's kernel inherits them
USED_UP = "The schedule's budget is used up. Give it a larger --budget."

T = TypeVar("T", int, float)

_runs: list[Run] = []  # this process serves one firing
_side_by_side: set[Run] = set()  # each of these was given all that was left


class Terms(msgspec.Struct, frozen=True):
    firing: str
    thread: str
    notebook: str | None
    report: str
    budget: Budget
    deadline: float  # by time.monotonic(), which a machine's processes share
    reuse_code: bool


def terms() -> Terms | None:
    return msgspec.json.decode(text, type=Terms) if (text := os.environ.get(VARIABLE)) else None


def spent(store: Store, run_ids: Iterable[str]) -> ev.Usage:
    return sum((store.logs.load(run_id).usage for run_id in run_ids if store.logs.status(run_id)), ev.Usage())


def ask(client: "DeerFlowClient", question: asking.Question) -> Run:
    """As `asking.ask`, under the terms of the firing if this process is part of one."""
    if not (given := terms()):
        return asking.ask(client, question)
    scheduled = dataclasses.replace(
        question, origin=ev.SCHEDULE, fresh=True, attended=False, reuse_code=False
    )
    if question.within:  # its workflow has the budget, and pays
        return asking.ask(client, scheduled)
    scheduled.budget, note = allowance(client.store, question.options().budget), ""
    if question.reuse_code or given.reuse_code:
        code, note = _code_for(client, question, _firing(client.store, given))
        scheduled.reuse_code = code.id if code else False

    def watch(event: ev.Event) -> None:
        if isinstance(event, ev.Replied):
            _stop_when_spent(given)
        if question.watch:
            question.watch(event)

    scheduled.watch = watch
    enrol(run := asking.ask(client, scheduled), note)
    return run


def allowance(store: Store, own: Budget | None) -> Budget | None:
    """The budget for a run that is about to begin: in a firing, no more than is left."""
    if not (given := terms()):
        return own
    if not (left := left_of(given, spent(store, _firing(store, given).outcome.runs))):
        with Schedules(store.database).outcome(given.firing) as outcome:
            outcome.over_budget = True
        raise UsageError(USED_UP)
    own = own or Budget()
    return Budget(_less(own.usd, left.usd), _less(own.tokens, left.tokens), _less(own.seconds, left.seconds))


def enrol(run: Run, note: str = "") -> None:
    """Count a run that has just begun towards the firing, if there is one."""
    if not (given := terms()):
        return
    if live := [other for other in _runs if not other.state.end]:
        _side_by_side.update([run, *live])
    _runs.append(run)
    run.remarks += [ev.Noted(note, "warning")] * bool(note)
    with Schedules(run._client.store.database).outcome(given.firing) as outcome:
        outcome.runs.append(run.id)
        outcome.thread = outcome.thread or run.thread_id
        outcome.notes += [f"Run {run.id}: {note}"] * bool(note)


def _firing(store: Store, given: Terms) -> Firing:
    if (firing := Schedules(store.database).firing(given.firing)) and firing.status == "running":
        return firing
    raise UsageError("This firing has ended, or is in another store. It can start no run.")


def _less(one: T | None, other: T | None) -> T | None:
    return min(filter(None, [one, other]), default=None)


def left_of(given: Terms, usage: ev.Usage) -> Budget | None:
    usd, tokens = given.budget.usd, given.budget.tokens
    left = Budget(
        usd and usd - (usage.cost or 0),
        tokens and tokens - usage.total_tokens,
        given.deadline - time.monotonic(),
    )
    return left if all(part is None or part > 0 for part in (left.usd, left.tokens, left.seconds)) else None


def _stop_when_spent(given: Terms) -> None:
    if _side_by_side and not left_of(given, sum((run.usage for run in _runs), ev.Usage())):
        for run in list(_side_by_side):
            run.stop(wait=False)


def _code_for(
    client: "DeerFlowClient", question: asking.Question, firing: Firing
) -> tuple[RunState | None, str]:
    """The recording whose code to run, and what the user should know of that."""
    if question.fresh and not question.reuse_code:
        return None, "The model was asked, because the cell has --fresh."
    if not (code := _recording(client, question, firing)):
        return None, "The model was asked, because this question has no recorded code."
    turns = [code, *map(client.store.logs.load, code.start.history)]
    if any(_without_network(turn).saw_the_world for turn in turns):
        return None, (
            "The model was asked, because the recorded code was written after reading the web "
            "or an outside tool, and may repeat what they said then."
        )
    if any(turn.saw_the_world for turn in turns):
        return (
            code,
            "The reused code was written with --network on. What it downloads is new, but not the code.",
        )
    return code, ""


def _without_network(state: RunState) -> RunState:
    start = replace(state.start, options=replace(state.start.options, network=False))
    return dataclasses.replace(state, start=start)


def _recording(client: "DeerFlowClient", question: asking.Question, firing: Firing) -> RunState | None:
    """The latest by a model of this question, here, with these options and after the same questions."""
    logs, options = client.store.logs, question.options()
    turns = client.history(question.thread_id, question.cell) if question.thread_id else []
    # In a continuing thread, the turns of earlier firings do not count.
    before = [turn.start.prompt for turn in turns if turn.id in firing.outcome.runs]
    firings = Schedules(client.store.database).history(firing.schedule, KEPT_FIRINGS)
    fired_with = {run_id: other.outcome.runs for other in firings for run_id in other.outcome.runs}
    for run_id, start in logs.starts(question.prompt):
        if (start.folder, start.person) != (str(client.folder), client.person) or any(
            set(getattr(start.options, name)) != set(getattr(options, name))
            for name in ("inputs", "outputs", "files")
        ):
            continue
        if not start.model or not all(map(logs.status, start.history)):  # reused itself, or partly pruned
            continue
        earlier = (turn for turn in start.history if turn in fired_with.get(run_id, start.history))
        if [logs.load(turn).start.prompt for turn in earlier] == before:
            state = logs.load(run_id)
            if any(step.ran_code for step in state.steps.values()):
                return state
    return None


def write_reports() -> None:
    """One for each thread. Where the runs were made, since another kernel may have other packages."""
    given, threads = terms(), dict[str, list[Run]]()
    assert given
    for run in _runs:
        if run.wait().status in ("completed", "limit") and not run.state.start.nodes:
            threads.setdefault(run.thread_id, []).append(run)
    for number, runs in enumerate(threads.values(), 1):
        client, path = runs[-1]._client, Path(given.report)
        report = client.export(runs, path.with_stem(path.stem + f"_{number}" * (number > 1)))
        with Schedules(client.store.database).outcome(given.firing) as outcome:
            outcome.reports.append(str(report.path))
            outcome.verified = report.verified and outcome.verified is not False
            outcome.notes += [f"Another thread's report: {report.path}"] * (number > 1)
            outcome.notes += [f"Not verified: {difference}" for difference in report.differences[:5]]
