"""The part of OpenAI's chat completions format that the embedded model speaks."""

import time
import uuid
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from deerflow_nb.models.local.messages import Finished, Generate


class _TextPart(Struct):
    type: Literal["text"]
    text: str


class _ChatMessage(Struct):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[_TextPart]

    def plain(self) -> dict[str, str]:
        text = self.content if isinstance(self.content, str) else "\n".join(p.text for p in self.content)
        return {"role": "system" if self.role == "developer" else self.role, "content": text}


class ChatRequest(Struct):
    messages: Annotated[list[_ChatMessage], Meta(min_length=1)]
    stream: bool | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    max_tokens: Annotated[int, Meta(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Meta(ge=1)] | None = None
    stop: str | list[str] | None = None
    tools: list[msgspec.Raw] | None = None

    def __post_init__(self) -> None:
        if self.tools:
            raise ValueError("The embedded model has no native tool calling")

    def job(self) -> Generate:
        stop = [self.stop] if isinstance(self.stop, str) else self.stop or []
        return Generate(
            messages=[message.plain() for message in self.messages],
            temperature=self.temperature or 0.0,  # small models write their best code greedily
            max_tokens=self.max_completion_tokens or self.max_tokens,
            stop=[text for text in stop if text],
        )


class Reply:
    """Shapes one answer, as chunks or whole."""

    def __init__(self, model_id: str) -> None:
        self._identity = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model_id,
        }
        self._begun = False

    def chunk(self, text: str, end: Finished | None = None) -> dict[str, Any]:
        return self._body("chat.completion.chunk", "delta", text, end)

    def whole(self, text: str, end: Finished) -> dict[str, Any]:
        return self._body("chat.completion", "message", text, end)

    def _body(self, kind: str, field: str, text: str, end: Finished | None) -> dict[str, Any]:
        # Some clients join the chunks field by field, so the role is given once.
        said = {"content": text} | ({} if self._begun else {"role": "assistant"})
        self._begun = True
        choice = {"index": 0, field: said, "finish_reason": end and end.reason}
        body: dict[str, Any] = self._identity | {"object": kind, "choices": [choice]}
        if end:
            body["usage"] = {
                "prompt_tokens": end.prompt_tokens,
                "completion_tokens": end.completion_tokens,
                "total_tokens": end.prompt_tokens + end.completion_tokens,
            }
        return body


def error(status: int, code: str, message: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
