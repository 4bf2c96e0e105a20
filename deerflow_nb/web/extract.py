"""HTML as clean text, links and tables. Runs in the sandbox too, so of the product it imports only errors."""

import codecs
import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from deerflow_nb.errors import UsageError

if TYPE_CHECKING:
    from resiliparse.parse.html import HTMLTree

MAX_HTML_MB = 10
MAX_CELLS = 500_000  # on one page, with spans filled in

# Resiliparse's own guess at the main content drops short lists and tables, so go by what the page declares.
_NOT_CONTENT = (
    "script, style, template, noscript, nav, select, [hidden], [style*='display:none'], "
    "[style*='display: none'], [role=navigation], [role=banner], [role=contentinfo], [role=search], "
    "[role=dialog], body > footer, a.headerlink, .mw-editsection, .navbox"
)
# Parsing is quadratic in the depth of blocks, and each level of a list indents every line within it.
_MAX_DEPTHS = {"div|section|article|blockquote": 5000, "[uo]l": 100}
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[0-9],(?:[0-9]{1,2}|[0-9]{4,})(?![0-9])|\b0,[0-9]|\.[0-9]{3},")
_NOTE = re.compile(r"\[(?:[0-9]{1,3}|[a-z]|note [0-9]+)\]")


@dataclass(frozen=True)
class Table:
    caption: str
    csv: str  # the first row is the header


@dataclass(frozen=True)
class Page:
    title: str
    text: str
    links: tuple[str, ...]  # absolute, without fragments, menus included
    tables: tuple[Table, ...]


def decode(body: bytes, content_type: str = "") -> str:
    """By the byte order mark, else the declared charset, else a guess."""
    from resiliparse.parse.encoding import detect_encoding, map_encoding_to_html5

    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", "replace")
    # Other encodings are almost never valid UTF-8, while wrong declarations are common.
    with suppress(UnicodeDecodeError):
        return body.decode("utf-8-sig")
    declared = re.search(r"charset=[\"']?([\w-]+)", content_type, re.I)
    encoding = declared and map_encoding_to_html5(declared[1], fallback_utf8=False)
    return body.decode(encoding or detect_encoding(body, from_html_meta=True) or "utf-8", "replace")


def extract(html: bytes | str, url: str = "", content_type: str = "") -> Page:
    """Takes milliseconds for most pages and seconds for the largest, so call it off the event loop."""
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    if len(html) > MAX_HTML_MB * 1e6:
        raise UsageError(f"The page has more than {MAX_HTML_MB} MB of HTML. Use a smaller page.")
    html = html if isinstance(html, str) else decode(html, content_type)
    for tags, limit in _MAX_DEPTHS.items():
        ends = re.findall(rf"<(/?)(?:{tags})[\s>]", html, re.I)
        if (
            max(accumulate(ends, lambda depth, end: max(0, depth - 1) if end else depth + 1, initial=0))
            > limit
        ):
            raise UsageError(f"The page nests elements more than {limit} deep. Use another page.")
    tree = HTMLTree.parse(html)
    body: Any = tree.body
    if body is None:  # a frameset
        return Page(one_line(tree.title or ""), "", (), ())
    links = _links(tree, url)
    _keep_content(body)
    tables = _flatten_tables(tree, body)
    heading = body.query_selector("h1")
    text = extract_plain_text(tree, list_bullets=False, alt_texts=False)
    text = re.sub(r"\f|\xa0(?![0-9]{3})", " ", text)  # a form feed would start a page; 1 000 stays one number
    return Page(one_line(tree.title or (heading.text if heading else ""))[:300], text.strip(), links, tables)


def _all(node: Any, selector: str) -> list[Any]:
    return list(node.query_selector_all(selector).values())  # iterating the live list is quadratic


def one_line(text: str) -> str:
    return " ".join(text.split())


def _links(tree: "HTMLTree", url: str) -> tuple[str, ...]:
    document: Any = tree.document
    if base := document.query_selector("base[href]"):
        url = _joined(url, base["href"]) or url
    targets = dict.fromkeys(link["href"].partition("#")[0] for link in _all(document, "a[href]"))
    found = dict.fromkeys(_joined(url, target) for target in targets if target)
    return tuple(link for link in found if link.lower().startswith(("http://", "https://")))


