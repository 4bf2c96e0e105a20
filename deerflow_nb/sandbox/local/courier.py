"""Bulk bytes on one machine: hard links inward, and a FIFO outward."""

import asyncio
import contextlib
import errno
import fcntl
import os
import select
import sys
import uuid
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.placing import attach, explained, link_or_copy

CHUNK_BYTES = 1 << 20


class LocalCourier:
    def __init__(self, folders: Folders, max_bytes: int) -> None:
        self._folders = folders
        self._max_bytes = max_bytes

    @contextlib.asynccontextmanager
    async def lend(self, source: Path) -> AsyncIterator[str]:
        link = self._folders.inbox / uuid.uuid4().hex
        try:
            with explained(f"hand {source.name} to the sandbox"):
                await asyncio.to_thread(link_or_copy, source, link)
            yield str(link)
        finally:
            link.unlink(missing_ok=True)

    async def attach(self, source: Path, name: str) -> None:
        await attach(source, self._folders.thread, name)

    @contextlib.asynccontextmanager
    async def collect(self, into: Path) -> AsyncIterator[str]:
        """The sandbox only ever holds a pipe, so it has no way to touch the file afterwards."""
        fifo = self._folders.outbox / uuid.uuid4().hex
        draft = into.with_name(f".{fifo.name}")
        with contextlib.ExitStack() as cleanup:
            with explained(f"receive {into.name} from the sandbox"):
                cleanup.callback(fifo.unlink, missing_ok=True)
                cleanup.callback(draft.unlink, missing_ok=True)
                receiver = _Receiver(fifo, draft, self._max_bytes)
            # Its own thread: in a busy shared pool it would leave the worker blocked on the pipe.
            pool = ThreadPoolExecutor(1, "deerflow-receive")
            receiving = asyncio.wrap_future(pool.submit(receiver.run))
            pool.shutdown(wait=False)
            try:
                yield str(fifo)
            finally:
                receiver.finish()
                error = await asyncio.shield(receiving)
            with explained(f"receive {into.name} from the sandbox"):
                if error:
                    raise error
                draft.replace(into)


class _Receiver:
    """Copies from a FIFO to a new file until told that the worker has answered."""

    def __init__(self, fifo: Path, file: Path, max_bytes: int) -> None:
        self._room = max_bytes
        self._file = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            os.mkfifo(fifo, 0o600)
            # As a writer too, so that it never reads as ended.
            self._fifo = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)
        except OSError:
            os.close(self._file)
            raise
        self._finished, self._finish = os.pipe()
        if sys.platform == "linux":
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._fifo, fcntl.F_SETPIPE_SZ, CHUNK_BYTES)

    def finish(self) -> None:
        os.write(self._finish, b".")
        os.close(self._finish)

    def run(self) -> OSError | None:
        poll = select.poll()
        poll.register(self._fifo, select.POLLIN)
        poll.register(self._finished, select.POLLIN)
        error = None
        try:
            while True:
                ready = dict(poll.poll())
                if self._fifo not in ready or (error and self._finished in ready):
                    return error
                try:
                    if error:
                        os.read(self._fifo, CHUNK_BYTES)  # lets the worker finish, and keep its variables
                    else:
                        self._copy_some()
                except BlockingIOError:
                    continue
                except OSError as problem:
                    error = problem
        finally:
            for descriptor in (self._fifo, self._file, self._finished):
                os.close(descriptor)

    def _copy_some(self) -> None:
        if sys.platform == "linux":  # one copy, where reading and writing make two
            self._room -= os.splice(self._fifo, self._file, CHUNK_BYTES, flags=os.SPLICE_F_NONBLOCK)
        else:
            data = memoryview(os.read(self._fifo, CHUNK_BYTES))
            self._room -= len(data)
            while data:
                data = data[os.write(self._file, data) :]
        if self._room < 0:
            raise OSError(errno.EFBIG, "it is larger than sandbox.disk_mb allows")
