"""Arrays of Python objects. Items are grouped by exact type, so the common types move in bulk."""

from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from deerflow_nb.data.arrow_arrays import split_arrow
from deerflow_nb.data.object_text import GAP_KINDS, sample_of, split_text
from deerflow_nb.data.tree import Array, Node, builds, require, splits

_NUMBERS: dict[type, type] = {bool: np.bool_, int: np.int64, float: np.float64}
_CONSTANTS = (type(None), type(pd.NA), type(pd.NaT))
_BULK = (str, bytes, *_NUMBERS, date, Decimal, *_CONSTANTS)
_OTHER = len(_BULK)


class _Groups(dict[type, int]):
    def __missing__(self, kind: type) -> int:
        self[kind] = _OTHER
        return _OTHER


def split_objects(items: Array) -> Node:
    """Take apart a flat, contiguous object array."""
    # A sample shows most columns for what they are, and saves them a pass.
    kinds = set(map(type, sample_of(items)))
    if str in kinds and kinds <= {str, *GAP_KINDS} and (text := split_text(items)):
        return text
    group_of = _Groups({kind: number for number, kind in enumerate(_BULK)})
    if len(kinds) == 1 and not kinds.intersection(_CONSTANTS) and set(map(type, items.flat)) == kinds:
        return _split_group(items, group_of[kinds.pop()])
    numbers = bytes(map(group_of.__getitem__, map(type, items.flat)))
    groups, present = np.frombuffer(numbers, np.uint8), filter(numbers.__contains__, range(_OTHER + 1))
    parts = [part for each in present for part in (each, _split_group(items[groups == each], each))]
    return Node("objects.mixed", groups, *parts)


def _split_group(items: Array, group: int) -> Node:
    kind = _BULK[group] if group < _OTHER else object
    if kind is str and (text := split_text(items)):
        return text
    if kind is bytes:
        return Node("objects.text", split_arrow(pa.array(items, pa.large_binary())))
    if kind in _NUMBERS:
        with suppress(OverflowError):  # huge ints go one by one
            return Node("objects.numbers", items.astype(_NUMBERS[kind]))
    if kind is date:
        return Node("objects.dates", np.fromiter(map(date.toordinal, items), np.int32, len(items)))
    if kind is Decimal:
        return Node("objects.decimals", split_arrow(pa.array(map(str, items), pa.large_string())))
    if kind in _CONSTANTS:
        return Node("objects", items[0])
    return Node("objects", *items)


def _filled(items: Any) -> Array:
    # np.array would unpack items that are lists.
    return np.fromiter(items, object)


@builds("objects")
def _build_objects(*items: object) -> Array:
    return _filled(items)


@builds("objects.numbers")
def _build_numbers(numbers: Array) -> Array:
    require(numbers.ndim == 1 and numbers.dtype.kind in "bif", "a group of numbers is malformed")
    items = numbers.astype(object)
    # Code often tests `is np.nan`, and lists and dicts compare by identity first.
    items[numbers != numbers] = np.nan
    return items


@builds("objects.dates")
def _build_dates(ordinals: Array) -> Array:
    require(ordinals.ndim == 1, "a group of dates is malformed")
    return _filled(map(date.fromordinal, ordinals.tolist()))


@builds("objects.decimals")
def _build_decimals(text: pa.LargeStringArray) -> Array:
    return _filled(map(Decimal, text.to_numpy(zero_copy_only=False)))


@builds("objects.mixed")
def _build_mixed(groups: Array, *parts: Any) -> Array:
    require(groups.ndim == 1 and len(parts) <= 2 * len(_BULK) + 2, "an object array is malformed")
    items, unfilled = np.empty(len(groups), object), np.ones(len(groups), bool)
    for group, members in zip(parts[::2], parts[1::2], strict=True):
        require(type(group) is int and type(members) is np.ndarray, "a group is malformed")
        chosen = groups == group
        # Only a constant such as None may stand for a whole group.
        fits = len(members) == np.count_nonzero(chosen) or type(members[0]) in _CONSTANTS
        require(fits and members.dtype == np.dtype("O"), "a group does not fit its array")
        items[chosen] = members
        unfilled[chosen] = False
    require(not unfilled.any(), "an object array has holes")
    return items


@splits(type(pd.NA))
def _split_na(value: object) -> Node:
    return Node("NA")


@builds("NA")
def _build_na() -> object:
    return pd.NA
