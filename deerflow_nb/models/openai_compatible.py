"""`ChatOpenAI`, changed to keep what other providers add and to send a long history cheaply."""

from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import convert_to_messages
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

DELTAS = "raw_deltas"


class CompatibleChat(ChatOpenAI):
    """Takes the conversation ready written, as the `wire` argument."""

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        wire = kwargs.pop("wire")
        payload = super()._get_request_payload([], stop=stop, **kwargs)
        if "messages" not in payload:  # the Responses API has a shape of its own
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
        choices = chunk.get("choices") or [{}]
        delta = choices[0].get("delta") or {}
        if "index" in choices[0] or delta:
            # LangChain drops reasoning fields and mangles odd tool calls, so it is given only the text.
            plain = {"role": "assistant", "content": delta.get("content") or delta.get("refusal")}
            chunk = chunk | {"choices": [choices[0] | {"delta": plain}]}
        converted = super()._convert_chunk_to_generation_chunk(
            chunk, default_chunk_class, base_generation_info
        )
        if converted:
            converted.message.additional_kwargs[DELTAS] = [(delta,)]  # in a tuple, which LangChain leaves be
        return converted
