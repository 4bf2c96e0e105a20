"""A text that may hold evidence, indexed by the numbers and dates in it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from deerflow_nb.events import Evidence
from deerflow_nb.evidence import numerals
from deerflow_nb.evidence.dates import DATE, Moment, moments, periods
from deerflow_nb.evidence.echoes import Echoes
from deerflow_nb.evidence.layout import Layout
from deerflow_nb.evidence.words import Words, words

EXCERPT_CHARS = 160
LARGE_CHARS = 4000
_ISO_DATE = re.compile(r"-[0-9][0-9](?<=[0-9]{4}-..)(?:-[0-9][0-9])?")
_OTHER_DATE = re.compile(
    r"[/Q年月JFMASOND](?:(?<=[0-9][/Q年月])|(?<=Q)[1-4]|[aepuco][nbrylgptvc](?<!Nor|Mon))"
)
_SCALE_HINTS = {
    1e3: r"1e3|/ ?1_?000\b|thousand|_k\b|千",
    1e4: r"1e4|/ ?10_?000\b|万",
    1e6: r"1e6|/ ?1_?000_?000\b|10 ?\*\* ?6|million|_m\b|\$M|\(M\)|百万",
    1e8: r"1e8|/ ?100_?000_?000\b|亿",
    1e9: r"1e9|/ ?1_?000_?000_?000\b|10 ?\*\* ?9|billion|bn\b|_b\b",
    1e12: r"1e12|trillion|万亿",
}


@dataclass(eq=False)
class Passage:
    kind: Literal["step", "profile", "prompt", "source"]
    original: str
    run: str = ""
    step: str = ""
    code: str = ""
    label: str = ""
    echoes: Echoes | None = None
    scale: float = 1  # of a quoted table row

    @property
    def is_prose(self) -> bool:
        return self.kind in ("prompt", "source")

    @cached_property
    def is_large(self) -> bool:
        return len(self.original) > LARGE_CHARS

    @cached_property
    def text(self) -> str:
        """The original, offset for offset, with plain digits and with tabs between the fields of a CSV."""
        text = numerals.narrowed(self.original)
        lines = text[:2000].split("\n")[:4]
        counts = {line.count(",") for line in lines[:3]}
        is_csv = len(lines) > 2 and len(counts) == 1 and re.search(r"[^0-9],\S|\S,[^0-9\s]", lines[0])
        return text.replace(",", "\t") if is_csv and ", " not in lines[0] else text

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.text, self.is_prose)

    @cached_property
    def subject(self) -> Words:
        """What the step was about, going by its label and the end of its code."""
        return words(f"{self.label} {self.code[-200:]}")

    @cached_property
    def decimal_commas(self) -> bool:
        return self.is_prose and numerals.uses_decimal_commas(self.text)

    @cached_property
    def scales(self) -> set[float]:
        """The units that bare numbers may be in, such as millions after a division by 1e6."""
        if self.is_prose:
            return {self.scale} - {1}
        clues = f"{self.code} {self.text[:1000]}"
        return {scale for scale, hint in _SCALE_HINTS.items() if re.search(hint, clues, re.I)}

    @cached_property
    def _index(self) -> tuple[list[float], list[str]]:
        """Each distinct numeral, in order of value. Places are looked up only for the few that match."""
        pattern = numerals.PROSE_NUMERAL if self.is_prose else numerals.NUMERAL
        bare = self.is_large and not self.is_prose and numerals.bare_numerals(self.text)
        spellings = list(dict.fromkeys(bare or pattern.findall(self.text)))
        try:
            values = list(map(float, spellings)) if not self.decimal_commas else None
        except ValueError:
            values = None
        if values is None:
            values, spellings = self._read_each(spellings)
        order = sorted(range(len(values)), key=values.__getitem__)
        return [values[at] for at in order], [spellings[at] for at in order]

    def _read_each(self, found: list[str]) -> tuple[list[float], list[str]]:
        values, spellings = [], []
        for spelling in found:
            if not self.decimal_commas and spelling.replace(".", "", 1).isdecimal():
                values.append(float(spelling))
                spellings.append(spelling)
                continue
            for piece in [spelling] if numerals.read(spelling) else spelling.split(","):
                for reading in numerals.read(piece, self.decimal_commas):
                    values.append(reading.value)
                    spellings.append(piece)
        return values, spellings

    @property
    def values(self) -> list[float]:
        return self._index[0]

    def places(self, low: float, high: float) -> Iterator[tuple[float, int, int]]:
        """The value, start and end of each numeral in this range."""
        values, spellings = self._index
        for at in range(bisect_left(values, low), bisect_right(values, high)):
            spelling = spellings[at]
            start = self.text.find(spelling)
            while start >= 0:
                end = start + len(spelling)
                if not self.text[start - 1 : start].isdigit() and not self.text[end : end + 1].isdigit():
                    yield values[at], start, end
                start = self.text.find(spelling, end)

    def place_of(self, moment: Moment) -> tuple[int, int] | None:
        if moment.minutes is None:
            return self._dates.get(moment)
        hour, minute = divmod(moment.minutes, 60)
        clock = re.search(rf"{hour}:{minute:02}(?<![1-9:.]{hour}:..)(?![0-9])", self.text)
        return clock.span() if clock else None

    @cached_property
    def _dates(self) -> dict[Moment, tuple[int, int]]:
        """Where each date, and each period that holds one, appears."""
        text = self.text
        spans = {
            text[iso.start() - 4 : iso.end()]: (iso.start() - 4, iso.end())
            for iso in _ISO_DATE.finditer(text)
        }
        reached = 0
        # Trying every spelling at every character would take seconds on large outputs.
        for hint in _OTHER_DATE.finditer(text):
            if hint.start() >= reached:
                for date in DATE.finditer(text, max(reached, hint.start() - 12), hint.end() + 24):
                    if date.start() <= hint.start():
                        spans.setdefault(date[0], date.span())
                        reached = date.end()
        found: dict[Moment, tuple[int, int]] = {}
        for spelling, span in spans.items():
            for moment in moments(spelling):
                found.update(dict.fromkeys(periods(moment), span))
        return found

    def evidence(self, start: int) -> Evidence:
        first, last = self.layout.line_span(start)
        if last - first > EXCERPT_CHARS:
            first = max(first, start - EXCERPT_CHARS // 2)
            last = min(last, first + EXCERPT_CHARS)
        return Evidence(
            self.kind, re.sub(r" {2,}", "  ", self.original[first:last].strip()), self.run, self.step
        )
