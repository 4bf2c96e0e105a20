"""The servers of this process. Every coroutine here runs on the background loop."""

import asyncio
import functools
import importlib
import importlib.util
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deerflow_nb.config.mcp import McpServer
from deerflow_nb.mcp import catalog
from deerflow_nb.mcp.catalog import Listed, RemoteTool
from deerflow_nb.mcp.faults import McpError, McpTimeout
from deerflow_nb.mcp.results import Result, read_result

if TYPE_CHECKING:
    from deerflow_nb.mcp.connection import Connection

NEEDS_SDK = "MCP servers need one more package. Run: pip install 'mcp>=2.4'"
REST_SECONDS = 300  # for which a server that hung at its start does not hold up further runs
SUSPECT_SECONDS = 3  # for a server to show that it is not stuck in a call that was cancelled


class Hub:
    def __init__(self) -> None:
        self._links: dict[Path, _Link] = {}
        self._wanted: dict[str, set[Path]] = {}

    async def tools(
        self, servers: Mapping[str, McpServer], *, taken: Collection[str] = (), scope: str = ""
    ) -> tuple[list[RemoteTool], list[str]]:
        """The tools of the enabled servers, under names not in `taken`, and a line for each that failed.

        `servers` are all that `scope`, such as a folder, has now. A server that no scope has any more closes.
        """
        enabled = [server for server in servers.values() if server.enabled]
        self._wanted[scope] = set(map(catalog.listing_path, enabled))
        for key, link in self._links.items():
            if not any(key in keys for keys in self._wanted.values()):
                link.retire()
        return await self._gather(enabled, taken, live=False)

    async def check(self, server: McpServer) -> tuple[list[RemoteTool], list[str]]:
        """As `tools`, but from the server itself, whatever is remembered of it."""
        return await self._gather([server], (), live=True)

    async def call(self, server: McpServer, tool: RemoteTool, arguments: dict[str, Any]) -> Result:
        """Never raises for the server's faults, and never sends a call twice. Ask first if `tool.asks`."""
        link = self._link(server)
        try:
            with link.in_use():
                connection, listing = await link.open(server)
                now = next((item for item in listing if item.name == tool.remote_name), None)
                if now is None:
                    raise McpError(f"no longer offers `{tool.remote_name}`.")
                if catalog.asks(server, now) and not tool.asks:
                    raise McpError(f"no longer marks `{now.name}` read-only. The next run will ask first.")
                try:
                    reply = await connection.call_tool(now.name, arguments, server.tool_call_timeout)
                except McpTimeout as error:
                    link.retire()
                    raise McpError(f"{error} The call may still have taken effect.") from None
        except McpError as error:
            return Result(_problem(server, error), is_error=True)
        return await asyncio.to_thread(read_result, reply, connection.secrets)

    async def close(self) -> None:
        """Not needed at exit: servers end with the process."""
        links, self._links = self._links.values(), {}
        await asyncio.gather(*(link.close() for link in links))

    def _link(self, server: McpServer) -> "_Link":
        return self._links.setdefault(catalog.listing_path(server), _Link())

    async def _gather(
        self, servers: list[McpServer], taken: Collection[str], live: bool
    ) -> tuple[list[RemoteTool], list[str]]:
        if servers and not importlib.util.find_spec("mcp"):
            return [], [NEEDS_SDK]
        problems: dict[str, str] = {}

        async def listing(server: McpServer) -> tuple[McpServer, list[Listed]]:
            try:
                return server, await self._link(server).listing(server, live)
            except McpError as error:
                problems[server.name] = _problem(server, error)
                return server, []

        tools = catalog.named(await asyncio.gather(*map(listing, servers)), taken)
        return tools, [problems[name] for name in sorted(problems)]


class _Link:
    """One server through its starts and restarts."""

    def __init__(self) -> None:
        self._connection: Connection | None = None
        self._opening: asyncio.Task[tuple[Connection, list[Listed]]] | None = None
        self._users = 0
        self._retiring = False
        self._suspect = False
        self._hung = (0.0, 0.0, "")  # until when it rests, the time it was given, and the message

    async def listing(self, server: McpServer, live: bool) -> list[Listed]:
        if not live:
            if (known := await asyncio.to_thread(catalog.remembered, server)) is not None:
                return known
            until, given, message = self._hung
            if time.monotonic() < until and server.session_init_timeout <= given:
                raise McpError(message)
        with self.in_use():
            return (await self.open(server))[1]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        except asyncio.CancelledError:
            self._suspect = True
            raise
        finally:
            self._users -= 1
            if self._retiring:
                self.retire()

    def retire(self) -> None:
        """Close as soon as no call is under way."""
        self._retiring = self._users > 0
        if not self._retiring:
            if self._opening:
                self._opening.cancel()
                self._opening = None
            if self._connection:
                self._connection.close()

    async def close(self) -> None:
        self.retire()
        if self._connection:
            self._connection.close()
            await self._connection.held

    async def open(self, server: McpServer) -> "tuple[Connection, list[Listed]]":
        """A connection that has just answered, or is busy with another call. Callers share one attempt."""
        busy = self._users > 1 and self._connection and not self._connection.ended
        if self._opening is None or (self._opening.done() and not busy):
            self._opening = asyncio.create_task(self._open(server))
            self._opening.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._opening)

    async def _open(self, server: McpServer) -> "tuple[Connection, list[Listed]]":
        # Listing is harmless to repeat, so it is what finds out that a server has died since the last call.
        suspect, self._suspect = self._suspect, False
        if self._connection and not self._connection.ended:
            with suppress(McpError):
                return await self._list(self._connection, server, hurry=suspect)
        try:
            module = await asyncio.to_thread(importlib.import_module, "deerflow_nb.mcp.connection")
        except ImportError:
            raise McpError(f"cannot be used. {NEEDS_SDK}") from None
        self._connection = connection = module.Connection(server)
        try:
            return await self._list(connection, server)
        except McpTimeout as error:
            self._hung = (time.monotonic() + REST_SECONDS, server.session_init_timeout, str(error))
            raise

    async def _list(
        self, connection: "Connection", server: McpServer, hurry: bool = False
    ) -> "tuple[Connection, list[Listed]]":
        try:
            listing = await connection.list_tools(SUSPECT_SECONDS if hurry else server.session_init_timeout)
        except McpError:
            connection.close()
            raise
        await asyncio.to_thread(catalog.remember, server, listing)
        return connection, listing


def _problem(server: McpServer, error: McpError) -> str:
    return f"MCP server `{server.name}` {error}"


@functools.cache
def _hub(process: int) -> Hub:
    return Hub()


def shared_hub() -> Hub:
    return _hub(os.getpid())  # a forked child has none of its parent's connections
