import asyncio
import itertools
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

from support.waiting import until

RETRY_SECONDS = 1


@dataclass
class Sent:
    id: str
    chat: str
    thread: str
    text: str
    links: list
    edits: list = field(default_factory=list)


@dataclass
class Upload:
    chat: str
    thread: str
    name: str
    content: bytes
    picture: bool = False


class Chat:
    """`say` gives back the event, which `deliver` sends again."""

    def __init__(self):
        self.messages, self.uploads, self.downloads, self.violations, self.acknowledged = [], [], [], [], []
        self.stored, self.connections, self.socket = {}, 0, None
        self.limit_next, self.limited, self._closed_until = 0, 0, {}
        self.numbers = itertools.count(1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.call(self._start())

    async def _start(self):
        app = web.Application(client_max_size=10**8)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def call(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(60)

    def close(self):
        self.call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def require(self, condition, rule):
        if not condition:
            self.violations.append(rule)
            raise web.HTTPBadRequest(text=rule)

    def is_limited(self, chat):
        self.require(
            time.monotonic() >= self._closed_until.get(chat, 0), "sent again before the wait was over"
        )
        if not self.limit_next:
            return False
        self.limit_next, self.limited = self.limit_next - 1, self.limited + 1
        self._closed_until[chat] = time.monotonic() + RETRY_SECONDS - 0.05
        return True

    def store(self, content):
        self.stored[key := f"file{next(self.numbers)}"] = content
        return key

    def hand_over(self, key):
        self.downloads.append(key)
        return web.Response(body=self.stored[key])

    def message(self, identity):
        return next(message for message in self.messages if message.id == str(identity))

    def connected(self):
        return until(lambda: self.socket is not None and not self.socket.closed and [self.socket])[0]

    def drop(self):
        before = self.connections
        self.call(self.connected().close())
        until(lambda: self.connections > before)

    def heard(self, words, count=1):
        """Waits for the `count`th message with these words."""
        return until(lambda: [message for message in self.messages if words in message.text][count - 1 :])[0]

    def uploaded(self, name, count=1):
        return until(lambda: [upload for upload in self.uploads if upload.name == name][count - 1 :])[0]
