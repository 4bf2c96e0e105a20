"""Builds one HTML file that needs no other. Whatever it is given stays text."""

import base64
import hashlib
import io
import mimetypes
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

MAX_ROWS = 2000
STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
MARKDOWN = MarkdownIt("js-default").disable("image")  # this preset escapes HTML
SORTING = """
for (const button of document.querySelectorAll("th button")) button.onclick = () => {
  const head = button.parentNode, body = head.closest("table").tBodies[0];
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rank = row => Number(row.cells[head.cellIndex].dataset.rank) * sign || 1e9;
  body.append(...[...body.rows].sort((a, b) => rank(a) - rank(b)));
};
"""


class Page:
    def __init__(self, title: str, subtitle: str = "", lang: str = "en", accent: str = "#1f6f8b") -> None:
        if not re.fullmatch(r"#?[0-9A-Fa-f]{6}", accent):
            raise ValueError("accent is a colour of six hex digits, such as '#1f6f8b'.")
        self._title, self._subtitle, self._lang = escape(title), escape(subtitle), escape(lang)
        self._accent = accent.removeprefix("#")
        self._parts: list[str] = []
        self._headings: list[str] = []

    def section(self, heading: str, text: str = "") -> None:
        self._headings.append(heading)
        self._parts.append(f'<h2 id="s{len(self._headings)}">{escape(heading)}</h2>')
        self.text(text)

    def text(self, markdown: str) -> None:
        self._parts.append(MARKDOWN.render(markdown))

    def numbers(self, values: Mapping[str, Any]) -> None:
        cards = (
            f"<div><dt>{escape(str(label))}</dt><dd>{escape(_cells(pd.Series([value]))[0])}</dd></div>"
            for label, value in values.items()
        )
        self._parts.append(f'<dl class="numbers">{"".join(cards)}</dl>')

    def figure(self, image: Any, caption: str = "") -> None:
        if hasattr(image, "figure"):  # a matplotlib figure, or one of its axes
            image.figure.savefig(buffer := io.BytesIO(), format="png", dpi=160, bbox_inches="tight")
            kind, content = "image/png", buffer.getvalue()
        else:
            kind, content = mimetypes.guess_type(image)[0] or "", Path(image).read_bytes()
        if not kind.startswith("image/"):
            raise ValueError("Give a matplotlib figure, or the path of a PNG, JPEG or SVG file.")
        self._parts.append(
            f'<figure><img alt="{escape(caption)}" src="data:{kind};base64,{base64.b64encode(content).decode()}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def table(self, data: Any, caption: str = "", formats: Mapping[Any, str] | None = None) -> None:
        frame = pd.DataFrame(data)
        if len(frame) > MAX_ROWS:
            raise ValueError(
                f"A table takes up to {MAX_ROWS:,} rows. Aggregate, or save a CSV beside the page."
            )
        if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
            frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
        heads, columns = [], []
        for name, values in frame.items():
            side = ' class="number"' * pd.api.types.is_numeric_dtype(values)
            heads.append(f'<th scope="col"{side}><button>{escape(_label(name))}</button></th>')
            cells = zip(_cells(values, (formats or {}).get(name)), _ranks(values), strict=True)
            columns.append([f'<td{side} data-rank="{rank:g}">{escape(text)}</td>' for text, rank in cells])
        rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
        self._parts.append(
            f'<figure><div class="scroll" tabindex="0"><table><thead><tr>{"".join(heads)}</tr></thead>'
            f"<tbody>{rows}</tbody></table></div><figcaption>{escape(caption)}</figcaption></figure>"
        )

    def save(self, path: str = "outputs/page.html") -> str:
        """Returns the outline."""
        script = base64.b64encode(hashlib.sha256(SORTING.encode()).digest()).decode()
        policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{script}'"
        links = "".join(f'<a href="#s{n}">{escape(text)}</a>' for n, text in enumerate(self._headings, 1))
        contents = f"<nav>{links}</nav>" if len(self._headings) > 3 else ""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(
            f'<!doctype html>\n<html lang="{self._lang}"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}"><title>{self._title}</title>'
            f"<style>:root {{ --brand: #{self._accent}; }}\n{STYLE}</style></head>\n"
            f"<body><header><h1>{self._title}</h1><p>{self._subtitle}</p>{contents}</header>\n"
            f"<main>{''.join(self._parts)}</main><script>{SORTING}</script></body></html>\n",
            encoding="utf-8",
        )
        return "\n".join([f"Saved {path}", *(f"- {heading}" for heading in self._headings)])


def _ranks(column: pd.Series) -> pd.Series:
    """The browser sorts by these, so that formatted numbers and dates keep their true order."""
    try:
        return column.rank(method="dense")
    except TypeError:  # values of mixed types
        return column.map(str).rank(method="dense")


def _label(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_label, value)).strip()
    return str(value.date() if isinstance(value, pd.Timestamp) and value == value.normalize() else value)


def _cells(column: pd.Series, pattern: str | None = None) -> list[str]:
    if not pattern and pd.api.types.is_any_real_numeric_dtype(column):
        sizes = column.dropna().astype(float).abs()
        if (sizes % 1 == 0).all():
            pattern = "{:.0f}" if sizes.between(1000, 2200).all() else "{:,.0f}"  # years take no comma
        elif (sizes.round(1) == sizes).all():  # 19.90 would claim a digit that was rounded away
            pattern = "{:,.1f}"
        else:
            pattern = "{:,.2f}" if ((sizes == 0) | (sizes >= 0.1)).all() else "{:,.6g}"
    if pattern and "{" not in pattern:
        pattern = f"{{:{pattern}}}"
    return [
        "–" if missing else pattern.format(value) if pattern else _label(value)
        for value, missing in zip(column, column.isna(), strict=True)
    ]
