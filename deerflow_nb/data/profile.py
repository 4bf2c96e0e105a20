"""A compact description of a value, from which a model can write correct code first time.

Numbers in a profile count as evidence, so each is exact unless it starts with "~".
"""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from deerflow_nb.data.cells import Cells, PandasCells, PolarsCells, sample_positions
from deerflow_nb.data.facts import READ_ALL, SAMPLE_SIZE, Surveyor
from deerflow_nb.data.kinds import kind_of, summary
from deerflow_nb.data.wording import cut, dtype_name, label, shown

_LEGEND = "(~ marks an approximate figure: sampled or rounded)"
_NO_FACTS = "(names and dtypes only from here)"
_MAX_SURVEYED = 100
_MAX_FACTS = 400
_MAX_FLATTENED = 4_000_000
_WORD_EDGE = r"(?<![a-z0-9]){}(?![a-z0-9])"


@dataclass
class _Table:
    labels: Sequence[object]
    dtypes: Sequence[object]
    cells: Callable[[int], Cells]
    rows: int


def profile(name: str, value: Any, *, values: bool = True, question: str = "", max_chars: int = 3000) -> str:
    """Describe `value` in at most `max_chars` characters. Without `values`, nothing comes from its cells."""
    title = f"{name}: {summary(value)}"
    try:
        lines = _Profiler(values, question).lines(title, value, max_chars - len(_LEGEND) - 1)
    except Exception:  # a question can still be answered without a profile
        lines = [title]
    text = "\n".join(lines)
    if values and re.search(r"~-?\d", text) and len(text) + len(_LEGEND) < max_chars:
        text += f"\n{_LEGEND}"
    return cut(text, max_chars)


