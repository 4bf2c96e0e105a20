"""Everything that goes to a platform: split to fit, paced for each chat, and tried again when told to wait."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from deerflow_nb.channels.platform import Place, Platform, RateLimitedError, UnreachableError
from deerflow_nb.channels.spans import Span, split

T = TypeVar("T")

RETRY_SECONDS = (1, 4, 15)  # after a fault of the network or the server
PATIENCE_SECONDS = 900  # with a rate limit, for one request
MAX_MESSAGES = 20


async def patiently(request: Callable[[], Awaitable[T]]) -> T:
    pauses, waited = list(RETRY_SECONDS), 0.0
    while True:
        try:
            return await request()
        except RateLimitedError as error:
            if (waited := waited + max(error.seconds, 1)) > PATIENCE_SECONDS:
                raise
            await asyncio.sleep(max(error.seconds, 1))
        except UnreachableError:
            if not pauses:
                raise
            await asyncio.sleep(pauses.pop(0))


class Outbox:
    def __init__(self, platform: Platform, hide: Callable[[str], str], endpoints: Sequence[str] = ()) -> None:
        self.platform, self._hide, self.endpoints = platform, hide, endpoints
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._free_at: dict[str, float] = {}

    async def say(self, place: Place, text: str | Sequence[Span]) -> str:
        """A string is plain text. Returns the last message's id."""
        messages, sent = await asyncio.to_thread(self._fitted, text), ""
        if len(messages) > MAX_MESSAGES:
            messages[MAX_MESSAGES:] = [[Span("The rest is too long for a chat. The report has all of it.")]]
        for message in messages:
            sent = await self._paced(place, partial(self.platform.send, place, message))
        return sent

    async def edit(self, place: Place, message: str, text: str) -> None:
        await self._paced(place, partial(self.platform.edit, place, message, self._fitted(text)[0]))

    async def upload(self, place: Place, name: str, content: bytes, picture: bool = False) -> None:
        await self._paced(place, partial(self.platform.upload, place, name, content, picture))

    def _fitted(self, text: str | Sequence[Span]) -> list[list[Span]]:
        spans = [Span(text)] if isinstance(text, str) else text
        hidden = (span._replace(text=self._hide(span.text)) for span in spans)
        return split(hidden, self.platform.room, self.platform.measure)

    async def _paced(self, place: Place, request: Callable[[], Awaitable[T]]) -> T:
        gap = self.platform.send_seconds if place.private else self.platform.group_send_seconds
        async with self._turns[place.chat]:
            await asyncio.sleep(self._free_at.get(place.chat, 0) - time.monotonic())
            try:
                return await patiently(request)
            finally:
                self._free_at[place.chat] = time.monotonic() + gap
