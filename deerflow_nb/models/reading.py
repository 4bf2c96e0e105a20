"""Reading one reply as it streams in."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any

from langchain_core.messages import AIMessageChunk

from deerflow_nb.events import ToolCall, Usage
from deerflow_nb.models import quirks
from deerflow_nb.models.assembly import Assembly
from deerflow_nb.models.openai_compatible import DELTAS
from deerflow_nb.models.protocol import Header, Json

MAX_REPLY_CHARS = 2_000_000


class Reading:
    def __init__(self, header: Header, on_text: Callable[[str], None]) -> None:
        self._header, self._on_text = header, on_text
        self.parts = Assembly()
        self.ending = ""
        self._counts: Any = None
        self._foreign: AIMessageChunk | None = None  # from a class other than ours, as LangChain joins it
        self._fenced: tuple[ToolCall, ...] = ()

    async def read(self, chunks: AsyncGenerator[AIMessageChunk], silence: float) -> None:
        clock = asyncio.get_running_loop().time
        async with asyncio.timeout(silence) as deadline, aclosing(chunks):
            async for chunk in chunks:
                deadline.reschedule(clock() + silence)
                self._add(chunk)
                if self._fenced or len(self.parts.text) > MAX_REPLY_CHARS:
                    self.ending = "tool_calls" if self._fenced else "length"
                    break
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
            self.parts.add(chunk.additional_kwargs | {"tool_calls": pieces})
        self._counts = chunk.usage_metadata or self._counts
        for key in ("finish_reason", "stop_reason", "done_reason"):
            self.ending = chunk.response_metadata.get(key) or self.ending

    @property
    def cut(self) -> bool:
        return self.ending in quirks.CUT_BY_LENGTH

    def calls(self) -> tuple[ToolCall, ...]:
        return self._fenced or self.parts.native_calls(self._header.tools, self.cut)

    def echo(self) -> Json:
        # Signed thinking blocks travel inside the content of Anthropic's and the Responses API's replies.
        blocks = self._foreign.content if self._foreign else None
        return self.parts.echo | ({"content": blocks} if blocks and isinstance(blocks, list) else {})

    def usage(self, request_tokens: int) -> Usage:
        if not self._counts or not self._counts["input_tokens"]:
            return Usage(request_tokens, self.parts.size // 3, estimated=True)
        cached = self._counts.get("input_token_details", {}).get("cache_read") or 0
        return Usage(self._counts["input_tokens"], self._counts["output_tokens"], cached)
