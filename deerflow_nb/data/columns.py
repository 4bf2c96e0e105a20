"""The arrays behind pandas columns and indexes."""

import inspect
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas._libs.sparse import IntIndex  # the only way to build a sparse array without a dense one

from deerflow_nb.data.arrow_arrays import split_arrow
from deerflow_nb.data.tree import Array, Node, UnsupportedError, builds, require, splits

ExtensionArray = pd.api.extensions.ExtensionArray

_arrays: Any = pd.arrays
_MASKED = {"b": _arrays.BooleanArray, "f": _arrays.FloatingArray} | dict.fromkeys("iu", _arrays.IntegerArray)
_HAS_STR_DTYPE = "na_value" in inspect.signature(pd.StringDtype).parameters
# A range takes no room in a packet, yet categories and levels are expanded when they are used.
MAX_LABEL_RANGE = 1 << 16


def values_of(holder: Any) -> object:
    """The array in a Series or an Index, uncopied."""
    return np.asarray(holder) if isinstance(holder.dtype, np.dtype) else holder.array


def expanded(labels: Any) -> object:
    """Categories or a level, with a long range written out."""
    if isinstance(labels, pd.RangeIndex) and len(labels) > MAX_LABEL_RANGE:
        return pd.Index(np.arange(labels.start, labels.stop, labels.step), name=labels.name)
    return labels


def check_labels(labels: object) -> None:
    require(isinstance(labels, pd.Index), "labels are not an index")
    require(not isinstance(labels, pd.RangeIndex) or len(labels) <= MAX_LABEL_RANGE, "a range is too long")


def check_column(values: Any) -> None:
    require(values.ndim == 1, "a column is not flat")
    require(type(values) is np.ndarray or isinstance(values, ExtensionArray), "a column is not an array")


@splits(*_MASKED.values())
def _split_nullable(array: Any) -> Node:
    missing, data = array._mask, array._data
    if data[missing].view(np.uint8).any():  # whatever was there before the value went missing
        data = np.where(missing, data.dtype.type(0), data)
    return Node("column.nullable", data, missing)


@builds("column.nullable")
def _build_nullable(data: Array, missing: Array) -> object:
    return _MASKED[data.dtype.kind](data, missing)


def split_strings(array: Any) -> Node:
    """Take apart an array of any of the `str` and `string` dtypes."""
    uses_nan = array.dtype.na_value is not pd.NA
    if array.dtype.storage == "python":
        return Node("column.strings", uses_nan, array.to_numpy(object, na_value=None))
    return Node("column.strings", uses_nan, split_arrow(array.__arrow_array__().cast(pa.large_string())))


@builds("column.strings")
def _build_strings(uses_nan: bool, text: Array | pa.LargeStringArray) -> object:
    in_arrow = isinstance(text, pa.Array)
    if uses_nan and not _HAS_STR_DTYPE:  # before pandas 2.3, text of this kind is held as objects
        items = text.to_numpy(zero_copy_only=False, writable=True) if in_arrow else text  # type: ignore[union-attr]
        items[pd.isna(items)] = np.nan
        return items
    options: dict[str, Any] = {"na_value": np.nan} if uses_nan else {}
    dtype: Any = pd.StringDtype("pyarrow" if in_arrow else "python", **options)
    if not in_arrow:
        require(set(map(type, text)) <= {str, np.str_, type(None)}, "a text column holds other things")
        return pd.array(text, dtype=dtype)
    # pandas 2.1 takes only the narrow type.
    narrow = pd.__version__.startswith("2.1.")
    return dtype.__from_arrow__(pa.chunked_array([text]).cast(pa.string() if narrow else pa.large_string()))


@splits(_arrays.ArrowExtensionArray)
def _split_arrow_column(array: Any) -> Node:
    return Node("column.arrow", split_arrow(array.__arrow_array__()))


@builds("column.arrow")
def _build_arrow_column(array: pa.Array) -> object:
    return _arrays.ArrowExtensionArray(array)


