"""A workflow's run: a turn in a thread, with a log, a claim and a `Run`, like an agent's."""

import asyncio
import dataclasses
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.config.models import default_name, resolve
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.data.kinds import is_data, summary
from deerflow_nb.door import asking, control, scheduled
from deerflow_nb.errors import DeerFlowError, RunFailedError
from deerflow_nb.loading import without_collecting
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.options import Budget, Options
from deerflow_nb.run import STOP_SECONDS, Run
from deerflow_nb.store.threads import new_id
from deerflow_nb.workflow.wiring import Wiring

if TYPE_CHECKING:
    from deerflow_nb.agent.context import RunContext
    from deerflow_nb.door.workflows import Workflow
    from deerflow_nb.workflow.engine import Execution

T = TypeVar("T")

ANSWER_CHARS, ENDLESS = 100_000, 10**15
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 200
_active: set["asyncio.Task[None]"] = set()


class Result(Mapping[str, Any]):
    """Every node's outputs, by name. `run` has the status, the usage and the trace."""

    def __init__(self, run: Run, execution: "Execution", wiring: Wiring) -> None:
        self.run, self._execution, self._wiring = run, execution, wiring

    @property
    def cause(self) -> BaseException | None:
        """What the first node to fail raised."""
        return self._execution.cause

    def __getitem__(self, name: str) -> Any:
        if name not in self._execution.outputs and (node := self._wiring.producers.get(name)):
            done = self._execution.ended.get(node.name)
            raise KeyError(f"{name} (node {node.name}: {done.status if done else 'not run'})")
        return self._execution.outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._execution.outputs)

    def __len__(self) -> int:
        return len(self._execution.outputs)

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={_briefly(value)}" for name, value in self.items())
        return f"<Result {self.run.id} {self.run.status}: {listed}>"


