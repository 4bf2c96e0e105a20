"""What a node calls: a model, a whole agent, or another workflow. All are in its trace and its budget."""

import asyncio
import dataclasses
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from deerflow_nb import events as ev
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door.workflow_runs import Result, begin_async, seen_through
from deerflow_nb.errors import RunFailedError
from deerflow_nb.run import Run
from deerflow_nb.workflow.attempts import Attempt, current

if TYPE_CHECKING:
    from deerflow_nb.door.workflows import Workflow


def call_model(
    prompt: str, schema: Any = None, *, system: str | None = None, model: str | None = None
) -> Any:
    """A model's reply: text, or with `schema` (a type, a dataclass, a pydantic model) a validated value."""
    return _model(prompt, schema, system, model).result()


async def acall_model(
    prompt: str, schema: Any = None, *, system: str | None = None, model: str | None = None
) -> Any:
    return await asyncio.wrap_future(_model(prompt, schema, system, model))


def call_agent(prompt: str, inputs: Mapping[str, Any] | None = None, **options: Any) -> Run:
    """A whole agent's finished Run, with the keywords of `client.run`. It raises unless the run completed."""
    return _agent(prompt, inputs, options).result()


async def acall_agent(prompt: str, inputs: Mapping[str, Any] | None = None, **options: Any) -> Run:
    return await asyncio.wrap_future(_agent(prompt, inputs, options))


def _model(prompt: str, schema: Any, system: str | None, model: str | None) -> "Future[Any]":
    from deerflow_nb.workflow.asking import Question

    return current("call_model").submit(Question(prompt, schema, system, model).ask)


def _agent(prompt: str, inputs: Mapping[str, Any] | None, given: dict[str, Any]) -> "Future[Run]":
    async def work(attempt: Attempt) -> Run:
        node, whole = attempt.node.options, attempt.options
        # A prompt here often holds a model's words, which must not be able to attach a file.
        options = {"model": node.model or whole.model, "folder_files": False, "origin": ev.WORKFLOW} | given
        options["memory"] = whole.memory and given.get("memory", node.memory)
        options["replay"] = whole.replay is not False and given.get("replay", bool(whole.replay))
        options |= {"within": attempt.run, "watch": _paying(attempt), "detached": False}
        run: Run = await seen_through(
            lambda: _client(attempt).start(prompt, inputs, **options), lambda run: run, _noting(attempt)
        )
        _raise_at_limit(attempt, run)
        if run.status != "completed":
            raise RunFailedError(f"Its agent ended as `{run.status}`. {run.error}")
        return run

    return current("call_agent").submit(work)


def call_workflow(attempt: Attempt, workflow: "Workflow", inputs: Mapping[str, Any]) -> "Future[Result]":
    async def work(attempt: Attempt) -> Result:
        own, outer = workflow.options, attempt.options
        inner = workflow.with_options()
        inner.options = dataclasses.replace(
            own,
            client=own.client or await asyncio.to_thread(_client, attempt),
            model=own.model or attempt.node.options.model or outer.model,
            cache=own.cache and outer.cache,
            memory=own.memory and outer.memory,
            replay=outer.replay if own.replay is None or outer.replay is False else own.replay,
        )
        result = await begin_async(
            inner, inputs, _noting(attempt), within=attempt.run, watch=_paying(attempt)
        )
        _raise_at_limit(attempt, result.run)
        return result

    return attempt.submit(work)


def _client(attempt: Attempt) -> DeerFlowClient:
    start = attempt.run.state.start
    client: DeerFlowClient = attempt.options.client or DeerFlowClient(
        attempt.run.config.named, folder=start.folder, project=start.project or None, person=start.person
    )
    return client


def _noting(attempt: Attempt) -> Callable[[Run], None]:
    def note(child: Run) -> None:
        if not attempt.run.state.end:
            attempt.run.emit(ev.ChildStarted(attempt.id, child.id, child.replayed, agent=attempt.agent))

    return note


def _paying(attempt: Attempt) -> Callable[[ev.Event], None]:
    def pay(event: ev.Event) -> None:
        if isinstance(event, ev.Replied | ev.RequestFailed | ev.ChildSpent) and not attempt.run.state.end:
            turns = event.turns if isinstance(event, ev.ChildSpent) else int(isinstance(event, ev.Replied))
            attempt.run.emit(ev.ChildSpent(event.usage, turns, attempt.id, agent=attempt.agent))

    return pay


def _raise_at_limit(attempt: Attempt, child: Run) -> None:
    if child.status != "completed" and (spent := attempt.run.spent):
        raise type(spent)(spent.status, str(spent))
