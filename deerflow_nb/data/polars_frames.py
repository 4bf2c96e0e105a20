"""polars DataFrames and Series. Imported only when one is met."""

from typing import Any

import polars as pl
import pyarrow as pa

from deerflow_nb.data.arrow_arrays import split_arrow
from deerflow_nb.data.times import ZONE_NAME
from deerflow_nb.data.tree import Node, Place, UnsupportedError, builds, require, splits

# Arrow has no 128-bit integers, and category codes depend on what else the process has seen.
_AS_TEXT = ("Categorical", "Enum", "Int128", "UInt128")
_SIMPLE = {
    *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64, 128)),
    *("Float16", "Float32", "Float64", "Boolean", "String", "Binary", "Date", "Time", "Null", "Categorical"),
}


@splits(pl.DataFrame)
def _split_frame(frame: pl.DataFrame) -> Node:
    if frame.height and not frame.width:
        raise UnsupportedError("a polars frame with rows and no columns")
    return Node("polars.frame", *(Place(f"column {each.name!r:.80}", each) for each in frame.get_columns()))


@builds("polars.frame")
def _build_frame(*columns: pl.Series) -> object:
    require(len({len(column) for column in columns}) <= 1, "columns differ in length")
    require(len({column.name for column in columns}) == len(columns), "column names repeat")
    # From a list, polars would rename a column whose name is empty.
    return pl.DataFrame({column.name: column for column in columns})


@splits(pl.Series)
def _split_series(series: pl.Series) -> Node:
    if series.dtype == pl.Object:
        return Node("polars.objects", series.name, series.to_list())
    dtype = _split_dtype(series.dtype)
    stored = series.cast(_stored(series.dtype))
    # Chunk by chunk, because `to_arrow` first copies them all into one.
    chunks = pa.chunked_array([chunk.to_arrow() for chunk in stored.get_chunks() or [stored]])
    return Node("polars.series", series.name, dtype, split_arrow(chunks))


@builds("polars.series")
def _build_series(name: str, dtype: pl.DataType, values: pa.Array) -> object:
    series = pl.Series(name, values)
    require(series.dtype == _stored(dtype), "a polars column does not match its dtype")
    return series.cast(dtype)


@builds("polars.objects")
def _build_objects(name: str, items: list[object]) -> object:
    return pl.Series(name, items, dtype=pl.Object)


def _stored(dtype: Any) -> Any:
    """The dtype in which a column passes through Arrow."""
    if isinstance(dtype, pl.List):
        return pl.List(_stored(dtype.inner))
    if isinstance(dtype, pl.Array):
        return pl.Array(_stored(dtype.inner), dtype.size)
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _stored(field.dtype) for field in dtype.fields})
    return pl.String() if dtype.base_type().__name__ in _AS_TEXT else dtype


def _split_dtype(dtype: Any) -> Node:
    name = dtype.base_type().__name__
    if name in _SIMPLE and (name != "Categorical" or dtype == pl.Categorical()):
        return Node("polars.dtype", name)
    if name == "Datetime":
        return Node("polars.datetime", dtype.time_unit, dtype.time_zone)
    if name == "Duration":
        return Node("polars.duration", dtype.time_unit)
    if name == "Decimal":
        return Node("polars.decimal", dtype.precision, dtype.scale)
    if name == "Enum":
        return Node("polars.enum", *dtype.categories)
    if name in ("List", "Array"):
        return Node("polars.list", _split_dtype(dtype.inner), dtype.size if name == "Array" else None)
    if name == "Struct":
        fields = dtype.fields
        return Node("polars.struct", [each.name for each in fields], *(_split_dtype(f.dtype) for f in fields))
    raise UnsupportedError(f"the polars dtype {dtype}")


@builds("polars.dtype")
def _build_dtype(name: str) -> object:
    require(name in _SIMPLE, "a polars dtype is unknown")
    return getattr(pl, name)()


@builds("polars.datetime")
def _build_datetime(unit: Any, zone: str | None) -> object:
    require(zone is None or ZONE_NAME.fullmatch(zone), "a time zone has a bad name")
    return pl.Datetime(unit, zone)


@builds("polars.duration")
def _build_duration(unit: Any) -> object:
    return pl.Duration(unit)


@builds("polars.decimal")
def _build_decimal(precision: int | None, scale: int) -> object:
    return pl.Decimal(precision, scale)


@builds("polars.enum")
def _build_enum(*categories: str) -> object:
    return pl.Enum(categories)


@builds("polars.list")
def _build_list(inner: pl.DataType, size: int | None) -> object:
    return pl.List(inner) if size is None else pl.Array(inner, size)


@builds("polars.struct")
def _build_struct(names: list[str], *dtypes: pl.DataType) -> object:
    return pl.Struct(dict(zip(names, dtypes, strict=True)))
