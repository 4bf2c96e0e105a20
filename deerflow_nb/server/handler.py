"""The one handler: it finds the route, checks who asks, and calls the client off the event loop."""

import asyncio
import shutil
import tempfile
import unicodedata
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

import msgspec
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import ensure_async
from tornado import web
from tornado.http1connection import HTTP1Connection
from tornado.iostream import StreamClosedError

from deerflow_nb import errors
from deerflow_nb.server import streams
from deerflow_nb.server.route import PREFIX, Route
from deerflow_nb.server.routes import ROUTES

T = TypeVar("T")

MAX_JSON_BYTES, MAX_NAME_BYTES, CHUNK_BYTES = 5_000_000, 200, 1 << 20
_STATUS = (
    (errors.NotFoundError, 404),
    (errors.UsageError, 400),
    (errors.ConfigError, 409),
    (errors.ModelError, 502),
    (errors.DeerFlowError, 503),
)
_NOT_ARGUMENTS = {"notebook", "folder", "token", "_xsrf", "no_track_activity"}
_SHOWN = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml", "text/html", "text/plain")
# With no `allow-scripts` and no `allow-same-origin`, a file can neither run nor reach Jupyter or the network.
_FILE_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"


@dataclass
class Workers:
    """Two pools, so that slow work such as an export never holds up a list or a stream."""

    reading: Executor
    working: Executor


