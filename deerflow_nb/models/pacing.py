"""One pace per model for every agent in the process: rate limits, and fewer requests at once after a 429."""

import asyncio
import functools
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

WINDOW_SECONDS = 60.0


@dataclass
class Ticket:
    at: float
    tokens: int  # an estimate until the reply says


class Pace:
    def __init__(self, requests: int | None, tokens: int | None, window: float) -> None:
        self._requests, self._tokens, self._window = requests or math.inf, tokens or math.inf, window
        self._recent: deque[Ticket] = deque()
        self._running = 0
        self._paused_until = self._narrowed = 0.0
        self._queue = asyncio.Lock()  # first come, first served
        self._freed = asyncio.Event()
        self.width = math.inf

    @asynccontextmanager
    async def turn(self, tokens: int) -> AsyncIterator[Ticket]:
        async with self._queue:
            while (delay := self._delay(tokens)) > 0:
                self._freed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._freed.wait(), delay)
            self._recent.append(ticket := Ticket(time.monotonic(), tokens))
            self._running += 1
        try:
            yield ticket
            self.width += 1 / self.width  # each full round of successes widens it by one
        finally:
            self._running -= 1
            self._freed.set()

    def slow_down(self, ticket: Ticket, wait: float | None) -> None:
        """Call it during the turn that was refused."""
        now = time.monotonic()
        if ticket.at > self._narrowed:  # a burst of refusals is one piece of news
            self.width, self._narrowed = max(1.0, min(self.width, self._running) / 2), now
        if wait and wait <= self._window:  # a longer wait is each caller's to sit out or give up on
            self._paused_until = max(self._paused_until, now + wait)

    def _delay(self, tokens: int) -> float:
        now = time.monotonic()
        while self._recent and self._recent[0].at <= now - self._window:
            self._recent.popleft()
        if self._running + 1 > self.width:
            return self._window
        spent = sum(ticket.tokens for ticket in self._recent) if self._tokens < math.inf else 0
        if self._recent and (len(self._recent) >= self._requests or spent + tokens > self._tokens):
            return self._recent[0].at + self._window - now
        return self._paused_until - now


@functools.cache
def pace_of(endpoint: str | None, model: str, requests: int | None, tokens: int | None) -> Pace:
    return Pace(requests, tokens, WINDOW_SECONDS)
