"""Values as short, single-line text. A figure is either exact or starts with "~"."""

import datetime as dt
from collections import Counter, OrderedDict, defaultdict
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from deerflow_nb.data.kinds import summary
from deerflow_nb.data.values import set_order

_BRACKETS: dict[type, str] = {list: "[]", tuple: "()"}
_BRACKETS |= dict.fromkeys((set, frozenset, dict, OrderedDict, Counter, defaultdict), "{}")
_MAX_SORTED = 1000


def cut(text: str, limit: int) -> str:
    """At most `limit` characters, never ending in part of a number, which would read as another number."""
    if len(text) <= limit:
        return text
    return text[: max(limit - 1, 0)].rstrip("0123456789.,") + "…"[: max(limit, 0)]


def shown(value: Any, *, text_limit: int = 40, depth: int = 2) -> str:
    """A value as a model would type it. Objects of unknown types give only their type's name."""
    if isinstance(value, str):
        return repr(cut(str.__str__(value), text_limit))
    if isinstance(value, bytes):
        return cut(repr(bytes(value[:text_limit])), text_limit)
    if value is None or value is pd.NA or value is pd.NaT or isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, dt.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, dt.date | dt.time | dt.timedelta | np.datetime64 | np.timedelta64):
        return str(value)
    if isinstance(value, int | np.integer):
        return str(int(value)) if int(value).bit_length() <= 128 else "<huge int>"
    if isinstance(value, float | np.floating | Decimal):
        return str(value) if len(str(value)) <= 14 else f"~{value:.6g}"
    if isinstance(value, complex | np.complexfloating | pd.Period | pd.Interval):
        return str(value)
    if type(value) in _BRACKETS:
        return _container(value, text_limit, depth)
    return f"<{summary(value)}>"


def _container(value: Any, text_limit: int, depth: int) -> str:
    def inner(item: object) -> str:
        return shown(item, text_limit=text_limit, depth=depth - 1)

    count = 0 if depth <= 0 else 8
    if isinstance(value, dict):
        items = [f"{inner(key)}: {inner(item)}" for key, item in islice(value.items(), count)]
    elif isinstance(value, set | frozenset):
        is_small = len(value) <= _MAX_SORTED
        items = [inner(item) for item in sorted(value, key=set_order)[:count]] if is_small else []
    else:
        items = [inner(item) for item in value[:count]]
    opening, closing = tuple(_BRACKETS[type(value)])
    if type(value) is tuple and len(value) == len(items) == 1:
        closing = ",)"
    return opening + ", ".join(items + ["…"] * (len(value) > len(items))) + closing


def label(name: object) -> str:
    """A column's name, which code must spell exactly."""
    if isinstance(name, tuple):
        return f"({', '.join(map(label, name))}{',' * (len(name) == 1)})"
    if isinstance(name, dt.date | pd.Period | pd.Interval):
        return repr(name)
    return str(name) if isinstance(name, float | np.floating) else shown(name, text_limit=200)


def dtype_name(dtype: Any) -> str:
    """A dtype without the cell values that some hold: category labels and a sparse fill value."""
    if isinstance(dtype, pd.CategoricalDtype):
        return "ordered category" if dtype.ordered else "category"
    if isinstance(dtype, pd.SparseDtype):
        return f"Sparse[{dtype.subtype}]"
    text = _polars_dtype(dtype) if type(dtype).__module__.startswith("polars.") else str(dtype)
    return cut(" ".join(text.split()), 120)


def _polars_dtype(dtype: Any) -> str:
    name = str(dtype.base_type().__name__)
    if name in ("List", "Array"):
        return f"{name}({_polars_dtype(dtype.inner)}{f', {dtype.size}' if name == 'Array' else ''})"
    if name == "Struct":
        return f"Struct({', '.join(f'{each.name!r}: {_polars_dtype(each.dtype)}' for each in dtype.fields)})"
    return name if name in ("Enum", "Categorical") else str(dtype)
