"""Looks up the places where a number might have come from, likeliest first and with bounded work."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Literal, NamedTuple

from deerflow_nb.evidence.layout import LONG_LINE, Cell
from deerflow_nb.evidence.mentions import Mention
from deerflow_nb.evidence.numerals import NUMERAL, Reading, read
from deerflow_nb.evidence.passages import Passage

# Places in large outputs to weigh, shared among an answer's numbers so that time stays linear.
TOTAL_EFFORT = 1500
LEAST_EFFORT = 3
RARE = 40  # a name in more large outputs than this does not narrow the search
_P_VALUE = re.compile(r"(?<![A-Za-z])p(?:[- ]?values?|值)?[\s*$_]*[<≤]\s*\Z", re.I)

Form = Literal["as written", "fraction", "percent", "unscaled", "other points", "bound", "p-value"]


class Target(NamedTuple):
    """A range in which evidence for a number may lie."""

    low: float
    high: float
    reading: Reading
    form: Form


Place = tuple[Passage, Target, float, int, int]  # with the value, start and end of a numeral


class Search:
    def __init__(self, passages: Sequence[Passage], mentions: Sequence[Mention]) -> None:
        self._small = [passage for passage in passages if not passage.is_large]
        self._large = [passage for passage in passages if passage.is_large]
        self._mentions = mentions
        self._effort = max(LEAST_EFFORT, TOTAL_EFFORT // len(mentions))

    def candidates(self, mention: Mention) -> Iterator[tuple[Passage, Target, Cell]]:
        targets = list(_targets(mention))
        for is_earlier in (False, True):
            small = (passage for passage in self._small if bool(passage.run) == is_earlier)
            large = (passage for passage in self._large if bool(passage.run) == is_earlier)
            yield from _cells(_places(small, targets, mention), self._effort * 8)
            yield from _cells(self._in_named_rows(mention, targets, is_earlier), self._effort)
            yield from _cells(_places(large, targets, mention), self._effort)

    def _in_named_rows(self, mention: Mention, targets: list[Target], is_earlier: bool) -> Iterator[Place]:
        """A short number is all over a large table, so go first to the rows that the sentence names."""
        names = [name for name in mention.sentence if 0 < len(self._holders.get(name, ())) <= RARE]
        for name in sorted(names, key=lambda name: (len(self._holders[name]), name))[:3]:
            for passage in self._holders[name]:
                if bool(passage.run) == is_earlier:
                    yield from _places_beside(name, passage, targets, mention)

    @cached_property
    def _holders(self) -> dict[str, list[Passage]]:
        said = {word for mention in self._mentions for word in mention.sentence}
        names = {word for word in said if not word.isdigit() or len(word) > 3}
        holders = defaultdict(list)
        for passage in self._large:
            for name in names.intersection(passage.layout.lowered.split()):
                holders[name].append(passage)
        return holders


def _places(passages: Iterator[Passage], targets: list[Target], mention: Mention) -> Iterator[Place]:
    for passage in passages:
        for target in _in_units_of(passage, targets, mention):
            for value, start, end in passage.places(target.low, target.high):
                yield passage, target, value, start, end


def _in_units_of(passage: Passage, targets: list[Target], mention: Mention) -> list[Target]:
    """After a division by 1e6, a bare 5.63 is evidence for 5.63M and for 563万."""
    if not passage.scales or mention.fraction or not targets or targets[0].low < 1000 or mention.is_year:
        return targets
    low, high, reading, _ = targets[0]
    scales = sorted(passage.scales)
    return targets + [Target(low / by, high / by, reading.times(1 / by), "unscaled") for by in scales]


def _places_beside(name: str, passage: Passage, targets: list[Target], mention: Mention) -> Iterator[Place]:
    layout = passage.layout
    if (rows := layout.few_places_of(name)) is None:
        for place in _places(iter([passage]), targets, mention):
            if name in layout.lowered[slice(*layout.line_span(place[3]))]:
                yield place
        return
    for offset in rows:
        first, last = layout.lowered.rfind("\n", 0, offset) + 1, layout.lowered.find("\n", offset)
        for numeral in NUMERAL.finditer(passage.text, max(first, offset - LONG_LINE), offset + LONG_LINE):
            if 0 <= last < numeral.start():
                break
            for target, reading in product(_in_units_of(passage, targets, mention), read(numeral[0])):
                if target.low <= reading.value <= target.high:
                    yield passage, target, reading.value, *numeral.span()


def _cells(places: Iterator[Place], limit: int) -> Iterator[tuple[Passage, Target, Cell]]:
    for passage, target, value, start, end in islice(places, limit):
        cell = passage.layout.cell_at(start)
        if cell and cell.end == end:
            yield passage, target, cell._replace(value=value)


def _targets(mention: Mention) -> Iterator[Target]:
    for written in mention.readings:
        reading = _loosened(written, mention)
        forms: list[tuple[Form, Reading]] = [("as written", reading)]
        if mention.fraction:
            forms.insert(0, ("fraction", reading.times(mention.fraction)))
            # 1.7 percentage points are 170 basis points.
            forms.append(("other points", reading.times(100 if mention.fraction == 0.01 else 0.01)))
        elif reading.value < 1 and reading.unit < 1:
            forms.append(("percent", reading.times(100)))
        for form, each in forms:
            # "Over 50,000" is no way to write 45,678, but "over 8,554" may be a rounded threshold.
            side = mention.bound if each.value < each.unit * 100 else 0
            below, above = (each.unit * 1e-6 if side == shut else each.margin for shut in (1, -1))
            yield Target(each.value - below, each.value + above, each, form)
        if _P_VALUE.search(mention.before):
            yield Target(0, written.value, written, "p-value")
        elif mention.bound and not mention.is_year:
            each = _loosened(written, mention, freely=True).times(mention.fraction or 1)
            width = each.unit if mention.scale > 1 else min(each.unit, each.value / 10)
            low, high = sorted([each.value, each.value + mention.bound * width])
            yield Target(low, high, each, "bound")


def _loosened(reading: Reading, mention: Mention, freely: bool = False) -> Reading:
    """The zeros of "about 4,300" or "68,000" are rounding. Those of "4,300 orders" are digits."""
    digits = str(round(reading.value / reading.unit))
    kept = len(digits.rstrip("0"))
    zeros = len(digits) - kept
    if not kept or not zeros or reading.unit < mention.scale or mention.is_year:
        return reading
    if freely or mention.hedged or (kept >= 2 and len(digits) >= 5):
        return Reading(reading.value, min(reading.unit * 10**zeros, reading.value / 5))
    return reading
