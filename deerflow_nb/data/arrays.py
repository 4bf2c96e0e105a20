"""numpy arrays, scalars and dtypes."""

import math
import re
import sys
from typing import Any, Literal

import numpy as np

from deerflow_nb.data.objects import split_objects
from deerflow_nb.data.tree import Array, Node, Place, Raw, UnsupportedError, builds, require, splits

# Dtypes for which any bytes are a value. An object dtype would turn them into pointers.
_PLAIN = re.compile(r"[<>|][biufcSUV]\d{1,9}|[<>][mM]8(\[\w{1,12}\])?", re.ASCII)
_SCALARS = {np.dtype(code).type for code in np.typecodes["All"]} - {np.object_, np.str_, np.bytes_}
_STRINGS: Any = getattr(np.dtypes, "StringDType", None)  # numpy 2


def split_dtype(dtype: Any) -> Node:
    if dtype.metadata:
        raise UnsupportedError("a numpy dtype with metadata")
    if dtype.subdtype:
        return Node("dtype.shaped", *dtype.subdtype)
    if dtype.names is not None:
        if not _is_compact(dtype) or len(dtype.fields) != len(dtype.names):
            raise UnsupportedError("a structured dtype with titles or wide gaps")
        formats, offsets = ([dtype.fields[name][part] for name in dtype.names] for part in (0, 1))
        return Node("dtype.fields", dtype.names, formats, offsets, dtype.itemsize, dtype.isalignedstruct)
    if dtype.kind == "T":
        missing = {"na_object": dtype.na_object} if hasattr(dtype, "na_object") else {}
        return Node("dtype.strings", {"coerce": dtype.coerce, **missing})
    if dtype.kind != "O" and not (_PLAIN.fullmatch(dtype.str) and np.dtype(dtype.str) == dtype):
        raise UnsupportedError(f"the numpy dtype {dtype}")
    return Node("dtype", dtype.str)


def _is_compact(dtype: Any) -> bool:
    """Gaps between fields are not stored, so wide ones would let a small packet claim much memory."""
    used = sum(dtype[name].itemsize for name in dtype.names)
    return bool(used and dtype.itemsize <= 8 * used + 256)


@builds("dtype")
def _build_dtype(code: str) -> object:
    require(code == "|O" or _PLAIN.fullmatch(code), "a dtype is unknown")
    return np.dtype(code)


@builds("dtype.shaped")
def _build_shaped_dtype(base: np.dtype[Any], shape: tuple[int, ...]) -> object:
    _count(shape)
    return np.dtype((base, shape))


@builds("dtype.fields")
def _build_fields_dtype(
    names: tuple[str, ...], formats: list[Any], offsets: list[int], itemsize: int, aligned: bool
) -> object:
    require(all(isinstance(each, np.dtype) for each in formats), "a field has no dtype")
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": itemsize}
    dtype = np.dtype(layout, align=aligned)
    require(_is_compact(dtype), "a dtype claims too much room")
    return dtype


@builds("dtype.strings")
def _build_strings_dtype(options: dict[str, object]) -> object:
    require(_STRINGS, "it needs numpy 2")
    return _STRINGS(**options)


def _count(shape: tuple[int, ...]) -> int:
    require(len(shape) <= 64 and all(type(each) is int and each >= 0 for each in shape), "a shape is wrong")
    return math.prod(shape)


@splits(np.ndarray, np.memmap)
def _split_array(value: Array) -> Node:
    value = np.asarray(value)
    dtype = split_dtype(value.dtype)
    if value.dtype.names is not None:
        fields = (Place(f"field {name!r}", value[name]) for name in value.dtype.names)
        return Node("array.fields", dtype, value.shape, *fields)
    if value.dtype.kind == "T":
        return Node("array.strings", dtype, value.astype(object))
    if not value.itemsize:
        raise UnsupportedError("an array whose items have no size")
    order: Literal["C", "F"] = "F" if value.flags.f_contiguous and not value.flags.c_contiguous else "C"
    flat = value.ravel(order)
    if value.dtype.kind == "O":
        return Node("array.objects", split_objects(flat), order, *value.shape)
    return Node("array", value.dtype.str, Raw(_canonical(flat).view(np.uint8)), order, *value.shape)


