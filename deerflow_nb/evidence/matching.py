"""Finds the best evidence for one number, or the reason why there is none."""

import re
from collections.abc import Sequence
from functools import cached_property

from deerflow_nb.events import Evidence
from deerflow_nb.evidence import labels, numerals, words
from deerflow_nb.evidence.dates import MONTHS, Moment
from deerflow_nb.evidence.gathering import Gathered
from deerflow_nb.evidence.layout import Cell
from deerflow_nb.evidence.mentions import REACH, Mention
from deerflow_nb.evidence.numerals import Reading
from deerflow_nb.evidence.passages import Passage
from deerflow_nb.evidence.search import Search, Target

NOT_FOUND = "no output, profile, source or prompt has this number"
WRONG_SIGN = "the evidence has the opposite sign"
APPROXIMATE = "the profile gives it only approximately"
ROW_NUMBER = "it matches only a row number"
BY_CHANCE = "it matches only one of many unrelated numbers in an output"

CROWDED = 0.15  # the chance of a match in one output, above which the labels must agree too
CROWDED_THREAD = 2.0  # likewise for all the small outputs together
FEW_NUMBERS = 12
MANY_NUMBERS = 200  # among this many, three digits prove nothing by themselves
ENOUGH_MATCHES = 4
RIVAL_LINES = {"profile": 0, "prompt": 1, "source": 1}  # how far away a number with a better label may stand
_PERCENT_HINT = re.compile(r"100|%|pct|percent|rate|share|率|比", re.I)
_P_LABELS = frozenset(["p", "pvalue", "pval"])
_ROW_WORDS = frozenset(["row", "index", "id", "record", "行", "索引"])


class Matcher:
    def __init__(self, gathered: Gathered, mentions: Sequence[Mention]) -> None:
        self._gathered = gathered
        self._search = Search(gathered.passages, mentions)

    def match(self, mention: Mention) -> Evidence | str:
        found = self._match_date(mention) if mention.moments else self._match_number(mention)
        return found if isinstance(found, Evidence) else self._gathered.parameters.evidence(mention) or found

    def _match_number(self, mention: Mention) -> Evidence | str:
        matches: list[tuple[Passage, Cell]] = []
        reason = ""
        for passage, target, cell in self._search.candidates(mention):
            if matches and (passage.is_large or passage.run != matches[0][0].run):
                break
            if not _has_form(mention, target, passage, cell):
                continue
            if fault := self._fault(mention, target, passage, cell):
                reason = reason or fault
                continue
            matches.append((passage, cell))
            if passage.is_large or len(matches) == ENOUGH_MATCHES:
                break
        if not matches:
            return reason or NOT_FOUND
        passage, cell = max(
            matches,
            key=lambda match: (labels.fit(mention, match[1]), len(match[0].subject & mention.sentence)),
        )
        return passage.evidence(cell.start)

    def _fault(self, mention: Mention, target: Target, passage: Passage, cell: Cell) -> str:
        layout = passage.layout
        if fault := _echo_fault(passage, cell.start, cell.end):
            return fault
        if mention.is_year and cell.value == target.reading.value:
            return ""
        if not _sign_agrees(mention, passage, cell):
            return WRONG_SIGN
        if (
            passage.kind == "profile"
            and _is_approximate(passage, cell)
            and not (mention.hedged or mention.bound)
        ):
            return APPROXIMATE
        if cell.is_index:
            return "" if _means_the_row(mention, cell) else ROW_NUMBER
        if cell.is_heading:
            return ""
        if self._is_crowded(mention, passage, cell, target.reading) and not labels.is_singled_out(
            mention, cell, layout
        ):
            return BY_CHANCE
        reach = RIVAL_LINES.get(passage.kind, 4 if passage.is_large else labels.LONG_TABLE)
        if rival := labels.named_instead(mention, cell, layout, reach):
            shown = passage.original[rival.start : rival.end]
            return f"it stands under another label; for the one named, the evidence has {shown}"
        return ""

    def _is_crowded(self, mention: Mention, passage: Passage, cell: Cell, reading: Reading) -> bool:
        if passage.kind == "prompt":
            return False
        line = passage.layout.line_at(cell.start)
        is_captioned = passage.is_prose or not (passage.is_large or passage.layout.table_at(line))
        if is_captioned and words.is_chinese(mention.wording) != words.is_chinese(passage.layout.lines[line]):
            return False  # words in another language cannot be compared
        if len(passage.values) > MANY_NUMBERS and reading.value < reading.unit * 1000:
            return True
        if len(passage.values) > FEW_NUMBERS and labels.chance_of_match(passage.values, reading) > CROWDED:
            return True
        return labels.chance_of_match(self._small_values, reading) > CROWDED_THREAD

    @cached_property
    def _small_values(self) -> list[float]:
        return sorted(
            {value for each in self._gathered.passages if not each.is_large for value in each.values}
        )

    def _match_date(self, mention: Mention) -> Evidence | str:
        reason = ""
        for passage in self._gathered.passages:
            for span in filter(None, map(passage.place_of, mention.moments)):
                if not (fault := _echo_fault(passage, *span)):
                    return passage.evidence(span[0])
                reason = reason or fault
        for passage in self._gathered.passages:
            if not passage.is_prose and (start := _period_in_parts(mention.moments[0], passage)) is not None:
                return passage.evidence(start)
        return reason or NOT_FOUND


