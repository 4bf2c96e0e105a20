"""Running one node: its condition, its items, its cache, and its tries."""

import asyncio
import contextvars
import functools
import inspect
import textwrap
import traceback
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from deerflow_nb import events as ev
from deerflow_nb.agent import remembering
from deerflow_nb.agent.context import RunContext
from deerflow_nb.errors import DeerFlowError, StoreError, UsageError
from deerflow_nb.workflow import values
from deerflow_nb.workflow.attempts import CURRENT, Attempt, RunOptions
from deerflow_nb.workflow.cache import Cache, Uncacheable
from deerflow_nb.workflow.nodes import Failed, Node
from deerflow_nb.workflow.threads import Threads
from deerflow_nb.workflow.wiring import check_values, items_of, makers

T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT = 0.1, 10.0
MAX_ERROR_CHARS, MAX_CODE_CHARS, MAX_QUERY_CHARS = 2000, 20_000, 2000


@dataclass(slots=True)
class Done:
    status: ev.NodeEnding
    outputs: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    cause: BaseException | None = None
    retries: int = 0
    cache: str = ""

    @property
    def succeeded(self) -> bool:
        return self.status in ("completed", "cached")


class Stage:
    def __init__(
        self, run: RunContext, agent: str, options: RunOptions, threads: Threads, node: Node
    ) -> None:
        self._run, self._agent, self._options, self._threads, self._node = run, agent, options, threads, node
        self._cache: Cache | None = None

    def pass_over(self, done: Done, after: tuple[str, ...]) -> Done:
        own_id = self._start({}, after=after)
        self._run.emit(ev.NodeFinished(own_id, done.status, error=done.error, agent=self._agent))
        return done

    async def perform(
        self, given: dict[str, Any], producers: Mapping[str, Node], accept: Callable[[Done], Done]
    ) -> Done:
        node, over = self._node, self._node.options.over
        after = makers(given, producers)
        items = await asyncio.to_thread(items_of, given[over]) if over else None
        code = textwrap.dedent(node.source)[:MAX_CODE_CHARS]
        count = None if items is None else len(items)
        own_id = self._start(await self._logged(given), items=count, after=after, code=code)

        async def work() -> Done:
            try:
                await asyncio.to_thread(check_values, node, given, producers)
            except UsageError as error:
                return Done("failed", error=str(error))
            if node.options.when and (verdict := await self._verdict(node.options.when, given)):
                return verdict
            shared = {name: given[name] for name in node.takes if name in given}
            if node.options.cache and self._options.cache:
                self._cache = await self._caching(lambda: Cache(self._run, node, shared))
            return accept(
                await (self._once(own_id, shared, {}) if items is None else self._map(own_id, shared, items))
            )

        return await self._to_its_end(own_id, work())

    def _start(self, inputs: dict[str, ev.Logged], **more: Any) -> str:
        own_id = f"#{len(self._run.state.nodes) + 1}"
        self._run.emit(ev.NodeStarted(own_id, self._node.name, inputs, agent=self._agent, **more))
        return own_id

    async def _to_its_end(self, own_id: str, work: Awaitable[Done]) -> Done:
        try:
            done = await work
            outputs = await self._logged(done.outputs)
        except asyncio.CancelledError:
            self._run.emit(ev.NodeFinished(own_id, "stopped", agent=self._agent))
            raise
        done.error = self._run.log.secrets.hide(done.error)[:MAX_ERROR_CHARS]
        ending = own_id, done.status, outputs, done.error, done.retries, done.cache
        self._run.emit(ev.NodeFinished(*ending, agent=self._agent))
        return done

    async def _logged(self, named: Mapping[str, Any]) -> dict[str, ev.Logged]:
        def log() -> dict[str, ev.Logged]:
            blobs, secrets = self._run.store.blobs, self._run.log.secrets
            return {name: values.logged(value, blobs, secrets) for name, value in named.items()}

        return log() if all(map(values.is_small, named.values())) else await asyncio.to_thread(log)

    async def _verdict(self, when: Callable[..., object], given: Mapping[str, Any]) -> Done | None:
        arguments = {name: given[name] for name in self._node.conditions if name in given}
        wanted, error = await self._threads.call(
            lambda: bool(when(**arguments)), contextvars.Context(), False
        )
        if error:
            return Done("failed", error=f"Its condition raised {_described(error, when)}", cause=error)
        return None if wanted else Done("skipped", error="Its condition was false.")

    async def _map(self, parent: str, shared: dict[str, Any], items: list[Any]) -> Done:
        """A few workers share the list, so that memory and time grow with it and no faster."""
        node, keep = self._node, self._node.options.keep_failures
        results: dict[int, Done] = {}
        failed: list[int] = []
        waiting = enumerate(items)

        async def worker() -> None:
            while not (self._run.spent or (failed and not keep)) and (pair := next(waiting, None)):
                index, own = pair[0], {node.item: pair[1]}
                if isinstance(pair[1], Failed):  # in an earlier map
                    results[index] = Done("failed", error=pair[1].error)
                else:
                    own_id = self._start(await self._logged(own), parent=parent, item=index)
                    results[index] = await self._to_its_end(own_id, self._once(own_id, shared, own))
                if results[index].status == "failed":
                    failed.append(index)

        width = node.options.concurrency or self._run.settings.subagents.width
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(min(width, len(items))):
                    workers.create_task(worker())
        except* StoreError as errors:
            raise errors.exceptions[0] from None
        return self._gathered(results, len(items), sorted(failed))

    def _gathered(self, results: dict[int, Done], count: int, failed: list[int]) -> Done:
        node = self._node
        if failed:
            first = results[failed[0]]
            error = f"{len(failed):,} of {count:,} items failed. Item {failed[0]}: {first.error}"
            if not node.options.keep_failures or len(failed) == count:
                return Done("failed", error=error, cause=first.cause)
            self._run.warn(f"In node `{node.name}`, {error}")
        if len(results) < count or any(done.status == "stopped" for done in results.values()):
            return Done("stopped")
        ordered = [results[index] for index in range(count)]
        names = dict.fromkeys(name for done in ordered for name in done.outputs)
        for index, done in enumerate(ordered):
            if done.succeeded and (absent := names.keys() - done.outputs.keys()):
                return Done("failed", error=f"Item {index} gave no `{min(absent)}`. Every item must.")
        gathered = {
            name: [done.outputs[name] if done.succeeded else Failed(done.error) for done in ordered]
            for name in (names if count else node.outputs or ())
        }
        cached = bool(count) and all(done.status == "cached" for done in ordered)
        return Done("cached" if cached else "completed", gathered)

    async def _once(self, own_id: str, shared: dict[str, Any], own: dict[str, Any]) -> Done:
        node, cache, arguments = self._node, self._cache, shared | own
        memory = await self._recall(arguments) if node.options.memory and self._options.memory else ""
        entry = await self._caching(lambda: cache.entry(own, memory)) if cache else None
        if entry and (outputs := await asyncio.to_thread(entry.get)) is not None:
            return Done("cached", outputs, cache=entry.blob)
        for retries in range(node.options.retries + 1):
            if retries:
                await asyncio.sleep(min(LONGEST_WAIT, FIRST_WAIT * 2 ** (retries - 1)))
            attempt = Attempt(self._run, self._options, node, own_id, self._agent, memory)
            done = await self._try(attempt, arguments)
            done.retries = retries
            if done.status != "failed" or self._run.spent:
                break
        if entry and done.succeeded:
            await self._caching(lambda: entry.put(done.outputs))
            done.cache = entry.blob
        return done

    async def _try(self, attempt: Attempt, arguments: dict[str, Any]) -> Done:
        node, context = self._node, contextvars.Context()
        context.run(CURRENT.set, attempt)
        bound = functools.partial(node.function, **arguments)
        calling = self._threads.call(bound, context, inspect.iscoroutinefunction(node.function))
        try:
            if node.timeout:
                async with self._run.clocks.limit(node.timeout):
                    returned, error = await calling
            else:
                returned, error = await calling
        except TimeoutError:
            return Done("failed", error=f"It timed out after {node.timeout:g} s.")
        finally:
            await attempt.close()
        if attempt.limit:
            return Done("stopped", error=str(attempt.limit))
        if error:
            return Done("failed", error=_described(error, node.function), cause=error)
        try:
            return Done("completed", node.named_outputs(returned))
        except UsageError as wrong:
            return Done("failed", error=str(wrong))

    async def _recall(self, arguments: Mapping[str, Any]) -> str:
        texts = [self._node.__doc__ or "", *(item for item in arguments.values() if isinstance(item, str))]
        about = " ".join(texts).strip()[:MAX_QUERY_CHARS] or self._node.name
        events = await remembering.recall(self._run.lead, about)
        for event in events:
            if isinstance(event, ev.Recalled):
                self._run.emit(event)
                if event.lines:
                    return "".join(told.text for told in events if isinstance(told, ev.Told))
        return ""

    async def _caching(self, work: Callable[[], T]) -> T | None:
        try:
            return await asyncio.to_thread(work)
        except Uncacheable as why:
            self._run.warn(f"Node `{self._node.name}` is not cached: {why}.")
            return None


def _described(error: BaseException, function: Callable[..., Any]) -> str:
    if isinstance(error, DeerFlowError):
        return str(error)
    file = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", "")
    lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    where = f", at `{lines[-1]}`" if lines and lines[-1] else ""
    return f"{type(error).__name__}: {error}".removesuffix(": ") + where
