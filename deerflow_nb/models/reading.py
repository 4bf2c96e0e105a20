"""Reading one reply as it streams in."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

import msgspec
from langchain_core.messages import AIMessageChunk

from deerflow_nb.events import ToolCall, Usage
from deerflow_nb.models import quirks
from deerflow_nb.models.assembly import Assembly
from deerflow_nb.models.openai_compatible import DELTAS
from deerflow_nb.models.protocol import Header, Json

MAX_REPLY_CHARS = 5_000_000  # only to end a stream that never would


def _substance(chunk: AIMessageChunk) -> int:
    if DELTAS not in chunk.additional_kwargs:
        return 1 + len(str(chunk.text))
    delta = chunk.additional_kwargs[DELTAS][0][0]
    return sum(len(str(value)) for key, value in delta.items() if value and key != "role")


class Reading:
    def __init__(self, header: Header, on_text: Callable[[str], None]) -> None:
        self._header, self._on_text = header, on_text
        self.parts = Assembly()
        self.ending = ""
        self._received = 0  # characters of any kind: text, reasoning or arguments
        self._counts: Any = None
        self._foreign: AIMessageChunk | None = None  # from a class other than ours, as LangChain joins it
        self._fenced: tuple[ToolCall, ...] = ()

    async def read(self, chunks: AsyncGenerator[AIMessageChunk], silence: float) -> None:
        clock = asyncio.get_running_loop().time
        async with asyncio.timeout(silence) as deadline, aclosing(chunks):
            async for chunk in chunks:
                self._add(chunk)
                if size := _substance(chunk):  # a gateway may keep a dead stream open with empty chunks
                    deadline.reschedule(clock() + silence)
                    self._received += size
                if self._fenced or self._received > MAX_REPLY_CHARS:
                    self.ending = "tool_calls" if self._fenced else "length"
                    break
        if not (self._header.dialect.native_tools or self._fenced or self.cut) and (
            call := self.parts.bare_call()
        ):
            self._fenced = (call,)
        if self._foreign:
            self._counts = self._foreign.usage_metadata or self._counts

    def _add(self, chunk: AIMessageChunk) -> None:
        if text := str(chunk.text):
            self.parts.text += text
            self._on_text(text)
            if "`" in text and not self._header.dialect.native_tools and (call := self.parts.fenced_call()):
                self._fenced = (call,)
        if DELTAS in chunk.additional_kwargs:
            self.parts.add(chunk.additional_kwargs[DELTAS][0][0])
        else:
            self._foreign = self._foreign + chunk if self._foreign else chunk
            pieces = [
                {"index": c["index"], "id": c["id"], "function": {"name": c["name"], "arguments": c["args"]}}
                for c in chunk.tool_call_chunks
            ]
            self.parts.add({"tool_calls": pieces})
        self._counts = chunk.usage_metadata or self._counts
        for key in quirks.ENDING_KEYS:
            if reason := chunk.response_metadata.get(key):
                self.ending = str(reason).partition(":")[0]  # Gemini adds a detail

    @property
    def cut(self) -> bool:
        return self.ending in quirks.CUT_BY_LENGTH

    def calls(self) -> tuple[ToolCall, ...]:
        return self._fenced or self.parts.native_calls(self._header.tools, self.cut)

    def echo(self) -> Json:
        if not self._foreign:
            return self.parts.echo
        # Other classes keep signatures among their extra fields, or in the blocks of the content.
        extras, blocks = dict(self._foreign.additional_kwargs), self._foreign.content
        extras.pop("tool_calls", None)
        kept = extras | ({"content": blocks} if blocks and isinstance(blocks, list) else {})
        return self.parts.echo | dict(msgspec.to_builtins(kept, enc_hook=str))

    def usage(self, request_tokens: int) -> Usage:
        if not self._counts or not self._counts["input_tokens"]:
            return Usage(request_tokens, self.parts.size // 3, estimated=True)
        cached = self._counts.get("input_token_details", {}).get("cache_read") or 0
        read, total = self._counts["input_tokens"], self._counts["total_tokens"]
        # Gemini and xAI bill thinking as output, but count it only in the total.
        return Usage(read, max(self._counts["output_tokens"], total - read), cached)
