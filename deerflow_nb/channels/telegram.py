"""Telegram, by long polling."""

import asyncio
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from telebot import asyncio_helper as api
from telebot import types
from telebot.async_telebot import AsyncTeleBot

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
from deerflow_nb.channels.spans import Span
from deerflow_nb.config.channels import TelegramConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.network import proxy_for

POLL_SECONDS = 25
ALBUM_SECONDS = 1.0  # files that are sent together arrive one by one
_MEDIA = {"document": "", "audio": ".mp3", "video": ".mp4", "voice": ".ogg"}
_DOTTED_HOST = re.compile(r"https?://[\w-]+\.")  # a link to a host with no dot gets the whole message refused
_NO_PREVIEW = types.LinkPreviewOptions(is_disabled=True)

_open: Counter[asyncio.AbstractEventLoop] = Counter()  # the SDK has one HTTP session for all bots of a thread


@contextmanager
def _explained() -> Iterator[None]:
    """Most of the SDK's errors quote the address, which holds the token."""
    try:
        yield
    except api.ApiTelegramException as error:
        if error.error_code == 429:
            seconds = error.result_json.get("parameters", {}).get("retry_after", 5)
            raise RateLimitedError("Telegram", seconds) from None
        fix = " Check channels.telegram.bot_token." * (error.error_code in (401, 404))
        kind = UnreachableError if error.error_code >= 500 else ChannelError
        raise kind(f"Telegram refused: {error.description}.{fix}") from None
    except (api.ApiException, api.RequestTimeout):
        raise UnreachableError("Telegram cannot be reached.") from None


class Telegram(Platform):
    name, room, max_file_bytes = "Telegram", 4096, 50 * MB
    group_send_seconds = 3.0  # 20 a minute
    tip = "There, begin with /ask, or reply to a message of mine."

    def __init__(self, config: TelegramConfig) -> None:
        if not re.fullmatch(r"\d+:[\w-]+", config.bot_token):
            raise ConfigError("channels.telegram.bot_token is not a bot's token. Copy it from @BotFather.")
        self._token, self._base = config.bot_token, config.base_url.rstrip("/")
        api.API_URL = self._base + "/bot{0}/{1}"  # the SDK's own way to choose a server
        # It reads no proxy variable.
        api.proxy = proxy_for(self._base)  # type: ignore[assignment]
        self._bot, self._id, self._username = AsyncTeleBot(config.bot_token), 0, ""
        _open[asyncio.get_running_loop()] += 1

    async def close(self) -> None:
        _open[loop := asyncio.get_running_loop()] -= 1
        if not _open[loop]:
            del _open[loop]
            if session := api.session_manager.session:
                await session.close()

    def measure(self, text: str) -> int:
        return len(text.encode("utf-16-le")) // 2

    async def identify(self) -> str:
        with _explained():
            me = await api.get_me(self._token)  # the SDK's class wants fields that are optional
        self._id, self._username = me["id"], me["username"]
        return str(self._id)

    async def listen(self, receive: Receive) -> None:
        offset = None  # asking with one tells Telegram to forget all before it, so it is not stored
        while True:
            updates, seen = await self._updates(offset), 0
            while len(updates) > seen and updates[-1].get("message", {}).get("media_group_id"):
                await asyncio.sleep(ALBUM_SECONDS)
                updates, seen = await self._updates(offset), len(updates)
            sent = (update["message"] for update in updates if "message" in update)
            for _, album in itertools.groupby(sent, lambda item: item.get("media_group_id") or id(item)):
                if message := self._message(list(album)):
                    await receive(message)
            offset = updates[-1]["update_id"] + 1 if updates else offset

    async def _updates(self, offset: int | None) -> list[dict[str, Any]]:
        """As plain data: a kind of message that the SDK's classes cannot read would block all after it."""
        with _explained():
            return list(
                await api.get_updates(self._token, offset, None, POLL_SECONDS, ["message"], POLL_SECONDS + 15)
            )

    def _message(self, album: list[dict[str, Any]]) -> Message | None:
        first = album[0]
        sender, chat = first.get("from"), first["chat"]
        written = "\n".join(filter(None, (item.get("text") or item.get("caption") for item in album)))
        text = re.sub(rf"(?i)(?:(?<!\w)|^(/[\w-]+))@{self._username}\b", r"\1", written)
        files = [file for item in album for file in _files(item)]
        # In a forum every message counts as a reply to the one that opened its topic.
        quoted = first.get("reply_to_message", {})
        to_us = quoted.get("from", {}).get("id") == self._id and "forum_topic_created" not in quoted
        private = chat["type"] == "private"
        ours = re.match(r"/(ask|plan|new|status|stop|help)(\s|$)", text)
        addressed = private or to_us or ours or text != written
        if not (addressed and sender and (written or files)) or sender.get("is_bot"):
            return None
        topic = first["message_thread_id"] if first.get("is_topic_message") else ""
        place = Place(str(chat["id"]), str(topic), private, "" if private else str(first["message_id"]))
        return Message(f"{chat['id']} {first['message_id']}", place, str(sender["id"]), text, files)

    async def send(self, place: Place, spans: Sequence[Span]) -> str:
        with _explained():
            sent = await self._bot.send_message(**_where(place), **self._content(spans))
        return str(sent.message_id)

    async def edit(self, place: Place, message: str, spans: Sequence[Span]) -> None:
        with _explained():
            await self._bot.edit_message_text(
                chat_id=place.chat, message_id=int(message), **self._content(spans)
            )

    def _content(self, spans: Sequence[Span]) -> dict[str, Any]:
        entities, offset = [], 0
        for span in spans:
            url = span.url if _DOTTED_HOST.match(span.url) else None
            kind = "text_link" if url else span.style.replace("strike", "strikethrough")
            if kind:
                entities.append(types.MessageEntity(kind, offset, self.measure(span.text), url))
            offset += self.measure(span.text)
        text = "".join(span.text for span in spans)
        return {"text": text, "entities": entities, "link_preview_options": _NO_PREVIEW}

    async def upload(self, place: Place, name: str, content: bytes, picture: bool) -> None:
        if picture:
            try:
                with _explained():
                    await self._bot.send_photo(photo=(name, content), **_where(place))
                return
            except UnreachableError:
                raise
            except ChannelError:  # too large or too narrow for a photo
                pass
        with _explained():
            await self._bot.send_document(document=content, visible_file_name=name, **_where(place))

    async def download(self, file: Attached, target: Path, max_bytes: int) -> None:
        with _explained():
            stored = await self._bot.get_file(file.address)
        url = f"{self._base}/file/bot{self._token}/{quote(stored.file_path or '')}"
        await fetch(self.name, url, {}, target, max_bytes)


def _where(place: Place) -> dict[str, Any]:
    where: dict[str, Any] = {"chat_id": place.chat, "message_thread_id": int(place.thread or 0) or None}
    if place.answering:
        where["reply_parameters"] = types.ReplyParameters(
            int(place.answering), allow_sending_without_reply=True
        )
    return where


def _files(message: dict[str, Any]) -> Iterator[Attached]:
    found = [(message[kind], kind, suffix) for kind, suffix in _MEDIA.items() if kind in message]
    found += [(largest, "photo", ".jpg") for largest in message.get("photo", ())[-1:]]
    for file, kind, suffix in found:
        name = file.get("file_name") or f"{kind}-{message['message_id']}{suffix}"
        yield Attached(name, file.get("file_size", 0), file["file_id"])