class Refusal(web.HTTPError):
    """Its text goes to the caller, and never through a format string or into the log."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status)
        self.message = message


@web.stream_request_body
class Handler(APIHandler):
    def initialize(self, workers: Workers) -> None:
        self.workers, self.gone = workers, False
        self._body = bytearray()
        self._upload: Path | None = None
        self._failed_write: OSError | None = None
        self._called = False

    async def prepare(self) -> None:  # type: ignore[override]
        """All that can be refused is refused here, before the body is read."""
        await super().prepare()
        if self.request.method == "OPTIONS" or self._finished:
            return
        if not self.current_user:
            raise Refusal(403, "Log in to Jupyter, or send its token in the Authorization header.")
        self.route, self.arguments = self._find_route()
        action, resource = self.route.action, self.route.resource
        if not await ensure_async(self.authorizer.is_authorized(self, self.current_user, action, resource)):
            raise Refusal(403, f"You may not {action} {resource}. Ask whoever runs this server.")
        if self.route.sends == "file":
            self.check_xsrf_cookie()  # as for Jupyter's own /files/, so that no other site can embed it
        limit = await self.off_loop(self._open_upload) if self.route.upload else MAX_JSON_BYTES
        length = self.request.headers.get("Content-Length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > limit):
            raise Refusal(413, f"This request takes at most {limit // 1_000_000:,} MB. Send less.")
        cast(HTTP1Connection, self.request.connection).set_max_body_size(limit)

    def _find_route(self) -> tuple[Route, dict[str, Any]]:
        path = self.request.path.partition(f"/{PREFIX}/")[2]
        matches = [(route, match) for route in ROUTES if (match := route.pattern.fullmatch(path))]
        for route, match in matches:
            if route.verb == self.request.method:
                return route, {name: unquote(part) for name, part in match.groupdict().items()}
        raise Refusal(405 if matches else 404, "There is no such route. openapi.json lists them.")

    def _open_client(self) -> None:
        from deerflow_nb.server.served import ServedClient

        assert self.serverapp
        place = (self.get_query_argument(name, "", strip=False) for name in ("notebook", "folder"))
        self.client: ServedClient = ServedClient(self.serverapp.root_dir, self.base_url, *place)

    def _open_upload(self) -> int:
        """Returns how large it may be."""
        self._open_client()
        name, limit = (
            _file_name(self.get_query_argument("filename", "")),
            self.client.server_settings.max_upload_mb,
        )
        self._upload = Path(tempfile.mkdtemp(prefix="deerflow-upload-"), name)
        self._upload.touch(mode=0o600)
        if self.gone:
            shutil.rmtree(self._upload.parent)
        return limit * 1_000_000

    async def data_received(self, chunk: bytes) -> None:
        if not self._upload:
            self._body += chunk[: MAX_JSON_BYTES + 1 - len(self._body)]
        elif not self._failed_write:
            try:
                await self.off_loop(_append, self._upload, chunk)
            except OSError as error:
                self._failed_write = error

    async def off_loop(self, work: Callable[..., T], *arguments: Any) -> T:
        pool = (
            self.workers.working if self.route.action == "execute" or self._upload else self.workers.reading
        )
        return await asyncio.get_running_loop().run_in_executor(pool, work, *arguments)

    @web.authenticated
    async def _serve(self) -> None:
        self._called = True
        await self.off_loop(self._read_arguments)
        try:
            if self.route.sends == "json":
                await self._send_json()
            elif self.route.sends == "file":
                await self._send_file(*await self.off_loop(self.call))
            else:
                await streams.send(self)
        except StreamClosedError:
            pass

    get = post = put = patch = delete = _serve

    def _read_arguments(self) -> None:
        if self._failed_write:
            raise Refusal(507, f"Cannot store the upload: {self._failed_write.strerror}. Check the disk.")
        if not self._upload:
            self._open_client()
        route, ours = self.route, _NOT_ARGUMENTS | ({"filename"} if self._upload else set())
        # JupyterLab adds a number to each address, to get past caches.
        names = [name for name in self.request.query_arguments if name not in ours and not name.isdigit()]
        if route.takes_json and names:
            raise errors.UsageError(f"Send `{names[0]}` in the JSON body, not in the query.")
        try:
            if route.takes_json:
                request = msgspec.json.decode(self._body or b"{}", type=route.request)
            else:
                query = {name: self.get_query_argument(name) for name in names}
                request = msgspec.convert(query, route.request, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            problem = str(error).replace("`$.", "`") if isinstance(error, msgspec.DecodeError) else "Bad JSON"
            raise errors.UsageError(f"{problem}. openapi.json says what this route takes.") from None
        self.arguments |= msgspec.structs.asdict(request) | (
            {route.upload: self._upload} if self._upload else {}
        )

    def call(self, **changed: Any) -> Any:
        return self.client.answer(self.route, self.arguments | changed)

    async def _send_json(self) -> None:
        def encoded() -> bytes | None:
            if (result := self.call()) is None and self.route.result is not type(None):
                raise errors.NotFoundError("There is none of that name. Check it against the list.")
            return None if result is None else streams.to_json(result)

        body = await self.off_loop(encoded)
        self.set_status(204 if body is None else 200)
        self.set_header("Cache-Control", "no-store")
        self.finish(body)

    async def _send_file(self, content: bytes, kind: str) -> None:
        name = quote(self.arguments["path"].rpartition("/")[2], safe="")
        shown = kind in _SHOWN
        kind = f"{kind}; charset=utf-8" if kind.startswith("text/") else kind
        self.set_header("Content-Type", "text/plain" if "script" in kind else kind)
        self.set_header("Content-Length", len(content))
        self.set_header(
            "Content-Disposition", f"{'inline' if shown else 'attachment'}; filename*=utf-8''{name}"
        )
        self.set_header("Content-Security-Policy", _FILE_POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")
        await self.flush()
        for start in range(0, len(content), CHUNK_BYTES):
            self.write(content[start : start + CHUNK_BYTES])
            await self.flush()

    def compute_etag(self) -> None:
        """Nothing here is cached, and hashing a large answer would hold up the loop."""

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", (None, None))[1]
        if not self._called:  # the body is unread, so Tornado hangs up, and the caller must know
            self.set_header("Connection", "close")
        if isinstance(error, errors.DeerFlowError):
            self.set_status(next(status for kind, status in _STATUS if isinstance(error, kind)))
            name = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
            message = str(error).replace(f"{self._upload.parent}/", "") if self._upload else str(error)
        elif isinstance(error, web.HTTPError):
            name, message = "HTTPError", error.message if isinstance(error, Refusal) else str(error)
        else:
            name, message = "InternalError", "The request failed. The Jupyter server's log says why."
        self.finish(streams.to_json({"message": message, "error": name}))

    def log_exception(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if not isinstance(error, errors.DeerFlowError | Refusal):
            super().log_exception(kind, error, traceback)

    def on_connection_close(self) -> None:
        super().on_connection_close()
        self.gone = True
        if not self._called:  # otherwise the method may be reading the upload
            self.on_finish()

    def on_finish(self) -> None:
        if self._upload:
            self.workers.working.submit(shutil.rmtree, self._upload.parent, ignore_errors=True)


def _file_name(given: str) -> str:
    unfit = any(letter in "/\\" or unicodedata.category(letter) in ("Cc", "Cs") for letter in given)
    if unfit or given in ("", ".", "..") or len(given.encode()) > MAX_NAME_BYTES:
        raise errors.UsageError(
            f"Give `filename` in the query: a name of up to {MAX_NAME_BYTES} bytes, with no folder."
        )
    return given


def _append(path: Path, chunk: bytes) -> None:
    with path.open("ab") as file:
        file.write(chunk)
