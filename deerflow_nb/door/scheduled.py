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
from deerflow_nb.store.schedules import Schedules

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient

VARIABLE = "DEERFLOW_FIRING"  # holds the terms, so that a notebook's kernel inherits them
ORIGIN = "schedule"
USED_UP = "The schedule's budget is used up. Give it a larger --budget."

T = TypeVar("T", int, float)

_runs: list[Run] = []  # this process serves one firing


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
    books, own = Schedules(client.store.database), question.options().budget or Budget()
    if not (firing := books.firing(given.firing)) or firing.status != "running":
        raise UsageError("This firing has ended, or is in another store. It can start no run.")
    if not (left := left_of(given, spent(client.store, firing.outcome.runs))):
        with books.outcome(given.firing) as outcome:
            outcome.over_budget = True
        raise UsageError(USED_UP)
    code, note = None, ""
    if question.reuse_code or given.reuse_code:
        code, note = _code_for(client, question, firing.outcome.runs)

    def watch(event: ev.Event) -> None:
        if isinstance(event, ev.Replied):
            _stop_when_spent(given)
        if question.watch:
            question.watch(event)

    budget = Budget(
        _less(own.usd, left.usd), _less(own.tokens, left.tokens), _less(own.seconds, left.seconds)
    )
    run = asking.ask(
        client,
        dataclasses.replace(
            question,
            origin=ORIGIN,
            fresh=True,
            attended=False,
            budget=budget,
            reuse_code=code.id if code else False,
            watch=watch,
        ),
    )
    _runs.append(run)
    run.remarks += [ev.Noted(note, "warning")] * bool(note)
    with books.outcome(given.firing) as outcome:
        outcome.runs.append(run.id)
        outcome.thread = outcome.thread or run.thread_id
        outcome.notes += [f"Run {run.id}: {note}"] * bool(note)
    return run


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
    """Runs that go on side by side were each given all that was left."""
    live = [run for run in _runs if not run.state.end]
    if len(live) > 1 and not left_of(given, sum((run.usage for run in _runs), ev.Usage())):
        for run in live:
            run.stop(wait=False)


def _code_for(
    client: "DeerFlowClient", question: asking.Question, this_firing: list[str]
) -> tuple[RunState | None, str]:
    """The recording whose code to run, and what the user should know of that."""
    if question.fresh and not question.reuse_code:
        return None, "The model was asked, because the cell has --fresh."
    if not (code := _recording(client, question, this_firing)):
        return None, "The model was asked, because there was no recorded code for this question yet."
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


def _recording(
    client: "DeerFlowClient", question: asking.Question, this_firing: list[str]
) -> RunState | None:
    """The latest by a model of this question, here, with these options and after the same questions."""
    logs, options = client.store.logs, question.options()
    turns = client.history(question.thread_id, question.cell) if question.thread_id else []
    before = [turn.start.prompt for turn in turns if turn.id in this_firing]
    for run_id, start in logs.starts(question.prompt):
        if (start.folder, start.person) != (str(client.folder), client.person) or any(
            set(getattr(start.options, name)) != set(getattr(options, name))
            for name in ("inputs", "outputs", "files")
        ):
            continue
        state = logs.load(run_id)
        is_whole = all(map(logs.status, start.history))  # earlier turns may have been pruned
        if state.reused or not is_whole or not any(step.ran_code for step in state.steps.values()):
            continue
        # In a continuing thread, earlier firings come before.
        skipped = max(0, len(start.history) - len(before)) * (start.thread == question.thread_id)
        if [logs.load(turn).start.prompt for turn in start.history[skipped:]] == before:
            return state
    return None


def write_reports() -> None:
    """One for each thread. Where the runs were made, since another kernel may have other packages."""
    given, threads = terms(), dict[str, list[Run]]()
    assert given
    for run in _runs:
        if run.wait().status in ("completed", "limit"):
            threads.setdefault(run.thread_id, []).append(run)
    for number, runs in enumerate(threads.values(), 1):
        client, path = runs[-1]._client, Path(given.report)
        report = client.export(runs, path.with_stem(path.stem + f"_{number}" * (number > 1)))
        with Schedules(client.store.database).outcome(given.firing) as outcome:
            outcome.reports.append(str(report.path))
            outcome.verified = report.verified and outcome.verified is not False
            outcome.notes += [f"Another thread's report: {report.path}"] * (number > 1)
            outcome.notes += [f"Not verified: {difference}" for difference in report.differences[:5]]
