"""The host's end of the stream to a keeper, which is trusted no more than the code beside it."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

import msgspec

from deerflow_nb.errors import SandboxError
from deerflow_nb.outputs import Failure
from deerflow_nb.sandbox.containers import wire
from deerflow_nb.sandbox.containers.engine import OUT_OF_MEMORY, Engine, Order, Stream
from deerflow_nb.sandbox.containers.records import Records
from deerflow_nb.sandbox.limits import passed_limit
from deerflow_nb.sandbox.local.plan import OVER_MEMORY

SILENCE_SECONDS = 120.0
LAST_WORD_SECONDS = 3.0
FATE_ATTEMPTS = 8
MAX_UNREAD_BYTES = 2 * wire.MAX_FRAME_BYTES

T = TypeVar("T")
Sink = Callable[[bytes], Awaitable[None]]


class Link:
    """Implements `Transport` for the worker, and carries requests to the keeper beside it."""

    def __init__(self, stream: Stream, engine: Engine, order: Order, records: Records) -> None:
        self.order = order
        self.python = ""  # the image's version
        self.on_app: Callable[[int, bytes], Awaitable[None]] | None = None
        self._stream, self._engine, self._records = stream, engine, records
        self._buffer = bytearray()
        self._worker, self._unread = asyncio.StreamReader(), 0
        self._sending = asyncio.Lock()
        self._writes: set[asyncio.Task[None]] = set()
        self._answer: asyncio.Future[bytes] | None = None
        self._sink: Sink | None = None
        self._silence: asyncio.Timeout | None = None
        self._cause: Failure | None = None
        self._stopping = asyncio.Event()
        self._killed = self._said_why = False
        self.life = asyncio.create_task(self._live())

    @property
    def alive(self) -> bool:
        return not self._stopping.is_set()

    def write(self, data: bytes) -> None:
        self.post(wire.frame(wire.WORKER, data))

    async def read(self, size: int) -> bytes:
        data = await self._worker.readexactly(size)
        self._unread -= size
        return data

    def kill(self, cause: Failure | None = None) -> None:
        self._cause = self._cause or cause
        if self.alive:
            self._killed = True
            self.post(wire.frame(wire.END))
            self._stopping.set()

    async def wait(self) -> Failure | None:
        await asyncio.wait([self.life])
        return self._cause

    def post(self, frame: bytes) -> None:
        """Frames go in the order in which they were posted."""
        self._writes.add(task := asyncio.create_task(self.send(frame)))
        task.add_done_callback(self._writes.discard)

    async def send(self, frame: bytes) -> None:
        async with self._sending:
            with contextlib.suppress(OSError):  # the listener finds out too
                await self._stream.send(frame)

    async def ask(
        self,
        shape: type[T],
        verb: str,
        *,
        pieces: AsyncIterator[bytes] | None = None,
        sink: Sink | None = None,
        **given: Any,
    ) -> T:
        """One at a time. Files go with it as `pieces`, or come back to `sink`. Cancelling ends the sandbox."""
        answer = self._answer = asyncio.get_running_loop().create_future()
        self._sink = sink
        try:
            async with asyncio.timeout(SILENCE_SECONDS) as self._silence:
                if self.alive:
                    await self.send(wire.message({"do": verb, "with": given}))
                while pieces and self.alive and (piece := await anext(pieces, None)) is not None:
                    await self.send(wire.frame(wire.FILE, piece))
                    self._note_progress()
                either: list[asyncio.Future[Any]] = [answer, self.life]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if answer.done():
                content = msgspec.convert(json.loads(answer.result()), dict[str, Any])
                if "error" in content:
                    raise OSError(0, str(content["error"])[:200])
                return msgspec.convert(content.get("value"), shape)
        except TimeoutError:
            self.kill(self._ended("stopped answering"))
        except (ValueError, RecursionError, msgspec.MsgspecError):
            self.kill(self._ended("sent a malformed message"))
        except BaseException:
            if not answer.done():
                self.kill()
            raise
        finally:
            self._answer = self._sink = self._silence = None
        raise SandboxError((await self.wait() or self._ended("has been closed")).message)

    def _note_progress(self) -> None:
        if self._silence and not self._silence.expired():
            self._silence.reschedule(asyncio.get_running_loop().time() + SILENCE_SECONDS)

    def _ended(self, how: str) -> Failure:
        return Failure("SandboxEnded", f"The {self._engine.noun} {how}.")

    async def _live(self) -> None:
        listener = asyncio.create_task(self._listen())
        try:
            await self._stopping.wait()
            await asyncio.wait([listener], timeout=LAST_WORD_SECONDS)
            listener.cancel()
            await self._stream.close()
            if not (self._cause or self._killed):
                self._cause = await self._inquest()
        finally:
            self._worker.feed_eof()
            await asyncio.to_thread(self._records.retire, self._engine, self.order.name)

    async def _inquest(self) -> Failure | None:
        """The back end may take a moment to learn what happened."""
        if complaint := self._stream.complaints.decode(errors="replace").strip():
            return self._ended(f"said: {complaint[-500:].rstrip('.')}")
        if self._said_why:
            return None
        with contextlib.suppress(SandboxError):
            for attempt in range(FATE_ATTEMPTS):
                await asyncio.sleep(attempt * 0.15)
                if (fate := await asyncio.to_thread(self._engine.fate, self.order.name)) == OUT_OF_MEMORY:
                    return passed_limit(OVER_MEMORY, self.order.limits)
                if fate:
                    return self._ended(fate)
        return self._ended("was cut off from this notebook, and will not be used again")

    async def _listen(self) -> None:
        try:
            while not self._said_why:
                kind, number, size = wire.HEADER.unpack(await self._take(wire.HEADER.size))
                if size > wire.MAX_FRAME_BYTES:
                    raise ValueError
                await self._hear(kind, number, await self._take(size))
        except (EOFError, OSError):
            pass
        except ValueError:
            self._cause = self._cause or self._ended("sent a malformed message")
        finally:
            self._stopping.set()

    async def _hear(self, kind: int, number: int, data: bytes) -> None:
        if kind == wire.WORKER and self._unread < MAX_UNREAD_BYTES:
            self._unread += len(data)
            self._worker.feed_data(data)
            await asyncio.sleep(0)
        elif kind == wire.MESSAGE and self._answer and not self._answer.done():
            self._answer.set_result(data)
        elif kind == wire.FILE and self._sink:
            self._note_progress()
            await self._sink(data)
        elif kind == wire.APP and self.on_app:
            await self.on_app(number, data)
        elif kind == wire.END:
            status, self._said_why = int(data[:10]), True
            minutes = self.order.config.idle_minutes
            idle = self._ended(f"expired after {minutes:g} idle minutes (sandbox.idle_minutes)")
            self._cause = self._cause or (
                idle if status == wire.IDLE else passed_limit(status, self.order.limits)
            )
        elif self.alive:
            raise ValueError

    async def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            if not (data := await self._stream.receive()):
                raise EOFError
            self._buffer += data
        taken = bytes(memoryview(self._buffer)[:size])
        del self._buffer[:size]
        return taken
