"""Python strings in an object array, with or without gaps: the usual text column of pandas 2.

Reading a Python object is the slow part, so text that repeats is stored as codes, and an object that
fills many rows is read once. The bytes still depend on the values alone.
"""

import math
from operator import countOf
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deerflow_nb.data.arrow_arrays import split_arrow
from deerflow_nb.data.tree import Array, Node, builds, require

_GAPS = np.array([None, np.nan, pd.NA, pd.NaT], object)
GAP_KINDS = {type(gap): code for code, gap in enumerate(_GAPS)}
_CODED_FROM = 2_000
_STRETCH = 50_000


def sample_of(items: Array) -> Array:
    """Enough items, evenly spaced, to meet repeats if there are many."""
    return items[:: max(1, math.isqrt(len(items)) // 6)]


def split_text(items: Array) -> Node | None:
    """None if any item is neither a gap nor a plain `str` that UTF-8 can hold."""
    sample = [item for item in sample_of(items) if type(item) is str]
    repeats = len(items) >= _CODED_FROM and len(set(sample)) < 0.9 * len(sample)
    objects, rows = _distinct_objects(items) if repeats else (items, slice(None))
    try:
        text = pa.array(objects, pa.large_string(), from_pandas=True)
        missing = _missing(text)
        gaps = np.frombuffer(bytes(map(GAP_KINDS.__getitem__, map(type, objects[missing].flat))), np.uint8)
    except (pa.ArrowException, UnicodeError, KeyError):
        return None
    # Arrow also takes bytes and subclasses for text.
    if countOf(map(type, objects.flat), str) + len(gaps) != len(objects):
        return None
    if not repeats:
        whole = split_arrow(text)
        return Node("objects.gaps", whole, gaps) if len(gaps) else Node("objects.text", whole)
    coded = text.dictionary_encode()
    codes = (
        coded.indices.fill_null(0).to_numpy().astype(np.min_scalar_type(len(coded.dictionary) + len(_GAPS)))
    )
    codes += len(_GAPS)
    codes[missing] = gaps
    return Node("objects.coded", codes[rows], split_arrow(coded.dictionary))


def _distinct_objects(items: Array) -> tuple[Array, Array | slice]:
    """The objects in the order that they first appear, and which of them each row holds."""
    addresses = np.frombuffer(items.data, np.intp)
    stretch = addresses[:_STRETCH]
    if len(pd.unique(stretch)) > 0.7 * len(stretch):  # equal strings, but each an object of its own
        return items, slice(None)
    coded = pa.array(addresses).dictionary_encode()
    rows = coded.indices.to_numpy()
    first_rows = np.maximum.accumulate(rows).searchsorted(np.arange(len(coded.dictionary), dtype=rows.dtype))
    return items[first_rows], rows


def _missing(text: Any) -> Array:
    return np.flatnonzero(text.is_null().to_numpy(zero_copy_only=False))


@builds("objects.text")
def _build_text(text: pa.LargeStringArray | pa.LargeBinaryArray) -> Array:
    items: Array = text.to_numpy(zero_copy_only=False, writable=True)
    return items


@builds("objects.gaps")
def _build_text_with_gaps(text: pa.LargeStringArray, gaps: Array) -> Array:
    require(gaps.shape == (text.null_count,) and gaps.dtype == np.uint8, "gaps do not fit their text")
    items = _build_text(text)
    items[_missing(text)] = _GAPS[gaps]
    return items


@builds("objects.coded")
def _build_coded(codes: Array, distinct: pa.LargeStringArray) -> Array:
    require(codes.ndim == 1 and codes.dtype.kind == "u", "codes of text are malformed")
    items: Array = np.concatenate([_GAPS, _build_text(distinct)])[codes]
    return items
