"""Dates, months, quarters and times of day, however they are spelt."""

import re
from functools import lru_cache
from typing import NamedTuple

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NAME = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)(?![a-z])"
)
_YEAR = r"(?P<year>(?:1[6-9]|2[01])[0-9]{2})(?![0-9]|[.,][0-9]{3})"
_MONTH = r"(?P<month>1[0-2]|0?[1-9])(?![0-9])"
_DAY = r"(?P<day>3[01]|[12][0-9]|0?[1-9])(?![0-9])"
_NAMED = rf"(?P<name>{MONTH_NAME})"
_NTH = r"(?:st|nd|rd|th)?"
_FORMS = (  # the longer spelling first, since the first that fits is taken
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_YEAR}[-/](?=[0-9]{{2}}){_MONTH}",
    rf"(?:{_YEAR} ?年 ?)?{_MONTH} ?月(?: ?{_DAY} ?[日号])?",
    rf"{_YEAR}[- ]?Q(?P<quarter>[1-4])(?![0-9])",
    rf"(?:{_YEAR} ?年)?第?(?P<quarter>[1-4一二三四])季度",
    rf"Q(?P<quarter>[1-4])(?:[- /]| of ){_YEAR}",
    rf"{_DAY}[/.]{_MONTH}[/.]{_YEAR}",
    rf"{_MONTH}/{_DAY}/{_YEAR}",
    rf"{_DAY}{_NTH}(?:[- ]| of ){_NAMED}(?:\.?,?[- ]{_YEAR})?",
    rf"{_NAMED}\.?,?[- ]{_YEAR}",
    rf"{_NAMED}\.? {_DAY}{_NTH}(?![.,][0-9]| ?%)(?:,? {_YEAR})?",
    r"(?P<hour>2[0-3]|[01]?[0-9]):(?P<minute>[0-5][0-9])(?::[0-5][0-9])?(?![0-9])",
)
_PATTERNS = tuple(map(re.compile, _FORMS))
_ANY_FORM = "|".join(re.sub(r"\?P<\w+>", "?:", form) for form in _FORMS)
DATE = re.compile(rf"(?<![0-9A-SU-Za-z.])(?=[0-9]{{1,4}}(?!\.[0-9]+(?![0-9.]))[^0-9]|[A-S第])(?:{_ANY_FORM})")


class Moment(NamedTuple):
    """Each part is None where it is not given."""

    year: int | None = None
    quarter: int | None = None
    month: int | None = None
    day: int | None = None
    minutes: int | None = None


@lru_cache(maxsize=8192)
def periods(moment: Moment) -> frozenset[Moment]:
    """Every way to name this moment, or a period that holds it."""
    if moment.minutes is not None:
        return frozenset([moment])
    parts = moment[1:4]
    return frozenset(Moment(year, *parts[:kept]) for year in (moment.year, None) for kept in (1, 2, 3))


@lru_cache(maxsize=8192)
def moments(spelling: str) -> tuple[Moment, ...]:
    """Two for a date such as 03/04/2024."""
    found = []
    for pattern in _PATTERNS:
        if match := pattern.fullmatch(spelling):
            parts = {name: text for name, text in match.groupdict().items() if text}
            if "hour" in parts:
                return (Moment(minutes=int(parts["hour"]) * 60 + int(parts["minute"])),)
            month = (
                MONTHS.index(parts["name"][:3].lower()) + 1 if "name" in parts else int(parts.get("month", 0))
            )
            quarter = (
                "1234一二三四".index(parts["quarter"]) % 4 + 1 if "quarter" in parts else (month + 2) // 3
            )
            year, day = int(parts.get("year", 0)), int(parts.get("day", 0))
            found.append(Moment(year or None, quarter, month or None, day or None))
    return tuple(found)
