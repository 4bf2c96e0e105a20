import asyncio
import json
import re
from contextlib import suppress
from urllib.parse import parse_qsl

from aiohttp import web

from support.chats.base import RETRY_SECONDS, Chat, Sent, Upload
from support.waiting import until

TOKEN = "4242:AAloopback-only_0123456789"
BOT = {"id": 4242, "is_bot": True, "first_name": "Deer", "username": "deer_bot"}


def _refusal(code, description, **more):
    return web.json_response(
        {"ok": False, "error_code": code, "description": description, **more}, status=code
    )


class Telegram(Chat):
    name, secrets = "telegram", (TOKEN,)
    ada, bo, stranger, group = 101, 102, 999, "-100777"

    def __init__(self):
        self._updates, self._changed, self._poll, self.hides_sizes = [], asyncio.Event(), None, False
        super().__init__()

    def settings(self):
        return {"bot_token": TOKEN, "base_url": self.url}

    def routes(self):
        return [
            web.route("*", "/bot{token}/{method}", self._api),
            web.get("/file/bot{token}/{key}", self._file),
        ]

    def say(self, user, text, files=None, group=False, thread="", **more):
        """Several files are an album: a message for each, and the words on the first."""
        chat = {"id": int(self.group), "type": "supergroup"} if group else {"id": user, "type": "private"}
        common = {"from": {"id": user, "is_bot": False, "first_name": "A"}, "chat": chat, "date": 1}
        common |= {"is_topic_message": True, "message_thread_id": int(thread)} if thread else {}
        text = "@deer_bot " * (group is True) + text
        parts = [
            {
                "document": {
                    "file_id": self.store(data),
                    "file_name": name,
                    "file_size": len(data) * (not self.hides_sizes),
                }
            }
            for name, data in (files or {}).items()
        ]
        common |= {"media_group_id": str(next(self.numbers))} if len(parts) > 1 else {}
        parts = [parts[0] | {"caption": text}, *parts[1:]] if parts else [{"text": text}]
        messages = [common | part | {"message_id": next(self.numbers)} | more for part in parts]
        self.deliver(messages)
        return messages

    def deliver(self, messages):
        async def push(message):
            self._updates.append({"update_id": (number := next(self.numbers)), "message": message})
            self._changed.set()
            return number

        numbers = [self.call(push(message)) for message in messages]
        until(lambda: numbers[-1] in self.acknowledged)

    def drop(self):
        async def cut():
            self._poll.transport.abort()

        until(lambda: self._poll)
        before = self.connections
        self.call(cut())
        until(lambda: self.connections > before)

    async def _file(self, request):
        self.require(request.match_info["token"] == TOKEN, "a file needs the token")
        return self.hand_over(request.match_info["key"])

    async def _api(self, request):
        method = request.match_info["method"]
        if request.match_info["token"] != TOKEN:
            return _refusal(401, "Unauthorized")
        body = await request.post() if request.method == "POST" else dict(parse_qsl(await request.text()))
        if body.get("chat_id") == "-404":
            return _refusal(400, "Bad Request: chat not found")
        if body.get("chat_id") == "-502":
            return web.Response(status=502, text="<html>Bad Gateway</html>")
        if "chat_id" in body and self.is_limited(body["chat_id"]):
            return _refusal(429, "Too Many Requests", parameters={"retry_after": RETRY_SECONDS})
        result = (
            await self._get_updates(request, body) if method == "getUpdates" else self._answer(method, body)
        )
        return web.json_response({"ok": True, "result": result})

    async def _get_updates(self, request, body):
        self.require(int(body["timeout"]) > 0, "polling is long")
        self.connections += 1
        while self._updates and self._updates[0]["update_id"] < int(body.get("offset", 0)):
            self.acknowledged.append(self._updates.pop(0)["update_id"])
        if not self._updates:
            self._changed.clear()
            self._poll = request
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), int(body["timeout"]))
            finally:
                self._poll = None
        return self._updates[:100]

    def _answer(self, method, body):
        number, place = next(self.numbers), (body.get("chat_id"), body.get("message_thread_id", ""))
        match method:
            case "getMe":
                return BOT
            case "getFile":
                return {"file_id": body["file_id"], "file_unique_id": "u", "file_path": body["file_id"]}
            case "sendMessage":
                self.messages.append(Sent(str(number), *place, *self._read(body)))
            case "editMessageText":
                message, (text, _) = self.message(body["message_id"]), self._read(body)
                self.require(text != [message.text, *message.edits][-1], "message is not modified")
                message.edits.append(text)
            case "sendPhoto" | "sendDocument":
                file = body.get("photo") or body["document"]
                self.uploads.append(Upload(*place, file.filename, file.file.read(), "photo" in body))
            case _:
                self.require(False, f"there is no method {method}")
        return {"message_id": number, "date": 1, "chat": {"id": int(place[0]), "type": "private"}}

    def _read(self, body):
        text, entities = body["text"], json.loads(body.get("entities", "[]"))
        units = text.encode("utf-16-le")
        self.require(text.strip() and len(units) <= 2 * 4096, "a message has 1 to 4,096 UTF-16 units")
        self.require("parse_mode" not in body, "text is not parsed for markup")
        self.require(json.loads(body["link_preview_options"])["is_disabled"], "previews are off")
        self.require(len(entities) <= 100, "a message has at most 100 entities")
        for entity in entities:
            start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
            self.require(start < end <= len(units) and units[start:end].decode("utf-16-le"), "entities fit")
            if entity["type"] == "pre":
                units = units[:start] + " ".encode("utf-16-le") * entity["length"] + units[end:]
        self.require(not re.search(r"(?<!\w)@\w", units.decode("utf-16-le")), "nobody is mentioned")
        return text, [entity["url"] for entity in entities if "url" in entity]
