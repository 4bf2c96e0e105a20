"""Python's own scalars and containers."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import UUID

from deerflow_nb.data.tree import Array, Node, Place, Raw, UnsupportedError, builds, splits

_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, bool, list, set, dict)}
_SPELLED: dict[str, type] = {"Decimal": Decimal, "UUID": UUID, "Path": Path, "PurePosixPath": PurePosixPath}


def set_order(item: Any) -> str:
    """A sort key for the members of a set that does not depend on the hash seed."""
    if isinstance(item, tuple):
        return f"({','.join(map(set_order, item))})"
    if isinstance(item, frozenset):
        return f"{{{','.join(sorted(map(set_order, item)))}}}"
    kind: Any = type(item)
    if kind.__repr__ is object.__repr__:  # which shows only an address
        return f"{kind.__name__}:{getattr(item, '__dict__', '')}"
    return f"{kind.__name__}:{hex(item) if kind is int else repr(item)}"


@splits(list, tuple)
def _split_sequence(value: list[object] | tuple[object, ...]) -> Node:
    return Node("items", type(value).__name__, *value)


@splits(set, frozenset)
def _split_set(value: set[object] | frozenset[object]) -> Node:
    return Node("items", type(value).__name__, *sorted(value, key=set_order))


@builds("items")
def _build_items(kind: str, *items: object) -> object:
    return _COLLECTIONS[kind](items)


@splits(deque)
def _split_deque(value: deque[object]) -> Node:
    return Node("deque", value.maxlen, *value)


@builds("deque")
def _build_deque(limit: int | None, *items: object) -> object:
    return deque(items, limit)


def _entries(value: Mapping[object, object]) -> Iterator[object]:
    for key, item in value.items():
        yield key
        named = type(key) is str and type(item) not in (str, int, float)
        yield Place(f"key {key!r:.80}", item) if named else item


def _paired(entries: tuple[object, ...]) -> dict[object, object]:
    return dict(zip(entries[::2], entries[1::2], strict=True))


@splits(dict, OrderedDict, Counter)
def _split_mapping(value: Mapping[object, object]) -> Node:
    return Node("mapping", type(value).__name__, *_entries(value))


@builds("mapping")
def _build_mapping(kind: str, *entries: object) -> object:
    return _MAPPINGS[kind](_paired(entries))


@splits(defaultdict)
def _split_defaultdict(value: defaultdict[object, object]) -> Node:
    factory = value.default_factory
    if factory is not None and factory not in _FACTORIES.values():
        raise UnsupportedError("a defaultdict with a function of its own")
    return Node("defaultdict", factory and factory.__name__, *_entries(value))


@builds("defaultdict")
def _build_defaultdict(factory: str | None, *entries: object) -> object:
    return defaultdict(None if factory is None else _FACTORIES[factory], _paired(entries))


@splits(int)
def _split_huge_int(value: int) -> Node:
    return Node("int", hex(value))  # Python limits the length of decimal digits


@builds("int")
def _build_huge_int(digits: str) -> int:
    return int(digits, 16)


@splits(complex)
def _split_complex(value: complex) -> Node:
    return Node("complex", value.real, value.imag)


@builds("complex")
def _build_complex(real: float, imaginary: float) -> complex:
    return complex(real, imaginary)


@splits(Fraction)
def _split_fraction(value: Fraction) -> Node:
    return Node("fraction", value.numerator, value.denominator)


@builds("fraction")
def _build_fraction(numerator: int, denominator: int) -> Fraction:
    return Fraction(numerator, denominator)


@splits(bytes, bytearray)
def _split_bytes(value: bytes | bytearray) -> Node:
    return Node("bytes", type(value) is bytearray, Raw(bytes(value)))


@builds("bytes")
def _build_bytes(mutable: bool, data: Array) -> bytes | bytearray:
    return bytearray(data.tobytes()) if mutable else data.tobytes()


@splits(range, slice)
def _split_range(value: Any) -> Node:
    return Node(type(value).__name__, value.start, value.stop, value.step)


@builds("range")
def _build_range(start: int, stop: int, step: int) -> range:
    return range(start, stop, step)


@builds("slice")
def _build_slice(start: object, stop: object, step: object) -> object:
    return slice(start, stop, step)


@splits(Decimal, UUID, type(Path()), PurePosixPath)
def _split_spelled(value: object) -> Node:
    return Node("spelled", "Path" if isinstance(value, Path) else type(value).__name__, str(value))


@builds("spelled")
def _build_spelled(kind: str, text: str) -> object:
    return _SPELLED[kind](text)
