"""The scale of a quoted table row, which its label or a heading above it gives: "Revenue (EUR million)"."""

import re

from deerflow_nb.evidence.numerals import SCALES

HEADING_REACH = 2000  # characters above the row

_ROW = re.compile(r"\||[0-9][)%]? [$€£(-]*[0-9]")
_UNIT = re.compile(
    r"(?:\(|\b[Ii]n |(?<![0-9])(?<![0-9] )(?:[$€£¥]|USD|EUR|GBP|CNY|RMB) ?)"
    r"([Tt]housand|[MmBb]illion|(?<!\()(?<!n )(?:mn?|bn))s?\b"
    r"|(?:单位[:：] ?|[（(])(?:人民币)?(千|万|百万|亿)"
)
_AMOUNT = re.compile(r"(?<![\w.,])(?!(?:19|20)[0-9]{2}(?![0-9])|[0-3]?[0-9],? (?:19|20|[A-Z]))[0-9]")


def scale_of_row(quote: str, text: str) -> float:
    """1 for a quote that is no row, or has no unit. Another row's unit is not this one's."""
    if not _ROW.search(quote) or not (row := re.search(r"\W*".join(re.findall(r"\w+", quote)), text)):
        return 1
    *above, opening = text[max(0, row.start() - HEADING_REACH) : row.start()].split("\n")
    headings = (line for line in reversed(above) if not _AMOUNT.search(line))
    unit = next(filter(None, map(_UNIT.search, [opening + quote, *headings])), None)
    return SCALES[(unit[1] or unit[2]).lower()] if unit else 1
