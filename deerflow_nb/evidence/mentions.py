"""The numbers in an answer, each with what the words around it say."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from deerflow_nb.evidence import numerals, words
from deerflow_nb.evidence.dates import DATE, Moment, moments
from deerflow_nb.evidence.markdown import Answer, Stretch, read_answer
from deerflow_nb.evidence.numerals import Reading
from deerflow_nb.evidence.words import Words

REACH = 40  # characters either side that can change what a number means
CONTEXT = 300  # characters either side that can name it

_NAME_BEFORE = re.compile(
    r"(?:(?<![0-9])[A-Za-z]|[0-9][A-Za-wyz]|[A-Za-z0-9]_\{?|[0-9]\.|\^[{(]?-?|[A-Z][A-Za-z]*[A-Z]-|[A-Za-z][0-9]+-)\Z"
)
_CURRENCY_BEFORE = re.compile(r"(?:US|HK|[AC])?[$€£¥￥₹]\Z|(?:USD|EUR|GBP|RMB|CNY)\Z")
_NAME_AFTER = re.compile(r"_[A-Za-z0-9]|(?!x[0-9])[A-Za-z]+[0-9]|(?<=\b[2-5])(?:[DG]|FA)\b")
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and) ?[$€£¥￥]?")
_CLAUSE_BREAK = re.compile(r"[,;，；、](?![0-9]{3})|\b(?:and|but|while|whereas|against|versus|vs)\b|[和而]")
_BASELINE = re.compile(
    r"\b(?:from|previous\w*|prior|earlier|before|last|compared)\b|\b(?:on|than|vs\.?) [12][0-9]{3}"
    r"|[由从较]|[上去前][年月季期]"
)
_PRONOUN = re.compile(
    r"\b(?:Its|Their|(?:that|the same) (?:day|month|quarter|year))\b|当[天月年]|其(?![中他余次它])"
)
_COLUMN_SCALE = re.compile(
    r"(?<![A-Za-z])(?:(?:thousand|[mb]illion)(?=s?\b)|(?:bn|[kKMB])\b)|[百千]?万|亿|千(?=元)"
)
_COLUMN_PERCENT = re.compile(r"%|percent|pct|\bpp\b|百分", re.I)


@dataclass
class Mention:
    start: int
    end: int
    readings: tuple[Reading, ...] = ()  # with any scale applied, but not the percent sign
    moments: tuple[Moment, ...] = ()  # for a date
    is_year: bool = False
    scale: float = 1.0
    fraction: float = 0.0  # 0.01 for a percentage
    negative: bool = False
    direction: int = 0
    bound: int = 0
    hedged: bool = False
    before: str = ""
    after: str = ""
    wording: str = ""  # the sentence, or the table cell with its headings
    clause: Words = frozenset()
    lead_in: Words = frozenset()  # the sentence up to the clause
    sentence: Words = frozenset()
    topic: Words = frozenset()  # this sentence and the one before
    is_baseline: bool = False  # "up from 12", so it belongs to another period than the one named
    clause_mates: list["Mention"] = field(default_factory=list, repr=False)
    sentence_mates: list["Mention"] = field(default_factory=list, repr=False)

    def states(self, value: float) -> bool:
        factors = (1.0, self.fraction) if self.fraction else (1.0,)
        return any(reading.times(by).rounds(value) for reading in self.readings for by in factors)


def find_mentions(markdown: str) -> list[Mention]:
    answer = read_answer(markdown)
    decimal_commas = numerals.uses_decimal_commas(answer.visible)
    found: list[Mention] = []
    previous = ""
    for stretch in answer.stretches:
        mentions = sorted(_scan(answer, stretch, decimal_commas), key=lambda mention: mention.start)
        _share_units(answer.visible, mentions)
        _take_column_units(stretch, mentions)
        _name(answer.text, stretch, mentions, previous)
        found += mentions
        previous = "" if stretch.row else answer.text[stretch.start : stretch.end][-CONTEXT:]
    return found


def _scan(answer: Answer, stretch: Stretch, decimal_commas: bool) -> Iterator[Mention]:
    text, position = answer.visible, stretch.start
    for date in [*DATE.finditer(text, stretch.start, stretch.end), None]:
        for match in numerals.PROSE_NUMERAL.finditer(text, position, date.start() if date else stretch.end):
            for start, end in _pieces(match):
                if mention := _number(text, start, end, stretch, decimal_commas):
                    yield mention
        if date:
            position = date.end()
            if moments(date[0])[0][2:] != (None, None, None) or moments(date[0])[0].year:
                yield Mention(*date.span(), moments=moments(date[0]))


def _pieces(match: re.Match[str]) -> list[tuple[int, int]]:
    """`3,5,8` is three numbers."""
    if numerals.read(match[0]):
        return [match.span()]
    pieces = re.finditer(r"[^,'\xa0]+", match[0])
    return [(match.start() + piece.start(), match.start() + piece.end()) for piece in pieces]


def _number(text: str, start: int, end: int, stretch: Stretch, decimal_commas: bool) -> Mention | None:
    numeral, before = text[start:end], text[max(stretch.start, start - REACH) : start]
    currency = _CURRENCY_BEFORE.search(before[-3:])
    readings = numerals.read(numeral, decimal_commas)
    if not readings or _NAME_AFTER.match(text, end) or (not currency and _NAME_BEFORE.search(before[-12:])):
        return None
    scale = numerals.scale_of(numeral)
    fraction, end = numerals.percent_at(text, end)
    after = text[end : min(stretch.end, end + REACH)]
    minus = numerals.is_negated(text, start)
    # In `$12$` the dollar signs mark maths.
    symbol = len(currency[0]) if currency and not after.startswith("$") else 0
    plus = re.search(r"(?:^|[^0-9 ] ?)\+[$€£¥]?\Z", before) and not before.endswith("+ ")
    return Mention(
        start - symbol - minus,
        end,
        readings,
        is_year=bool(re.fullmatch(r"(?:19|20)[0-9]{2}", numeral)) and not (currency or fraction or minus),
        scale=scale,
        fraction=fraction or (0.01 if before.endswith("百分之") else 0.0),
        negative=minus or bool(words.BELOW_ZERO.search(before)),
        direction=1 if plus else words.direction(before, after),
        bound=1 if re.search("[多余]", numeral) else words.bound(before, after),
        hedged=words.is_hedged(before, after),
        before=before,
        after=after,
    )


def _share_units(text: str, mentions: list[Mention]) -> None:
    """In "4-7%" and "115 to 125k", the first number borrows from the second."""
    for low, high in pairwise(mentions):
        if not (low.readings and high.readings and _RANGE.fullmatch(text, low.end, max(low.end, high.start))):
            continue
        high.hedged = high.hedged or low.hedged
        if low.scale == 1 and not low.fraction and not low.is_year:
            if high.scale > 1 and low.readings[0].value * high.scale <= high.readings[0].value:
                low.readings = tuple(reading.times(high.scale) for reading in low.readings) + low.readings
                low.scale = high.scale
            if "and" not in text[low.end : high.start] or "between" in low.before:
                low.fraction = high.fraction
        if (
            low.is_year
            and high.start - low.end == 1
            and re.fullmatch(r"[0-9]{2}", text[high.start : high.end])
        ):
            high.readings = (Reading(low.readings[0].value // 100 * 100 + high.readings[0].value, 1),)
            high.is_year = True


def _take_column_units(stretch: Stretch, mentions: list[Mention]) -> None:
    """A heading such as "Revenue ($M)" gives its unit to the cells."""
    for mention in mentions if stretch.row else ():
        if mention.scale > 1 or mention.fraction:
            continue
        headings = f"{stretch.column} {' '.join(re.findall(r'[(（].*?[)）]', stretch.row))}"
        if _COLUMN_PERCENT.search(headings):
            mention.fraction = 0.01
        elif scale := _COLUMN_SCALE.search(headings):
            mention.scale = numerals.SCALES[scale[0]]
            mention.readings = (
                *(reading.times(mention.scale) for reading in mention.readings),
                *mention.readings,
            )


def _name(text: str, stretch: Stretch, mentions: list[Mention], previous: str) -> None:
    amounts = [mention for mention in mentions if mention.readings and not mention.is_year]
    # Only a break between two amounts ends a clause, so "North and South made 4 and 3" keeps both names.
    breaks = [
        found.start()
        for left, right in pairwise(amounts)
        if (found := _CLAUSE_BREAK.search(text, left.end, max(left.end, right.start)))
    ]
    edges = iter(pairwise([stretch.start, *breaks, stretch.end]))
    opens, closes = next(edges)
    headings = f" | {stretch.row} | {stretch.column}" if stretch.row else ""
    # "North fell most. Its revenue..." is still about North.
    carried = words.words(previous if _PRONOUN.search(text, stretch.start, stretch.end) else "")
    for at, mention in enumerate(mentions):
        while mention.start >= closes:
            opens, closes = next(edges)
        first, last = max(stretch.start, mention.start - CONTEXT), min(stretch.end, mention.end + CONTEXT)
        clause = text[max(first, opens) : min(last, closes)]
        mention.wording = text[first:last] + headings
        mention.clause = words.words(clause) | words.words(stretch.row) | words.words(stretch.column)
        mention.lead_in = words.words(text[first:opens]) | carried
        mention.sentence = words.words(text[first:last]) | mention.clause | carried
        mention.topic = mention.sentence | words.words(previous)
        mention.is_baseline = bool(_BASELINE.search(text, first, min(last, closes)))
        mention.sentence_mates = [
            other for other in mentions[max(0, at - 8) : at + 9] if other is not mention
        ]
        mention.clause_mates = [other for other in mention.sentence_mates if opens <= other.start < closes]
