"""pandas DataFrames, Series and indexes, column by column, so that block layout leaves no trace."""

from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from deerflow_nb.data.arrays import split_dtype
from deerflow_nb.data.columns import (
    MAX_LABEL_RANGE,
    ExtensionArray,
    check_column,
    check_labels,
    expanded,
    split_column_dtype,
    split_strings,
    values_of,
)
from deerflow_nb.data.times import split_zone
from deerflow_nb.data.tree import Array, Node, Place, UnsupportedError, builds, require, splits

# Left uncopied, each column is a block of its own, and pandas is slow and warns beyond 100 blocks.
_MAX_LOOSE_COLUMNS = 64
_MAX_ROWS = 1 << 32


@splits(pd.DataFrame)
def _split_frame(frame: Any) -> Node:
    # The public `items` makes a Series of each column, which is a third of a wide frame's time.
    arrays = (
        np.asarray(each) if isinstance(each.dtype, np.dtype) else each for each in frame._iter_column_arrays()
    )
    columns = (
        Place(f"column {label!r:.80}", each) for label, each in zip(frame.columns, arrays, strict=True)
    )
    labels = Place("the row of column labels", frame.columns)
    return Node("frame", *_shared_parts(frame), labels, *columns)


def _shared_parts(holder: Any) -> tuple[object, ...]:
    index, attrs = Place("the index", holder.index), Place("attrs", dict(holder.attrs))
    return index, attrs, holder.flags.allows_duplicate_labels


@builds("frame")
def _build_frame(
    index: pd.Index,
    attrs: dict[Any, Any],
    duplicates: bool,
    labels: pd.Index,
    *columns: Array | ExtensionArray,
) -> object:
    rows = pd.RangeIndex(len(index))
    numbered = {}
    for number, values in enumerate(columns):
        check_column(values)
        require(len(values) == len(rows), "a column has the wrong length")
        # Given bare objects, pandas would guess a dtype.
        is_object = values.dtype == np.dtype("O")
        numbered[number] = pd.Series(values, rows, dtype=object, copy=False) if is_object else values
    frame = pd.DataFrame(numbered, index=rows, copy=len(columns) > _MAX_LOOSE_COLUMNS)
    frame.index, frame.columns = index, labels
    return _finished(frame, attrs, duplicates)


def _finished(holder: Any, attrs: dict[Any, Any], duplicates: bool) -> object:
    holder.attrs = attrs
    holder.flags.allows_duplicate_labels = duplicates
    return holder


@splits(pd.Series)
def _split_series(series: Any) -> Node:
    where = "the Series" if series.name is None else f"column {series.name!r:.80}"
    return Node("series", *_shared_parts(series), series.name, Place(where, values_of(series)))


@builds("series")
def _build_series(
    index: pd.Index, attrs: dict[Any, Any], duplicates: bool, name: Any, values: Array | ExtensionArray
) -> object:
    check_column(values)
    require(len(values) == len(index), "a Series has the wrong length")
    dtype: Any = values.dtype
    return _finished(pd.Series(values, index, dtype=dtype, name=name, copy=False), attrs, duplicates)


@splits(pd.RangeIndex)
def _split_range_index(index: pd.RangeIndex) -> Node:
    # Several starts, stops and steps can spell the same labels.
    start, step = index.start if len(index) else 0, index.step if len(index) > 1 else 1
    return Node("index.range", index.name, range(start, start + len(index) * step, step))


@builds("index.range")
def _build_range_index(name: Any, labels: range) -> object:
    require(len(labels) <= _MAX_ROWS, "an index claims too many rows")
    return pd.RangeIndex(labels.start, labels.stop, labels.step, name=name)


@splits(pd.Index, pd.CategoricalIndex, pd.IntervalIndex, pd.PeriodIndex, pd.DatetimeIndex, pd.TimedeltaIndex)
def _split_index(index: Any) -> Node:
    freq = index.freq if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex) else None
    if _is_long_and_sparse(index):
        raise UnsupportedError("a long sparse index")
    return Node("index", index.name, values_of(index), freq)


def _is_long_and_sparse(labels: Any) -> bool:
    """Such labels take no room in a packet, yet are expanded when they are used."""
    return isinstance(labels.dtype, pd.SparseDtype) and len(labels) > MAX_LABEL_RANGE


@builds("index")
def _build_index(name: Any, values: Array | ExtensionArray, freq: pd.offsets.BaseOffset | None) -> object:
    check_column(values)
    require(not _is_long_and_sparse(values), "an index claims too many rows")
    index: Any = pd.Index(values, dtype=values.dtype, name=name, copy=False, tupleize_cols=False)
    if freq is not None:
        require(isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex), "an index cannot have a frequency")
        # The public setter generates the whole range again, and rejects some that pandas itself makes.
        setattr(index if hasattr(index, "_freq") else index._data, "_freq", freq)  # noqa: B010
    return index


@splits(pd.MultiIndex)
def _split_multi_index(index: Any) -> Node:
    levels = [expanded(level) for level in index.levels]
    return Node("index.multi", list(index.names), levels, *map(np.asarray, index.codes))


@builds("index.multi")
def _build_multi_index(names: list[Any], levels: list[Any], *codes: Array) -> object:
    for level, level_codes in zip(levels, codes, strict=True):
        check_labels(level)
        require(level_codes.ndim == 1 and level_codes.dtype.kind == "i", "a level's codes are malformed")
    unchecked: Any = pd.MultiIndex
    return unchecked(levels=levels, codes=codes, names=names, verify_integrity=True)


@splits(object)
def _split_family(value: Any) -> Node:
    """Values that are known by their base class, not by their exact type."""
    kind = type(value)
    if issubclass(kind, np.dtype):
        return split_dtype(value)
    if issubclass(kind, pd.api.extensions.ExtensionDtype) and kind.__module__.startswith("pandas"):
        return split_column_dtype(value)
    if issubclass(kind, tzinfo):
        return split_zone(value)
    if issubclass(kind, ExtensionArray) and type(value.dtype) is pd.StringDtype:
        return split_strings(value)
    for base, split in ((pd.DataFrame, _split_frame), (pd.Series, _split_series)):
        if issubclass(kind, base) and _pickles_like(kind, base):
            # Only the class needs pickle. The data stays quick to move and canonical.
            extras = {name: getattr(value, name, None) for name in value._metadata}
            return Node("subclass", Place(f"the {base.__name__} subclass", kind), split(value), extras)
    if issubclass(kind, type):
        raise UnsupportedError(f"the class {value.__name__}")
    raise UnsupportedError(f"an object of type {kind.__name__}")


def _pickles_like(kind: type, base: type) -> bool:
    hooks = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
    return all(getattr(kind, hook) is getattr(base, hook) for hook in hooks)


@builds("subclass")
def _build_subclass(kind: type, plain: pd.DataFrame | pd.Series, extras: dict[str, object]) -> object:
    # A class can only have come from a pickle, so a packet without one never gets here.
    value: Any = object.__new__(kind)
    value.__setstate__({**plain.__getstate__(), **extras, "_metadata": list(extras)})  # type: ignore[dict-item]
    return value
