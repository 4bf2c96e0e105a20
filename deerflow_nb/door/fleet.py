"""Many runs, a few at a time, under one total budget and one progress bar."""

import asyncio
import concurrent.futures
import sys
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.config.settings import Settings
from deerflow_nb.errors import UsageError
from deerflow_nb.options import Budget

T = TypeVar("T")

REDRAW_SECONDS, STOP_SECONDS = 0.2, 1.5


class Fleet:
    def __init__(self, settings: Settings, total_budget: str | None, concurrency: int | None) -> None:
        if concurrency is not None and not (isinstance(concurrency, int) and 1 <= concurrency <= 64):
            raise UsageError(f"concurrency is a whole number from 1 to 64, not {concurrency!r}.")
        self._width = concurrency or settings.subagents.width
        self.budget = Budget.parse(str(total_budget)) if total_budget else Budget()
        self._limits, self._began = settings.limits, time.monotonic()
        self._tokens, self._unpriced_tokens, self._cost = 0, 0, 0.0
        self.failed = 0

    def spend(self, usage: ev.Usage) -> None:
        self._tokens += usage.total_tokens
        self._unpriced_tokens += usage.total_tokens * (usage.cost is None)
        self._cost += usage.cost or 0

    @property
    def exhausted(self) -> str:
        """Why no more may begin, if so."""
        budget, limits = self.budget, self._limits
        by_default = not (budget.usd or budget.tokens)
        usd = budget.usd or limits.batch_usd * by_default
        unpriced = 0 if budget.tokens else limits.unpriced_tokens * usd / limits.usd
        for used, limit, unit in (
            (self._cost, usd, "USD"),
            (self._tokens, budget.tokens, "tokens"),
            (self._unpriced_tokens, unpriced, "tokens of unknown price"),
            (time.monotonic() - self._began, budget.seconds, "s"),
        ):
            if limit and used >= limit:
                return (
                    f"Not begun, because the batch had reached {limit:,.10g} {unit}. "
                    "Give a larger total_budget. An agent's rows go on with resume=True."
                )
        return ""

    def run(self, count: int, work: Callable[[int], Awaitable[T]], progress: bool | None) -> list[T]:
        """The bar is drawn from the caller's thread, so that it stays in the caller's cell."""
        from tqdm import tqdm

        results: dict[int, T] = {}
        waiting, ended = iter(range(count)), concurrent.futures.Future[None]()

        async def worker() -> None:
            for position in waiting:
                results[position] = await work(position)

        async def all_workers() -> None:
            workers = [asyncio.ensure_future(worker()) for _ in range(self._width)]
            try:
                await asyncio.gather(*workers)
            finally:
                for task in workers:
                    task.cancel()
                await asyncio.wait(workers)
                ended.set_result(None)

        in_kernel = "ipykernel" in sys.modules  # where stderr is drawn as an error
        stream = sys.stdout if in_kernel else sys.stderr
        shown = in_kernel or stream.isatty() if progress is None else progress
        future = background.submit(all_workers())
        with tqdm(total=count, disable=not shown, unit="run", smoothing=0, file=stream) as bar:
            try:
                while not future.done() or bar.n < len(results) * shown:
                    concurrent.futures.wait([future], REDRAW_SECONDS)
                    if shown and len(results) > bar.n:
                        bar.set_postfix_str(self._tally(), refresh=False)
                        bar.update(len(results) - bar.n)
                future.result()
            except KeyboardInterrupt:
                future.cancel()
                concurrent.futures.wait([ended], STOP_SECONDS)
                raise
        return [results[position] for position in range(count)]

    def _tally(self) -> str:
        parts = [f"{self.failed} failed"] * bool(self.failed) + [f"{self._tokens:,} tokens"]
        return ", ".join(parts + [f"${self._cost:,.2f}"] * (not self._unpriced_tokens))
