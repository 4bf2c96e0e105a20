"""A tool's reply as text for the model, and images and tables for the run."""

import base64
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from deerflow_nb.config.secrets import Secrets
from deerflow_nb.mcp.faults import MAX_REPLY_BYTES, TOO_LARGE
from deerflow_nb.mcp.tables import Rows, table_in_pieces, tables_in_json, tables_in_text

MAX_TEXT = 30_000
MAX_OUTPUTS = 8  # of each kind
MAX_IMAGE_BYTES = 10_000_000
MAX_ROWS = 100_000

# Told by content, since the stated type is only the server's word. SVG can hold script, and is left out.
_SIGNATURES = {
    "image/png": (0, b"\x89PNG"),
    "image/jpeg": (0, b"\xff\xd8\xff"),
    "image/gif": (0, b"GIF8"),
    "image/webp": (8, b"WEBP"),
}


@dataclass(frozen=True)
class Result:
    text: str
    images: list[tuple[str, bytes]] = field(default_factory=list)  # MIME type and content
    tables: list[Rows] = field(default_factory=list)
    is_error: bool = False


def read_result(reply: dict[str, Any], secrets: Secrets) -> Result:
    """`reply` is a CallToolResult as it is sent."""
    encoded = json.dumps(reply, ensure_ascii=False).encode(errors="replace")
    if len(encoded) > MAX_REPLY_BYTES:
        return Result(f"The server {TOO_LARGE}", is_error=True)
    reply = json.loads(secrets.hide_in_json(encoded))
    texts: list[tuple[str, str]] = []
    images: list[tuple[str, bytes]] = []
    notes: list[str] = []
    for part in _parts(reply, secrets):
        mime = part.get("mimeType", "")
        if "text" in part:
            texts.append((part["text"], mime))
        elif part.get("type") == "resource_link":
            notes.append(f"[Link: {part['name']} {part['uri']}]")
        elif len(images) < MAX_OUTPUTS and (image := _image(part.get("data") or part.get("blob") or "")):
            images.append(image)
            notes.append(f"[Image {len(images)}: {image[0]}]")
        else:
            notes.append(f"[Left out: {mime or 'content'} that is too large, too many or cannot be shown]")

    structured, is_error = reply.get("structuredContent"), bool(reply.get("isError"))
    found = [] if is_error else list(tables_in_json(structured))
    if not found and not is_error:  # the text usually repeats the structured content
        found = [rows for text, mime in texts for rows in tables_in_text(text, mime)]
        found = found or table_in_pieces([text for text, _ in texts])
    tables = [rows for rows in found if len(rows) <= MAX_ROWS][:MAX_OUTPUTS]
    if left_out := len(found) - len(tables):  # part of a table would pass for the whole
        notes.insert(0, f"[Not kept: {left_out} table(s) past {MAX_ROWS:,} rows or {MAX_OUTPUTS} tables]")

    body = "\n".join(text for text, _ in texts)
    if structured is not None and not _repeats(body, structured):
        body += "\n" + json.dumps(structured, ensure_ascii=False)
    text = "\n".join([_cut(body.strip(), MAX_TEXT), _cut("\n".join(notes), MAX_TEXT // 10)]).strip()
    return Result(text or "(no output)", images, tables, is_error)


def _parts(reply: dict[str, Any], secrets: Secrets) -> Iterator[dict[str, Any]]:
    for block in reply.get("content", ()):
        part = block.get("resource", block)
        if "blob" in part and part.get("mimeType", "").startswith(("text/", "application/json")):
            part = part | {"text": secrets.hide(_decoded(part["blob"]).decode("utf-8-sig", "replace"))}
        yield part


def _repeats(body: str, structured: Any) -> bool:
    """Servers should repeat structured content as text, but some give only a summary there."""
    waiting, checked = [structured], 0
    while waiting and checked < 20:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif value is not None and not isinstance(value, bool):
            checked += 1
            forms = (str(value), *(json.dumps(value, ensure_ascii=flag).strip('"') for flag in (True, False)))
            if not any(form in body for form in forms):
                return False
    return bool(body)


def _decoded(data: str) -> bytes:
    try:
        return base64.b64decode(data)
    except ValueError:
        return b""


def _image(data: str) -> tuple[str, bytes] | None:
    content = _decoded(data)
    mime = next((mime for mime, (at, mark) in _SIGNATURES.items() if content.startswith(mark, at)), None)
    return (mime, content) if mime and len(content) <= MAX_IMAGE_BYTES else None


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[Cut: {len(text) - limit:,} more characters]"
