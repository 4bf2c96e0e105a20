"""How many tokens a request takes. No tokenizer fits every model, so replies' own counts calibrate a guess."""

from collections.abc import Sequence

from deerflow_nb import events as ev
from deerflow_nb.conversation import SUMMARY, Entry
from deerflow_nb.models.protocol import Header

BYTES_PER_TOKEN = 3  # on the safe side for code and numbers, and about right for Chinese
IMAGE_BYTES = 1200 * BYTES_PER_TOKEN


def size_of(entry: Entry) -> int:
    if isinstance(entry, ev.Told):
        return len(entry.text.encode()) + IMAGE_BYTES * len(entry.images)
    if isinstance(entry, ev.Replied):
        return len(entry.text.encode()) + (len(ev.encode((entry.calls, entry.echo))) if entry.calls else 0)
    figures = sum("image/png" in getattr(output, "data", ()) for output in entry.outputs)
    return len(entry.result.encode()) + 20 + IMAGE_BYTES * figures


def header_size(header: Header) -> int:
    return len(header.system) + sum(map(len, header.examples)) + len(ev.encode(header.tools))


def tokens_of(header: Header, entries: Sequence[Entry]) -> int:
    sizes = [size_of(entry) for entry in entries]
    total = header_size(header) + sum(sizes)
    first = entries[0]
    compacted_at = first.at if isinstance(first, ev.Told) and first.reason == SUMMARY else 0
    for index in reversed(range(len(entries))):
        entry = entries[index]
        if isinstance(entry, ev.Replied) and entry.at > compacted_at:
            counted = entry.usage.input_tokens + sum(sizes[index:]) // BYTES_PER_TOKEN
            if not entry.usage.estimated and total // 8 <= counted <= total:  # else the count is not credible
                return counted
            break
    return total // BYTES_PER_TOKEN


def clip(text: str, limit: int, note: str = "") -> str:
    """The start and the end of a text, within about `limit` bytes."""
    encoded = text.encode(errors="replace")
    if len(encoded) <= limit:
        return text
    head, tail = encoded[: limit * 2 // 3], encoded[len(encoded) - limit // 3 :]
    gap = f"\n[... {len(encoded) - limit:,} bytes left out{note} ...]\n"
    return head.decode(errors="ignore") + gap + tail.decode(errors="ignore")
