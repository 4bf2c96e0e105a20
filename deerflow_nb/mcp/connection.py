"""One session with one server. Importing this loads the SDK."""

import asyncio
import contextvars
import logging
import os
import tempfile
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from deerflow_nb.config.mcp import McpServer, secrets_of
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.mcp.catalog import Listed
from deerflow_nb.mcp.faults import TOO_LARGE, McpError, McpTimeout
from deerflow_nb.mcp.oauth import Tokens
from deerflow_nb.mcp.transports import transport

MAX_TOOLS = 2000
MAX_DESCRIPTION = 2000
MAX_LOG_BYTES = 1_000_000

T = TypeVar("T")

# The SDK logs tracebacks, with URLs in them, that would land in some cell. Other users of it keep theirs.
_ours = contextvars.ContextVar("deerflow_mcp", default=False)
for _name in list(logging.root.manager.loggerDict):
    if _name.startswith("mcp.") or _name in ("client", "httpx2"):
        logging.getLogger(_name).addFilter(lambda record: not _ours.get())


class Connection:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._tokens = Tokens(server.oauth) if server.oauth else None
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed by `_hold`
        self._client: asyncio.Future[Client] = asyncio.Future()
        self._failure: asyncio.Future[str] = asyncio.Future()
        self._scope = anyio.CancelScope()
        self.held = asyncio.create_task(self._hold(), context=contextvars.Context())

    @property
    def ended(self) -> bool:
        return self._failure.done()

    @property
    def secrets(self) -> Secrets:
        return Secrets([*secrets_of({"": self._server}), *tuple(self._tokens.issued if self._tokens else ())])

    def close(self, cause: BaseException | None = None) -> None:
        """Returns at once; `held` finishes when the server has gone."""
        if not self.ended:
            self._failure.set_result(self._explain(cause or McpError("was closed. Try again.")))
            self._scope.cancel()

    async def list_tools(self, seconds: float) -> list[Listed]:
        if not self._log.closed and self._log.tell() > MAX_LOG_BYTES:
            self._log.truncate(self._log.seek(0))
        return await self._ask(self._list, seconds, "session_init_timeout")

    async def call_tool(self, name: str, arguments: dict[str, Any], seconds: float) -> dict[str, Any]:
        result = await self._ask(
            lambda client: client.call_tool(name, arguments), seconds, "tool_call_timeout"
        )
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def _hold(self) -> None:
        """The SDK's contexts must be entered and left by one task, which outlives any caller."""
        _ours.set(True)
        with self._log, self._scope:
            # The older handshake goes first, because the newer one's probe crashes servers built on old SDKs.
            for mode in ("legacy", "auto"):
                streams = transport(self._server, self._log, self._tokens, self.close)
                try:
                    # A result that strays from its schema is still of use.
                    async with Client(streams, mode=mode, cache=None, validate_tool_results=False) as client:
                        self._client.set_result(client)
                        await anyio.sleep_forever()
                except Exception as error:
                    cause = _innermost(error)
                    declined = isinstance(cause, MCPError) and not isinstance(cause, ConnectionClosedError)
                    if mode == "auto" or not declined or self._client.done() or self.ended:
                        return self.close(cause)

    async def _list(self, client: Client) -> list[Listed]:
        tools: dict[str, Listed] = {}
        cursor, secrets = None, self.secrets
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                about = secrets.hide(tool.description or tool.title or "")[:MAX_DESCRIPTION]
                read_only = bool(tool.annotations and tool.annotations.read_only_hint)
                tools[tool.name] = Listed(tool.name, about, tool.input_schema, read_only)
            if len(tools) > MAX_TOOLS:
                raise McpError(f"offers over {MAX_TOOLS:,} tools. Set it up to offer fewer.")
            if not (cursor := page.next_cursor):
                break
        return list(tools.values())

    async def _ask(self, request: Callable[[Client], Awaitable[T]], seconds: float, setting: str) -> T:
        async def asking() -> T:
            _ours.set(True)
            return await request(await asyncio.shield(self._client))

        # A task of its own, so that a cancelled caller does not wait while the SDK tells the server.
        task = asyncio.create_task(asking())
        task.add_done_callback(lambda task: task.cancelled() or task.exception())
        either: list[asyncio.Future[Any]] = [task, self._failure]
        try:
            done, _ = await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        error = task.exception() if task in done else None
        if task in done and not error:
            return task.result()
        if isinstance(error, ConnectionClosedError):
            self.close(error)
        if self.ended:
            raise McpError(self._failure.result())
        if error:
            raise McpError(self._explain(error))
        raise McpTimeout(f"did not answer in {seconds:g} s. If it needs longer, raise its `{setting}`.")

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, McpError):
            text = str(error)
        elif isinstance(error, ConnectionClosedError) and self._server.type == "stdio":
            words = self._last_words()
            text = (
                TOO_LARGE
                if TOO_LARGE in words
                else f"stopped. Check its `command` and `args`. {words}".strip()
            )
        elif isinstance(error, ConnectionClosedError | httpx2.HTTPError):  # their messages can quote the URL
            text = f"cannot be reached ({type(error).__name__}). Check that it is running, and its `url`."
        elif isinstance(error, MCPError):
            advice = "" if self._client.done() else " Check its `url` and `type`." * bool(self._server.url)
            text = f"answered with an error: {error.error.message.rstrip('.')}.{advice}"
        else:
            text = f"failed with {type(error).__name__}: {error}"
        return self.secrets.hide(text)[:2000]

    def _last_words(self) -> str:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 20_000))
        words = " ".join(self.secrets.hide(self._log.read().decode(errors="replace")).split())
        return words and f"It last wrote: {words[-500:]}"


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
