"""How checked citations and the list of references are written."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from deerflow_nb.citations.references import Reference
from deerflow_nb.events import Claim


def numbered(claims: Sequence[Claim]) -> dict[int, int]:
    """The place of each supported citation, to the number of its reference."""
    from deerflow_nb.citations.references import references

    return {start: reference.number for reference in references(claims, ()) for start in reference.starts}


def label_of(link: str) -> tuple[int, int] | None:
    """Where a link's own words lie in it. None for a bare URL."""
    depth = 0
    for bracket in re.finditer(r"\\.|[\[\]]", link) if link.startswith("[") else ():
        depth += {"[": 1, "]": -1}.get(bracket[0], 0)
        if not depth:
            return 1 + len("citation:") * link.startswith("[citation:"), bracket.start()
    return None


def address(url: str) -> str | None:
    """From the stored source, never as the model wrote it: a fragment could carry data out on a click."""
    return quote(url, safe="%/:?=&#@+,;") if re.match(r"https?://", url) else None


def reference_list(cited: Iterable[Reference]) -> str:
    """As Markdown."""
    from deerflow_nb.markup.prose import plain_markdown

    lines = []
    for item in cited:
        title, link = plain_markdown(item.title), address(item.url)
        where = f"[{plain_markdown(item.url)}]({link})" if link else plain_markdown(item.url)
        whole = [
            q
            for q in item.quotes
            if not any(q.text in o.text != q.text and q.page == o.page for o in item.quotes)
        ]
        quotes = (f"“{plain_markdown(q.text)}”" + f" (page {q.page})" * bool(q.page) for q in whole)
        read = f", read {item.date_read}" * bool(item.date_read)
        untitled = not link and item.url.endswith(f"/{item.title}")
        name = f"**{where}**" if untitled else f"**{title}**. {where}"
        lines.append(f"{item.number}. {name}{read}. {' · '.join(quotes)}")
    return "\n".join(lines)
