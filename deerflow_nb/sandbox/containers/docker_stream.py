"""Docker's SDK hands over a blocking socket, TLS socket, SSH channel or named pipe. Two threads tend it."""

import asyncio
import contextlib
import selectors
import socket
import ssl
import struct
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from deerflow_nb.sandbox.containers.wire import CHUNK_BYTES
from deerflow_nb.sandbox.transport import MAX_COMPLAINT_BYTES

_HEADER = struct.Struct("!BxxxI")
_STDOUT = 1

T = TypeVar("T")


class DockerStream:
    def __init__(
        self, given: Any, far: socket.socket, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ):
        self.complaints = b""
        self._given = given  # it closes the connection when it is collected
        self._engine = given._sock if isinstance(given, socket.SocketIO) else given  # type: ignore[attr-defined]
        self._engine.settimeout(0 if isinstance(self._engine, ssl.SSLSocket) else None)
        self._tls = threading.Lock()
        self._far, self._reader, self._writer = far, reader, writer
        threading.Thread(target=self._tend, name="deerflow-docker", daemon=True).start()

    @classmethod
    async def over(cls, given: object) -> "DockerStream":
        near, far = socket.socketpair()
        for end in (near, far):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, CHUNK_BYTES)
        return cls(given, far, *await asyncio.open_connection(sock=near, limit=CHUNK_BYTES))

    async def send(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)
            await self._writer.drain()

    async def receive(self) -> bytes:
        return await self._reader.read(CHUNK_BYTES)

    async def close(self) -> None:
        self._writer.transport.abort()

    def _tend(self) -> None:
        (outward := threading.Thread(target=self._outward, name="deerflow-docker", daemon=True)).start()
        with contextlib.suppress(Exception):  # each kind of connection fails in its own way
            while data := self._far.recv(CHUNK_BYTES):
                while data:
                    data = data[self._patiently(self._engine.send, data) :]
        with contextlib.suppress(Exception), self._tls:
            self._engine.shutdown(socket.SHUT_RDWR)
        outward.join()
        for connection in (self._far, self._given, self._engine):
            with contextlib.suppress(Exception):
                connection.close()

    def _outward(self) -> None:
        unread = bytearray()
        with contextlib.suppress(Exception):
            while data := self._patiently(self._engine.recv, CHUNK_BYTES):
                unread += data
                if output := self._unframe(unread):
                    self._far.sendall(output)
        with contextlib.suppress(OSError):
            self._far.shutdown(socket.SHUT_WR)

    def _unframe(self, unread: bytearray) -> bytearray:
        output = bytearray()
        while len(unread) >= _HEADER.size:
            stream, size = _HEADER.unpack_from(unread)
            if len(unread) < (end := _HEADER.size + size):
                break
            if stream == _STDOUT:
                output += unread[_HEADER.size : end]
            else:
                self.complaints = (self.complaints + unread[_HEADER.size : end])[:MAX_COMPLAINT_BYTES]
            del unread[:end]
        return output

    def _patiently(self, action: Callable[[Any], T], argument: Any) -> T:
        """One TLS connection must never be read and written at the same moment."""
        if not isinstance(self._engine, ssl.SSLSocket):
            return action(argument)
        while True:
            try:
                with self._tls:
                    return action(argument)
            except ssl.SSLWantReadError:
                wanted = selectors.EVENT_READ
            except (ssl.SSLWantWriteError, BlockingIOError):
                wanted = selectors.EVENT_WRITE
            with selectors.DefaultSelector() as selector:  # select() fails in a kernel with many files open
                selector.register(self._engine, wanted)
                selector.select(1)
