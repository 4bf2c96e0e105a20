"""The product's own event loop, on its own thread. The notebook's loop is never touched."""

import asyncio
import contextvars
import functools
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
Outcome = tuple[Any, BaseException | None]  # as a value, since SystemExit would end a loop that it crossed

_starting = threading.Lock()


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    started = asyncio.new_event_loop()
    threading.Thread(target=started.run_forever, name="deerflow", daemon=True).start()
    return started


def loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _loop(os.getpid())  # a forked child has none of its parent's threads


def submit(work: Coroutine[Any, Any, T]) -> "Future[T]":
    # In an empty context, or a caller that is itself a LangGraph node would lend us its settings.
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop())


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    future = submit(work)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        raise


def call(action: Callable[[], object]) -> None:
    loop().call_soon_threadsafe(action, context=contextvars.Context())


async def on_own_thread(function: Callable[[], Any], context: contextvars.Context) -> Outcome:
    """For the user's code. In the loop's small pool, a few slow calls would hold up every run, and the exit too."""
    result: Future[Outcome] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result((context.run(function), None))
        except BaseException as error:
            result.set_result((None, error))

    threading.Thread(target=work, name="deerflow-call", daemon=True).start()
    return await asyncio.wrap_future(result)