def _has_form(mention: Mention, target: Target, passage: Passage, cell: Cell) -> bool:
    """Whether the evidence is the same kind of number: a percentage is no count, and a day is no amount."""
    numeral = passage.text[cell.start : cell.end]
    if cell.is_date_part:
        return mention.is_year and cell.value == target.reading.value
    if mention.is_year and cell.value != target.reading.value and not labels.fit(mention, cell):
        return False
    own_fraction = numerals.percent_at(passage.text, cell.end)[0]
    match target.form:
        case "fraction":
            # 0.007 does round to 1%, but so does every small p-value.
            is_near = abs(cell.value - target.reading.value) <= cell.value / 5
            if not (is_near or mention.hedged or labels.fit(mention, cell)):
                return False
            return not cell.is_percent and (not numeral.isdigit() or cell.value <= 1)
        case "percent":
            return cell.is_percent
        case "other points":
            return {mention.fraction, own_fraction} == {0.01, 1e-4}
        case "unscaled":
            return not cell.is_percent and numerals.scale_of(numeral) == 1
        case "p-value":
            return bool(_P_LABELS & (cell.row | cell.column or passage.subject))
        case "bound":
            return labels.fit(mention, cell) > 0 or target.reading.value >= 1000
    if mention.fraction and not cell.is_percent:
        if passage.is_prose:  # the first number of "4-7%"
            return bool(
                re.match(
                    r" ?(?:[-–~至到]|to|and) ?[0-9.]+ ?(?:%|per)", passage.text[cell.end : cell.end + 20]
                )
            )
        clues = f"{passage.code} {' '.join(cell.row | cell.column)}"
        return bool(_PERCENT_HINT.search(clues)) or (
            not numeral.isdigit() and _is_telling(mention, target, cell)
        )
    if cell.is_percent and not mention.fraction:
        return bool(re.search(r"%|percent|point|百分", mention.wording))
    return mention.fraction == own_fraction


def _means_the_row(mention: Mention, cell: Cell) -> bool:
    """A named index holds values, such as hours or ids. An unnamed one only counts the rows."""
    if not cell.column and (cell.is_percent or not cell.value.is_integer()):
        # The levels of describe() or quantile().
        return bool(re.search(r"percentile|qua[nr]tile|分位", mention.wording, re.I))
    if not cell.column:
        return not _ROW_WORDS.isdisjoint(words.words(f"{mention.before[-12:]} {mention.after[:1]}"))
    names = {word for word in cell.row | cell.column if not word.isdigit()}
    return cell.value >= 100 or not names.isdisjoint(mention.sentence)


def _is_approximate(profile: Passage, cell: Cell) -> bool:
    """A ~ on a figure covers that part of the line, up to a semicolon. Any other mark covers all of it."""
    first, last = profile.layout.line_span(cell.start)
    part = (
        profile.text[first : cell.start].rpartition(";")[2]
        + profile.text[cell.start : last].partition(";")[0]
    )
    return "~" in part or bool(re.search(r"approx|~(?![-0-9])", profile.text[first:last], re.I))


def _is_telling(mention: Mention, target: Target, cell: Cell) -> bool:
    return target.reading.value >= target.reading.unit * 100 or labels.fit(mention, cell) > 0


def _sign_agrees(mention: Mention, passage: Passage, cell: Cell) -> bool:
    text = passage.text
    before = text[max(passage.layout.line_span(cell.start)[0], cell.start - REACH) : cell.start]
    end = numerals.percent_at(text, cell.end)[1]
    minus = numerals.is_negated(text, cell.start) or bool(words.BELOW_ZERO.search(before))
    moved = words.direction(before, text[end : end + 16] if passage.is_prose else "")
    if not cell.value:
        return True
    if minus:
        if mention.negative or mention.direction:
            return mention.negative or mention.direction < 0
        return bool(words.MAY_BE_NEGATIVE.search(mention.wording))
    if moved < 0:
        return mention.direction <= 0
    if mention.negative:
        return bool(words.MAY_BE_NEGATIVE.search(" ".join(cell.row | cell.column))) and not moved
    # A fall may be computed as old minus new, but not under a label such as "change".
    is_signed = moved or before.endswith("+") or words.SIGNED_LABELS & (cell.row | cell.column)
    return mention.direction >= 0 or not (is_signed or "pct_change" in passage.code)


def _echo_fault(passage: Passage, start: int, end: int) -> str:
    if passage.echoes is None:
        return ""
    first, last = passage.layout.line_span(start)
    reading = next(iter(numerals.read(passage.text[start:end])), None)
    return passage.echoes.fault(passage.text[first:last], start - first, min(end, last) - first, reading)


def _period_in_parts(moment: Moment, passage: Passage) -> int | None:
    """Where "March 2023" stands in an output that keeps the month apart from the year."""
    if moment.day or moment.quarter is None or passage.is_large:
        return None
    if moment.year and str(moment.year) not in f"{passage.code} {passage.text}":
        return None
    name, heading = (
        (MONTHS[moment.month - 1], "month|月") if moment.month else (f"q{moment.quarter}", "quarter|季")
    )
    spelt = re.search(rf"\b{name}", passage.text, re.I)
    if not spelt and re.search(heading, passage.text, re.I):
        spelt = re.search(rf"(?<![\w.-]){moment.month or moment.quarter}(?![\w.-])", passage.text)
    return spelt.start() if spelt and not _echo_fault(passage, spelt.start(), spelt.end()) else None
