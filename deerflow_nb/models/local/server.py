"""The process that puts the model behind an OpenAI-compatible endpoint on loopback."""

import asyncio
import hmac
import json
from typing import Any

import msgspec
from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler

from deerflow_nb.models.local import wire
from deerflow_nb.models.local.engine import Engine
from deerflow_nb.models.local.messages import Failed, Finished, Listening, Serve
from deerflow_nb.models.local.parent import Parent

_LARGEST_REQUEST_BYTES = 16_000_000


class _Guarded(RequestHandler):
    def initialize(self, orders: Serve, engine: Engine) -> None:
        self.orders = orders
        self.engine = engine

    def prepare(self) -> None:
        # Other users of the machine, and pages in a browser, can reach loopback too.
        offered = self.request.headers.get("Authorization", "")
        if not hmac.compare_digest(offered.encode(), f"Bearer {self.orders.api_key}".encode()):
            self.refuse(401, "invalid_api_key", "The key is not this server's.")

    def refuse(self, status: int, code: str, message: str) -> None:
        self.set_status(status)
        self.finish(wire.error(status, code, message))


class _Models(_Guarded):
    def get(self) -> None:
        model = {"id": self.orders.model_id, "object": "model", "created": 0, "owned_by": "local"}
        self.finish({"object": "list", "data": [model]})


class _Completions(_Guarded):
    _generation: asyncio.Task[Finished | Failed] | None = None
    _streaming = False

    async def post(self) -> None:
        try:
            request = msgspec.json.decode(self.request.body, type=wire.ChatRequest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            return self.refuse(400, "invalid_request", str(error))
        reply = wire.Reply(self.orders.model_id)
        texts: list[str] = []
        on_text = (lambda text: self._send_event(reply.chunk(text))) if request.stream else texts.append
        self._generation = asyncio.create_task(self.engine.generate(request.job(), on_text))
        await asyncio.wait([self._generation])
        if self._generation.cancelled():
            return
        result = self._generation.result()
        if isinstance(result, Failed):
            self._report(result)
        elif request.stream:
            self._send_event(reply.chunk("", result))
            self.write("data: [DONE]\n\n")
        else:
            self.write(reply.whole("".join(texts), result))

    def on_connection_close(self) -> None:
        # Only once: a second cancellation would cut short the engine's tidying up.
        if self._generation and not self._generation.cancelling():
            self._generation.cancel()

    def _report(self, failure: Failed) -> None:
        if failure.code == "context_length_exceeded":
            return self.refuse(400, failure.code, failure.message)
        message = f"The embedded model stopped: {failure.message}. It restarts with the next request."
        if self._streaming:
            self._send_event(wire.error(500, failure.code, message))
        else:
            self.refuse(500, failure.code, message)

    def _send_event(self, body: dict[str, Any]) -> None:
        # Headers wait for the first token, so that a failure before it gets its own status.
        self._streaming = True
        self.set_header("Content-Type", "text/event-stream")
        self.write(f"data: {json.dumps(body)}\n\n")
        self.flush()


async def main() -> None:
    engine: Engine | None = None
    # The worker cannot watch for this process's end while it loads, because it holds the GIL.
    parent = Parent(tidy_up=lambda: engine.unload() if engine else None)
    orders = parent.receive()
    assert isinstance(orders, Serve)
    engine = Engine(orders)
    if failure := await engine.start():
        return parent.send(failure)
    shared = {"orders": orders, "engine": engine}
    application = Application(
        [("/v1/chat/completions", _Completions, shared), ("/v1/models", _Models, shared)]
    )
    sockets = bind_sockets(0, "127.0.0.1")
    HTTPServer(application, max_body_size=_LARGEST_REQUEST_BYTES).add_sockets(sockets)
    parent.send(Listening(sockets[0].getsockname()[1]))
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
