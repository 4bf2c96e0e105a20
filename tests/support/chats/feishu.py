import json
import re

from aiohttp import web

from support.chats.base import RETRY_SECONDS, Chat, Sent, Upload
from support.waiting import until

APP_ID, SECRET, TOKEN = "cli_loopback", "loopbackOnlySecret0123456789", "t-loopback0123456789"
METHOD, HEADERS, PAYLOAD = 4, 5, 8  # fields of a frame, which is a protobuf message


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _encoded(fields):
    return b"".join(
        _varint(n << 3) + _varint(v) if isinstance(v, int) else _varint(n << 3 | 2) + _varint(len(v)) + v
        for n, v in fields
    )


def _decoded(data):
    stream = iter(data)

    def varint(first):
        return first if first < 128 else first & 127 | varint(next(stream)) << 7

    for byte in stream:
        tag, value = varint(byte), varint(next(stream))
        yield tag >> 3, bytes(next(stream) for _ in range(value)) if tag & 7 == 2 else value


def _refusal(code, message, status=400, **more):
    return web.json_response({"code": code, "msg": message}, status=status, **more)


def _success(**data):
    return web.json_response({"code": 0, "msg": "success", "data": data})


class Feishu(Chat):
    name, secrets = "feishu", (SECRET, TOKEN)
    ada, bo, stranger, group = "ou_ada", "ou_bo", "ou_zed", "oc_team"

    def __init__(self):
        self._chats, self._incoming, self.token = {}, {}, TOKEN
        super().__init__()

    def settings(self):
        return {"app_id": APP_ID, "app_secret": SECRET, "domain": self.url}

    def routes(self):
        return [
            web.post("/callback/ws/endpoint", self._endpoint),
            web.get("/ws", self._link),
            web.post("/open-apis/auth/v3/tenant_access_token/internal", self._token),
            web.route("*", "/open-apis/{path:.*}", self._api),
        ]

    def say(self, user, text, files=None, group=False, thread="", **more):
        """A file is a message of its own, with no words."""
        contents = [
            ("file", {"file_key": self.store(data), "file_name": n}) for n, data in (files or {}).items()
        ]
        for kind, content in [*contents, ("text", {"text": "@_user_1 " * group + text})]:
            identity, chat = f"om_{next(self.numbers)}", self.group if group else f"oc_{user}"
            self._chats[thread or identity] = chat
            message = {"message_id": identity, "chat_id": chat, "chat_type": "group" if group else "p2p"}
            message |= {"message_type": kind, "content": json.dumps(content)}
            message |= {"root_id": thread, "thread_id": f"omt_{thread}"} if thread else {}
            message["mentions"] = [{"key": "@_user_1", "id": {"open_id": "ou_bot"}, "name": "Deer"}] * group
            event = {
                "sender": {"sender_id": {"open_id": user}, "sender_type": "user"},
                "message": message | more,
            }
            self.deliver(event)
        return event

    def deliver(self, event):
        """In two frames, as a large event comes."""
        identity = f"frame{next(self.numbers)}"
        header = {"event_id": identity, "event_type": "im.message.receive_v1", "token": "", "app_id": APP_ID}
        payload = json.dumps({"schema": "2.0", "header": header, "event": event}).encode()
        for seq, part in enumerate((payload[:50], payload[50:])):
            headers = {"type": "event", "message_id": identity, "trace_id": "t", "sum": "2", "seq": str(seq)}
            pairs = [(HEADERS, _encoded([(1, k.encode()), (2, v.encode())])) for k, v in headers.items()]
            frame = _encoded([(1, 1), (2, 1), (3, 7), (METHOD, 1), *pairs, (PAYLOAD, part)])
            self.call(self.connected().send_bytes(frame))
        until(lambda: identity in self.acknowledged)

    async def _endpoint(self, request):
        if await request.json() != {"AppID": APP_ID, "AppSecret": SECRET}:
            return _refusal(514, "auth failed", 200)
        timing = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 0, "PingInterval": 90}
        return _success(
            URL=f"{self.url.replace('http', 'ws')}/ws?device_id=1&service_id=7", ClientConfig=timing
        )

    async def _link(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        self.socket, self.connections = socket, self.connections + 1
        async for message in socket:
            fields = list(_decoded(message.data))
            headers = dict(dict(_decoded(value)).values() for number, value in fields if number == HEADERS)
            if dict(fields)[METHOD] == 1 and json.loads(dict(fields)[PAYLOAD])["code"] == 200:
                self.acknowledged.append(headers[b"message_id"].decode())
        return socket

    async def _token(self, request):
        if await request.json() != {"app_id": APP_ID, "app_secret": SECRET}:
            return _refusal(10014, "app secret invalid", 200)
        return web.json_response({"code": 0, "msg": "ok", "tenant_access_token": self.token, "expire": 7200})

    async def _api(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return _refusal(99991663, "Invalid access token for authorization")
        key = f"key_{next(self.numbers)}"
        match request.method, *request.match_info["path"].split("/"):
            case "GET", "bot", "v3", "info":
                return web.json_response({"code": 0, "msg": "ok", "bot": {"open_id": "ou_bot"}})
            case "GET", "im", "v1", "messages", _, "resources", stored:
                self.require(request.query["type"] in ("file", "image"), "a resource has a type")
                return self.hand_over(stored)
            case "POST", "im", "v1", "images":
                form = await request.post()
                self.require(form["image_type"] == "message", "an image has a type")
                self._incoming[key] = form["image"].filename, form["image"].file.read(), True
                return _success(image_key=key)
            case "POST", "im", "v1", "files":
                form = await request.post()
                self.require(form["file_type"] == "stream", "a file has a type")
                self._incoming[key] = form["file_name"], form["file"].file.read(), False
                return _success(file_key=key)
            case "POST", "im", "v1", "messages":
                self.require(request.query["receive_id_type"] == "chat_id", "the id's type is given")
                return await self._send(request, (await request.json())["receive_id"], "")
            case "POST", "im", "v1", "messages", root, "reply":
                self.require((await request.json())["reply_in_thread"], "a reply stays in its thread")
                return await self._send(request, self._chats[root], root)
            case "PUT", "im", "v1", "messages", identity:
                self.require(len(edits := self.message(identity).edits) < 20, "a message has 20 edits")
                edits.append(self._read(json.loads((await request.json())["content"]))[0])
                return _success()
        self.require(False, f"there is no {request.path}")

    async def _send(self, request, chat, thread):
        if chat == "oc_gone":
            return _refusal(230002, "Bot/User can NOT be out of the chat")
        if self.is_limited(chat):
            wait = {"x-ogw-ratelimit-limit": "5", "x-ogw-ratelimit-reset": str(RETRY_SECONDS)}
            return _refusal(99991400, "request trigger frequency limit", 429, headers=wait)
        self.require(len(await request.read()) <= 30_000, "a post's request has at most 30 KB")
        body, identity = await request.json(), f"om_{next(self.numbers)}"
        content, kind = json.loads(body["content"]), body["msg_type"]
        if kind == "post":
            self.messages.append(Sent(identity, chat, thread, *self._read(content)))
        else:
            self.uploads.append(Upload(chat, thread, *self._incoming.pop(content[f"{kind}_key"])))
        return _success(message_id=identity)

    def _read(self, content):
        parts = [part for line in content["zh_cn"]["content"] for part in line]
        self.require(all(part["tag"] in ("text", "a", "code_block") for part in parts), "no markup is parsed")
        prose = "".join(part["text"] for part in parts if part["tag"] != "code_block")
        self.require(not re.search(r"<at\b|://|\w\.com", prose), "there is nothing to mention or preview")
        return "".join(part["text"] for part in parts), [part["href"] for part in parts if "href" in part]
