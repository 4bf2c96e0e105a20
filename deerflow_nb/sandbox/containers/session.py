"""A session whose files go in before each request and come out after it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from deerflow_nb.errors import SandboxError
from deerflow_nb.outputs import Failure
from deerflow_nb.sandbox.containers.apps import Apps
from deerflow_nb.sandbox.containers.courier import StreamCourier
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.containers.mirror import Mirror
from deerflow_nb.sandbox.placing import explained
from deerflow_nb.sandbox.protocol import Execution, Fetched, SandboxSpec
from deerflow_nb.sandbox.removal import empty_folder
from deerflow_nb.sandbox.session import Session

LAST_PULL_SECONDS = 5

T = TypeVar("T")


class ContainerSession(Session):
    """Implements `Container`."""

    def __init__(self, link: Link, isolation: str, spec: SandboxSpec) -> None:
        self._link, self._files = link, spec.folder / "files"
        self._mirror = Mirror(link, spec.folder)
        self._apps = Apps(link) if spec.network else None
        self._turn = asyncio.Lock()  # for a whole request, with its files
        self._moving: asyncio.Task[Any] | None = None
        self._rehearsing = False
        super().__init__(
            link, StreamCourier(link, self._mirror, spec.folder), isolation, spec.config.timeout_seconds
        )

    @property
    def alive(self) -> bool:
        return self._link.alive and super().alive

    async def bind(self, name: str, packet: Path) -> None:
        await self._in_turn(partial(super().bind, name, packet))

    async def fetch(self, name: str, into: Path) -> Fetched:
        return await self._in_turn(partial(super().fetch, name, into))

    async def read_file(self, path: str, max_bytes: int) -> bytes:
        return await self._with_files(partial(super().read_file, path, max_bytes))

    async def write_file(self, path: str, content: bytes, append: bool = False) -> None:
        await self._with_files(partial(super().write_file, path, content, append))

    async def copy_out(self, path: str, into: Path) -> None:
        copy = partial(super().copy_out, path, into)
        await self._with_files(lambda: self._move(copy()))

    async def call(self, function: str, **arguments: Any) -> Any:
        return await self._with_files(partial(super().call, function, **arguments))

    async def deliverables(self) -> dict[str, str]:
        """From the host's copy, so that a stamp outlasts the container."""
        await self._in_turn(self._pull)
        return {
            path: f"{entry.size}-{entry.modified}-{entry.inode}"
            for path, entry in sorted((await asyncio.to_thread(self._mirror.listing)).items())
            if entry.kind != "folder" and path.startswith("outputs/") and "/." not in path.rpartition("/")[0]
        }

    async def clear_files(self) -> None:
        there = super().clear_files

        async def clear() -> None:
            await there()
            if not self._rehearsing:
                await asyncio.to_thread(empty_folder, self._files)
                for name in ("workspace", "outputs"):
                    (self._files / name).mkdir(exist_ok=True)
            await self._pull()

        await self._in_turn(clear)

    @contextlib.asynccontextmanager
    async def rehearsal(self) -> AsyncIterator[None]:
        await self._with_files(partial(asyncio.sleep, 0))
        self._rehearsing = True
        try:
            yield
        except BaseException:
            self._link.kill()  # or what the rehearsal left behind would be taken for new work
            raise
        finally:
            self._rehearsing = False

    async def new_apps(self) -> dict[int, str]:
        if self._apps and self.alive:
            with contextlib.suppress(SandboxError):
                return await self._in_turn(self._apps.open_new)
        return {}

    async def close(self) -> None:
        if self.alive and not self._turn.locked():  # a stopped step or a background job may have left files
            with contextlib.suppress(SandboxError, TimeoutError):
                await asyncio.wait_for(self._in_turn(self._pull), LAST_PULL_SECONDS)
        await super().close()

    async def _execute(self, verb: str, on_text: Callable[[str], None] | None, **given: str) -> Execution:
        execute, done = super()._execute, Execution()

        async def run() -> None:
            nonlocal done
            done = await execute(verb, on_text, **given)

        try:
            await self._with_files(run)
        except SandboxError as error:  # a step has not succeeded until its files are safe
            cause = None if self._link.alive else await self._link.wait()
            return replace(done, failure=cause or Failure("SandboxEnded", str(error)))
        return done

    async def _with_files(self, request: Callable[[], Awaitable[T]]) -> T:
        async with self._own_turn():
            if self.alive:
                await self._move(self._mirror.push(files_too=not self._rehearsing))
            ran_alive = self.alive
            result = await request()
            if ran_alive and super().alive:  # else the result itself tells of the end
                await self._move(self._pull())
            return result

    async def _pull(self) -> None:
        await self._mirror.pull(keep=not self._rehearsing)

    async def _in_turn(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        async with self._own_turn():
            return await self._move(work())

    @contextlib.asynccontextmanager
    async def _own_turn(self) -> AsyncIterator[None]:
        async with self._turn:
            if self._moving and not self._moving.done():
                await asyncio.wait([self._moving])
            with explained("keep the sandbox's files"):
                yield

    async def _move(self, work: Coroutine[Any, Any, T]) -> T:
        """Half a transfer would break the stream, so one goes on when its caller is cancelled."""
        self._moving = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return await asyncio.shield(task)
