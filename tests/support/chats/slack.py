import html
import json
import re

from aiohttp import web

from support.chats.base import RETRY_SECONDS, Chat, Sent, Upload
from support.waiting import until

BOT_TOKEN, APP_TOKEN = "xoxb-1111-2222-loopbackonly", "xapp-1-A1-3333-loopbackonly"


class Slack(Chat):
    name, secrets = "slack", (BOT_TOKEN, APP_TOKEN)
    ada, bo, stranger, group = "U0ADA", "U0BO", "U0ZED", "C0TEAM"

    def __init__(self):
        self._tickets, self._incoming = set(), {}
        super().__init__()

    def settings(self):
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "base_url": f"{self.url}/api"}

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/link", self._link),
            web.get("/files-pri/{key}", self._file),
            web.post("/upload/{key}", self._upload),
        ]

    def say(self, user, text, files=None, group=False, thread="", **more):
        event = {"user": user, "ts": f"1700000000.{next(self.numbers):06}", "text": html.escape(text, False)}
        if group:
            event |= {"type": "app_mention", "channel": self.group, "text": f"<@U0BOT> {event['text']}"}
        else:
            event |= {"type": "message", "channel": f"D{user}", "channel_type": "im"}
        if files:
            event["files"] = [
                {
                    "name": name,
                    "size": len(data),
                    "url_private_download": f"{self.url}/files-pri/{self.store(data)}",
                }
                for name, data in files.items()
            ]
            event |= {} if group else {"subtype": "file_share"}
        event |= {"thread_ts": thread} if thread else {}
        payload = {"type": "event_callback", "event_id": f"Ev{event['ts']}", "event": event | more}
        self.deliver(payload)
        return payload

    def deliver(self, payload, kind="events_api"):
        envelope = {"envelope_id": f"e{next(self.numbers)}", "type": kind, "payload": payload}
        self.call(self.connected().send_json(envelope | {"accepts_response_payload": False}))
        until(lambda: envelope["envelope_id"] in self.acknowledged)

    async def _link(self, request):
        self.require(request.query["ticket"] in self._tickets, "a connection's address works once")
        self._tickets.remove(request.query["ticket"])
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self.socket, self.connections = socket, self.connections + 1
        async for message in socket:
            self.acknowledged.append(message.json()["envelope_id"])
        return socket

    async def _file(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            raise web.HTTPFound("/signin")
        return self.hand_over(request.match_info["key"])

    async def _upload(self, request):
        name, length = self._incoming[key := request.match_info["key"]]
        self.require(len(content := await request.read()) == length > 0, "a file has the length that it gave")
        self._incoming[key] = name, content
        return web.Response(text=f"OK - {length}")

    async def _api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        body = {**request.query, **body}
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if body.get("channel") == "C0GONE":
            return web.json_response({"ok": False, "error": "channel_not_found"})
        if method.startswith("chat.") and self.is_limited(body["channel"]):
            wait = {"Retry-After": str(RETRY_SECONDS)}
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=wait)
        return web.json_response({"ok": True} | self._answer(method, body))

    def _answer(self, method, body):
        number = str(next(self.numbers))
        match method:
            case "auth.test":
                return {"user_id": "U0BOT", "team_id": "T0"}
            case "apps.connections.open":
                self._tickets.add(number)
                return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={number}"}
            case "chat.postMessage":
                self.require(body["unfurl_links"] is body["unfurl_media"] is False, "previews are off")
                ts = f"1700000000.{number:0>6}"
                self.messages.append(Sent(ts, body["channel"], body.get("thread_ts", ""), *self._read(body)))
                return {"channel": body["channel"], "ts": ts}
            case "chat.update":
                text, links = self._read(body)
                self.require(not links and "://" not in text, "an edit has no address to preview")
                self.message(body["ts"]).edits.append(text)
                return {"ts": body["ts"]}
            case "files.getUploadURLExternal":
                self._incoming[number] = body["filename"], int(body["length"])
                return {"file_id": number, "upload_url": f"{self.url}/upload/{number}"}
            case "files.completeUploadExternal":
                [file] = json.loads(body["files"])
                name, content = self._incoming.pop(file["id"])
                place = body["channel_id"], body.get("thread_ts", "")
                self.uploads.append(Upload(*place, name, content, name.startswith("figure")))
                return {"files": [file]}
        self.require(False, f"there is no method {method}")

    def _read(self, body):
        self.require(0 < len(body["text"].encode()) <= 4000, "text has at most 4,000 characters")
        self.require(not re.search(r"[<>]|@\w|://", body["text"]), "text holds no mention and no link")
        [block] = body["blocks"]
        elements = [element for part in block["elements"] for element in part["elements"]]
        self.require(block["type"] == "rich_text", "blocks are not parsed for markup")
        self.require(
            all(e["type"] in ("text", "link") and e["text"] for e in elements), "only text and links"
        )
        text = "".join(element["text"] for element in elements)
        self.require(len(text) <= 3000, "a block has at most 3,000 characters")
        return text, [element["url"] for element in elements if "url" in element]
