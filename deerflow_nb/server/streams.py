"""Server-sent events. They are read from the store, so it does not matter which process has the run."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from deerflow_nb.errors import DeerFlowError, UsageError

if TYPE_CHECKING:
    from deerflow_nb.server.handler import Handler

EVENT_SECONDS, CHANGE_SECONDS, HEARTBEAT_SECONDS = 0.2, 0.4, 10


def to_json(value: Any) -> bytes:
    """ASCII on one line, whatever the text holds: even a file name that is not Unicode."""
    return json.dumps(value, separators=(",", ":")).encode()


def _frame(kind: str, data: Any, number: int | None = None) -> bytes:
    numbered = b"" if number is None else b"id: %d\n" % number
    return b"%bevent: %b\ndata: %b\n\n" % (numbered, kind.encode(), to_json(data))


async def send(handler: "Handler") -> None:
    frames = _events(handler) if handler.route.sends == "events" else _changes(handler)
    first = await anext(frames)  # a refusal can still have its status
    handler.set_header("Content-Type", "text/event-stream")
    handler.set_header("Cache-Control", "no-cache, no-transform")
    handler.set_header("X-Accel-Buffering", "no")  # or nginx holds events back
    handler.write(first or b": open\n\n")
    await handler.flush()
    sent = time.monotonic()
    try:
        async for frame in frames:
            if handler.gone:
                return
            if frame or time.monotonic() - sent > HEARTBEAT_SECONDS:
                handler.write(frame or b": alive\n\n")
                await handler.flush()
                sent = time.monotonic()
    except DeerFlowError as error:
        handler.write(_frame("error", {"message": str(error), "error": type(error).__name__}))


async def _events(handler: "Handler") -> AsyncIterator[bytes]:
    try:
        after = int(handler.request.headers.get("Last-Event-ID") or handler.arguments["after"])
    except ValueError:
        raise UsageError("Last-Event-ID is the number of an event. Send the last one received.") from None

    def look(after: int) -> tuple[bytes, int, bool]:
        found = handler.call(after=after)
        frames = [_frame(event["type"], event["data"], event["id"]) for event in found["events"]]
        ending = _frame("end", {"status": found["ended"]}) if found["ended"] else b""
        return b"".join(frames) + ending, after + len(frames), bool(ending)

    while True:
        frames, after, ended = await handler.off_loop(look, after)
        yield frames
        if ended:
            return
        await asyncio.sleep(EVENT_SECONDS)


async def _changes(handler: "Handler") -> AsyncIterator[bytes]:
    last = b""
    while True:
        frame = await handler.off_loop(lambda: _frame("runs", handler.call()))
        yield b"" if frame == last else frame
        last = frame
        await asyncio.sleep(CHANGE_SECONDS)
