"""Queues requests for the worker, and replaces the worker when it dies, grows or sits idle.

On a CPU, mistralrs keeps the attention cache of every finished request and never evicts one, whatever
`prefix_cache_n` says (https://github.com/EricLBuehler/mistral.rs/issues/1961). That is up to a gigabyte
a request. Without the cache every turn would read the whole conversation again, so it stays on, and the
worker is replaced between requests once it has grown by the allowed amount.
"""

import asyncio
import contextlib
from collections.abc import Callable

import psutil

from deerflow_nb.models.local.child import Child
from deerflow_nb.models.local.messages import Cancel, Failed, Finished, Generate, Ready, Serve, Text

# The worker notices a cancellation between tokens, and so not while it reads a prompt.
_SECONDS_TO_CANCEL = 3


class Engine:
    def __init__(self, orders: Serve) -> None:
        self._orders = orders
        self._worker: Child | None = None
        self._loaded_bytes: int | None = None  # None until the worker has loaded the model
        self._turn = asyncio.Lock()
        self._idle_timer: asyncio.TimerHandle | None = None

    async def start(self) -> Failed | None:
        failure = await self._load()
        self._rest()
        return failure

    async def generate(self, job: Generate, on_text: Callable[[str], None]) -> Finished | Failed:
        """Wait for a turn and run `job`. Cancelling the task stops the generation."""
        async with self._turn:
            if self._idle_timer:
                self._idle_timer.cancel()
            try:
                result, spoke = await self._attempt(job, on_text)
                if isinstance(result, Failed) and result.code == "crashed" and not spoke:
                    result, _ = await self._attempt(job, on_text)
                return result
            finally:
                self._rest()

    def unload(self) -> None:
        if self._worker:
            self._worker.kill()
        self._worker = self._loaded_bytes = None

    async def _attempt(self, job: Generate, on_text: Callable[[str], None]) -> tuple[Finished | Failed, bool]:
        """The outcome, and whether any text went to the caller."""
        if failure := await self._load():
            return failure, False
        assert self._worker
        self._worker.send(job)
        spoke = False
        try:
            while isinstance(message := await self._worker.receive(), Text):
                spoke = True
                on_text(message.text)
        except asyncio.CancelledError:
            await self._abandon(self._worker)
            raise
        assert isinstance(message, Finished | Failed)
        if isinstance(message, Failed) and message.code != "context_length_exceeded":
            self.unload()
        return message, spoke

    async def _abandon(self, worker: Child) -> None:
        worker.send(Cancel())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_CANCEL):
                while isinstance(message := await worker.receive(), Text):
                    pass
                if isinstance(message, Finished):
                    return
        self.unload()

    async def _load(self) -> Failed | None:
        self._worker = self._worker or Child("worker", self._orders.load)
        if self._loaded_bytes is None:
            message = await self._worker.receive()
            if not isinstance(message, Ready):
                assert isinstance(message, Failed)
                self.unload()
                return message
            self._loaded_bytes = self._private_bytes()
        return None

    def _rest(self) -> None:
        loaded = self._loaded_bytes
        if loaded is not None and self._private_bytes() - loaded > self._orders.cache_gb * 1e9:
            self.unload()
            # The new one loads while the caller runs the code it was just given.
            self._worker = Child("worker", self._orders.load)
        self._idle_timer = asyncio.get_running_loop().call_later(self._orders.idle_seconds, self.unload)

    def _private_bytes(self) -> int:
        assert self._worker
        try:
            memory = psutil.Process(self._worker.pid).memory_info()
        except psutil.Error:
            return 0
        return memory.rss - getattr(memory, "shared", 0)  # mapped weights come and go with the page cache
