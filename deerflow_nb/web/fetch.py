"""One fetcher for the whole process: concurrent, shared, cached, polite and bounded."""

import asyncio
import functools
import importlib
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from deerflow_nb.config.web import WebConfig
from deerflow_nb.network import retry_after
from deerflow_nb.web.errors import WebError
from deerflow_nb.web.kinds import Kind, identify

if TYPE_CHECKING:
    from yarl import URL

    from deerflow_nb.web.transport import Reply

MAX_REDIRECTS = 10
RETRIES = 2
AT_ONCE = 32
CACHE_BYTES = 64_000_000
LONGEST_PAUSE = 600

Key = tuple[str, WebConfig]  # with the settings, or one project could read what only another may reach


@dataclass(frozen=True)
class Fetched:
    url: str
    final_url: str  # after redirects
    content_type: str  # the whole header, with any charset
    body: bytes = field(repr=False)
    read_at: float
    kind: Kind
    name: str  # safe as a file name


async def fetch(url: str, config: WebConfig, *, fresh: bool = False) -> Fetched:
    """Raises WebError. It does not ask where the URL came from: pass it through `AllowedUrls` first."""
    await asyncio.to_thread(importlib.import_module, "deerflow_nb.web.transport")  # too slow for the loop
    return await _fetcher(asyncio.get_running_loop()).get((url.partition("#")[0], config), fresh)


@dataclass
class _Host:
    slots: asyncio.Semaphore
    not_before: float = 0.0


@dataclass
class _Flight:
    task: asyncio.Task[Fetched]
    waiting: int = 0


class _Fetcher:
    def __init__(self) -> None:
        self._cache: dict[Key, Fetched] = {}
        self._flights: dict[Key, _Flight] = {}
        self._hosts: dict[tuple[str, int], _Host] = {}
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def get(self, key: Key, fresh: bool) -> Fetched:
        self._evict()
        if not fresh and key in self._cache:
            return self._cache[key]
        if key not in self._flights:
            self._flights[key] = _Flight(asyncio.create_task(self._download(*key)))
        flight = self._flights[key]
        flight.waiting += 1
        try:
            self._cache[key] = fetched = await asyncio.shield(flight.task)
            return fetched
        finally:
            flight.waiting -= 1
            if not flight.waiting:  # one agent that stops must not take the page from the others
                flight.task.cancel()
                del self._flights[key]
                self._evict()

    def _evict(self) -> None:
        size, now = sum(len(each.body) for each in self._cache.values()), time.time()
        for key, oldest in list(self._cache.items()):
            if size > CACHE_BYTES or now - oldest.read_at >= key[1].cache_seconds:
                size -= len(self._cache.pop(key).body)

    async def _download(self, url: str, config: WebConfig) -> Fetched:
        from deerflow_nb.web.transport import parse

        target, seconds, redirects, retries = parse(url), config.timeout_seconds, 0, 0
        while True:
            reply, spent = await self._ask(target, config, seconds)
            seconds -= spent
            if reply.status in (301, 302, 303, 307, 308) and "Location" in reply.headers:
                if (redirects := redirects + 1) > MAX_REDIRECTS:
                    raise WebError(f"The URL redirects more than {MAX_REDIRECTS} times. Use another source.")
                target = parse(reply.headers["Location"], base=target)
            elif reply.status in (429, 503) and retries < RETRIES:
                retries += 1
            elif reply.status >= 300:
                raise WebError(f"{target.host} answered with HTTP {reply.status}. Use another source.")
            else:
                final, content_type = str(target), reply.headers.get("Content-Type", "")
                kind, name = identify(final, content_type, reply.body, reply.file_name)
                return Fetched(url, final, content_type, reply.body, time.time(), kind, name)

    async def _ask(self, url: "URL", config: WebConfig, seconds: float) -> tuple["Reply", float]:
        """The reply and the time that it took. Waiting behind our own requests does not count."""
        from deerflow_nb.web.transport import exchange

        if url.user or url.password:
            raise WebError(
                "A URL with a user name or password is not fetched. Download the file and attach it."
            )
        key = (url.raw_host or "", config.per_host)
        host = self._hosts.setdefault(key, _Host(asyncio.Semaphore(config.per_host)))
        async with host.slots, self._slots:
            started = time.monotonic()
            while (pause := host.not_before - time.monotonic()) > 0:
                if host.not_before > started + seconds:
                    raise WebError(f"{url.host} asks to be left alone for {pause:.0f} s. Use another source.")
                await asyncio.sleep(pause)
            try:
                async with asyncio.timeout(started + seconds - time.monotonic()):
                    reply = await exchange("GET", url, int(config.max_mb * 1e6), config.allow_hosts)
            except TimeoutError:
                raise WebError(
                    f"{url.host} took over {config.timeout_seconds:g} s. "
                    "Use another source, or raise web.timeout_seconds."
                ) from None
            if reply.status in (429, 503):
                pause = min(retry_after(reply.headers, 1.0), LONGEST_PAUSE)
                host.not_before = max(host.not_before, time.monotonic() + pause)
            return reply, time.monotonic() - started


@functools.lru_cache(maxsize=1)
def _fetcher(loop: asyncio.AbstractEventLoop) -> _Fetcher:
    return _Fetcher()  # a forked child has a loop of its own
