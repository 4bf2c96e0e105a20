"""The SDK's three transports, set up for life inside a kernel."""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

import httpx2
import psutil
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from deerflow_nb.config.mcp import McpServer
from deerflow_nb.mcp.faults import MAX_REPLY_BYTES, TOO_LARGE, McpError


@asynccontextmanager
async def transport(
    server: McpServer, log: IO[bytes], auth: httpx2.Auth | None, fail: Callable[[Exception], None]
) -> AsyncIterator[Any]:
    if server.type == "stdio":
        # The SDK's default is sys.stderr, which in a kernel is not a file.
        async with stdio_client(_parameters(server), cast(TextIO, log)) as streams:
            yield streams
    elif server.type == "sse":
        async with sse_client(
            server.url,
            httpx_client_factory=lambda *_, **__: _Http(server, auth, fail),
            max_sse_event_size=MAX_REPLY_BYTES,
        ) as streams:
            yield streams
    else:
        async with (
            _Http(server, auth, fail) as http,
            streamable_http_client(
                server.url, http_client=http, max_sse_event_size=MAX_REPLY_BYTES
            ) as streams,
        ):
            yield streams


def _parameters(server: McpServer) -> StdioServerParameters:
    if not Path(server.cwd).is_dir():
        raise McpError(f"cannot start in {server.cwd}, which is not a folder. Correct its `cwd`.")
    command = [os.path.expanduser(server.command), *server.args]  # noqa: PTH111 (Path would drop a "./")
    if sys.platform != "win32":  # there, the SDK's job object does the guard's work
        guard, packages = Path(__file__).with_name("guard.py"), Path(psutil.__file__).parents[1]
        # -I and -S, so that a PYTHONPATH meant for the server does not reach the guard.
        guarding = (guard, packages, os.getpid(), MAX_REPLY_BYTES, TOO_LARGE)
        command = [sys.executable, "-I", "-S", *map(str, guarding), *command]
    return StdioServerParameters(command=command[0], args=command[1:], env=server.env, cwd=server.cwd)


class _Http(httpx2.AsyncClient):
    """Reports failed requests. The SDK drops their status, and over SSE leaves the caller waiting."""

    def __init__(
        self, server: McpServer, auth: httpx2.Auth | None, fail: Callable[[Exception], None]
    ) -> None:
        # Reads have no limit here: an event stream may be idle for hours, and each request has its own.
        timeout = httpx2.Timeout(server.session_init_timeout, read=None)
        super().__init__(headers=server.headers, auth=auth, timeout=timeout)
        self.event_hooks["response"].append(self._bound)
        self._is_sse, self._fail = server.type == "sse", fail

    async def _bound(self, response: httpx2.Response) -> None:
        """Every way of reading a response goes through `aiter_bytes`, which gives it decompressed."""
        unbounded = response.aiter_bytes
        is_stream = response.headers.get("content-type", "").lower().startswith("text/event-stream")

        async def bounded(chunk_size: int | None = None) -> AsyncIterator[bytes]:
            size = 0
            async with aclosing(unbounded(chunk_size)) as chunks:
                async for chunk in chunks:
                    if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                        self._fail(error := McpError(TOO_LARGE))
                        raise error
                    if is_stream and response.is_success and b"\n" in chunk:  # a message is a line
                        size = len(chunk.rpartition(b"\n")[2])
                    yield chunk

        response.aiter_bytes = bounded  # type: ignore[method-assign,assignment]

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        matters = self._is_sse or request.method == "POST"  # streamable HTTP can do without its GET
        try:
            response = await super().send(request, **options)
        except Exception as error:
            if matters:
                self._fail(error)
            raise
        status = response.status_code
        if matters and status in (401, 403):
            self._fail(McpError(f"refused access (HTTP {status}). Check its `headers` or `oauth`."))
        elif self._is_sse and response.is_error:
            self._fail(McpError(f"answered HTTP {status}. Check its `url` and `type`."))
        return response