class _Profiler:
    def __init__(self, values: bool, question: str) -> None:
        self._values = values
        self._question = _plain_words(question)
        self._surveyor = Surveyor()

    def lines(self, title: str, value: Any, room: int) -> list[str]:
        kind = kind_of(value)
        if kind is None:
            return [title + _about_object(value, self._values)]
        table = _as_table(value, kind)
        if table is None:
            if kind != "array" and value.name not in (None, ""):
                title += f", named {label(value.name)}"
            rows = value.size if kind == "array" else len(value)
            title += f", {dtype_name(value.dtype)}{self._facts(lambda: _cells(value, kind), rows)}"
        lines = [title]
        if kind in ("DataFrame", "Series"):
            lines += self._index_lines(value.index, room // 4)
        if kind == "DataFrame" and any(level is not None for level in value.columns.names):
            lines.append(cut(f"column axis named {', '.join(map(label, value.columns.names))}", room // 8))
        if table is not None:
            lines += self._column_lines(table, room - _length(lines))
        return lines

    def _facts(self, cells: Callable[[], Cells], rows: int) -> str:
        if not self._values:
            return ""
        try:
            facts = self._surveyor.facts(cells(), rows)
        except Exception:  # one odd column keeps its name and dtype, and spoils no other
            return ""
        return f"; {cut(facts, _MAX_FACTS)}" if facts else ""

    def _index_lines(self, index: Any, room: int) -> list[str]:
        rows = len(index)
        if isinstance(index, pd.RangeIndex):
            if index.name is None and (index.start, index.step) == (0, 1):
                return []
            span = f"; {index[0]} to {index[-1]}, step {index.step}" if self._values and rows else ""
            return [f"index {_named(index.name)}RangeIndex{span}"]
        if not isinstance(index, pd.MultiIndex):
            freq = f"; freq {index.freqstr}" if self._values and getattr(index, "freq", None) else ""
            facts = self._facts(lambda: PandasCells(pd.Series(index, copy=False)), rows)
            return [cut(f"index {_named(index.name)}{dtype_name(index.dtype)}{freq}{facts}", room)]
        part = index if rows <= READ_ALL else index.take(sample_positions(rows, SAMPLE_SIZE))
        lines = []
        for number, level in enumerate(index.levels[:10]):
            facts = self._facts(partial(_level_cells, part, number), rows)
            line = f"index level {number} {_named(index.names[number])}{dtype_name(level.dtype)}"
            lines.append(line + cut(facts, room // index.nlevels - len(line)))
        return lines

    def _column_lines(self, table: _Table, room: int) -> list[str]:
        """Asked-about columns in full; then as many names as fit; then facts in the room that is left."""
        dtypes = _dtype_names(table.dtypes)
        asked = [number for number, name in enumerate(table.labels) if self._is_mentioned(name)]
        order = list(dict.fromkeys([*asked, *range(min(len(dtypes), len(asked) + max(room, 0)))]))
        lines = dict(_bare_lines(table, dtypes, order, room))
        all_fit = len(lines) == len(dtypes)
        if not all_fit:
            room -= len(_left_out(dtypes)) + 1
            lines = dict(_bare_lines(table, dtypes, order, room // 2 if self._values else room))
        room -= _length(list(lines.values()))
        surveyed = 0
        for number in list(lines)[:_MAX_SURVEYED]:
            facts = self._facts(partial(table.cells, number), table.rows)
            if len(facts) > room - len(_NO_FACTS) - 1:
                break
            lines[number] += facts
            room -= len(facts)
            surveyed += 1
        is_partial = self._values and surveyed < len(lines)
        listed = [lines[number] for number in (sorted(lines) if all_fit and not is_partial else lines)]
        if is_partial and room > len(_NO_FACTS):
            listed.insert(surveyed, _NO_FACTS)
        if not all_fit:
            listed.append(_left_out([dtype for number, dtype in enumerate(dtypes) if number not in lines]))
        return listed

    def _is_mentioned(self, name: object) -> bool:
        if isinstance(name, tuple):
            return any(map(self._is_mentioned, name))
        if not self._question or not isinstance(name, str | int):
            return False
        words = _plain_words(str(name))
        if not words or words not in self._question:
            return False
        return re.search(_WORD_EDGE.format(re.escape(words) + "s?"), self._question) is not None


def _plain_words(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


def _length(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _named(name: object) -> str:
    return "" if name is None else f"{label(name)} "


def _dtype_names(dtypes: Sequence[object]) -> list[str]:
    # Naming a numpy dtype is slow, and a wide frame repeats the same few.
    names = {key: dtype_name(dtype) for key, dtype in {id(dtype): dtype for dtype in dtypes}.items()}
    return [names[id(dtype)] for dtype in dtypes]


def _bare_lines(table: _Table, dtypes: list[str], order: list[int], room: int) -> Iterator[tuple[int, str]]:
    seen = set()
    for number in order:
        name = label(table.labels[number])
        line = f"- {name}{' (name repeated)' * (name in seen)} {dtypes[number]}"
        seen.add(name)
        room -= len(line) + 1
        if room < 0:
            return
        yield number, line


def _left_out(dtypes: list[str]) -> str:
    common = Counter(dtypes).most_common(4)
    counts = [f"{count:,} {cut(dtype, 30)}" for dtype, count in common]
    if rest := len(dtypes) - sum(count for _, count in common):
        counts.append(f"{rest:,} other")
    return f"{len(dtypes):,} more columns are left out: {', '.join(counts)}"


def _as_table(value: Any, kind: str) -> _Table | None:
    if kind == "DataFrame":
        labels, dtypes = value.columns.tolist(), value.dtypes.tolist()
        return _Table(labels, dtypes, lambda number: PandasCells(value.iloc[:, number]), len(value))
    if kind == "polars DataFrame":
        return _Table(value.columns, value.dtypes, lambda n: PolarsCells(value.to_series(n)), value.height)
    if kind == "array" and (names := value.dtype.names):
        dtypes = [value.dtype[name] for name in names]
        return _Table(names, dtypes, lambda number: _field_cells(value, names[number]), value.size)
    return None


def _level_cells(index: pd.MultiIndex, number: int) -> Cells:
    # By position: a level may be named with another level's number.
    level: Any = index.levels[number]
    # A nullable array keeps integers exact where some are missing.
    labels = pd.array(level.to_numpy()) if level.dtype.kind in "iu" else level.array
    return PandasCells(pd.Series(labels.take(index.codes[number], allow_fill=True)))


def _field_cells(array: Any, name: str) -> Cells:
    if array.dtype[name].shape:
        raise ValueError("a field with several items to a row is not a column")
    return _cells(array[name], "array")


def _cells(value: Any, kind: str) -> Cells:
    if kind != "array":
        return PandasCells(value) if kind == "Series" else PolarsCells(value)
    is_masked = isinstance(value, np.ma.MaskedArray)
    array = value if is_masked else np.asarray(value)
    is_plain = not is_masked and array.dtype.kind in "biuf"
    if array.size <= (_MAX_FLATTENED if is_plain else READ_ALL):
        flat = array.ravel()
    else:
        flat = array[np.unravel_index(sample_positions(array.size, SAMPLE_SIZE), array.shape)]
    if is_masked:
        return PandasCells(pd.Series(flat.tolist(), dtype=object))
    if flat.dtype.kind in "biufmM":
        return PandasCells(pd.Series(flat.astype(flat.dtype.newbyteorder("="), copy=False), copy=False))
    return PandasCells(pd.Series(flat.astype(object), dtype=object))


def _about_object(value: Any, values: bool) -> str:
    if inspect.isroutine(value) or inspect.isclass(value):
        first_line = (inspect.getdoc(value) or "").partition("\n")[0]
        doc = f"; {shown(first_line, text_limit=160)}" if first_line else ""
        return f" {_signature(value, values)}{doc}"
    text = shown(value, text_limit=200)
    if not values or text.startswith("<"):
        return ""
    size = f" of {len(value):,}" if isinstance(value, list | tuple | set | frozenset | dict) else ""
    return f"{size} = {cut(text, 500)}"


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def _signature(function: Any, values: bool) -> str:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return "(…)"
    # A default is a value too, and its repr may be long or hold an address.
    parameters = [
        each.replace(default=_Verbatim(shown(each.default) if values else "…"))
        if each.default is not each.empty
        else each
        for each in signature.parameters.values()
    ]
    return cut(str(signature.replace(parameters=parameters)).replace("\n", " "), 400)
