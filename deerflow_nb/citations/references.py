"""Numbered references for the citations that passed, and their BibTeX."""

import re
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from urllib.parse import quote

from deerflow_nb.events import Claim
from deerflow_nb.state import RunState

_TEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    # BibTeX counts braces even after a backslash.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


class Source(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def read_at(self) -> float: ...


class Quote(NamedTuple):
    text: str
    page: int  # 0 in a source without pages


@dataclass(frozen=True)
class Reference:
    number: int
    url: str
    title: str
    date_read: str  # as 2025-01-31, in UTC
    quotes: tuple[Quote, ...]
    starts: tuple[int, ...]  # of the claims that cite it


def references(claims: Iterable[Claim], sources: Iterable[Source]) -> tuple[Reference, ...]:
    """One for each cited source, in the order of first citation. A source listed twice has its later date."""
    known = {source.url: source for source in sources}
    cited: dict[str, dict[int, Quote]] = {}
    for claim in sorted(claims, key=lambda claim: claim.start):
        if claim.kind == "citation" and claim.supported and claim.evidence:
            url, _, page = claim.evidence.step.partition("#page=")
            cited.setdefault(url, {})[claim.start] = Quote(claim.evidence.excerpt, int(page or 0))
    found = []
    for number, (url, quotes) in enumerate(cited.items(), 1):
        source = known.get(url)
        title = " ".join(source.title.split()) if source else ""
        date = time.strftime("%Y-%m-%d", time.gmtime(source.read_at)) if source else ""
        found.append(
            Reference(number, url, title or url, date, tuple(dict.fromkeys(quotes.values())), tuple(quotes))
        )
    return tuple(found)


def references_of(state: RunState, history: Iterable[RunState]) -> tuple[Reference, ...]:
    sources = (source for turn in (*history, state) for source in turn.sources.values())
    return references(state.end.claims if state.end else (), sources)


def bibtex(cited: Iterable[Reference]) -> str:
    return "\n".join(map(_entry, cited))


def _entry(reference: Reference) -> str:
    ascii_title = unicodedata.normalize("NFKD", reference.title).encode("ascii", "ignore").decode()
    key = "-".join([*(re.findall(r"[a-z]+", ascii_title.lower())[:3] or ["source"]), str(reference.number)])
    fields = {"title": f"{{{reference.title.translate(_TEX)}}}"}  # the inner braces keep its capitals
    if "://" in reference.url:
        fields["url"] = quote(reference.url, safe="%/:?=&#@+,;!*'()[]")
    else:
        fields["howpublished"] = f"Attached file {reference.url.translate(_TEX)}"
    if reference.date_read:
        fields |= {"urldate": reference.date_read, "note": f"Read on {reference.date_read}"}
    return (
        f"@misc{{{key},\n" + "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items()) + "}\n"
    )
