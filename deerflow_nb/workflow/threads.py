"""The user's code never runs on the product's loop, where blocking would freeze every run."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from deerflow_nb.background import Outcome, on_own_thread


class Threads:
    """A thread for each call of a plain function, and one loop for a run's async ones."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None

    async def call(
        self, function: Callable[[], Any], context: contextvars.Context, is_async: bool
    ) -> Outcome:
        """Cancelling returns at once. A plain function cannot be ended, so it is left to finish unheard."""
        if not is_async:
            value, error = await on_own_thread(function, context)
            if not inspect.isawaitable(value):
                return value, error
            function = lambda: value  # noqa: E731
        waiting = context.run(asyncio.run_coroutine_threadsafe, _awaited(function), self._started())
        return await asyncio.wrap_future(waiting)

    def _started(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=[self._loop], name="deerflow-nodes", daemon=True).start()
        return self._loop

    def close(self) -> None:
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop):  # which ends the tasks that are left
        loop.run_forever()


async def _awaited(function: Callable[[], Awaitable[Any]]) -> Outcome:
    try:
        return await function(), None
    except BaseException as error:
        return None, error
