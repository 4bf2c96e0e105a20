"""Feishu and Lark. Events come by the SDK's long connection; the few calls out are plain HTTP."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp

from deerflow_nb.channels.files import TIMEOUT, fetch
from deerflow_nb.channels.platform import (
    MB,
    Attached,
    ChannelError,
    Message,
    Place,
    Platform,
    RateLimitedError,
    Receive,
    UnreachableError,
)
from deerflow_nb.channels.spans import JOINER, Span, unlinked
from deerflow_nb.config.channels import FeishuConfig
from deerflow_nb.config.secrets import HIDDEN
from deerflow_nb.network import proxy_for, retry_after

MAX_IMAGE_BYTES = 10 * MB
_RATE_LIMITED, _STALE_TOKEN = (99991400, 230020), (99991661, 99991663)
_STYLES = {"bold": ["bold"], "italic": ["italic"], "strike": ["lineThrough"]}


class Feishu(Platform):
    name, max_file_bytes = "Feishu", 30 * MB
    room = 20_000  # a request takes 30 KB, and each span has its own JSON around it
    send_seconds = group_send_seconds = 0.25
    max_edits = 20

    def __init__(self, config: FeishuConfig) -> None:
        self._config, self._api = config, f"{config.domain.rstrip('/')}/open-apis"
        self._proxy = proxy_for(self._api)
        self._session = aiohttp.ClientSession(timeout=TIMEOUT)
        self._id, self._token, self._expires = "", "", 0.0

    async def close(self) -> None:
        await self._session.close()

    def measure(self, text: str) -> int:
        """The content is JSON inside a JSON string, and the limit is on the request's bytes."""
        return len(_json(_json(_inert(text))).encode()) - 6

    async def _request(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        try:
            async with self._session.request(
                method, self._api + path, allow_redirects=False, proxy=self._proxy, **options
            ) as got:
                status, wait, content = got.status, retry_after(got.headers, None), await got.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnreachableError(f"Feishu cannot be reached ({type(error).__name__}).") from None
        body: dict[str, Any] = {}
        with suppress(ValueError):
            body = json.loads(content)
        if (code := body.get("code")) == 0:
            return body
        if status == 429 or code in _RATE_LIMITED:
            raise RateLimitedError(self.name, wait)
        if code in _STALE_TOKEN:
            self._expires = 0
        if status >= 500 or code in _STALE_TOKEN:
            raise UnreachableError(f"Feishu has a fault ({code or status}).")
        reason = self._hidden(f"{body.get('msg', 'HTTP')} ({code or status})")
        raise ChannelError(f"Feishu refused: {reason}. Check the app's secret, domain and permissions.")

    def _hidden(self, text: str) -> str:
        for secret in filter(None, (self._config.app_secret, self._token)):
            text = text.replace(secret, HIDDEN)
        return text

    async def _authorised(self) -> dict[str, str]:
        if time.time() >= self._expires:
            credentials = {"app_id": self._config.app_id, "app_secret": self._config.app_secret}
            got = await self._request("POST", "/auth/v3/tenant_access_token/internal", json=credentials)
            self._token, self._expires = got["tenant_access_token"], time.time() + got["expire"] - 600
        return {"Authorization": f"Bearer {self._token}"}

    async def _call(self, method: str, path: str, body: dict[str, Any]) -> Any:
        headers = await self._authorised() | {"Content-Type": "application/json; charset=utf-8"}
        return (await self._request(method, path, headers=headers, data=_json(body).encode())).get("data")

    async def identify(self) -> str:
        found = await self._request("GET", "/bot/v3/info", headers=await self._authorised())
        self._id = str(found["bot"]["open_id"])
        return self._id

    async def listen(self, receive: Receive) -> None:
        config, pipe = self._config, asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", str(Path(__file__).with_name("feishu_socket.py"))),
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,
            limit=4 * MB,
            start_new_session=True,
        )
        assert child.stdin and child.stdout
        settings = {
            "app_id": config.app_id,
            "app_secret": config.app_secret,
            "domain": config.domain.rstrip("/"),
        }
        try:
            child.stdin.write(json.dumps(settings).encode() + b"\n")
            async for line in child.stdout:
                if "error" in (said := json.loads(line)):
                    raise ChannelError(f"Feishu refused the long connection: {self._hidden(said['error'])}.")
                if message := self._message(said["event"]):
                    await receive(message)
                child.stdin.write(b"\n")
            raise UnreachableError("The connection to Feishu has ended.")
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.communicate()

    def _message(self, event: dict[str, Any]) -> Message | None:
        sender, message = event["sender"], event["message"]
        names = {
            item["key"]: "" if item["id"].get("open_id") == self._id else f"@{item.get('name', '')}"
            for item in message.get("mentions") or ()
        }
        private, identity = message.get("chat_type") == "p2p", message["message_id"]
        if sender.get("sender_type") != "user" or not (private or "" in names.values()):
            return None
        parts = list(_parts(message))
        text = "".join(part.get("text", "") + f" {part.get('href', '')}".rstrip() for part in parts)
        text = re.sub(r"@_user_\d+", lambda match: names.get(match[0], match[0]), text)
        files = [file for part in parts if (file := _attached(identity, part))]
        if not (files or text.strip() or names):
            return None
        threaded = not private or message.get("thread_id")
        thread = (message.get("root_id") or identity) if threaded else ""
        place = Place(message["chat_id"], thread, private)
        return Message(identity, place, sender["sender_id"]["open_id"], text, files)

    async def _post(self, place: Place, kind: str, content: dict[str, Any]) -> str:
        body: dict[str, Any] = {"msg_type": kind, "content": _json(content)}
        if place.thread:
            path, body["reply_in_thread"] = f"/{quote(place.thread, safe='')}/reply", True
        else:
            path = f"?receive_id_type={'open_id' if place.chat.startswith('ou_') else 'chat_id'}"
            body["receive_id"] = place.chat
        return str((await self._call("POST", f"/im/v1/messages{path}", body))["message_id"])

    async def send(self, place: Place, spans: Sequence[Span]) -> str:
        return await self._post(place, "post", _content(spans))

    async def edit(self, place: Place, message: str, spans: Sequence[Span]) -> None:
        body = {"msg_type": "post", "content": _json(_content(spans))}
        await self._call("PUT", f"/im/v1/messages/{quote(message, safe='')}", body)

    async def upload(self, place: Place, name: str, content: bytes, picture: bool) -> None:
        kind = "image" if picture and len(content) <= MAX_IMAGE_BYTES else "file"
        fields = {"image_type": "message"} if kind == "image" else {"file_type": "stream", "file_name": name}
        form = aiohttp.FormData(fields)
        form.add_field(kind, content, filename=name)
        stored = await self._request("POST", f"/im/v1/{kind}s", headers=await self._authorised(), data=form)
        await self._post(place, kind, {f"{kind}_key": stored["data"][f"{kind}_key"]})

    async def download(self, file: Attached, target: Path, max_bytes: int) -> None:
        await fetch(self.name, self._api + file.address, await self._authorised(), target, max_bytes)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _parts(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A post is lines of parts. Any other message is one part."""
    if message["message_type"] == "post":
        content = json.loads(message["content"])
        for line in [[{"text": content.get("title") or ""}], *content.get("content", ())]:
            yield from (
                {"text": part.get("user_id", "")} if part.get("tag") == "at" else part for part in line
            )
            yield {"text": "\n"}
    elif message["message_type"] in ("text", "file", "image", "media"):  # not all others hold JSON
        yield json.loads(message["content"])


def _attached(message: str, part: dict[str, Any]) -> Attached | None:
    kind = "file" if "file_key" in part else "image"
    if not (key := part.get(f"{kind}_key")):
        return None
    address = f"/im/v1/messages/{quote(message, safe='')}/resources/{quote(key, safe='')}?type={kind}"
    return Attached(part.get("file_name") or f"{kind}-{key[-8:]}{'.png' * (kind == 'image')}", 0, address)


def _inert(text: str) -> str:
    """Feishu has no switch for previews, and mentions with a tag."""
    return re.sub(r"(?i)<(?=/?at\b)", f"<{JOINER}", unlinked(text))


def _content(spans: Sequence[Span]) -> dict[str, Any]:
    lines: list[list[dict[str, Any]]] = [[]]
    for span in spans:
        if span.style == "pre":  # it must have a line to itself
            lines += [[{"tag": "code_block", "text": span.text}], []]
        elif span.url:
            lines[-1].append({"tag": "a", "text": _inert(span.text), "href": span.url})
        else:
            lines[-1].append({"tag": "text", "text": _inert(span.text), "style": _STYLES.get(span.style, [])})
    return {"zh_cn": {"content": [line for line in lines if line]}}
