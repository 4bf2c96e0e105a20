"""A header of two rows, in which a label such as 2023 stands over several columns, such as Q1 and Q2."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

Row = Sequence[str]
Cell = tuple[int, int]  # row and column
Merges = Callable[[], list[tuple[Cell, Cell]]]  # a function, as a sheet is parsed again for them


@dataclass(frozen=True)
class Groups:
    names: list[str]
    evidence: Literal["sure", "likely", "possible"]
    names_rows_twice: bool  # as when the lower row is the first of the data


def groups_at(rows: list[Row], number: int, merges: Merges) -> Groups | None:
    """None if the row is a title, or otherwise does not group the columns of the next."""
    top, under = _aligned(rows[number : number + 2])
    spans = _reaches(top, under)
    if not spans or any(label.endswith((":", "：")) or label.startswith("#") for label in top):
        return None
    first = next(column for column, pair in enumerate(zip(top, under, strict=True)) if any(pair))
    if len(spans) == 1 and spans[0].start == first and len(set(top) - {""}) == 1:
        return None
    merged = _merged(top, number, merges)
    spans = merged or spans
    is_exact = bool(merged) or all(top[column] for span in spans for column in span)
    members = [tuple(under[span.start : span.stop]) for span in spans]
    outside = {name for column, name in enumerate(under) if not any(column in span for span in spans)}
    repeats = any(set(members[0]) & set(later) for later in members[1:])
    # The column that names the rows has one label, where a line of details above a header would give it two.
    has_stub = not (top[first] and under[first])
    twice = not has_stub and top[first] != under[first] and first not in spans[0]
    found = functools.partial(Groups, _joined([_spread(top, spans), under]), names_rows_twice=twice)
    if not merged and any(len(set(each)) < len(each) for each in members):
        return found("possible") if has_stub or repeats else None  # a group names no column twice
    is_pattern = repeats and (is_exact or len(set(members)) == 1)
    if (merged and (has_stub or repeats)) or (is_pattern and not twice):
        return found("sure")
    if not is_exact and any(outside.intersection(each) for each in members):
        return found("possible")  # the labels may be centred over their groups
    if repeats or (has_stub and (top[first] or is_exact)) or (len(spans) > 1 and (has_stub or is_exact)):
        return found("likely")
    return found("possible") if has_stub or is_exact else None


def joined_names(rows: list[Row], numbers: range, merges: Merges) -> list[str]:
    """For rows that are known to be the header."""
    *tops, under = _aligned([rows[number] for number in numbers])
    levels = [
        _spread(top, _merged(top, number, merges) or _reaches(top, under))
        for number, top in zip(numbers, tops, strict=False)
    ]
    return _joined([*levels, under])


def _aligned(rows: list[Row]) -> list[list[str]]:
    width = max(map(len, rows))
    return [[*(cell.strip() for cell in row), *[""] * (width - len(row))] for row in rows]


def _merged(top: Row, number: int, merges: Merges) -> list[range]:
    return [
        range(left, min(right + 1, len(top)))
        for (row, left), (_, right) in sorted(merges())
        if row == number and left < min(right, len(top) - 1) and top[left]
    ]


def _reaches(top: Row, under: Row) -> list[range]:
    """Saved as text, a merged label stands in the first of its columns, or in each."""
    spans, start = [], None
    for column, (label, name) in enumerate(zip_longest([*top, ""], under, fillvalue="")):
        if start is not None and name and label in ("", top[start]):
            continue
        if start is not None and column - start > 1:
            spans.append(range(start, column))
        start = column if label and name else None
    return spans


def _spread(top: Row, spans: list[range]) -> list[str]:
    labels = list(top)
    for span in spans:
        labels[span.start : span.stop] = [top[span.start]] * len(span)
    return labels


def _joined(levels: list[list[str]]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*levels, strict=True)]
