"""One request at a time over a transport. Nothing that the worker says is trusted."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from deerflow_nb.outputs import Displayed, Failure, Output, Printed
from deerflow_nb.sandbox import frames
from deerflow_nb.sandbox.transport import Transport

CANCEL_GRACE_SECONDS = 0.5
TIMEOUT_GRACE_SECONDS = 2.0
_ROOM_FOR_NOTES = 2_000  # the worker's own remarks on what it left out

_LOST = "The sandbox has ended, and its variables are lost."


class _Text(Struct, tag_field="kind", tag="text"):
    stream: Literal["stdout", "stderr"]
    text: Annotated[str, Meta(min_length=1)]


class _Display(Struct, tag_field="kind", tag="display"):
    data: dict[str, Any]
    digest: Annotated[str, Meta(max_length=200)] = ""


class _Fault(Struct):
    name: Annotated[str, Meta(max_length=100)]
    message: Annotated[str, Meta(max_length=frames.MAX_FAILURE_CHARACTERS)]
    line: Annotated[int, Meta(ge=0, le=2**31)] = 0


class _Reply(Struct, tag_field="kind", tag="reply"):
    value: Any = None
    failure: _Fault | None = None


class _Crash(Struct, tag_field="kind", tag="crash"):
    how: Annotated[str, Meta(max_length=200)]


_decode = msgspec.json.Decoder(_Text | _Display | _Reply | _Crash).decode


class _BrokenStreamError(Exception):
    """The worker sent something that it never should."""


@dataclass
class Exchange:
    """One request, and what has come back for it."""

    on_text: Callable[[str], None] | None = None
    max_payload: int = 0
    outputs: list[Output] = field(default_factory=list)
    value: Any = None
    payload: bytes = b""
    failure: Failure | None = None
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    _characters: int = 0
    _displays: int = 0
    _display_bytes: int = 0

    def add_text(self, stream: str, text: str) -> None:
        self._characters += len(text)
        if self._characters > frames.MAX_TEXT_CHARACTERS + _ROOM_FOR_NOTES:
            raise _BrokenStreamError
        last = self.outputs[-1] if self.outputs else None
        if isinstance(last, Printed) and last.stream == stream:
            self.outputs[-1] = Printed(stream, last.text + text)
        else:
            self.outputs.append(Printed(stream, text))
        if self.on_text:
            try:
                self.on_text(text)
            except Exception:  # a faulty view must not cost the variables
                logging.getLogger(__name__).exception("Could not show the sandbox's output")
                self.on_text = None

    def add_display(self, display: Displayed, size: int) -> None:
        self._displays += 1
        self._display_bytes += size
        if self._displays > frames.MAX_DISPLAYS or self._display_bytes > frames.MAX_TOTAL_DISPLAY_BYTES:
            raise _BrokenStreamError
        self.outputs.append(display)


class Channel:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._turn = asyncio.Lock()
        self._current: Exchange | None = None
        self._ending: Failure | None = None
        self.alive = True
        self._listener = asyncio.create_task(self._listen())

    async def request(
        self,
        message: frames.Message,
        seconds: float,
        payload: bytes = b"",
        on_text: Callable[[str], None] | None = None,
        max_payload: int = 0,
    ) -> Exchange:
        """Every way of failing, the worker's death included, is reported in the result."""
        frame = frames.pack(message, payload)
        exchange = Exchange(on_text, max_payload)
        async with self._turn:
            if self._current:  # its caller was cancelled twice, and left before the code had stopped
                await self._current.finished.wait()
            if not self.alive:
                await asyncio.wait([self._listener])
                exchange.failure = self._ending
                return exchange
            self._current = exchange
            self._transport.write(frame)
            try:
                async with asyncio.timeout(seconds):
                    await exchange.finished.wait()
            except TimeoutError:
                await self._interrupt(exchange, TIMEOUT_GRACE_SECONDS)
                exchange.failure = self._timed_out(seconds, exchange.failure)
            except asyncio.CancelledError:
                await self._interrupt(exchange, CANCEL_GRACE_SECONDS)
                raise
        return exchange

    async def close(self) -> None:
        self._kill(Failure("SandboxEnded", "The sandbox has been closed."))
        await asyncio.wait([self._listener])

    def _timed_out(self, seconds: float, stopped: Failure | None) -> Failure:
        message = f"Stopped at the time limit of {seconds:g} s (sandbox.timeout_seconds). "
        message += "Variables are kept." if self.alive else _LOST
        if stopped and stopped.name == "KeyboardInterrupt":
            message += "\n" + stopped.message.rpartition("\n")[0]  # the line it had reached
        return Failure("TimeLimit", message.strip(), stopped.line if stopped else 0)

    async def _interrupt(self, exchange: Exchange, grace: float) -> None:
        def give_up() -> None:
            if not exchange.finished.is_set():
                self._kill(Failure("SandboxEnded", f"The code would not stop when interrupted. {_LOST}"))

        if self.alive:
            self._transport.write(frames.pack({"do": "interrupt"}))
        asyncio.get_running_loop().call_later(grace, give_up)
        await exchange.finished.wait()

    def _kill(self, why: Failure | None = None) -> None:
        self.alive = False
        self._ending = self._ending or why
        self._transport.kill()

    async def _listen(self) -> None:
        how = "ended unexpectedly"
        try:
            how = await self._receive_until_crash()
        except (EOFError, OSError):
            pass
        except (_BrokenStreamError, ValueError, RecursionError, msgspec.MsgspecError):
            self._kill(Failure("SandboxEnded", f"The sandbox sent a malformed message. {_LOST}"))
        finally:
            self._kill()
            cause = await self._transport.wait() or Failure("SandboxEnded", f"The Python process {how}.")
            self._ending = self._ending or Failure(cause.name, f"{cause.message} {_LOST}")
            self._finish(self._ending)

    async def _receive_until_crash(self) -> str:
        read = self._transport.read
        while True:
            size, payload_size = frames.LENGTHS.unpack(await read(frames.LENGTHS.size))
            exchange = self._current
            if size > frames.MAX_MESSAGE_BYTES or payload_size > (exchange.max_payload if exchange else 0):
                raise _BrokenStreamError
            message = _decode(await read(size))
            payload = await read(payload_size) if payload_size else b""
            if isinstance(message, _Crash):
                return message.how
            if exchange is None:
                raise _BrokenStreamError
            if isinstance(message, _Text):
                exchange.add_text(message.stream, message.text)
            elif isinstance(message, _Display):
                exchange.add_display(Displayed(message.data, message.digest), size)
            else:
                exchange.value, exchange.payload = message.value, payload
                fault = message.failure
                self._finish(Failure(fault.name, fault.message, fault.line) if fault else None)

    def _finish(self, failure: Failure | None) -> None:
        if self._current:
            self._current.failure = failure
            self._current.finished.set()
            self._current = None
