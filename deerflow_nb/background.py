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
