"""`evaluate`: run an agent or a workflow on cases, and score what comes out."""

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deerflow_nb import events as ev
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.models import resolve
from deerflow_nb.door import upkeep
from deerflow_nb.door.batches import Batch
from deerflow_nb.door.fleet import Fleet
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.evaluation import baseline as baselines
from deerflow_nb.evaluation import scorers
from deerflow_nb.evaluation.cases import Case, Cases, read_cases
from deerflow_nb.evaluation.results import Evaluation
from deerflow_nb.evaluation.scorers import Score
from deerflow_nb.run import Run

if TYPE_CHECKING:
    from deerflow_nb.door.workflows import Workflow

Scorer = str | Callable[[Any, Any], Any]
NAMED_SCORERS = ("exact", "numeric", "judge")
_FOR_WORKFLOWS = ("model", "budget", "memory", "replay", "cache")


def evaluate(
    cases: Cases,
    target: "DeerFlowClient | Workflow | None" = None,
    *,
    score: Scorer = "exact",
    tolerance: float | str = 0.0,
    rubric: str = "",
    output: str | None = None,
    baseline: pd.DataFrame | str | Path | None = None,
    allowed_drop: float = 0.0,
    resume: bool = False,
    total_budget: str | None = None,
    concurrency: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Evaluation:
    """A row for each case. `output` names the variable, or the workflow's output, to score in place of the answer."""
    listed = read_cases(cases)
    client = target if isinstance(target, DeerFlowClient) else options.pop("client", None) or DeerFlowClient()
    scoring = _Scoring(client, score, tolerance, rubric)
    scoring.check(listed)
    if isinstance(baseline, str | Path):  # so that a wrong path costs nothing
        baseline = baselines.load(Path(baseline).expanduser())
    if baseline is not None:
        baselines.check(baseline, {case.id: case.fingerprint for case in listed}, allowed_drop)
    fleet = Fleet(client.config.settings, total_budget, concurrency)
    if target is None or isinstance(target, DeerFlowClient):
        attempts = _by_agent(client, listed, fleet, output, resume, options)
    elif resume:
        raise UsageError(
            "A workflow's evaluation cannot be resumed. Give its nodes a `cache`, and cache=True."
        )
    else:
        attempts = _by_workflow(client, target, listed, fleet, output, options)

    async def scored(position: int) -> _Attempt:
        attempt: _Attempt = await make(position)
        if attempt.run.status != "completed":
            not_begun = attempt.run.status == "limit" and not attempt.run.thread_id  # which shows nothing
            attempt.score = Score(math.nan if not_begun else 0, attempt.run.error)
        else:
            attempt.score, attempt.judging = await scoring.of(listed[position], attempt.output)
            fleet.spend(attempt.judging)
        return attempt

    with attempts as make:
        done = fleet.run(len(listed), scored, progress)
    result = Evaluation(map(_row, listed, done), index=pd.Index([case.id for case in listed], name="case"))
    result["cost"] = result["cost"].astype(float)
    result.runs, result.comparison = (
        {case.id: item.run for case, item in zip(listed, done, strict=True)},
        None,
    )
    if baseline is not None:
        with suppress(UsageError):  # nothing was scored, which each row's reason explains
            result.comparison = result.compare(baseline, allowed_drop)
    return result


@dataclass
class _Attempt:
    run: Run
    output: Any = None
    score: Score = field(default_factory=lambda: Score(math.nan))
    judging: ev.Usage = field(default_factory=ev.Usage)


def _row(case: Case, attempt: _Attempt) -> dict[str, Any]:
    run, usage = attempt.run, attempt.run.usage + attempt.judging
    return {
        "tags": list(case.tags),
        "input": case.input,
        "expected": case.expected,
        "output": attempt.output,
        "score": float(attempt.score.value),
        "reason": attempt.score.reason,
        "status": run.status,
        "unsupported": sum(not claim.supported for claim in run.claims),
        "tokens": usage.total_tokens,
        "cost": usage.cost,
        "seconds": run.state.events[-1].at - run.state.start.at,
        "run": run.id,
        "fingerprint": case.fingerprint,
    }


@contextmanager
def _by_agent(
    client: DeerFlowClient,
    cases: list[Case],
    fleet: Fleet,
    output: str | None,
    resume: bool,
    options: dict[str, Any],
) -> Iterator[Callable[[int], Any]]:
    if wrong := [case.id for case in cases if not isinstance(case.input, str)]:
        raise UsageError(f"The input of case `{wrong[0]}` is not text. An agent takes a prompt.")
    resolve(client.config, options.get("model"))
    files = options.pop("files", ())
    shared = [files] if isinstance(files, str | Path) else list(files)
    rows = [{"prompt": case.input, "files": [*shared, *case.files]} for case in cases]
    options = {"origin": ev.EVALUATION} | ({"outputs": [output]} if output else {}) | options

    async def attempt(position: int) -> _Attempt:
        run = await batch.run(position)
        return _Attempt(
            run, (await asyncio.to_thread(lambda: run.variables)).get(output) if output else run.answer
        )

    with Batch(client, rows, fleet, options) as batch:
        batch.take_up(resume)
        yield attempt


@contextmanager
def _by_workflow(
    client: DeerFlowClient,
    workflow: "Workflow",
    cases: list[Case],
    fleet: Fleet,
    output: str | None,
    options: dict[str, Any],
) -> Iterator[Callable[[int], Any]]:
    if not hasattr(workflow, "with_options"):
        raise UsageError(f"evaluate runs a DeerFlowClient or a Workflow, not {type(workflow).__name__}.")
    if unknown := options.keys() - _FOR_WORKFLOWS:
        raise UsageError(
            f"With a workflow, the options are {', '.join(_FOR_WORKFLOWS)}; not `{min(unknown)}`."
        )
    off = dict.fromkeys(("cache", "replay", "memory", "raises", "show"), False)
    flow = workflow.with_options(client=client, origin=ev.EVALUATION, **(off | options))
    known = flow.wiring.inputs
    inputs = [_inputs_of(case, known) for case in cases]

    async def attempt(position: int) -> _Attempt:
        case = cases[position]
        if reason := fleet.exhausted:
            return _Attempt(upkeep.refused(client, case.input, reason, "limit"))
        try:
            result = await flow.arun(**inputs[position])
        except DeerFlowError as error:
            fleet.failed += 1
            return _Attempt(upkeep.refused(client, case.input, str(error)))
        fleet.spend(result.run.usage)
        fleet.failed += result.run.status != "completed"
        if output:
            return _Attempt(result.run, result.get(output))
        names = (
            list(case.expected)
            if _names_outputs(case.expected, result)
            else flow.wiring.final(dict.fromkeys([*flow.outputs, *result]))
        )
        whole = len(names) != 1 or _names_outputs(case.expected, result)
        return _Attempt(
            result.run, {name: result.get(name) for name in names} if whole else result.get(*names)
        )

    if output and not flow.wiring.unread and output not in flow.outputs:
        raise UsageError(
            f"The workflow has no output `{output}`. It has: {', '.join(flow.outputs) or 'none'}."
        )
    yield attempt


def _names_outputs(expected: object, result: Mapping[str, Any]) -> bool:
    return isinstance(expected, Mapping) and bool(expected) and all(name in result for name in expected)


def _inputs_of(case: Case, known: Mapping[str, bool]) -> Mapping[str, Any]:
    """`known` says which are optional. It also holds what a node with undeclared outputs will give."""
    names = [name for name, optional in known.items() if not optional] or list(known)
    if isinstance(case.input, Mapping) and (
        case.input.keys() <= set(known) or case.input.keys() >= set(names)
    ):
        return case.input
    if len(names) == 1:
        return {names[0]: case.input}
    raise UsageError(
        f"The input of case `{case.id}` must be a dict of the workflow's inputs, from: {', '.join(names)}."
    )


@dataclass(frozen=True)
class _Scoring:
    client: DeerFlowClient
    scorer: Scorer
    tolerance: float | str
    rubric: str

    def check(self, cases: list[Case]) -> None:
        """Before anything is spent."""
        if callable(self.scorer):
            return
        if self.scorer not in NAMED_SCORERS:
            raise UsageError(
                f"score is a function, or one of {', '.join(NAMED_SCORERS)}; not {self.scorer!r}."
            )
        if self.tolerance and self.scorer != "numeric":
            raise UsageError('A tolerance needs score="numeric".')
        for case in cases:
            if case.expected is None and not (self.scorer == "judge" and self.rubric):
                raise UsageError(f"Case `{case.id}` has no `expected`, which {self.scorer} scoring needs.")
            if self.scorer == "numeric":
                for value in (
                    case.expected.values() if isinstance(case.expected, Mapping) else [case.expected]
                ):
                    scorers.room(self.tolerance, scorers.expected_number(value))

    async def of(self, case: Case, output: Any) -> tuple[Score, ev.Usage]:
        if self.scorer == "judge":
            from deerflow_nb.door.judging import judge

            return await judge(self.client, case, output, self.rubric)
        named: dict[object, Callable[[Any, Any], Score]] = {
            "exact": scorers.exact,
            "numeric": lambda got, expected: scorers.numeric(got, expected, self.tolerance, str(case.input)),
        }
        function = self.scorer if callable(self.scorer) else named[self.scorer]
        return await scorers.by_function(function, output, case.expected), ev.Usage()