def _canonical(flat: Array) -> Array:
    """Clear the bits that equal numbers may differ in: a NaN's sign, and a long double's padding."""
    if flat.dtype.kind not in "fc" or not flat.size or not flat.dtype.isnative:
        return flat
    reals = flat.view(flat.real.dtype)
    if reals.itemsize > 8:
        if np.finfo(reals.dtype).nmant == 63:
            reals = reals.copy()
            reals.view(np.uint8).reshape(len(reals), -1)[:, 10:] = 0
        return reals
    missing = np.isnan(reals)
    if missing.any():
        bits = f"u{reals.itemsize}"
        if (reals[missing].view(bits) != np.array(np.nan, reals.dtype).view(bits)).any():
            reals = reals.copy()
            reals[missing] = np.nan
    return reals


@builds("array")
def _build_array(code: str, data: Array, order: str, *shape: int) -> Array:
    require(_PLAIN.fullmatch(code) and data.dtype == np.uint8, "an array has a bad dtype")
    dtype = np.dtype(code)
    require(dtype.itemsize and _count(shape) * dtype.itemsize == data.size, "an array has the wrong size")
    if dtype.kind == "U":
        require(data.view(f"{code[0]}u4").max(initial=0) <= sys.maxunicode, "an array holds bad text")
    return _shaped(data.view(dtype), order, shape)


@builds("array.objects")
def _build_object_array(flat: Array, order: str, *shape: int) -> Array:
    require(_count(shape) == flat.size, "an array has the wrong size")
    return _shaped(flat, order, shape)


def _shaped(flat: Array, order: str, shape: tuple[int, ...]) -> Array:
    require(order in ("C", "F"), "an array has a bad order")
    return flat.reshape(shape, order="F" if order == "F" else "C")


@builds("array.fields")
def _build_structured_array(dtype: np.dtype[Any], shape: tuple[int, ...], *fields: Array) -> Array:
    _count(shape)
    named = dict(zip(dtype.names or (), fields, strict=True))
    fits = (
        each.shape == shape + dtype[name].shape and each.dtype == dtype[name].base
        for name, each in named.items()
    )
    require(named and all(fits), "a field does not fit its array")
    value = np.zeros(shape, dtype)
    for name, field in named.items():
        value[name] = field
    return value


@builds("array.strings")
def _build_string_array(dtype: np.dtype[Any], items: Array) -> Array:
    require(dtype.kind == "T", "an array has a bad dtype")
    return items.astype(dtype)


@splits(np.recarray)
def _split_records(value: Any) -> Node:
    return Node("array.records", value.view(np.ndarray))


@builds("array.records")
def _build_records(value: Array) -> Array:
    return value.view(np.recarray)


@splits(np.ma.MaskedArray)
def _split_masked(value: Any) -> Node:
    # Reading fill_value would store the default in the user's array, and an int8 cannot hold that.
    fill = None if value._fill_value is None else value.fill_value
    if repr(fill) == repr(np.ma.MaskedArray(np.empty(0, value.dtype)).fill_value):
        fill = None
    return Node("array.masked", value.data, np.ma.getmask(value), fill, bool(value.hardmask))


@builds("array.masked")
def _build_masked(data: Array, mask: Array | np.bool_, fill: Any, hard: bool) -> object:
    require(mask is np.ma.nomask or mask.shape == data.shape, "a mask does not fit its array")
    require(not isinstance(fill, range), "a fill value is malformed")
    return np.ma.MaskedArray(data, mask, hard_mask=hard, fill_value=fill)


@splits(type(np.ma.masked))
def _split_masked_constant(value: object) -> Node:
    return Node("masked")


@builds("masked")
def _build_masked_constant() -> object:
    return np.ma.masked


@splits(*_SCALARS)
def _split_scalar(value: np.generic) -> Node:
    return Node("scalar", np.asarray(value))


@builds("scalar")
def _build_scalar(value: Array) -> object:
    require(value.ndim == 0, "a scalar has a shape")
    return value[()]


@splits(np.str_, np.bytes_)
def _split_text_scalar(value: Any) -> Node:
    # An array would drop trailing NULs.
    return Node("scalar.text", "".join(value) if isinstance(value, str) else bytes(memoryview(value)))


@builds("scalar.text")
def _build_text_scalar(value: str | bytes) -> object:
    return np.str_(value) if isinstance(value, str) else np.bytes_(value)