@splits(pd.Categorical)
def _split_categorical(array: Any) -> Node:
    return Node("column.categorical", array.codes, expanded(array.categories), bool(array.ordered))


@builds("column.categorical")
def _build_categorical(codes: Array, categories: pd.Index, ordered: bool) -> object:
    check_column(codes)
    check_labels(categories)
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(categories, ordered))


@splits(_arrays.DatetimeArray, _arrays.TimedeltaArray)
def _split_times(array: Any) -> Node:
    ticks = array.asi8.view(f"{array.dtype.kind}8[{array.unit}]")
    return Node("column.times", ticks, getattr(array, "tz", None))


@builds("column.times")
def _build_times(ticks: Array, zone: tzinfo | None) -> object:
    require(ticks.dtype.kind in "mM", "a time column holds other things")
    array: Any = pd.array(ticks, dtype=ticks.dtype, copy=False)
    if zone is None:
        return array
    require(ticks.dtype == np.dtype(f"M8[{array.unit}]"), "a time column has a bad unit")
    # The public `view` reads every unit as nanoseconds in pandas 2.1.
    return _arrays.DatetimeArray._simple_new(ticks, dtype=pd.DatetimeTZDtype(array.unit, zone))


@splits(_arrays.PeriodArray)
def _split_periods(array: Any) -> Node:
    return Node("column.periods", array.asi8, array.freq)


@builds("column.periods")
def _build_periods(ordinals: Array, freq: pd.offsets.BaseOffset) -> object:
    require(ordinals.dtype == np.int64, "a period column holds other things")
    return _arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(freq))  # type: ignore[arg-type]


@splits(_arrays.IntervalArray)
def _split_intervals(array: Any) -> Node:
    return Node("column.intervals", values_of(array.left), values_of(array.right), array.closed)


@builds("column.intervals")
def _build_intervals(left: Array | ExtensionArray, right: Array | ExtensionArray, closed: str) -> object:
    require(not isinstance(left.dtype, pd.SparseDtype) and left.dtype == right.dtype, "intervals are wrong")
    return _arrays.IntervalArray.from_arrays(left, right, closed)


@splits(pd.Interval)
def _split_interval(value: Any) -> Node:
    return Node("Interval", value.left, value.right, value.closed)


@builds("Interval")
def _build_interval(left: Any, right: Any, closed: Any) -> object:
    return pd.Interval(left, right, closed)


@splits(_arrays.SparseArray)
def _split_sparse(array: Any) -> Node:
    positions = array.sp_index.to_int_index().indices
    return Node("column.sparse", len(array), positions, array.sp_values, array.fill_value, array.kind)


@builds("column.sparse")
def _build_sparse(length: int, positions: Array, present: Array, fill: Any, kind: str) -> object:
    require(length >= 0 and positions.ndim == 1 and positions.shape == present.shape, "sparse data is wrong")
    index: Any = IntIndex(length, positions)  # type: ignore[call-arg]
    index = index.to_block_index() if kind == "block" else index
    return _arrays.SparseArray._simple_new(present, index, pd.SparseDtype(present.dtype, fill))


def split_column_dtype(dtype: Any) -> Node:
    """Take apart a pandas dtype, as found in `frame.dtypes`, by way of an empty column."""
    try:
        empty = pd.array([], dtype=dtype)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise UnsupportedError(f"the dtype {dtype}") from error
    if repr(empty.dtype) != repr(dtype):
        raise UnsupportedError(f"the incomplete dtype {dtype}")
    return Node("column.dtype", empty)


@builds("column.dtype")
def _build_column_dtype(empty: Array | ExtensionArray) -> object:
    return empty.dtype


@splits(_arrays.NumpyExtensionArray)
def _split_wrapped(array: Any) -> Node:
    if array.ndim != 1:
        raise UnsupportedError("a pandas array that is not flat")
    return Node("column.numpy", np.asarray(array))


@builds("column.numpy")
def _build_wrapped(values: Array) -> object:
    return _arrays.NumpyExtensionArray(values)
