"""Sub-agents' time limits. They stand still while the run waits for the user."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager


class Clocks:
    def __init__(self) -> None:
        self._left: dict[asyncio.Timeout, float] = {}  # seconds, as of the last pause
        self._pauses = 0

    @asynccontextmanager
    async def limit(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        async with asyncio.timeout(None if self._pauses else seconds) as clock:
            self._left[clock] = seconds
            try:
                yield clock
            finally:
                del self._left[clock]

    @contextmanager
    def paused(self) -> Iterator[None]:
        now = asyncio.get_running_loop().time
        self._pauses += 1
        for clock in self._left:
            if (when := clock.when()) and not clock.expired():
                self._left[clock] = when - now()
                clock.reschedule(None)
        try:
            yield
        finally:
            self._pauses -= 1
            for clock, left in self._left.items():
                if not self._pauses and not clock.expired():
                    clock.reschedule(now() + left)
