"""Carries connections from a loopback port on this machine to a web app in the container."""

import asyncio
import contextlib
import functools
import itertools
import re
import secrets

from deerflow_nb.sandbox.containers import wire
from deerflow_nb.sandbox.containers.link import Link

MAX_APPS = 8
PATIENCE_SECONDS = 10
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\nUse the link in the card.\n"


class Apps:
    def __init__(self, link: Link) -> None:
        self._link = link
        # A browser sends Jupyter's cookies to every port of `localhost`, so an app gets a name of its own.
        # That the name is secret also keeps out this machine's other users.
        self._host = f"{secrets.token_hex(16)}.localhost"
        self._servers: dict[int, asyncio.Server] = {}
        self._browsers: dict[int, asyncio.StreamWriter] = {}
        self._numbers = itertools.count(1)
        link.on_app = self._to_browser
        link.life.add_done_callback(lambda _: self._close())

    async def open_new(self) -> dict[int, str]:
        urls = {}
        for port in sorted(set(await self._link.ask(list[int], "ports")) - self._servers.keys()):
            if len(self._servers) < MAX_APPS and 0 < port < 65536:
                server = await asyncio.start_server(functools.partial(self._serve, port), "127.0.0.1", 0)
                self._servers[port] = server
                urls[port] = f"http://{self._host}:{server.sockets[0].getsockname()[1]}/"
        return urls

    async def _serve(self, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            data = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), PATIENCE_SECONDS)
            hosts = re.findall(rb"(?i)\r\nhost: *([^:\r]*)", data)
            if len(hosts) != 1 or not secrets.compare_digest(hosts[0], self._host.encode()):
                writer.write(_REFUSAL)
                return
            self._browsers[number := next(self._numbers)] = writer
            try:
                await self._link.send(wire.frame(wire.APP, str(port).encode(), number))
                while data:
                    await self._link.send(wire.frame(wire.APP, data, number))
                    data = await reader.read(1 << 16)
            finally:
                del self._browsers[number]
                self._link.post(wire.frame(wire.APP, number=number))

    async def _to_browser(self, number: int, data: bytes) -> None:
        if (writer := self._browsers.get(number)) and not writer.is_closing():
            if not data:
                return writer.close()
            try:
                writer.write(data)
                await asyncio.wait_for(writer.drain(), PATIENCE_SECONDS)
            except OSError:  # a browser that stops reading must not hold up the stream
                writer.transport.abort()

    def _close(self) -> None:
        for server in self._servers.values():
            server.close()
        for writer in self._browsers.values():
            writer.close()
