"""Markdown as runs of plain text, each with one style. No platform is ever given markup to parse."""

import bisect
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from tabulate import tabulate

Style = Literal["", "bold", "italic", "strike", "code", "pre"]

JOINER = "\u2060"  # cannot be seen, and no platform finds a name or an address across it
MAX_SPANS = 80  # Telegram drops a message's formatting after 100 entities
MAX_URL_CHARS = 1000
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_UNSENDABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


class Span(NamedTuple):
    text: str
    style: Style = ""
    url: str = ""  # only ever a source that was read, never an address that the model wrote


def unlinked(text: str) -> str:
    """For where previews cannot be switched off: nothing in it looks like an address."""
    return re.sub(r"(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d_]{2})|(?<=\d\.)(?=\d+\.\d+\.\d)", JOINER, text)


def from_markdown(text: str) -> list[Span]:
    """A link or an image leaves only its words."""
    return list(_blocks(Node(_PARSER.parse(text)).children, "\n\n", ""))


def paragraphs(*parts: Iterable[Span], between: str = "\n\n") -> list[Span]:
    filled = [spans for spans in map(list, parts) if any(span.text for span in spans)]
    return [span for spans in filled for span in (Span(between), *spans)][1:]


def _blocks(nodes: Sequence[Node], between: str, indent: str) -> list[Span]:
    return paragraphs(*(_block(node, indent) for node in nodes), between=between)


def _block(node: Node, indent: str) -> Iterable[Span]:
    match node.type:
        case "fence" | "code_block":
            return [Span(node.content.rstrip("\n"), "pre")]
        case "table":
            rows = [row for section in node.children for row in section.children]
            head, *body = [
                ["".join(span.text for span in _inline(cell)) for cell in row.children] for row in rows
            ]
            return [Span(tabulate(body, head, disable_numparse=True), "pre")]
        case "bullet_list" | "ordered_list":
            numbers = itertools.count(int(node.attrs.get("start", 1)))
            marks = (f"{n}. " if node.type == "ordered_list" else "• " for n in numbers)
            items = (
                [Span(indent + mark), *_blocks(item.children, "\n", indent + "    ")]
                for item, mark in zip(node.children, marks, strict=False)
            )
            return paragraphs(*items, between="\n")
        case "blockquote":
            return [Span("│ "), *_blocks(node.children, "\n│ ", indent)]
    return _inline(node, "bold" if node.type == "heading" else "")


def _inline(node: Node, style: Style = "") -> Iterator[Span]:
    if node.type == "code_inline":
        yield Span(node.content, "code")
    elif node.type in ("softbreak", "hardbreak"):
        yield Span("\n")
    elif node.type in ("text", "text_special"):
        yield Span(node.content, style)
    for child in node.children:
        yield from _inline(child, _STYLES.get(node.type, style))


def split(spans: Iterable[Span], room: int, measure: Callable[[str], int]) -> list[list[Span]]:
    """Messages that fit and mention nobody, broken at a paragraph, a line or a word where there is one."""
    messages: list[list[Span]] = [[]]
    left = room
    for span in _harmless(spans):
        text, start = span.text, 0
        while start < len(text):
            window = text[start : start + room]
            free = (left - measure(span.url)) * (len(messages[-1]) < MAX_SPANS)
            fits = bisect.bisect_right(range(1, len(window) + 1), free, key=lambda n: measure(window[:n]))
            if start + fits < len(text):
                fits = _break_in(window[:fits], anywhere=not messages[-1])
                fits -= fits > 1 and text.startswith("@", start + fits)  # half an e-mail address is a mention
            if fits:
                messages[-1].append(span._replace(text=window[:fits]))
                left -= measure(window[:fits]) + measure(span.url)
            if (start := start + fits) < len(text):
                messages.append([])
                left = room
    return [message for message in messages if any(span.text.strip() for span in message)]


def _break_in(text: str, anywhere: bool) -> int:
    for mark in ("\n\n", "\n", " "):
        if (found := text.rfind(mark, len(text) // 2)) >= 0:
            return found + len(mark)
    return max(1, len(text)) * anywhere


def _harmless(spans: Iterable[Span]) -> Iterator[Span]:
    for (style, url), group in itertools.groupby((s for s in spans if s.text), lambda s: (s.style, s.url)):
        text = _UNSENDABLE.sub("", "".join(span.text for span in group))
        if style != "pre":  # a block of code mentions nobody, and people copy it
            text = re.sub(r"(?<![A-Za-z0-9])@(?!\s)", f"@{JOINER}", text)
        linkable = len(url) <= MAX_URL_CHARS and re.fullmatch(r"https?://[!-~]+", url)
        yield Span(text, style, url if linkable else "")
