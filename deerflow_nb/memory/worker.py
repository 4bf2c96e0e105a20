"""Extracting the backlog: when it is due, by one process at a time, with a cap on attempts."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.events import Usage
from deerflow_nb.memory import extraction
from deerflow_nb.memory.backlog import KEPT_SECONDS, Backlog, Entry
from deerflow_nb.memory.folder import digest
from deerflow_nb.memory.origin import Origin
from deerflow_nb.memory.places import Place
from deerflow_nb.memory.shelf import View, open_shelf
from deerflow_nb.memory.spending import Spending
from deerflow_nb.store.threads import one_line

Ask = Callable[[ModelConfig, str, str], Awaitable[tuple[str, Usage]]]  # model, system, text
Group = tuple[str, str, Origin]  # entries that may share a request: thread, project and endpoint

POLL_SECONDS, BUSY_SECONDS = 1.0, 0.1
REQUEST_CHARACTERS, REQUEST_ENTRIES = 12_000, 50
_SOUNDS_LASTING = re.compile(
    r"\b(always|never|prefer\w*|remember|from now on|in (the )?future|going forward|by default|call me)\b"
    "|总是|一律|永远|以后|今后|记住|喜欢|偏好|习惯|默认",
    re.IGNORECASE,
)

_newest: dict[tuple[Place, str | None], "Worker"] = {}
_catching_up: set["asyncio.Future[None]"] = set()  # the loop holds its tasks only weakly


class Worker:
    def __init__(self, place: Place, config: MemoryConfig, ask: Ask, is_on: Callable[[], bool]) -> None:
        self._place, self._config, self._ask, self._is_on = place, config, ask, is_on
        self._shelf, self._backlog = open_shelf(place, config.store), Backlog(place)
        self._unreachable: set[Origin] = set()

    async def drain(self) -> None:
        """Until nothing is left that this process can extract, or a later call takes over."""
        _newest[key := (self._place, self._config.store)] = self
        too_old = time.time() - KEPT_SECONDS
        if await asyncio.to_thread(self._backlog.entries):
            await asyncio.to_thread(self._backlog.revise, lambda entry: entry if entry.at > too_old else None)
        while _newest[key] is self and (waits := await asyncio.to_thread(self._waits)):
            done = [await self._try(group) for group, wait in waits.items() if wait <= 0]
            if not any(done):
                await asyncio.sleep(min(POLL_SECONDS, max(BUSY_SECONDS, min(waits.values()))))

    async def catch_up(self, thread: str) -> bool:
        """Whether it finished in time. What did not goes on in the background."""
        if not (groups := await asyncio.to_thread(self._urgent, thread)):
            return True
        work = asyncio.ensure_future(self._finish_all(groups))
        _catching_up.add(work)
        work.add_done_callback(_catching_up.discard)
        if finished := (await asyncio.wait([work], timeout=self._config.catch_up_seconds))[0]:
            work.result()
        return bool(finished)

    async def _finish_all(self, groups: list[Group]) -> None:
        began = time.time()

        async def finish(group: Group) -> None:
            while (batch := await asyncio.to_thread(self._batch, group)) and batch[0].at < began:
                if batch[0].error:
                    return  # nobody waits for an endpoint that is failing
                if not await self._try(group):
                    await asyncio.sleep(BUSY_SECONDS)

        await asyncio.gather(*map(finish, groups))

    def _groups(self) -> dict[Group, list[Entry]]:
        groups: dict[Group, list[Entry]] = {}
        for entry in self._backlog.entries() if self._is_on() else ():
            if (
                entry.store == self._config.store
                and not entry.given_up
                and entry.origin not in self._unreachable
            ):
                groups.setdefault((entry.thread, entry.project, entry.origin), []).append(entry)
        return groups

    def _wait(self, entries: list[Entry]) -> float:
        first, last = entries[0], entries[-1]
        due = min(last.at + self._config.quiet_seconds, first.at + self._config.max_wait_seconds)
        return max(0 if last.orphaned() else due, first.retry_at) - time.time()

    def _waits(self) -> dict[Group, float]:
        return {group: self._wait(entries) for group, entries in self._groups().items()}

    def _urgent(self, thread: str) -> list[Group]:
        """A thread has its own turns in its history, so it waits only for those of others."""
        return [
            group
            for group, entries in self._groups().items()
            if group[0] != thread
            and (self._wait(entries) <= 0 or any(_SOUNDS_LASTING.search(entry.prompt) for entry in entries))
        ]

    def _batch(self, group: Group) -> list[Entry]:
        batch: list[Entry] = []
        size = 0
        for entry in self._groups().get(group, [])[:REQUEST_ENTRIES]:
            if (size := size + len(entry.prompt) + len(entry.answer)) > REQUEST_CHARACTERS and batch:
                break
            batch.append(entry)
        return batch

    async def _try(self, group: Group) -> bool:
        """False if another extraction is at work on this project."""
        _, project, origin = group
        if (model := await asyncio.to_thread(origin.reach)) is None:
            self._unreachable.add(origin)
            return True
        if not (claim := self._place.try_lock(digest(project))):
            return False
        try:
            batch = await asyncio.to_thread(self._batch, group)
            if batch and batch[0].retry_at <= time.time():
                await self._attempt(batch, model)
        finally:
            claim.release()
        return True

    async def _attempt(self, batch: list[Entry], model: ModelConfig) -> None:
        ids = {entry.id for entry in batch}

        async def revise(change: Callable[[Entry], Entry | None]) -> None:
            await asyncio.to_thread(self._backlog.revise, lambda e: change(e) if e.id in ids else e)

        # Counted first, so that a request which kills its process is not made for ever.
        await revise(lambda entry: replace(entry, attempts=entry.attempts + 1))
        try:
            settled = await self._extract(ids, batch[0].project, model)
        except Exception as error:
            said = str(error) if isinstance(error, DeerFlowError) else type(error).__name__
            reason = one_line(Secrets([model.api_key or ""]).hide(said))[:300]
            again = time.time() + self._config.retry_seconds * 4 ** batch[0].attempts
            await revise(lambda entry: replace(entry, retry_at=again, error=reason))
        else:
            await revise(lambda entry: None if settled else replace(entry, attempts=entry.attempts - 1))

    async def _extract(self, ids: set[str], project: str, model: ModelConfig) -> bool:
        def prepare() -> tuple[View, list[Entry], str]:
            seen = self._shelf.view(project)
            # One with a receipt was stored by a process that died before it could clear the queue.
            entries = [e for e in self._backlog.entries() if e.id in ids and e.id not in seen.state.receipts]
            return seen, entries, extraction.request(entries, seen) if entries else ""

        seen, entries, text = await asyncio.to_thread(prepare)
        if not entries:
            return True
        usage = Usage()
        try:
            async with asyncio.timeout(self._config.timeout_seconds):
                reply, usage = await self._ask(model, extraction.instructions(), text)
        except Exception as error:
            usage = getattr(error, "usage", usage)  # a reply that broke off is billed all the same
            raise
        finally:
            await asyncio.to_thread(Spending(self._place).record, usage)
        return await asyncio.to_thread(self._store, entries, seen, reply)

    def _store(self, entries: list[Entry], seen: View, reply: str) -> bool:
        """False if the user has meanwhile erased something, which the reply might bring back."""
        parsed = extraction.parse(reply)
        with self._shelf.changing() as change:
            queued = {(entry.id, entry.prompt) for entry in self._backlog.entries()}
            intact = all((entry.id, entry.prompt) in queued for entry in entries)
            if not intact or change.state.erasures != seen.state.erasures or not self._is_on():
                return False
            current = self._shelf.view(entries[0].project)
            extraction.Learning(entries, seen, current, change).apply(parsed, self._config.min_confidence)
            change.acknowledge([entry.id for entry in entries])
        return True
