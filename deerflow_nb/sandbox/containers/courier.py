"""Bulk bytes over the stream. Implements `Courier`."""

import asyncio
import contextlib
import mmap
import re
import shutil
import uuid
from collections.abc import AsyncIterator
from pathlib import Path

from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.sandbox.containers import image, wire
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.containers.mirror import Mirror
from deerflow_nb.sandbox.containers.trees import Entry
from deerflow_nb.sandbox.placing import attach, explained


class StreamCourier:
    def __init__(self, link: Link, mirror: Mirror, thread: Path) -> None:
        self._link, self._mirror, self._thread = link, mirror, thread
        self._max_bytes = link.order.limits["disk_bytes"]
        self._lent: dict[str, int] = {}  # with their sizes, least recently used first

    @contextlib.asynccontextmanager
    async def lend(self, source: Path) -> AsyncIterator[str]:
        """Every cell binds its inputs afresh, so a file that is named by its digest is sent only once."""
        name = source.name if _is_digest(source.name) else f"once-{uuid.uuid4().hex}"
        with explained(f"hand {source.name} to the sandbox"):
            size = source.stat().st_size
            if self._lent.pop(name, None) is None:
                if self._link.python != image.PYTHON and await asyncio.to_thread(_holds_bytecode, source):
                    raise TransferError(
                        f"A function or class from Python {image.PYTHON} cannot run in the image's Python "
                        f"{self._link.python}. Use the image that `deerflow-nb sandbox build` makes, "
                        "or show the model the source with --cells."
                    )
                await self._mirror.send("inbox", {name: (source, Entry("file"))}, self._make_room(size))
        self._lent[name] = size
        yield f"{wire.ROOT}/inbox/{name}"

    def _make_room(self, size: int) -> list[str]:
        removed = []
        for name in list(self._lent):
            if not _is_digest(name) or sum(self._lent.values()) + size > self._max_bytes // 2:
                del self._lent[name]
                removed.append(name)
        return removed

    @contextlib.asynccontextmanager
    async def collect(self, into: Path) -> AsyncIterator[str]:
        name, action = uuid.uuid4().hex, f"receive {into.name} from the sandbox"
        try:
            try:
                yield f"{wire.ROOT}/outbox/{name}"
            except (SandboxError, TransferError) as error:
                if "File too large" in str(error):
                    raise SandboxError(
                        f"Could not {action}: it is larger than sandbox.disk_mb allows."
                    ) from None
                raise
            with explained(action):
                async with self._mirror.received("outbox", [name], self._max_bytes) as drafts:
                    if name not in drafts:
                        raise OSError("the sandbox did not write it")
                    await asyncio.to_thread(shutil.move, drafts[name], into)
        finally:
            if self._link.alive:
                with contextlib.suppress(SandboxError, OSError):
                    await self._mirror.send("outbox", {}, [name])

    async def attach(self, source: Path, name: str) -> None:
        await attach(source, self._thread, name)


def _is_digest(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{32}", name))


def _holds_bytecode(packet: Path) -> bool:
    """Another version's bytecode may crash Python, or worse, run and do something else."""
    with packet.open("rb") as file:
        if b'{"pickle":' not in file.read(64):
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return content.find(b"CodeType") >= 0
