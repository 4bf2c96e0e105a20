"""Finds the row and column labels of a number in aligned tables, ruled tables and plain lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from deerflow_nb.evidence import numerals
from deerflow_nb.evidence.dates import DATE
from deerflow_nb.evidence.words import Words, words

LONG_LINE = 400  # longer lines are cut into pieces, so that no look-up costs more than this
FEW_PLACES = 4
_RULE = re.compile(r"[|│┆\t]")
_SOME = rf"[^\n]{{1,{LONG_LINE}}}"
_PIECE = re.compile(rf"\n|{_SOME}(?:\n|\Z)|{_SOME}(?:[.,;] |[。；])|{_SOME} |{_SOME}")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z_]|[0-9][.:]|[A-Za-z]{2}-)\Z")
_CURRENCY = re.compile(r"(?:USD|EUR|GBP|RMB|CNY)\Z")
_BREAK = re.compile(r"[,;，；。|]|\.\s|\b(?:and|while|but)\b")
_AMOUNT = re.compile(r"(?<![\w.-])-?[0-9][0-9.,]*(?:e[-+][0-9]+)?%?(?![\w-])")
# A profile's column, or the name that opens a line such as "login: median=3 max=9".
_LINE_NAME = re.compile(r"- '([^']+)'|([^:：=]{1,40})(?::\s+|：\s*)[^\W\d]")
_INDEX = re.compile(r"\s*\|?\s*(-?[0-9][0-9.]*%?)(?=\s{2,}\S|\t|\s*\|)")


class Cell(NamedTuple):
    start: int
    end: int
    value: float
    row: Words
    column: Words
    is_percent: bool = False
    is_index: bool = False  # it names its row
    is_heading: bool = False
    is_date_part: bool = False


class Table(NamedTuple):
    first: int  # line numbers
    body: int
    last: int
    ruled: bool


class Layout:
    def __init__(self, text: str, is_prose: bool) -> None:
        self._text = text
        self._is_prose = is_prose
        self._cells: dict[int, list[Cell]] = {}
        self._places: dict[str, list[int] | None] = {}
        self._tables: dict[int, Table | None] = {}

    @cached_property
    def lines(self) -> list[str]:
        lines = self._text.splitlines(keepends=True)
        return lines if max(map(len, lines), default=0) <= LONG_LINE else _PIECE.findall(self._text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self.lines))]

    @cached_property
    def lowered(self) -> str:
        return self._text.replace("İ", "I").lower()  # the one letter that grows in lower case

    def few_places_of(self, word: str) -> list[int] | None:
        """Where a word appears, or None if it is too common to single out a row."""
        if word not in self._places:
            places: list[int] = []
            at = self.lowered.find(word)
            while at >= 0 and len(places) <= FEW_PLACES:
                if not self.lowered[at + len(word) : at + len(word) + 1].isdigit():
                    places.append(at)
                at = self.lowered.find(word, at + 1)
            self._places[word] = places if len(places) <= FEW_PLACES else None
        return self._places[word]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def line_span(self, offset: int) -> tuple[int, int]:
        number = self.line_at(offset)
        return self._starts[number], self._starts[number + 1]

    def cell_at(self, offset: int) -> Cell | None:
        """None where the digits are part of a name, or of a longer number."""
        return next((cell for cell in self.cells(self.line_at(offset)) if cell.start == offset), None)

    def table_at(self, number: int) -> Table | None:
        if number not in self._tables:
            shapes, first, last = self._shapes, number, number
            while first > 0 and shapes[first - 1] == shapes[number]:
                first -= 1
            while last + 1 < len(shapes) and shapes[last + 1] == shapes[number]:
                last += 1
            self._tables.update(dict.fromkeys(range(first, last + 1)))
            if table := self._table(first, last):
                self._tables.update(dict.fromkeys(range(first, table.last + 1), table))
        return self._tables[number]

    @cached_property
    def _shapes(self) -> list[int]:
        """Equal for the lines of one table: pandas pads them to one length, and ruled ones have a rule."""
        if not any(rule in self._text for rule in "|│\t"):
            return [len(line.rstrip("\r\n")) for line in self.lines]
        return [-1 if _RULE.search(line) or "╪" in line else len(line.rstrip("\r\n")) for line in self.lines]

    def _table(self, first: int, last: int) -> Table | None:
        lines = self.lines
        if first == last:
            return None
        if self._shapes[first] < 0:
            return Table(first, first + 1, last, ruled=True)
        last -= lines[last].startswith(("dtype:", "Name:"))  # a footer that happens to be as long as the rows
        if "  " not in lines[last] or ":  " in lines[last]:
            return None
        body = first
        if lines[first].startswith(" ") or self._is_names(lines[first]) or self._is_names(lines[first + 1]):
            body += 1
            while body < min(last, first + 3) and self._is_names(lines[body]):
                body += 1
        return Table(first, body, last, ruled=False)

    @staticmethod
    def _is_names(line: str) -> bool:
        return not _AMOUNT.search(line) and "NaN" not in line

    def cells(self, number: int) -> list[Cell]:
        if number not in self._cells:
            self._cells[number] = list(self._read_line(number))
        return self._cells[number]

    def _read_line(self, number: int) -> Iterator[Cell]:
        line, offset, table = self.lines[number], self._starts[number], self.table_at(number)
        found = list(self._numerals(line))
        dates = [date.span() for date in DATE.finditer(line)]
        index = _INDEX.match(line) if table and number >= table.body else None
        row = self.row_words(number)
        amounts = [span for span in found if not any(first <= span[0] < last for first, last in dates)]
        caption: Words = frozenset()
        for at, (start, end, value) in enumerate(amounts):
            is_index = bool(index and index.start(1) <= start < index.end(1))
            if table is None:
                opens = amounts[at - 1][1] if at else 0
                if at and line[opens:start] in (": ", ": -"):  # the number before is this one's key
                    opens = amounts[at - 1][0]
                column = self._caption(
                    line, opens, start, end, amounts[at + 1][0] if at + 1 < len(amounts) else len(line)
                )
                caption = column = column or caption  # "older: 484 0.22"
            else:
                column = self._index_name(table) if is_index else self._column(table, line, start, end)
            is_percent = bool(numerals.percent_at(line, end)[0])
            is_heading = bool(table and number < table.body)
            yield Cell(offset + start, offset + end, value, row, column, is_percent, is_index, is_heading)
        for start, end, value in set(found) - set(amounts):
            yield Cell(offset + start, offset + end, value, row, frozenset(), is_date_part=True)

    def _numerals(self, line: str) -> Iterator[tuple[int, int, float]]:
        for match in (numerals.PROSE_NUMERAL if self._is_prose else numerals.NUMERAL).finditer(line):
            start = match.start()
            if _GLUED_BEFORE.search(line, max(0, start - 3), start) and not _CURRENCY.search(line, 0, start):
                continue
            for piece in [match[0]] if numerals.read(match[0]) else match[0].split(","):
                for reading in numerals.read(piece)[:1]:
                    yield start, start + len(piece), reading.value
                start += len(piece) + 1

    def row_words(self, number: int) -> Words:
        line, table = self.lines[number], self.table_at(number)
        if table is None:
            lead = None if self._is_prose else _LINE_NAME.match(line)
            return words(lead[1] or lead[2]) if lead else frozenset()
        if number < table.body:
            return frozenset()
        index = _INDEX.match(line)
        name = index[1] if index and (self._index_name(table) or index[1].endswith("%")) else ""
        years = " ".join(re.findall(r"(?<![\w.-])(?:19|20)[0-9]{2}(?![\w.-])", line))
        outer = "" if table.ruled else self._outer_levels(table, number)
        return words(f"{outer} {name} {years} {' '.join(_AMOUNT.sub(' ', line).split())}".strip())

    def _outer_levels(self, table: Table, number: int) -> str:
        """pandas leaves a repeated level of a MultiIndex blank."""
        indent, levels = len(self.lines[number]) - len(self.lines[number].lstrip(" ")), ""
        for above in reversed(self.lines[max(table.body, number - 60) : number] if indent > 2 else ()):
            if above[:indent].strip():
                if above[indent - 1] != " " or above[indent] == " ":
                    break
                levels, indent = f"{above[:indent]} {levels}", len(above) - len(above.lstrip(" "))
                if indent <= 2:
                    break
        return levels

    def _index_name(self, table: Table) -> Words:
        if table.ruled:
            return words(_RULE.split(self.lines[table.first].removeprefix("|").removeprefix("│"))[0].strip())
        above = self.lines[table.body - 1] if table.body else ""
        is_series_name = table.body == table.first and re.fullmatch(r"[^\s:]+\s*", above)
        return words(above.split("  ")[0]) if table.body > table.first or is_series_name else frozenset()

    def _column(self, table: Table, line: str, start: int, end: int) -> Words:
        if table.ruled:
            headings = _RULE.split(self.lines[table.first])
            position = len(_RULE.findall(line, 0, start))
            return words(headings[position].strip()) if position < len(headings) else frozenset()
        if table.body == table.first:  # a Series, which has its name below
            below = "".join(self.lines[table.last + 1 : table.last + 2])
            return words(below.split(",")[0]) if below.startswith("Name:") else frozenset()
        opens = len(line[:start].rstrip("-$").rstrip())
        closes = end + line[end : end + 1].count("%")
        headings = [
            heading[opens:closes].rsplit("  ", 1)[-1] for heading in self.lines[table.first : table.body]
        ]
        return words(" ".join(headings).strip())

    def _caption(self, line: str, opens: int, start: int, end: int, closes: int) -> Words:
        """The words that lead up to a number and, in prose or where there are none, those that follow it."""
        before = _BREAK.split(line[max(opens, start - 100) : start])[-1]
        after = _BREAK.split(line[end : min(closes, end + 60)])[0]
        if not self._is_prose and not opens and _LINE_NAME.match(before):
            before = re.split("[:：]", before, maxsplit=1)[-1]
        leading = words(before)
        return leading | words(after) if self._is_prose or not leading else leading

    def rivals(self, cell: Cell, reach: int, named: Words) -> Iterator[Cell]:
        """The numbers that this one could be mistaken for: in its row, or in its column and a named row."""
        number = self.line_at(cell.start)
        table = self.table_at(number)
        first, last = (table.body, table.last) if table else (0, len(self.lines) - 1)
        for other in range(max(first, number - reach), min(last, number + reach) + 1):
            if table and other != number and named.isdisjoint(self.row_words(other) - cell.row):
                continue
            if table or self.table_at(other) is None:
                for rival in self.cells(other):
                    in_line = not table or other == number or rival.column == cell.column
                    if in_line and rival.start != cell.start and not (rival.is_index or rival.is_date_part):
                        yield rival

    def titles(self, cell: Cell) -> Words:
        """The name of the index of the table that a number is in."""
        table = self.table_at(self.line_at(cell.start))
        return self._index_name(table) if table else frozenset()
