"""Slack, in Socket Mode."""

import asyncio
import html
import itertools
import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from deerflow_nb.channels.files import fetch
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
from deerflow_nb.config.channels import SlackConfig
from deerflow_nb.network import proxy_for, retry_after

DOWN_SECONDS = 60  # the SDK reconnects by itself, but can stay on an address that has expired
NOTIFICATION_CHARS = 300
_PASSING_FAULTS = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")

_sdk_log = logging.getLogger("deerflow_nb.channels.slack_sdk")
_sdk_log.setLevel(logging.WARNING)  # below that, it quotes everyone's messages


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        response = error.response  # aiohttp's own, when the body was not JSON
        status, body = getattr(response, "status_code", 502), getattr(response, "data", None)
        code = body.get("error") if isinstance(body, dict) else None
        if status == 429 or code == "ratelimited":
            raise RateLimitedError("Slack", retry_after(response.headers, None)) from None
        if status >= 500 or code in _PASSING_FAULTS:
            raise UnreachableError(f"Slack has a fault ({code or status}).") from None
        raise ChannelError(
            f"Slack refused: {code or status}. Check the tokens, the scopes, and that the bot is in the channel."
        ) from None
    except (SlackClientError, aiohttp.ClientError, TimeoutError) as error:
        raise UnreachableError(f"Slack cannot be reached ({type(error).__name__}).") from None


class Slack(Platform):
    name, room, max_file_bytes = "Slack", 3000, 100 * MB
    tip = "Slack keeps / for itself, so write !status, or mention me first."

    def __init__(self, config: SlackConfig) -> None:
        self._config, self._user = config, ""
        self._web = AsyncWebClient(config.bot_token, config.base_url, 120, logger=_sdk_log, retry_handlers=[])
        self._web.proxy = proxy_for(config.base_url)  # the SDK's own choice ignores NO_PROXY

    def measure(self, text: str) -> int:
        return len(text.encode())  # which is within the limit however Slack counts characters

    async def identify(self) -> str:
        with _explained():
            self._user = str((await self._web.auth_test())["user_id"])
        return self._user

    async def listen(self, receive: Receive) -> None:
        async def heard(client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
            if message := self._message(request):
                await receive(message)
            await client.send_socket_mode_response({"envelope_id": request.envelope_id})

        socket = SocketModeClient(self._config.app_token, _sdk_log, self._web)
        socket.socket_mode_request_listeners.append(heard)
        try:
            with _explained():
                socket.wss_uri = await socket.issue_new_wss_url()
                socket.proxy = await asyncio.to_thread(proxy_for, socket.wss_uri)
                await asyncio.wait_for(socket.connect(), DOWN_SECONDS)  # type: ignore[no-untyped-call]
            seen = time.monotonic()
            while time.monotonic() - seen < DOWN_SECONDS:
                await asyncio.sleep(5)
                seen = time.monotonic() if await socket.is_connected() else seen
            raise UnreachableError("The connection to Slack is down.")
        finally:
            await socket.close()  # type: ignore[no-untyped-call]

    def _message(self, request: SocketModeRequest) -> Message | None:
        payload = request.payload
        if request.type == "slash_commands":
            text, chat = f"{payload['command']} {payload.get('text', '')}", payload["channel_id"]
            place = Place(chat, private=chat.startswith("D"))
            return Message(payload["trigger_id"], place, payload["user_id"], self._plain(text))
        event = payload.get("event", {}) if request.type == "events_api" else {}
        private = event.get("channel_type") == "im"
        addressed = event.get("type") == "app_mention" or (event.get("type") == "message" and private)
        typed = event.get("subtype") in (None, "file_share", "thread_broadcast") and not event.get("bot_id")
        if not (addressed and typed and event.get("user")):
            return None
        place = Place(event["channel"], event.get("thread_ts") or ("" if private else event["ts"]), private)
        files = [
            Attached(file.get("name") or "", file.get("size") or 0, file.get("url_private_download") or "")
            for file in event.get("files", ())
        ]
        identity = f"{event['channel']} {event['ts']}"  # one message can come as several events
        return Message(identity, place, event["user"], self._plain(event.get("text") or ""), files)

    def _plain(self, text: str) -> str:
        def unwrapped(match: re.Match[str]) -> str:
            address, _, label = match[1].partition("|")
            if address == f"@{self._user}":
                return ""
            # Slack makes a link of a word such as sales.py, and keeps the word as its label.
            return label if label and address.endswith(label) else f"{label} {address}".strip()

        text = re.sub(r"<([^<>]*)>", unwrapped, text)
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")

    async def send(self, place: Place, spans: Sequence[Span]) -> str:
        with _explained():
            sent = await self._web.chat_postMessage(
                channel=place.chat,
                thread_ts=place.thread or None,
                mrkdwn=False,
                unfurl_links=False,
                unfurl_media=False,
                **_content(spans),
            )
        return str(sent["ts"])

    async def edit(self, place: Place, message: str, spans: Sequence[Span]) -> None:
        with _explained():
            await self._web.chat_update(channel=place.chat, ts=message, **_content(spans))

    async def upload(self, place: Place, name: str, content: bytes, picture: bool) -> None:
        with _explained():
            await self._web.files_upload_v2(
                channel=place.chat, thread_ts=place.thread or None, filename=name, file=content
            )

    async def download(self, file: Attached, target: Path, max_bytes: int) -> None:
        url, own = URL(file.address), URL(self._config.base_url)
        if (url.scheme, url.port) != (own.scheme, own.port) or url.host not in (
            own.host,
            f"files.{own.host}",
        ):
            raise ChannelError(f"{target.name} is not stored in Slack. Upload the file itself.")
        await fetch(
            self.name, str(url), {"Authorization": f"Bearer {self._config.bot_token}"}, target, max_bytes
        )


def _content(spans: Sequence[Span]) -> dict[str, Any]:
    """Slack parses nothing in rich text. `text` is only for notifications."""
    parts = [
        {
            "type": "rich_text_preformatted" if pre else "rich_text_section",
            "elements": [*map(_element, group)],
        }
        for pre, group in itertools.groupby(spans, lambda span: span.style == "pre")
    ]
    start = "".join(span.text for span in spans).strip()[:NOTIFICATION_CHARS]
    text = html.escape(unlinked(start).replace("@", f"@{JOINER}"), quote=False)
    return {"blocks": [{"type": "rich_text", "elements": parts}], "text": text, "parse": "none"}


def _element(span: Span) -> dict[str, Any]:
    if span.url:
        return {"type": "link", "url": span.url, "text": span.text}
    style = {} if span.style in ("", "pre") else {"style": {span.style: True}}
    return {"type": "text", "text": span.text, **style}
