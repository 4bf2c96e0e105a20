"""Sends MIME bundles to the host, within the allowance of one execution."""

import base64
import sys
from collections.abc import Callable
from typing import Any

from deerflow_nb.sandbox import frames
from deerflow_nb.sandbox.frames import Message
from deerflow_nb.sandbox.worker import bundles


class Displays:
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self.begin()

    def begin(self) -> None:
        self._count = self._bytes = self._refused = 0

    def end(self) -> None:
        if self._refused:
            print(f"[{self._refused:,} more displays left out]", file=sys.stderr)

    def refuses_more(self) -> bool:
        """Counts one refusal if so. Asked before formatting, which is the slow part."""
        full = self._count >= frames.MAX_DISPLAYS
        self._refused += full
        return full

    def show(self, bundle: Message) -> None:
        if not bundle or self.refuses_more():
            return
        data = {str(mime): _as_stored(content) for mime, content in bundles.completed(bundle).items()}
        digest = data.pop(bundles.DIGEST, "")
        if isinstance(text := data.get("text/plain"), str):
            data["text/plain"] = _clipped(text)
        frame = frames.pack({"kind": "display", "data": data, "digest": digest})
        if len(frame) > min(frames.MAX_DISPLAY_BYTES, frames.MAX_TOTAL_DISPLAY_BYTES - self._bytes):
            self._refuse_as_too_large(len(frame))
            return
        self._count += 1
        self._bytes += len(frame)
        self._send(frame)

    def _refuse_as_too_large(self, size: int) -> None:
        self._count += 1
        note = f"[A display of {size / 2**20:.1f} MB was left out. Show less data, or save it in outputs/.]"
        print(note, file=sys.stderr)


def _as_stored(content: Any) -> Any:
    return base64.b64encode(content).decode() if isinstance(content, bytes) else content


def _clipped(text: str) -> str:
    half = frames.MAX_TEXT_CHARACTERS // 2
    if len(text) <= 2 * half:
        return text
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"