def _joined(base: str, target: str) -> str:
    try:
        return urljoin(base, target.strip())
    except ValueError:
        return ""


def _keep_content(body: Any) -> None:
    for node in _all(body, _NOT_CONTENT):
        node.remove()
    mains = _all(body, "main, [role=main]")
    if len(mains) == 1 and len(one_line(mains[0].text)) * 4 > len(one_line(body.text)):
        body.replace_children(mains[0])
    for raised in _all(body, "sup"):
        # Or 10² would read as 102.
        if not raised.child_element_count and re.fullmatch(r"[-−+]?[0-9]{1,3}", raised.text):
            raised.text = raised.text.translate(str.maketrans("0123456789-−+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺"))


def _flatten_tables(tree: "HTMLTree", body: Any) -> tuple[Table, ...]:
    """Each table of data as CSV. In the tree it becomes a line to a row, so that a row can be quoted."""
    tables, room = [], MAX_CELLS
    for table in _all(body, "table"):
        if table.matches("[role=presentation]") or table.query_selector("table, h1, h2"):
            continue  # it only lays the page out
        for gap in _all(table, "br, p, li, div"):
            gap.before(tree.create_text_node(" "))
        rows = [row.children.values() for row in _all(table, "tr")]
        grid = _grid(rows, room)
        room -= sum(map(len, grid))
        if room < 0:
            break
        if len(grid) < 2 or len(grid[0]) < 2:
            continue
        caption = one_line(node.text) if (node := table.query_selector("caption")) else ""
        tables.append(Table(caption, _as_csv(grid, rows)))
        lines: Any = tree.create_element("pre")
        lines.text = "\n".join(
            [caption, *("\t".join(one_line(cell.text) for cell in row) for row in rows)]
        ).strip()
        table.replace_with(lines)
    return tuple(tables)


def _grid(rows: list[list[Any]], room: int) -> list[list[str]]:
    """The cells' text, with spans filled in. It stops soon after `room` cells."""
    grid: list[list[str]] = []
    hanging: dict[int, tuple[str, int]] = {}  # by column: a text, and the row at which its span ends
    for at, row in enumerate(rows):
        line = {column: text for column, (text, end) in hanging.items() if end > at}
        column = 0
        for cell in row:
            text, height = _NOTE.sub("", one_line(cell.text)).strip(), _span(cell, "rowspan")
            for _ in range(_span(cell, "colspan") if column <= room else 0):
                while column in line:
                    column += 1
                line[column] = text
                if height > 1:
                    hanging[column] = (text, at + height)
        grid.append([line.get(column, "") for column in range(max(line, default=-1) + 1)])
        if (room := room - len(grid[-1])) < 0:
            return grid
    width = max(map(len, grid), default=0)
    if width * len(grid) > MAX_CELLS:
        return grid[:1]
    return [line + [""] * (width - len(line)) for line in grid]


def _span(cell: Any, name: str) -> int:
    digits = re.match(r"\s*([0-9]{1,4})", cell.get_attribute(name) or "")
    return max(1, int(digits[1])) if digits else 1


def _as_csv(grid: list[list[str]], rows: list[list[Any]]) -> str:
    is_heading = [all(cell.tag == "th" or not cell.text.strip() for cell in row) for row in rows[:4]]
    depth = is_heading.index(False) if False in is_heading else 1
    columns = []
    for at, cells in enumerate(zip(*grid, strict=True)):
        name = " ".join(dict.fromkeys(filter(None, cells[:depth]))) or f"column_{at + 1}"
        columns.append([name, *cells[depth:]])
    # In a table that has 1,25 somewhere, 1,250 may be a fraction too, so it is left as written.
    has_decimal_commas = any(_DECIMAL_COMMA.search(cell) for line in grid for cell in line if len(cell) < 20)
    out = io.StringIO()
    for line in zip(*columns, strict=True):
        if any(line):
            plain = line if has_decimal_commas else map(_plain_number, line)
            csv.writer(out, lineterminator="\n").writerow(plain)
    return out.getvalue()


def _plain_number(cell: str) -> str:
    signed = re.sub(r"^−(?=[0-9])", "-", cell)
    return signed.replace(",", "") if _GROUPED.fullmatch(signed) else signed
