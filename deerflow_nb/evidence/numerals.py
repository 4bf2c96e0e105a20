"""How numbers are written. Answers and evidence are read by the same rules."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

SCALES = {
    **dict.fromkeys(["k", "K", "thousand", "千"], 1e3),
    **dict.fromkeys(["万", "萬"], 1e4),
    "lakh": 1e5,
    **dict.fromkeys(["m", "M", "MM", "mn", "Mio", "million", "百万"], 1e6),
    **dict.fromkeys(["千万", "crore"], 1e7),
    **dict.fromkeys(["亿", "億"], 1e8),
    **dict.fromkeys(["b", "B", "bn", "Mrd", "billion", "十亿"], 1e9),
    "百亿": 1e10,
    "千亿": 1e11,
    **dict.fromkeys(["T", "tn", "trillion", "万亿"], 1e12),
}
_SCALE = (
    r"(?:[Tt]housand|[MmBb]illion|[Tt]rillion|lakh|crore|MM|Mio|Mrd|[mbt]n|[kKMBT])(?![A-Za-z0-9²])"
    r"|[多余]?(?:[百千]万|[十百千万]亿|[万萬亿億]|千(?![克米瓦卡焦]))"
)
_POWER = r"[eE][-+]?[0-9]{1,3}(?![0-9A-Za-z])| ?(?:[×x*·]|\\times|\\cdot) ?10(?:\^[{(]?[-+]?[0-9]{1,3}[})]?|⁻?[⁰¹²³⁴-⁹]{1,3})"  # noqa: E501
_DIGITS = r"[0-9][0-9]*(?:(?:[.,'\u202f\u2009\xa0]|\{,\})[0-9]+)*"
# The lookahead spares the digits of a plain table the cost of trying every suffix.
NUMERAL = re.compile(rf"(?<=[$€£¥]){_DIGITS}[mb]\b|{_DIGITS}(?:(?= ?[^\s0-9])(?:{_POWER}| ?(?:{_SCALE}))|)")
PROSE_NUMERAL = re.compile(rf"(?:(?<![\w.)\]])\.)?(?:{NUMERAL.pattern})")
PERCENT = re.compile(
    r" ?(?:\\?%|per ?cent(?:age)?(?:[ -]points?)?\b|pct\b|p\.?p\b|个?百分点)|(?P<mille> ?‰)"
    r"|(?P<basis> ?(?:bps?\b|basis points?|个?基点))"
)
_PARTS = re.compile(rf"(\.?{_DIGITS})(?:({_POWER})| ?[多余]?({_SCALE}|[mb]))?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]+)?")
_DOT_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"(?<![0-9,.])[0-9]+,[0-9]{1,2}(?![0-9]|,[0-9])")
_SPACERS = re.compile(r"['\u202f\u2009\xa0](?=[0-9]{3}(?![0-9]))")
_WIDE = re.compile(r"(?<=[０-９])，(?=[０-９]{3})|．(?=\d)|[０-９％＋－−]")
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_ONLY_DIGITS = {code: " " for code in range(128) if chr(code) not in "0123456789."}
_DRESSED = re.compile(r"[,'{eE*x\\kKMBTmbtlc](?:(?<=[0-9].)|(?<=[0-9] .))|\.\.(?<=[0-9]..)")
MAX_DIGITS = 60


class Reading(NamedTuple):
    value: float  # never negative
    unit: float  # the worth of the last digit shown

    def times(self, factor: float) -> "Reading":
        return Reading(self.value * factor, self.unit * factor)

    @property
    def margin(self) -> float:
        """A tie may be rounded either way, and floats are a little off."""
        return self.unit / 2 + self.value * 1e-15 + self.unit * 1e-9

    def rounds(self, exact: float) -> bool:
        return abs(exact - self.value) <= self.margin


def narrowed(text: str) -> str:
    """Full-width digits and signs as ASCII, with every offset kept."""
    if text.isascii():
        return text
    return _WIDE.sub(lambda wide: "-" if wide[0] == "−" else chr(ord(wide[0]) - 0xFEE0), text)


def bare_numerals(text: str) -> list[str]:
    """What NUMERAL finds, several times faster, or nothing if any numeral may have a separator or suffix."""
    if not text.isascii() or _DRESSED.search(text):
        return []
    return f" {text.translate(_ONLY_DIGITS)} ".replace(". ", " ").replace(" .", " ").split()


def uses_decimal_commas(text: str) -> bool:
    return _DECIMAL_COMMA.search(text) is not None


def scale_of(numeral: str) -> float:
    parts = _PARTS.fullmatch(numeral)
    return SCALES.get(parts[3], 0) or SCALES[parts[3].lower()] if parts and parts[3] else 1.0


@lru_cache(maxsize=4096)
def read(numeral: str, decimal_commas: bool = False) -> tuple[Reading, ...]:
    """What a numeral may mean: nothing for `1.2.3`, and two things for `1.372` among decimal commas."""
    if len(numeral) > MAX_DIGITS:
        return ()
    if not decimal_commas and numeral.replace(".", "", 1).isdecimal():
        return (Reading(float(numeral), 10.0 ** -len(numeral.partition(".")[2])),)
    if not (parts := _PARTS.fullmatch(numeral)):
        return ()
    power = re.sub(r"^[eE]|^[^0-9]*10|[\^{}()]", "", parts[2] or "e0").translate(_SUPERSCRIPTS)
    scale = scale_of(numeral)
    readings = (
        Reading(float(f"{plain}e{power}"), float(f"1e{int(power) - len(plain.partition('.')[2])}")).times(
            scale
        )
        for plain in _plain_forms(_SPACERS.sub("", parts[1].replace("{,}", ",")), decimal_commas)
    )
    return tuple(
        reading for reading in readings if math.isfinite(reading.value) and 0 < reading.unit < math.inf
    )


def _plain_forms(digits: str, decimal_commas: bool) -> list[str]:
    forms = []
    if digits.replace(".", "", 1).isdigit():
        forms.append(digits)
    elif _GROUPED.fullmatch(digits):
        forms.append(digits.replace(",", ""))
    continental = _DOT_GROUPED.fullmatch(digits) or digits.replace(",", "", 1).isdigit()
    if continental and (decimal_commas or not forms):
        forms.append(digits.replace(".", "").replace(",", "."))
    return list(dict.fromkeys(forms))


def values_in(text: str) -> set[float]:
    """Every number in a short text, with lists such as `1,2,3` read both ways."""
    numerals = PROSE_NUMERAL.findall(narrowed(text))
    pieces = [piece for numeral in numerals if "," in numeral for piece in numeral.split(",")]
    return {reading.value for numeral in numerals + pieces for reading in read(numeral)}


def percent_at(text: str, end: int) -> tuple[float, int]:
    """The fraction that a sign such as % after a numeral stands for, or 0, and where the sign ends."""
    if sign := PERCENT.match(text, end):
        return 1e-3 if sign["mille"] else 1e-4 if sign["basis"] else 1e-2, sign.end()
    return 0.0, end


def is_negated(text: str, start: int) -> bool:
    """A minus sign stands before the numeral, and is not the dash of a range or a name."""
    return bool(_MINUS.search(text, max(0, start - 6), start))


_MINUS = re.compile(r"(?<![0-9A-Za-z%)\-°万亿])[-–](?:US)?[$€£¥￥₹]?\Z|[$€£¥￥₹]-\Z")
