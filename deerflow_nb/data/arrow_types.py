"""Arrow types. They are spelled out because Arrow's own schema format can name code to run."""

from typing import Any

import pyarrow as pa

from deerflow_nb.data.times import ZONE_NAME
from deerflow_nb.data.tree import Node, UnsupportedError, builds, require

_DECIMALS = ("decimal32", "decimal64", "decimal128", "decimal256")


def split_type(kind: Any) -> Node:
    is_a = pa.types
    if is_a.is_timestamp(kind) and (kind.tz is None or ZONE_NAME.fullmatch(kind.tz)):
        return Node("arrow.timestamp", kind.unit, kind.tz)
    if is_a.is_decimal(kind):
        return Node("arrow.decimal", f"decimal{kind.bit_width}", kind.precision, kind.scale)
    if is_a.is_fixed_size_binary(kind) and kind.byte_width:
        return Node("arrow.binary", kind.byte_width)
    if is_a.is_map(kind):
        return Node("arrow.map", _field(kind.key_field), _field(kind.item_field), kind.keys_sorted)
    if is_a.is_list(kind) or is_a.is_large_list(kind):
        return Node("arrow.list", _field(kind.value_field), is_a.is_large_list(kind))
    if is_a.is_fixed_size_list(kind) and kind.list_size:
        return Node("arrow.fixed_list", _field(kind.value_field), kind.list_size)
    if is_a.is_struct(kind) and kind.num_fields:
        return Node("arrow.struct", *map(_field, kind))
    if is_a.is_dictionary(kind):
        return Node("arrow.dictionary", *map(split_type, (kind.index_type, kind.value_type)), kind.ordered)
    try:
        pa.type_for_alias(str(kind))
    except ValueError:
        raise UnsupportedError(f"the Arrow type {kind}") from None
    return Node("arrow.type", str(kind))


def _field(field: Any) -> Node:
    return Node("arrow.field", field.name, split_type(field.type), field.nullable)


@builds("arrow.field")
def _build_field(name: str, kind: pa.DataType, nullable: bool) -> object:
    return pa.field(name, kind, nullable)


@builds("arrow.type")
def _build_type(alias: str) -> object:
    return pa.type_for_alias(alias)


@builds("arrow.timestamp")
def _build_timestamp(unit: str, zone: str | None) -> object:
    require(zone is None or ZONE_NAME.fullmatch(zone), "a time zone has a bad name")
    return pa.timestamp(unit, zone)


@builds("arrow.decimal")
def _build_decimal(name: str, precision: int, scale: int) -> object:
    require(name in _DECIMALS, "a decimal type is unknown")
    return getattr(pa, name)(precision, scale)


@builds("arrow.binary")
def _build_binary(width: int) -> object:
    require(width > 0, "a binary type has no width")
    return pa.binary(width)


@builds("arrow.map")
def _build_map(key: pa.Field, item: pa.Field, keys_sorted: bool) -> object:
    return pa.map_(key, item, keys_sorted)


@builds("arrow.list")
def _build_list(item: pa.Field, large: bool) -> object:
    return pa.large_list(item) if large else pa.list_(item)


@builds("arrow.fixed_list")
def _build_fixed_list(item: pa.Field, size: int) -> object:
    require(size > 0, "a list type has no size")
    return pa.list_(item, size)


@builds("arrow.struct")
def _build_struct(*fields: pa.Field) -> object:
    require(fields, "a struct type has no fields")
    return pa.struct(fields)


@builds("arrow.dictionary")
def _build_dictionary(index: pa.DataType, values: pa.DataType, ordered: bool) -> object:
    return pa.dictionary(index, values, ordered)
