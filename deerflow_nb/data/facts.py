"""What a profile says about one column: nulls, range, frequent values and hints."""

import datetime as dt
import re
from collections import Counter
from decimal import Decimal
from typing import Any

from deerflow_nb.data.cells import Cells, PolarsCells, sample_positions
from deerflow_nb.data.wording import cut, shown

# Up to this many rows, every figure is exact.
READ_ALL = 20_000
SAMPLE_SIZE = 5_000
_LONG_TEXT_SAMPLE_SIZE = 100
_LISTED = 8

_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?[-+]?(\d[\d,. ]{0,30}|\.\d+)([eE][-+]?\d+)? ?[%$€£¥)]?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d{4}-[01]\d|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    rf"|\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} (\d\d?,? )?\d{{4}})([T ]\d\d?:\d\d.{{0,20}})?",
    re.IGNORECASE,
)


class Surveyor:
    """Describes columns. Work is rationed by cells, not by the clock, so the text is repeatable."""

    def __init__(self) -> None:
        self._work_left = 150_000_000

    def facts(self, cells: Cells, rows: int) -> str:
        """`cells` may already be a sample of a column that has `rows` rows."""
        if not rows:
            return ""
        sample = _sample(cells)
        work = len(cells) * (cells.cost or 0)
        if 0 < work <= self._work_left:
            self._work_left -= work
        else:
            cells = sample
        exact, nulls = len(cells) == rows, cells.nulls()
        if nulls == len(cells):
            return "all null" if exact else "all null in a sample"
        facts = [f"{_amount(nulls, len(cells), exact)} null"] if nulls else []
        if not nulls and not exact:
            facts.append("no nulls in a sample")
        if isinstance(cells, PolarsCells) and (nans := cells.nans()):
            facts.append(f"{_amount(nans, len(cells), exact)} NaN")
        if cells.family == "coded":
            facts += _frequent(cells.tally(), len(cells), exact)
        elif cells.family == "other":
            facts += _contents(sample.present(), len(sample), len(sample) == rows)
        else:
            facts.append(_span(*cells.extremes(), exact))
            if cells.family == "number":
                facts += _few_numbers(sample, len(sample) == rows)
        return "; ".join(facts)


def _sample(cells: Cells) -> Cells:
    if len(cells) > _LONG_TEXT_SAMPLE_SIZE and cells.family == "other":
        probe = cells.take(sample_positions(len(cells), _LONG_TEXT_SAMPLE_SIZE))
        size = sum(len(item) for item in probe.present() if isinstance(item, str | bytes | list))
        if size * min(len(cells), READ_ALL) > len(probe) * 5_000_000:
            return probe
    return cells if len(cells) <= READ_ALL else cells.take(sample_positions(len(cells), SAMPLE_SIZE))


def _amount(count: int, total: int, exact: bool) -> str:
    return f"{count:,}" if exact else f"~{float(f'{100 * count / total:.2g}'):g}%"


def _span(low: object, high: object, exact: bool) -> str:
    return " to ".join(shown(end) if exact else f"~{shown(end).lstrip('~')}" for end in (low, high))


def _few_numbers(sample: Cells, exact: bool) -> list[str]:
    """Numbers with a handful of values are usually codes or flags."""
    if len(sample) < 20 or len(set(sample.take(sample_positions(len(sample), 20)).present())) > 5:
        return []
    counts = Counter(number for number in sample.present() if number == number)
    return _frequent(sorted(counts.items()), len(sample), exact) if 1 < len(counts) <= 5 else []


def _frequent(tally: list[tuple[Any, int]], total: int, exact: bool) -> list[str]:
    """All the values in the order given if they are few, else the most frequent."""
    if not tally:
        return []
    distinct = f"{len(tally):,} distinct" if exact else f"~{len(tally):,} or more distinct"
    common = sorted(tally, key=lambda pair: -pair[1])
    if len(tally) > _LISTED and common[0][1] < max(2, total / 200):
        if not exact:
            distinct = "many distinct values"
        return [f"{distinct}, like {shown(tally[len(tally) // 2][0])}"]
    listed = tally if len(tally) <= _LISTED else common[:4]
    items = ", ".join(f"{shown(value)} ({_amount(count, total, exact)})" for value, count in listed)
    return [f"{distinct}: {items}{', …' * (len(listed) < len(tally))}"]


def _contents(items: list[Any], total: int, exact: bool) -> list[str]:
    if not items:
        return []
    kinds = set(map(type, items))
    facts = []
    if kinds != {str}:
        names = sorted({kind.__name__ for kind in kinds})
        facts.append(f"holds {'a mix of ' * (len(names) > 1)}{', '.join(names[:5])}")
    if kinds <= {int, float} or kinds in ({Decimal}, {dt.date}):
        return [*facts, _span(min(items), max(items), exact)]
    if kinds <= {list, tuple, dict, set}:
        return [*facts, f"like {cut(shown(max(items, key=bool), text_limit=20), 100)}"]
    if not all(issubclass(kind, str | bytes | int | float) for kind in kinds):
        return facts
    counts = Counter(items)
    # Sorted, so that the values of different columns never line up as rows.
    tally = sorted(counts.items(), key=lambda pair: pair[0] if kinds == {str} else shown(pair[0]))
    return facts + _frequent(tally, total, exact) + _text_hints(counts)


def _text_hints(counts: Counter[Any]) -> list[str]:
    texts = [(text, count) for text, count in counts.items() if isinstance(text, str)]
    hints = []
    if any(text != text.strip() for text, _ in texts):
        hints.append("some have spaces at an end")
    if any(not text.strip() for text, _ in texts):
        hints.append("some are blank")
    if len(texts) <= 200 and len({text.casefold() for text, _ in texts}) < len(texts):
        hints.append("some differ only in case")
    filled = [(text, count) for text, count in texts if text.strip()]
    for what, pattern in (("dates", _DATE), ("numbers", _NUMBER)):
        if not _mostly(pattern, filled[:: len(filled) // 50 + 1]):
            continue
        odd = sorted(text for text, _ in filled if not _fits(pattern, text))[:3]
        hints.append(f"{what} held as text" + (f", but also {', '.join(map(shown, odd))}" if odd else ""))
        break
    return hints


def _fits(pattern: re.Pattern[str], text: str) -> bool:
    return len(text) <= 60 and pattern.fullmatch(text.strip()) is not None


def _mostly(pattern: re.Pattern[str], texts: list[tuple[str, int]]) -> bool:
    fitting = [count for text, count in texts if _fits(pattern, text)]
    # By rows or by values: a placeholder such as "n/a" may fill many rows.
    return sum(fitting) > 0.6 * sum(count for _, count in texts) or len(fitting) > 0.6 * len(texts)
