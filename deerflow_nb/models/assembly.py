"""Putting streamed pieces together into one reply, and mending the tool calls in it."""

import ast
import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from deerflow_nb.events import ToolCall
from deerflow_nb.models.protocol import Json
from deerflow_nb.models.quirks import ECHOED_CALL_FIELDS, ECHOED_REPLY_FIELDS

UNNAMED = "unnamed"
_BLOCK = re.compile(r"^[ \t]*(`{3,})(python3?|py|bash|sh)[ \t]*\r?\n(.*?)^[ \t]*\1", re.DOTALL | re.MULTILINE)


def new_call_id() -> str:
    return uuid.uuid4().hex[:9]  # nine letters and digits, which Mistral insists on


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    echo: Json = field(default_factory=dict)

    def is_over_at(self, piece: Json, function: Json) -> bool:
        """Some providers give every call the same index, or none. Gemini may give no id either."""
        if not function.get("name"):
            return False
        if piece.get("id"):
            return self.id not in ("", piece["id"])
        return str(function.get("arguments")).startswith("{") and _is_json("".join(self.arguments))


class Assembly:
    def __init__(self) -> None:
        self.text = ""
        self.echo: Json = {}
        self._calls: list[_Call] = []
        self._by_index: dict[object, _Call] = {}

    def add(self, delta: Json) -> None:
        """`delta` has the shape of a chat-completion chunk's, without the text."""
        for name in ECHOED_REPLY_FIELDS:
            if delta.get(name) is not None:
                self.echo[name] = _joined(self.echo.get(name), delta[name])
        for piece in delta.get("tool_calls") or ():
            call = self._by_index.get(piece.get("index"))
            function = piece.get("function") or {}
            if call is None or call.is_over_at(piece, function):
                call = self._by_index[piece.get("index")] = _Call()
                self._calls.append(call)
            call.id = call.id or piece.get("id") or ""
            call.name = call.name or function.get("name") or ""
            arguments = function.get("arguments") or ""
            call.arguments.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
            call.echo |= {name: piece[name] for name in ECHOED_CALL_FIELDS if piece.get(name)}

    @property
    def size(self) -> int:
        pieces = [
            self.text,
            *map(str, self.echo.values()),
            *(p for call in self._calls for p in call.arguments),
        ]
        return sum(map(len, pieces))

    def native_calls(self, tools: Sequence[Json], cut: bool) -> tuple[ToolCall, ...]:
        return tuple(_mended(call, tools, cut) for call in self._calls)

    def fenced_call(self) -> ToolCall | None:
        """The first complete code block. What follows it is dropped: models invent its output there."""
        if not (block := _BLOCK.search(self.text)):
            return None
        self.text = self.text[: block.end()]
        name, argument = ("python", "code") if block[2].startswith("py") else ("bash", "command")
        return ToolCall(new_call_id(), name, {argument: block[3].rstrip()})

    def bare_call(self) -> ToolCall | None:
        """Small models forget the fence. Prose almost never parses as Python that calls something."""
        try:
            tree = ast.parse(code := self.text.strip())
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        calls = any(isinstance(node, ast.Call) for node in ast.walk(tree))
        if not calls or not re.search(r"\bprint\(|\w\.\w+\(|^\w+ = ", code, re.MULTILINE):
            return None
        self.text = f"```python\n{code}\n```"
        return self.fenced_call()


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _joined(before: Any, piece: Any) -> Any:
    if isinstance(before, str) and isinstance(piece, str):
        return before + piece
    if not (isinstance(before, list) and isinstance(piece, list)):
        return piece
    for part in piece:
        last = before[-1] if before else None
        text = next((key for key in ("text", "summary") if isinstance(last, dict) and key in last), None)
        if text and last and all(last.get(key) == part.get(key) for key in ("type", "index")):
            whole = (last[text] or "") + (part.get(text) or "")
            last.update({key: value for key, value in part.items() if value}, **{text: whole})
        else:
            before.append(part)
    return before


def _mended(call: _Call, tools: Sequence[Json], cut: bool) -> ToolCall:
    """A call that cannot be mended is kept in a form that endpoints accept, with its fault for the model."""
    fault, written = "", "".join(call.arguments).strip()
    try:
        arguments = json.loads(written or "{}", strict=False)  # lets raw newlines through
        if isinstance(arguments, str):
            arguments = json.loads(arguments, strict=False)
        if not isinstance(arguments, dict):
            raise ValueError("not an object")
    except (ValueError, RecursionError) as error:
        arguments = {}
        fault = f"The arguments were not a JSON object ({error}). Nothing ran. Send the call again."
        if cut:
            fault = (
                "The reply hit its length limit inside this call, so nothing ran. Do it in smaller pieces."
            )
    name = re.sub(r"[^\w-]", "_", call.name.strip().removeprefix("functions."), flags=re.ASCII)[:64]
    if not name:
        fitting = [
            tool["function"]["name"]
            for tool in tools
            if set(tool["function"]["parameters"].get("required", ())) == set(arguments) - {"description"}
        ]
        name = fitting[0] if len(fitting) == 1 and arguments else UNNAMED
        if name == UNNAMED:
            fault = fault or "The call had no tool name. Nothing ran. Send it again with one."
    return ToolCall(call.id or new_call_id(), name, arguments, fault, call.echo)
