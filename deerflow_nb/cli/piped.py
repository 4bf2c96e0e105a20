"""Standard input that is not a terminal: the question itself, or data for the question."""

import os
import re
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from deerflow_nb.door.asking import MAX_PROMPT_CHARS
from deerflow_nb.errors import UsageError
from deerflow_nb.views.text import say

# A parent process may hand down a pipe that it never writes to or closes.
QUESTION_SECONDS, DATA_SECONDS = 10, 3
MAX_DATA_BYTES = 1_000_000_000
_CHUNK = 1 << 20
_SIGNATURES = {b"%PDF": ".pdf", b"PAR1": ".parquet", b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}


def question(patient: bool) -> str:
    from chardet import detect

    raw = bytearray(_first_chunk(None if patient else QUESTION_SECONDS) or b"")
    while raw and len(raw) <= 4 * MAX_PROMPT_CHARS and (chunk := os.read(0, _CHUNK)):
        raw += chunk
    if len(raw) > 4 * MAX_PROMPT_CHARS:
        raise UsageError('That is too long for a question. Pipe it to: deerflow-nb "QUESTION"')
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode(encoding, "replace") if (encoding := detect(raw)["encoding"]) else "\0"
    if "\0" in text:
        raise UsageError('What was piped is not text. To ask about it, pipe it to: deerflow-nb "QUESTION"')
    if not text.strip():
        raise UsageError(
            'No question came, and there is no terminal for the workbench. Use deerflow-nb "QUESTION", '
            "or `deerflow-nb -` to wait for a slow pipe."
        )
    return re.sub(r"\r\n?", "\n", text).strip()


def data(folder: Path, patient: bool) -> Path | None:
    """As a file, not in the prompt: code can read it, and the paths and URLs in it are not the user's words."""
    first = _first_chunk(None if patient else DATA_SECONDS)
    if first is None:
        say(f"Nothing was piped within {DATA_SECONDS} s, so the question goes alone. `-f -` waits for it.")
    if not first:
        if patient:
            raise UsageError("`-f -` attaches standard input, but it was empty. Check what feeds the pipe.")
        return None
    with (path := folder / "stdin").open("w+b") as file:
        file.write(first)
        while chunk := os.read(0, _CHUNK):
            if file.tell() + len(chunk) > MAX_DATA_BYTES:
                raise UsageError("Over 1 GB was piped. Save it as a file, and attach that with -f.")
            file.write(chunk)
        file.seek(0)
        head = file.read(65536)
    return path.rename(path.with_suffix(_suffix(head)))


def _first_chunk(seconds: float | None) -> bytes | None:
    """None if the time passes first."""
    arrived: Future[bytes] = Future()

    def read() -> None:
        try:
            arrived.set_result(os.read(0, _CHUNK) if sys.stdin else b"")
        except OSError:  # nohup opens it for writing only
            arrived.set_result(b"")

    threading.Thread(target=read, daemon=True).start()
    with suppress(TimeoutError):
        return arrived.result(seconds)
    return None


def _suffix(head: bytes) -> str:
    """Only a hint, so that a table is profiled: the model's code can read a .txt as anything."""
    if known := next((suffix for start, suffix in _SIGNATURES.items() if head.startswith(start)), None):
        return known
    lines = [line for line in re.sub(rb'"[^"]*"', b"_", head).splitlines()[:20] if line.strip()] or [b""]
    if re.match(rb'\s*(\{\s*"|\[\s*[{\["])', head):
        return ".jsonl" if len(lines) > 1 and all(line.startswith(b"{") for line in lines) else ".json"
    for mark in (b",", b";", b"\t"):
        if len(lines) > 1 and mark in lines[0] and len({line.count(mark) for line in lines}) == 1:
            return ".csv"
    return ".txt"
