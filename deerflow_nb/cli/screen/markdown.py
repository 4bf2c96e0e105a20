"""A model's Markdown on a terminal: styled, but with no escape, live link or HTML of its own."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Heading, Markdown, TableElement
from rich.segment import Segment
from rich.table import Table
from rich.theme import Theme

from deerflow_nb.events import Claim
from deerflow_nb.views.text import marked, printable

# The terminal's own colours, so that light and dark themes both work.
THEME = Theme(
    {
        "markdown.flag": "bold yellow reverse",
        "markdown.reference": "cyan",
        "markdown.code": "cyan",
        "markdown.code_block": "none",
        "markdown.link_url": "dim",
    }
)

# Private-use characters carry a mark through the parser, where brackets could turn into a link.
_OPEN, _CLOSE = "\ue000", "\ue001"
_MARK = re.compile(f"{_OPEN}(.*?){_CLOSE}")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


class _Heading(Heading):
    LEVEL_ALIGN = {}


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"  # an ellipsis would cut digits and marks
            yield table


class Prose(Markdown):
    elements = Markdown.elements | {"heading_open": _Heading, "table_open": _Table}
    inlines = Markdown.inlines | {"flag", "reference"}

    def __init__(self, text: str, claims: Sequence[Claim] = ()) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        text = re.sub(f"[{_OPEN}{_CLOSE}]", "\ufffd", text)
        self.parsed = list(
            _cleaned(_PARSER.parse(printable(marked(text, claims, f" {_OPEN}{{}}{_CLOSE}".format))))
        )

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Without the blank line that rich puts above a list, even one that comes first."""
        return dropwhile(lambda piece: piece == Segment.line(), super().__rich_console__(console, options))


def _cleaned(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        content = printable(token.content)  # again, since the parser has decoded entities
        if token.type == "text":
            for index, part in enumerate(_MARK.split(content)):
                tag = "reference" if part.isdigit() else "flag"
                yield Token("mark", tag, 0, content=f"[{part}]") if index % 2 else token.copy(content=part)
        else:
            children = token.children and list(_cleaned(token.children))
            yield token.copy(content=_MARK.sub(r"[\1]", content), children=children)
