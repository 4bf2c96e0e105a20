"""The links in a Markdown answer, each with its place and the sentence that it backs."""

import functools
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from deerflow_nb.web.allowed import URL, trimmed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

_MARKER = re.compile(r"\[citation:[^\[\]\n]{0,300}\](?!\()", re.I)
# Markdown ends a destination at a space, but a model copies a file's name as it is.
_LOOSE_LINK = re.compile(
    r'\[([^\[\]\n]{0,300})\]\(([^"\n]{1,300}?\.\w{2,8}(?:#page=\d+)?)(?: +"([^\n]{0,2000}?)")?\)'
)
_ABBREVIATION = re.compile(
    r"\b(?:(?:[A-Za-z]\.){2,}|(?:al|vs|Dr|Mr|Mrs|Ms|Prof|St|No|Fig|Inc|Ltd|Co|Corp|approx)\.)"
)
_QUOTED_LINE = re.compile(r"^[ \t>]*>", re.M)
# With links masked as NULs. One that follows the full stop belongs to it, unless a sentence goes on from it.
_SENTENCE_END = re.compile(
    r"(?:[.!?][*_\"'”’)]*+(?=[\s\0])|[。！？][*”」）]*+)(?:[\s(（]*+\0++[)）]?+)*+(?!\s*+[a-z,])|[.!?]\s++(?=\0)"
)


@dataclass(frozen=True)
class Link:
    start: int
    end: int
    url: str
    quote: str = ""
    words_end: int = 0  # up to here the link shows words of the sentence; after it come only URL and quote
    sentence: tuple[int, int] = (0, 0)  # or table row


def find_links(answer: str) -> list[Link]:
    """Every citation in order. Code, images, anchors and the run's own deliverables are none."""
    if not re.search(r"[\[<]|://|www\.", answer, re.I):
        return []
    # Every substitution keeps the length, so that offsets hold.
    text = answer.replace("\r\n", " \n").replace("\r", "\n").replace("\0", " ")
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    definitions: dict[str, Any] = {}
    blocks: list[Any] = []
    _parser().block.parse(text, _parser(), definitions, blocks)
    links: list[Link] = []
    for block in blocks:
        if block.map and block.type in ("paragraph_open", "heading_open", "tr_open"):
            start = starts[block.map[0]]
            source = _QUOTED_LINE.sub(lambda marks: " " * len(marks[0]), text[start : starts[block.map[1]]])
            found = [link for link in _links_in(source, definitions) if _is_citation(link)]
            edges = [0, len(source)] if block.type == "tr_open" else _sentence_edges(source, found)
            for link in found:
                at = bisect_right(edges, link.start)
                sentence = (start + edges[at - 1], start + edges[at])
                moved = {name: getattr(link, name) + start for name in ("start", "end", "words_end")}
                links.append(replace(link, sentence=sentence, **moved))
    return links


def local_path(url: str) -> str:
    """`./uploads/a%20b.pdf#page=2` and `/mnt/user-data/uploads/a b.pdf` are one file."""
    path = re.sub(r"^(?:sandbox:)?/mnt/user-data/", "", unquote(url.partition("#")[0]))
    return posixpath.normpath(path)


def _is_citation(link: Link) -> bool:
    return not link.url.startswith("#") and bool(
        link.quote or not local_path(link.url).startswith("outputs/")
    )


def _links_in(source: str, definitions: dict[str, Any]) -> list[Link]:
    spans: list[Link] = []
    _parser().inline.parse(source, _parser(), {**definitions, "spans": spans, "source": source}, [])
    spans.sort(key=lambda link: link.start)
    # What is left is plain text, where Jupyter turns a bare URL into a link too.
    bare: list[Link] = []
    reached = 0
    for span in [*spans, Link(len(source), len(source), "#")]:
        bare += _bare(source, reached, max(reached, span.start))
        reached = max(reached, span.end)
    return sorted([*spans, *bare], key=lambda link: link.start)


def _bare(source: str, position: int, end: int) -> Iterator[Link]:
    for loose in _LOOSE_LINK.finditer(source, position, end):
        if "://" not in loose[2]:
            yield from _bare_urls(source, position, loose.start())
            yield Link(*loose.span(), loose[2].strip(), (loose[3] or "").replace('\\"', '"'), loose.end(1))
            position = loose.end()
    yield from _bare_urls(source, position, end)


def _bare_urls(source: str, position: int, end: int) -> Iterator[Link]:
    for marker in [*_MARKER.finditer(source, position, end), None]:
        while match := URL.search(source, position, marker.start() if marker else end):
            url = trimmed(match[0])
            position = match.start() + len(url)
            yield Link(match.start(), position, url if "://" in url else f"https://{url}", "", match.start())
        if marker:
            position = marker.end()
            yield Link(*marker.span(), "", "", marker.start())


def _sentence_edges(source: str, links: list[Link]) -> list[int]:
    cuts = [0, *(edge for link in links for edge in (link.start, link.end)), len(source)]
    masked = "".join("\0" * (b - a) if at % 2 else source[a:b] for at, (a, b) in enumerate(pairwise(cuts)))
    masked = _ABBREVIATION.sub(lambda short: short[0].replace(".", "_"), masked)
    return [0, *(end.end() for end in _SENTENCE_END.finditer(masked)), len(source)]


@functools.cache
def _parser() -> "MarkdownIt":
    """markdown-it keeps no offsets within a paragraph, so its rules are wrapped to note them."""
    from markdown_it import MarkdownIt, rules_inline

    def noting(rule: Any) -> Any:
        def noted(state: "StateInline", silent: bool) -> bool:
            start, count = state.pos, len(state.tokens)
            if not rule(state, silent):
                return False
            if not silent and state.src is state.env["source"] and not state.linkLevel:
                state.env["spans"].append(_span(state, start, count))
            return True

        return noted

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # to be marked, not passed over
    for name, rule in [
        ("link", rules_inline.link),
        ("autolink", rules_inline.autolink),
        ("image", rules_inline.image),
        ("backticks", rules_inline.backtick),
    ]:
        parser.inline.ruler.at(name, noting(rule))
    return parser


def _span(state: "StateInline", start: int, count: int) -> Link:
    from markdown_it.helpers import parseLinkLabel

    token = next((token for token in state.tokens[count:] if token.type == "link_open"), None)
    if token is None:
        return Link(start, state.pos, "#")  # code or an image: only a stretch to skip
    # A footnote's number, or the title in DeerFlow's [citation:Title](url), is no part of the sentence.
    is_label = re.match(r"<|\[(?:citation:|[\[^]?[0-9]{1,3}\])", state.src[start : start + 10], re.I)
    goes_on = re.match(r" ?(?:%|[a-z])", state.src[state.pos : state.pos + 2])
    if is_label and goes_on and is_label[0][1:2].isdigit():  # "rose by [45](...) percent"
        is_label = None
    words_end = start if is_label else parseLinkLabel(state, start, True)
    return Link(start, state.pos, str(token.attrs["href"]), str(token.attrs.get("title", "")), words_end)
