"""The passages of stored sources that bear on a question."""

import re
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from deerflow_nb import ranking
from deerflow_nb.errors import UsageError

PASSAGE_CHARS = 900
MIN_CHARS = 500
_FOOTER_CHARS = 130
_NAMED = 4  # sources without a match
_AS_WRITTEN = "Search a source in its own language."

_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ied|ing|e[ds]|(?<!s)s|[ey])$")
_BREAKS = (("\n\n",), (". ", ".\n", "。", "！", "？"), ("\n",), (" ", "，"))


class Passage(NamedTuple):
    order: int
    url: str
    page: int  # 0 in a text without pages
    text: str


def terms(text: str) -> list[str]:
    """Rough stems of the words that carry meaning, each once."""
    return list(dict.fromkeys(_ENDING.sub("", word) for word in ranking.words(text)))


def passages(text: str, question: str, max_chars: int, part: int = 1) -> str:
    """Part 1 is the best that fits, part 2 the next best, and all the parts together are the whole text."""
    found = _split({"": text}, max_chars)
    if not found:
        return "(This source has no text.)"
    ranked, matching = _rank(found, question)
    parts = _parts(ranked, max_chars)
    missed = "Nothing matches the question. " if terms(question) and not matching and len(parts) > 1 else ""
    return _shown(parts, part, missed)


def search_sources(
    sources: Mapping[str, str], question: str, max_chars: int, part: int = 1, unnamed: Container[str] = ()
) -> str:
    """Only the passages that match, each under its source's URL, and then the sources that have none."""
    ranked, matching = _rank(_split(sources, max_chars), question)
    if not matching:
        return f"(No stored source has these words. {_AS_WRITTEN})"
    # Silence about a source would read as if it had nothing to say.
    hit = {passage.url for passage in ranked[:matching]}
    missed = [url for url in sources if url not in hit]
    names = ", ".join([url[:200] for url in missed if url not in unnamed][:_NAMED])
    note = f"No match in {len(missed)} of {len(sources)} sources{names and f', such as {names}'}."
    shown = _shown(_parts(ranked[:matching], max_chars), part, "")
    return f"{shown}\n\n({note} {_AS_WRITTEN})" if missed and part == 1 else shown


def _split(sources: Mapping[str, str], max_chars: int) -> list[Passage]:
    if max_chars < MIN_CHARS:
        raise UsageError(f"Passages need at least {MIN_CHARS} characters of room.")
    size = min(PASSAGE_CHARS, max_chars // 2)
    found: list[Passage] = []
    for url, text in sources.items():
        pages = text.split("\f")
        for number, page in enumerate(pages, 1):
            for piece in filter(str.strip, _pieces(page, size)):
                found.append(Passage(len(found), url, number if len(pages) > 1 else 0, piece))
    return found


def _pieces(page: str, size: int) -> Iterator[str]:
    start = 0
    while len(page) - start > size:
        first, end = start + size // 3, start + size
        for marks in _BREAKS:
            if (at := max(page.rfind(mark, first, end) for mark in marks)) >= 0:
                end = at + 1
                break
        yield page[start:end]
        start = end
    yield page[start:]


def _rank(found: list[Passage], question: str) -> tuple[list[Passage], int]:
    """Best first, then the rest in order; and how many match at all."""
    best = ranking.best((passage.text for passage in found), question, prefixes=True)
    return [found[order] for order in dict.fromkeys([*best, *range(len(found))])], len(best)


def _parts(ranked: list[Passage], max_chars: int) -> list[list[Passage]]:
    parts: list[list[Passage]] = []
    room = 0
    for passage in ranked:
        size = len(passage.text) + len(_label(passage)) + 4
        if size > room:
            parts.append([])
            room = max_chars - _FOOTER_CHARS
        parts[-1].append(passage)
        room -= size
    return parts


def _label(passage: Passage) -> str:
    names = [passage.url, f"page {passage.page}" if passage.page else ""]
    return f"[{', '.join(filter(None, names)) or '…'}]"


def _shown(parts: list[list[Passage]], part: int, note: str) -> str:
    if not 1 <= part <= len(parts):
        raise UsageError(f"There is no part {part}. Ask for a part from 1 to {len(parts)}.")
    out, last = "", Passage(-1, "", 0, "")
    for passage in sorted(parts[part - 1]):
        if (passage.order - 1, passage.url, passage.page) != last[:3]:
            out = f"{out.rstrip()}\n\n{_label(passage)}\n"
        out += passage.text
        last = passage
    if len(parts) > 1:
        more = f" To read on, ask the same with part={part + 1}." if part < len(parts) else ""
        out = f"{out.rstrip()}\n\n({note}Part {part} of {len(parts)}.{more})"
    return out.strip()