class WorkflowError(RunFailedError):
    """`result` has what the other nodes gave."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"{result.run.error}\nTo see what happened: %deerflow trace {result.run.id}")
        self.result = result


def _briefly(value: object) -> str:
    return f"<{summary(value)}>" if is_data(value) else _brief.repr(value)


def begin(
    workflow: "Workflow",
    inputs: Mapping[str, Any],
    attended: bool = False,
    within: "RunContext | None" = None,
    watch: Callable[[ev.Event], None] | None = None,
) -> Result:
    """Set it going, and return. Slow the first time: call it off the loop."""
    (wiring := workflow.wiring).check(inputs)
    with without_collecting():
        from deerflow_nb.agent.context import AgentContext, RunContext
        from deerflow_nb.workflow.engine import Execution

    options = workflow.options
    client: DeerFlowClient = options.client or DeerFlowClient()
    config, store = client.config, client.store
    config.require_approval()
    budget = Budget.parse(str(options.budget)) if options.budget else None
    if scheduled.terms():
        options = dataclasses.replace(options, cache=False, origin=ev.SCHEDULE)
    if not within:
        budget = scheduled.allowance(store, budget)
    model = options.model or client._defaults["model"] or default_name(config) or ""
    for name in {options.model, *(node.options.model for node in wiring.nodes.values())} - {None}:
        resolve(config, name)
    secrets = Secrets.of(config)
    shown = {name: secrets.hide(value) if isinstance(value, str) else value for name, value in inputs.items()}
    start = ev.RunStarted(
        options.thread_id or new_id(),
        f"{workflow.name}({', '.join(f'{name}={_briefly(value)}' for name, value in shown.items())})",
        Options(model=options.model, budget=budget, memory=options.memory),
        model=str(model),
        origin=options.origin or ev.WORKFLOW,
        nodes=wiring.shapes,
        parent=within.state.id if within else "",
        **asking.whereabouts(client),
    )
    claim = store.claim(f"run {(run_id := new_id())}")
    log = store.logs.create(run_id, start, secrets)
    log.watchers += filter(None, [watch])
    store.threads.ensure(start.thread, start.folder)
    store.threads.put_turn(start.thread, cell := new_id(), run_id, log.state.start.prompt)
    run = Run(client, log.state, (), Inputs({}, {}, "", store.inputs), start.thread, cell)
    run.attended = attended
    if not within:
        scheduled.enrol(run)
    nothing: Any = None  # a workflow has no team and no sandbox; the agents that it calls have their own
    context = RunContext(
        _limited(config, budget, bool(within)), store, log, (), run._inputs, nothing, attended, within=within
    )
    context.lead = AgentContext(context, ev.LEAD, [], "", nothing)
    execution = Execution(wiring, dict(inputs), dataclasses.replace(options, client=client))

    async def supervise() -> None:
        try:
            ending = await _ending(context, execution, wiring)
            try:
                log.emit(ending)
            except DeerFlowError:
                log.show(ending)
        finally:
            run._stop = lambda: None
            _active.discard(asyncio.current_task())
            if claim:
                claim.release()
            await asyncio.to_thread(run._finish)

    control.set_going(run, context.respond, supervise, _active)
    return Result(run, execution, wiring)


async def begin_async(
    workflow: "Workflow", inputs: Mapping[str, Any], begun: Callable[[Run], object], **more: Any
) -> Result:
    return await seen_through(lambda: begin(workflow, inputs, **more), lambda result: result.run, begun)


async def seen_through(
    start: Callable[[], T], run_of: Callable[[T], Run], begun: Callable[[Run], object]
) -> T:
    """Begin a run and wait for it. Cancelling stops it, and waits a moment for its log to say so."""

    async def started() -> T:
        begun(run_of(made := await asyncio.to_thread(start)))
        return made

    starting = asyncio.ensure_future(started())
    try:
        await run_of(await asyncio.shield(starting)).finished()
    except asyncio.CancelledError:
        starting.add_done_callback(
            lambda _: None if starting.exception() else run_of(starting.result()).stop(wait=False)
        )
        with suppress(Exception):
            async with asyncio.timeout(STOP_SECONDS * 0.8):
                await run_of(await asyncio.shield(starting)).finished()
        raise
    return starting.result()


def _limited(config: Config, budget: Budget | None, is_nested: bool) -> Config:
    """The limit on turns is for an agent that goes round in circles. A map with a budget has no need of it."""
    limits = config.settings.limits
    if is_nested:  # the outer one's limits hold
        limits = replace(limits, turns=ENDLESS, usd=ENDLESS, unpriced_tokens=ENDLESS)
    elif budget and (budget.usd or budget.tokens):
        limits = replace(limits, turns=ENDLESS)
    return dataclasses.replace(config, settings=replace(config.settings, limits=limits))


async def _ending(run: "RunContext", execution: "Execution", wiring: Wiring) -> ev.RunFinished:
    from deerflow_nb.agent.context import RunEnded

    status: ev.Ending
    seconds = run.options.budget.seconds if run.options.budget else None
    try:
        run.emit(ev.Told(run.state.start.prompt))
        async with asyncio.timeout(seconds):
            await execution.perform(run, ev.LEAD)
        status, error = "failed" if execution.error else "completed", execution.error
    except asyncio.CancelledError:
        status, error = "stopped", "Stopped. What was done is kept."
    except TimeoutError:
        status, error = "limit", f"Stopped at the budget of {seconds:g} s."
    except RunEnded as ended:
        fix = (
            'run it with a larger budget: with_options(budget="5usd"). Nodes with a cache keep what they did'
        )
        status, error = ended.status, f"{str(ended).partition(' To go further')[0]} To go further, {fix}."
    except Exception as fault:
        known = isinstance(fault, DeerFlowError)
        status, error = "failed", str(fault) if known else f"An unexpected {fault!r} ended the run."
    final = {name: execution.outputs[name] for name in wiring.final(execution.outputs)}
    texts = {
        name: value if isinstance(value, str) else f"`{_briefly(value)}`" for name, value in final.items()
    }
    alone = len(final) == 1 and all(isinstance(value, str) for value in final.values())
    gaps = {name: "\n\n" if "\n" in text else " " for name, text in texts.items()}  # it may open on a heading
    answer = "\n\n".join(text if alone else f"**{name}**:{gaps[name]}{text}" for name, text in texts.items())
    return ev.RunFinished(status, run.log.secrets.hide(answer)[:ANSWER_CHARS], error)
