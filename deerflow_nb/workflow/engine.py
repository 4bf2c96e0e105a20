"""Starting each node as soon as its values are there.

The nodes are tasks of LangGraph's functional API. A StateGraph moves in lockstep, so a quick branch
would wait for a slow one that it takes nothing from.
"""

import asyncio
import contextvars
from collections.abc import Mapping
from typing import Any

from langgraph.func import entrypoint, task

from deerflow_nb.agent.context import RunContext, RunEnded
from deerflow_nb.workflow.attempts import RunOptions
from deerflow_nb.workflow.nodes import Node, listed
from deerflow_nb.workflow.stages import Done, Stage
from deerflow_nb.workflow.threads import Threads
from deerflow_nb.workflow.wiring import Wiring, makers, twice

MAX_FAILURES_TOLD = 3


class Execution:
    """`outputs` and `ended` hold what was done, however it ends."""

    def __init__(self, wiring: Wiring, inputs: Mapping[str, Any], options: RunOptions) -> None:
        self._wiring, self._inputs, self._options = wiring, inputs, options
        self._producers = dict(wiring.producers)
        self._waiting = {shape.name: wiring.nodes[shape.name] for shape in wiring.shapes}
        self._running: set[asyncio.Task[Any]] = set()
        self.outputs: dict[str, Any] = {}
        self.ended: dict[str, Done] = {}

    async def perform(self, run: RunContext, agent: str) -> None:
        threads = Threads()

        def stage(node: Node) -> Stage:
            return Stage(run, agent, self._options, threads, node)

        async def perform_node(name: str) -> None:
            self._running.add(own := asyncio.current_task())  # type: ignore[arg-type]
            node, known = self._wiring.nodes[name], {**self._inputs, **self.outputs}
            given = {need: known[need] for need in node.needs if need in known}
            done = await stage(node).perform(given, self._producers, lambda done: self._accept(node, done))
            self.ended[name] = done
            self.outputs |= done.outputs
            self._running.discard(own)

        @entrypoint()
        async def workflow(_: object) -> None:
            going: set[Any] = set()
            while going or (self._waiting and not run.spent):
                for node in () if run.spent else self._ready(idle=not going):
                    del self._waiting[node.name]
                    if done := self._excuse(node):
                        self.ended[node.name] = stage(node).pass_over(done, self._before(node))
                        break  # others may be ready now
                    named: Any = task(name=node.name)
                    going.add(named(perform_node)(node.name))
                else:
                    finished, going = await asyncio.wait(going, return_when=asyncio.FIRST_COMPLETED)
                    for future in finished:
                        future.result()

        try:  # in an empty context, or as a sub-agent LangGraph would take it for a part of the lead's graph
            await asyncio.create_task(workflow.ainvoke({}), context=contextvars.Context())
        finally:
            if left := [own for own in self._running if own.cancelling() or own.cancel()]:
                await asyncio.wait(left)
            threads.close()
        if run.spent:
            raise RunEnded(run.spent.status, str(run.spent))

    def _ready(self, idle: bool) -> list[Node]:
        def is_settled(name: str, node: Node) -> bool:
            if name in self._producers:
                return self._producers[name].name in self.ended
            maybe = (other for other in self._wiring.unread if other is not node)
            return name in self._inputs or all(other.name in self.ended for other in maybe)

        waiting = list(self._waiting.values())
        ready = [node for node in waiting if all(is_settled(name, node) for name in node.needs)]
        if ready or not idle:
            return ready
        # Each waits for what another might give. The first that can do without goes ahead.
        free = [node for node in waiting if all(name in self.ended for name in self._before(node))]
        return [min(free, key=lambda node: bool(self._absent(node)))]

    def _before(self, node: Node) -> tuple[str, ...]:
        return makers(node.needs, self._producers)

    def _absent(self, node: Node) -> list[str]:
        there = self._inputs.keys() | self.outputs.keys()
        return [name for name, optional in node.needs.items() if not optional and name not in there]

    def _excuse(self, node: Node) -> Done | None:
        """Why it cannot run. A default stands in for a value that was skipped, never for one that failed."""
        unknown = any(name not in self._producers and name not in self._inputs for name in node.needs)
        unread = [other.name for other in self._wiring.unread if unknown and other.name in self.ended]
        for name in (*self._before(node), *unread):
            if self.ended[name].status in ("failed", "blocked", "stopped"):
                return Done("blocked", error=f"It needs `{name}`, which did not finish.")
        for name in self._absent(node):
            sources = [self._producers[name].name] if name in self._producers else unread
            if skipped := [source for source in sources if self.ended[source].status == "skipped"]:
                return Done("skipped", error=f"It needs `{skipped[0]}`, which was skipped.")
            if name in self._producers:
                return Done("failed", error=f"It needs `{name}`, which `{sources[0]}` did not return.")
            return Done("failed", error=self._wiring.missing(name))
        return None

    def _accept(self, node: Node, done: Done) -> Done:
        """The checks that had to wait for the names of its outputs."""
        for name in done.outputs:
            if name in self._inputs:
                return Done("failed", error=f"It gave `{name}`, which is an input. Rename one.")
            if self._producers.setdefault(name, node) is not node:
                return Done("failed", error=twice(name, self._producers[name], node))
        return done

    @property
    def cause(self) -> BaseException | None:
        return next((done.cause for done in self.ended.values() if done.cause), None)

    @property
    def error(self) -> str:
        failed = [(name, done) for name, done in self.ended.items() if done.status in ("failed", "stopped")]
        lines = [f"Node `{name}` failed. {done.error}" for name, done in failed[:MAX_FAILURES_TOLD]]
        if more := [name for name, _ in failed[MAX_FAILURES_TOLD:]]:
            lines.append(f"So did {listed(more)}.")
        if blocked := [name for name, done in self.ended.items() if done.status == "blocked"]:
            lines.append(f"So {listed(blocked)} did not run.")
        return "\n".join(lines)
