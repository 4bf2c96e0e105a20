"""The ways in which people spell numbers, dates and missing values."""

import contextlib
import datetime as dt
import re
from typing import NamedTuple

# What pandas reads as missing unless told otherwise.
PANDAS_MISSING = frozenset(
    {"", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN", "<NA>"}
    | {"N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"}
)
MAYBE_WORDS = frozenset({"NA", "None"})  # Namibia or North America; no side effects
# Missing only among numbers or dates.
PLACEHOLDERS = frozenset(
    {"-", "--", "–", "—", ".", "..", "...", "?", "n.a.", "N.A.", "na", "NAN", "Null", "none", "\\N", "NaT"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
BOOLEANS = ("True", "TRUE", "true", "False", "FALSE", "false")
SPACES = " \u00a0\u202f"
MINUS = "\u2212"
ISO = "ISO8601"
ZONE = r"Z|[+-]\d\d(?::?\d\d)?"
ISO_PATTERN = rf"^\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?P<zone>{ZONE})?)?$"


class Style(NamedTuple):
    decimal: str
    thousands: str = ""  # any of these characters

    @property
    def pattern(self) -> str:
        whole = r"[0-9]+"
        if self.thousands:
            # Groups of two are Indian: 12,34,567.
            groups = "{2,3}" if self.thousands == "," else "{3}"
            mark = f"[{self.thousands}]"
            whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{groups})*{mark}[0-9]{{3}})"
        point = f"[{self.decimal}]"
        digits = rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
        return rf"^[-+{MINUS}]?(?:{digits}|(?i:inf|infinity))$"


PLAIN = Style(".")
# Simplest first.
STYLES = (
    *(PLAIN, Style(","), Style(".", ","), Style(",", ".")),
    *(Style(".", SPACES), Style(",", SPACES), Style(".", "'’")),
)

_DATES = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        f"{a}{mark}{b}{mark}{y}"
        for y in ("%Y", "%y")
        for mark in "/.-"
        for a, b in (("%d", "%m"), ("%m", "%d"))
    ),
    *(
        form.replace("%b", month)
        for form in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%b %d %Y", "%d %b, %Y")
        for month in ("%b", "%B")
    ),
    "%Y年%m月%d日",
)
_TIME = re.compile(r"(.+?)(,? +|T)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?")
_DATE_LIKE = re.compile(
    r"\d{1,4}([-/.年])\d\d?[-/.月]\d{1,4}日?|\d\d?[- ]?[A-Za-z]{3,9}[-, ]*\d+|[A-Za-z]{3,9} [\d, ]+"
)
_VERSION = re.compile(r"(?!\d\d\.\d\d\.)\d\d?\.\d\d?\.\d\d")  # 1.2.10
_NUMBER = re.compile("|".join(style.pattern for style in STYLES))


def date_formats(text: str) -> list[str]:
    """Every format that this could be a date in."""
    if re.match(ISO_PATTERN, text):
        return [ISO]
    clock = ""
    if len(text) < 50 and (timed := _TIME.fullmatch(text)):
        text, gap, seconds, fraction, half = timed.groups()
        clock = f"{gap}{'%I' if half else '%H'}:%M{':%S' * bool(seconds)}{'.%f' * bool(fraction)}"
        clock += f"{half[:-2]}%p" if half else ""
    if not _DATE_LIKE.fullmatch(text) or _VERSION.fullmatch(text):
        return []
    formats = []
    for form in _DATES:
        with contextlib.suppress(ValueError):
            dt.datetime.strptime(text, form)
            formats.append(form + clock)
    return formats


def is_number(text: str) -> bool:
    return len(text) < 60 and _NUMBER.match(text) is not None


def is_figure(text: str) -> bool:
    return is_number(text) or bool(date_formats(text))
