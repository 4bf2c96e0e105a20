"""`ChatOpenAI`, changed to keep what other providers add and to send a long history cheaply."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any, cast
from urllib.parse import urlsplit

import msgspec
import openai
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

DELTAS = "raw_deltas"
MAX_EVENT_BYTES = 32_000_000
_REQUEST_OPTIONS = {"extra_headers": "headers", "extra_query": "params", "timeout": "timeout"}


async def _bound(response: Any) -> None:
    """The SDK would gather an event, or an error's body, of any size. It reads both through `aiter_bytes`."""
    unbounded, is_stream = response.aiter_bytes, response.is_success

    async def bounded() -> AsyncIterator[bytes]:
        size, recent = 0, b""
        async with aclosing(unbounded()) as chunks:
            async for chunk in chunks:
                recent = recent[-2:] + chunk  # the blank line that ends an event may come in two parts
                size = 0 if is_stream and (b"\n\n" in recent or b"\n\r\n" in recent) else size + len(chunk)
                if size > MAX_EVENT_BYTES:
                    raise EOFError(f"one part of it was over {MAX_EVENT_BYTES / 1e6:g} MB")
                yield chunk

    response.aiter_bytes = bounded


class _PlainCompletions:
    """The SDK's `chat.completions`, with chunks left as dicts: LangChain would only turn its objects back."""

    def __init__(self, client: openai.AsyncOpenAI) -> None:
        self._client = client

    @property
    def with_raw_response(self) -> Any:
        return self._client.chat.completions.with_raw_response

    async def create(self, extra_body: dict[str, Any], **body: Any) -> openai.AsyncStream[Any]:
        options: Any = {option: body.pop(name) for name, option in _REQUEST_OPTIONS.items() if name in body}
        return await self._client.post(
            "/chat/completions",
            content=msgspec.json.encode(body | extra_body),
            options=options,
            cast_to=object,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )


class CompatibleChat(ChatOpenAI):
    """Takes the conversation ready written, as the `wire` argument."""

    @classmethod
    def create(cls, arguments: dict[str, Any], direct: bool) -> "CompatibleChat":
        """`direct` keeps requests away from any proxy."""
        # Retries and the silence timeout are ours, so that every kind of model gets them.
        ours: dict[str, Any] = {
            "max_retries": 0,
            "stream_chunk_timeout": None,
            "require_finish_signal": False,
        }
        # LangChain's shared client would keep the proxy and certificates that it first saw.
        proxy = arguments.get("openai_proxy")
        client = openai.DefaultAsyncHttpxClient(trust_env=not direct, proxy=proxy)
        client.event_hooks["response"].append(_bound)
        ours |= {"http_async_client": client, "openai_proxy": None, "http_socket_options": ()}
        ours = {key: value for key, value in ours.items() if key in cls.model_fields}
        for key in (
            "timeout",
            "request_timeout",
        ):  # text, if quoted or from a variable, would fail at each request
            if isinstance(arguments.get(key), str):
                ours[key] = float(arguments[key])
        ours["api_key"] = arguments.get("api_key") or "none"  # or it would send the one in the environment
        chat = cls(**arguments | ours)
        chat.async_client = _PlainCompletions(chat.root_async_client)
        return chat

    async def chunks(self, wire: list[dict[str, Any]], **options: Any) -> AsyncGenerator[Any]:
        """`astream`, less its callbacks and its own copy of every chunk."""
        async with aclosing(cast(Any, self._astream([], wire=wire, **options))) as stream:
            async for chunk in stream:
                chunk.message.response_metadata |= chunk.generation_info or {}
                yield chunk.message

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        wire = kwargs.pop("wire")
        payload = super()._get_request_payload([], stop=stop, **kwargs)
        if "messages" not in payload:  # the Responses API has a shape of its own
            kwargs.pop("stream_usage", None)
            return super()._get_request_payload(convert_to_messages(wire), stop=stop, **kwargs)
        host = urlsplit(self.openai_api_base or "https://api.openai.com").hostname or ""
        if "max_completion_tokens" in payload and not host.endswith((".openai.com", ".azure.com")):
            payload["max_tokens"] = payload.pop("max_completion_tokens")
        # The SDK walks every typed argument on every request, but passes extra_body through as it is.
        whole = {"messages": wire} | ({"tools": payload.pop("tools")} if "tools" in payload else {})
        return payload | {"extra_body": (payload.get("extra_body") or {}) | whole}

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], default_chunk_class: type, base_generation_info: dict[str, Any] | None
    ) -> ChatGenerationChunk | None:
        delta: dict[str, Any] = {}
        if choices := chunk.get("choices"):
            delta = choices[0].get("delta") or {}
            # LangChain drops reasoning fields and mangles odd tool calls, so it is given only the text.
            plain = {"role": "assistant", "content": delta.get("content") or delta.get("refusal")}
            chunk = chunk | {"choices": [choices[0] | {"delta": plain}]}
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            converted.message.additional_kwargs[DELTAS] = [(delta,)]  # in a tuple, which LangChain leaves be
        return converted
