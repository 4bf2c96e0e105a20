"""Writing a conversation as chat messages that any endpoint accepts.

Every tool call is followed at once by exactly one result, whatever happened in between, and
what was written for one request is written the same for the next, so prompt caches hit.
"""

import base64
import hashlib
from collections.abc import Callable, Sequence
from itertools import cycle

import msgspec

from deerflow_nb.events import Replied, StepFinished, Told, ToolCall
from deerflow_nb.models.protocol import Dialect, Header, Json
from deerflow_nb.models.quirks import STAND_IN_CALL_FIELDS, STAND_IN_REPLY_FIELDS
from deerflow_nb.outputs import Displayed

Entry = Told | Replied | StepFinished

NO_RESULT = "This call was stopped before it finished."
NO_REPLY = "(no reply)"
MAX_IMAGES_PER_STEP = 4
_ROLES = ("user", "assistant")
_IMAGE_TYPES = {b"\xff\xd8": "jpeg", b"GI": "gif", b"RI": "webp"}


def chat_messages(header: Header, entries: Sequence[Entry], read_blob: Callable[[str], bytes]) -> list[Json]:
    dialect = header.dialect
    results = {entry.call: entry for entry in entries if isinstance(entry, StepFinished)}
    messages: list[Json] = [{"role": "system", "content": header.system}]
    messages += [{"role": role, "content": text} for role, text in zip(cycle(_ROLES), header.examples)]
    for entry in entries:
        if isinstance(entry, Told):
            images = [_data_url(read_blob(digest)) for digest in entry.images] if dialect.vision else []
            _add_user(messages, entry.text, images)
        elif isinstance(entry, Replied):
            messages.append(_assistant(entry, dialect))
            steps = [results.get(call.id) for call in entry.calls]
            for call, step in zip(entry.calls, steps, strict=True):
                text = step.result if step else NO_RESULT
                if dialect.native_tools:
                    messages.append({"role": "tool", "tool_call_id": _id_of(call, dialect), "content": text})
                else:
                    _add_user(messages, f"Output:\n{text}", [])
            # A tool message cannot hold an image.
            if dialect.vision and (figures := [url for step in steps if step for url in _figures(step)]):
                _add_user(messages, "The images from that step:", figures)
    if "reply_after_results" in dialect.demanded:
        for at in reversed(range(1, len(messages))):
            if (messages[at - 1]["role"], messages[at]["role"]) == ("tool", "user"):
                messages.insert(at, {"role": "assistant", "content": NO_REPLY})
    return messages


def request_body(header: Header, messages: list[Json]) -> Json:
    return (
        header.parameters | {"messages": messages} | ({"tools": list(header.tools)} if header.tools else {})
    )


def _assistant(reply: Replied, dialect: Dialect) -> Json:
    if not dialect.native_tools:
        unwritten = [call for call in reply.calls if "```" not in reply.text]  # another model's native calls
        return {"role": "assistant", "content": "\n".join([reply.text, *map(_as_fence, unwritten)])}

    message: Json = {"role": "assistant", "content": reply.text or ("" if reply.calls else NO_REPLY)}
    message |= _echoed(reply.echo, STAND_IN_REPLY_FIELDS, reply.model, dialect)
    if not reply.calls:
        return message
    calls = [
        {
            "id": _id_of(call, dialect),
            "type": "function",
            "function": {"name": call.name, "arguments": _compact(call.arguments)},
        }
        | _echoed(call.echo, STAND_IN_CALL_FIELDS, reply.model, dialect)
        for call in reply.calls
    ]
    return message | {"tool_calls": calls}


def _echoed(fields: Json, stand_ins: Json, author: str, dialect: Dialect) -> Json:
    if not (fields or dialect.demanded):  # the usual case, met for every message of every request
        return {}
    own = fields if author == dialect.model else {}
    kept = {key: value for key, value in own.items() if key not in dialect.refused}
    return kept | {key: stand_ins[key] for key in dialect.demanded if key in stand_ins and not kept.get(key)}


def _id_of(call: ToolCall, dialect: Dialect) -> str:
    return hashlib.sha256(call.id.encode()).hexdigest()[:9] if "short_ids" in dialect.demanded else call.id


def _compact(arguments: Json) -> str:
    return msgspec.json.encode(arguments).decode()


def _as_fence(call: ToolCall) -> str:
    if call.name in ("python", "bash"):
        return f"```{call.name}\n{call.arguments.get('code') or call.arguments.get('command')}\n```"
    return f"({call.name} {_compact(call.arguments)})"


def _add_user(messages: list[Json], text: str, images: list[str]) -> None:
    """Some chat templates insist that roles alternate, so neighbouring user messages are joined."""
    parts: list[Json] = [{"type": "text", "text": text}]
    parts += [{"type": "image_url", "image_url": {"url": url}} for url in images]
    if messages[-1]["role"] == "user":
        before = messages.pop()["content"]
        parts = ([{"type": "text", "text": before}] if isinstance(before, str) else before) + parts
    only_text = all(part["type"] == "text" for part in parts)
    messages.append(
        {"role": "user", "content": "\n\n".join(part["text"] for part in parts) if only_text else parts}
    )


def _figures(step: StepFinished) -> list[str]:
    urls = [
        f"data:{kind};base64,{output.data[kind].strip()}"
        for output in step.outputs
        if isinstance(output, Displayed)
        for kind in ("image/png", "image/jpeg")
        if isinstance(output.data.get(kind), str)
    ]
    return urls[:MAX_IMAGES_PER_STEP]


def _data_url(image: bytes) -> str:
    return f"data:image/{_IMAGE_TYPES.get(image[:2], 'png')};base64,{base64.b64encode(image).decode()}"
