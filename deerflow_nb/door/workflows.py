"""Workflows, as people write them: `@node`, `Workflow`, and the helpers that a node calls."""

import asyncio
import copy
import dataclasses
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, overload

from deerflow_nb.door import scheduled
from deerflow_nb.door.node_calls import acall_agent, acall_model, call_agent, call_model, call_workflow
from deerflow_nb.door.workflow_runs import Result, WorkflowError, begin, begin_async
from deerflow_nb.errors import UsageError
from deerflow_nb.workflow.attempts import CURRENT, RunOptions
from deerflow_nb.workflow.nodes import Failed, Node, NodeOptions
from deerflow_nb.workflow.wiring import Wiring

if TYPE_CHECKING:
    from deerflow_nb.agent.context import RunContext

__all__ = [
    "Failed",
    "Result",
    "Workflow",
    "WorkflowError",
    "acall_agent",
    "acall_model",
    "call_agent",
    "call_model",
    "node",
]

Function = Callable[..., Any]
T = TypeVar("T", NodeOptions, RunOptions)


@overload
def node(function: Function, /, **options: Any) -> Node: ...
@overload
def node(**options: Any) -> Callable[[Function], Node]: ...
def node(function: Function | None = None, /, **options: Any) -> Node | Callable[[Function], Node]:
    """Make a function a step. Its parameters are its inputs, and the keys of the dict it returns its outputs.

    Options: name, outputs, over, when, model, concurrency, timeout, retries, memory, cache, keep_failures.
    """
    if function is None:
        _changed(NodeOptions(), options)
        return lambda function: node(function, **options)
    if isinstance(function, Node):
        return Node(function.function, _changed(function.options, options))
    return Node(function, _changed(NodeOptions(), options))


def _changed(options: T, changes: dict[str, Any]) -> T:
    known = [field.name for field in dataclasses.fields(options)]
    if unknown := [name for name in changes if name not in known]:
        raise UsageError(f"`{unknown[0]}` is not an option here. The options are {', '.join(known)}.")
    return dataclasses.replace(options, **changes)


class Workflow:
    """Nodes, wired by the names that they take and give."""

    def __init__(self, nodes: Iterable[Function] = (), *, name: str = "workflow", **options: Any) -> None:
        if isinstance(nodes, str) or not isinstance(nodes, Iterable):
            raise UsageError('Workflow takes a list of nodes, as in Workflow([split, write], name="report").')
        self.name, self.options = name, _changed(RunOptions(), options)
        self._nodes: dict[str, Node] = {}
        for function in nodes:
            self.add_node(function)

    def add_node(self, function: Function, /, **options: Any) -> Node:
        """A node of the same name is replaced, so that its cell can be run again. Works as a decorator."""
        added = node(function, **options)
        self._nodes[added.name] = added
        return added

    def with_options(self, **options: Any) -> "Workflow":
        """A copy. Options: client, model, budget, cache, memory, replay, thread_id, origin, raises, show."""
        other = copy.copy(self)
        other.options, other._nodes = _changed(self.options, options), dict(self._nodes)
        return other

    @property
    def wiring(self) -> Wiring:
        return Wiring(self._nodes.values())

    @property
    def inputs(self) -> tuple[str, ...]:
        """The names that `run` needs."""
        return tuple(name for name, optional in self.wiring.inputs.items() if not optional)

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(self.wiring.producers)

    @property
    def results(self) -> tuple[str, ...]:
        """The outputs that no other node takes."""
        return tuple(self.wiring.final(self.outputs))

    def fingerprint(self) -> str:
        """Changes with the nodes' code, and with the functions, constants and prompts that it refers to."""
        from deerflow_nb.workflow.fingerprint import Fingerprint

        return Fingerprint(*((item, item.options) for item in self._nodes.values())).digest

    def run(self, /, **inputs: Any) -> Result:
        if attempt := CURRENT.get():
            return self._checked(call_workflow(attempt, self, inputs).result())
        self.wiring.check(inputs)
        if views := self._views():
            return self._checked(views.follow(lambda attended: begin(self, inputs, attended)))
        result = begin(self, inputs)
        try:
            result.run.wait()
        except KeyboardInterrupt:
            result.run.stop()
            raise
        return self._checked(result)

    async def arun(self, /, **inputs: Any) -> Result:
        if attempt := CURRENT.get():
            return self._checked(await asyncio.wrap_future(call_workflow(attempt, self, inputs)))
        views = self._views()
        show = views.follow_in_background if views else lambda run: None
        return self._checked(await begin_async(self, inputs, show))

    def _checked(self, result: Result) -> Result:
        if self.options.raises and result.run.status != "completed":
            raise WorkflowError(result) from result.cause
        return result

    def _views(self) -> Any:
        if not (self.options.show and "ipykernel" in sys.modules):
            return None
        from deerflow_nb.views import workflow

        return workflow if workflow.in_a_cell() else None

    def _repr_html_(self) -> str:
        from deerflow_nb.views import workflow

        return workflow.drawn(self)

    def __repr__(self) -> str:
        return "\n  ".join([f"<Workflow {self.name}", *map(repr, self._nodes.values())]) + ">"

    # What the lead needs of a sub-agent.

    @property
    def how_to_ask(self) -> str:
        from deerflow_nb.workflow import as_subagent

        return as_subagent.how_to_ask(self.wiring)

    async def work_for(self, run: "RunContext", agent: str, request: str) -> dict[str, Any]:
        from deerflow_nb.workflow import as_subagent

        own = self.options
        options = dataclasses.replace(
            own, memory=own.memory and run.options.memory, cache=own.cache and not scheduled.terms()
        )
        return await as_subagent.perform(self.wiring, options, run, agent, request)
