"""One try of a node's function, as the helpers that it calls see it."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from deerflow_nb import background
from deerflow_nb.errors import UsageError

if TYPE_CHECKING:
    from deerflow_nb.agent.context import RunContext
    from deerflow_nb.workflow.nodes import Node

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The keywords of `Workflow.with_options`."""

    client: Any = None
    model: str | None = None
    budget: str | None = None
    cache: bool = True
    memory: bool = True
    replay: bool | None = None  # for the agents that nodes call. None: as each call says
    thread_id: str | None = None
    origin: str = ""
    raises: bool = True
    show: bool = True  # in a notebook


class Ended(BaseException):
    """Unwinds a node whose time is over, through its `except Exception`."""


@dataclass
class Attempt:
    run: "RunContext"
    options: RunOptions
    node: "Node"
    id: str
    agent: str
    memory: str = ""
    is_over: bool = False
    limit: Exception | None = None  # that a helper met. The node does not get to hide it
    _tasks: set["asyncio.Task[Any]"] = field(default_factory=set)

    def submit(self, work: Callable[["Attempt"], Awaitable[T]]) -> "Future[T]":
        """From the node's thread. The work is done on the product's loop, and ends with the attempt."""
        if self.is_over:
            raise Ended
        return background.submit(self._perform(work))

    async def _perform(self, work: Callable[["Attempt"], Awaitable[T]]) -> T:
        from deerflow_nb.agent.context import RunEnded

        if self.is_over or not (task := asyncio.current_task()):
            raise Ended
        self._tasks.add(task)
        try:
            return await work(self)
        except RunEnded as ended:
            self.limit = ended
            raise Ended from None
        finally:
            self._tasks.discard(task)

    async def close(self) -> None:
        self.is_over = True
        if tasks := [task for task in self._tasks if task.cancelling() or task.cancel()]:
            await asyncio.wait(tasks)  # so that what they spent is in the log


CURRENT: contextvars.ContextVar[Attempt | None] = contextvars.ContextVar("attempt", default=None)


def current(helper: str) -> Attempt:
    if attempt := CURRENT.get():
        return attempt
    raise UsageError(
        f"`{helper}` works only in a node of a running workflow, on the node's own thread. "
        "To do several things at once, map the node with over=, or make it async."
    )
