"""Turns a value into a JSON tree and raw buffers, and back.

A node is a JSON scalar or `[tag, *parts]`. A function marked `@splits` takes a value apart, and one
marked `@builds` puts it together. The builders are all that a packet can call, and their annotations
are checked against the parts, because a packet may come from anyone.
"""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from deerflow_nb.errors import TransferError

Array: TypeAlias = np.ndarray[Any, Any]
F = TypeVar("F", bound=Callable[..., Any])

MAX_DEPTH = 100


class UnsupportedError(Exception):
    """The value has no form but a pickle. The message says what it is."""


class TooDeepError(TransferError):
    """The value is nested too deeply, or contains itself."""


class Node:
    """A builder's tag, with the values to call it with."""

    __slots__ = ("parts", "tag")

    def __init__(self, tag: str, *parts: object) -> None:
        self.tag = tag
        self.parts = parts


class Raw:
    """Bytes that go outside the header, as uncopied pieces. A builder gets them as a uint8 array."""

    __slots__ = ("pieces",)

    def __init__(self, *pieces: Any) -> None:
        self.pieces = [np.frombuffer(piece, np.uint8) for piece in pieces]


@dataclass
class Place:
    """A part with words for where it is, so that an error can name it."""

    where: str
    value: object


_SPLITTERS: dict[type, Callable[[Any], object]] = {}
_BUILDERS: dict[str, tuple[Callable[..., object], list[tuple[type, ...]], bool]] = {}
_JSON_SCALARS = frozenset({type(None), bool, float, str})


def splits(*kinds: type) -> Callable[[F], F]:
    """Register a function that takes apart values of exactly these types."""

    def register(function: F) -> F:
        _SPLITTERS.update(dict.fromkeys(kinds, function))
        return function

    return register


def builds(tag: str) -> Callable[[F], F]:
    """Register a function that makes a value from the parts of nodes with this tag."""

    def register(function: F) -> F:
        parameters = list(inspect.signature(function).parameters.values())
        repeats = bool(parameters) and parameters[-1].kind is inspect.Parameter.VAR_POSITIONAL
        _BUILDERS[tag] = (function, [_classes(each.annotation) for each in parameters], repeats)
        return function

    return register


def _classes(annotation: Any) -> tuple[type, ...]:
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        return tuple(kind for option in typing.get_args(annotation) for kind in _classes(option))
    return (object if annotation is Any else origin or annotation,)


def require(condition: object, problem: str) -> None:
    """Refuse a packet whose parts do not fit together."""
    if not condition:
        raise ValueError(problem)


def padding(position: int, size: int) -> int:
    """Bytes to skip so that a buffer starts aligned; a large one starts on a cache line."""
    return -position % (64 if size >= 4096 else 16)


class Writer:
    """Makes nodes, and collects their buffers in the order that a Reader will ask for them."""

    def __init__(self, *, allow_pickle: bool) -> None:
        self.allow_pickle = allow_pickle
        self.buffers: list[Raw] = []
        self.to_pickle: list[Place] = []
        self._places: list[str] = []

    def node(self, value: Any, depth: int = 0) -> object:
        kind = type(value)
        if kind in _JSON_SCALARS or (kind is int and value.bit_length() <= 64):
            return value
        if kind is Node:
            if depth >= MAX_DEPTH:
                raise TooDeepError(f"{self._where()} contains itself or is nested too deeply to cross.")
            return [value.tag, *[self.node(part, depth + 1) for part in value.parts]]
        if kind is Raw:
            self.buffers.append(value)
            return ["raw", sum(piece.size for piece in value.pieces)]
        if kind is Place:
            self._places.append(value.where)
            node = self.node(value.value, depth)
            self._places.pop()
            return node
        try:
            split = self._split(value)
        except UnsupportedError as error:
            return self._leave_to_pickle(value, str(error))
        return self.node(split, depth)

    def _split(self, value: object) -> object:
        kind = type(value)
        if kind not in _SPLITTERS and kind.__module__.startswith("polars."):
            _load_polars()
        return _SPLITTERS.get(kind, _SPLITTERS[object])(value)

    def _leave_to_pickle(self, value: object, what: str) -> object:
        if not self.allow_pickle:
            raise TransferError(
                f"{self._where()} cannot cross safely because of {what}. "
                "Convert it to numbers, text, dates, lists or dicts, or save it as a file."
            )
        self.to_pickle.append(Place(self._where(), value))
        return ["pickled", len(self.to_pickle) - 1]

    def _where(self) -> str:
        where = ", ".join(self._places[:4]) or "the value"
        return where[0].upper() + where[1:]


# A packet that may hold pickles is trusted anyway, so its text need not be checked byte by byte.
FROM_THE_NOTEBOOK = ContextVar("from_the_notebook", default=False)


class Reader:
    """Rebuilds values. Buffers are handed out in order, so none can be claimed twice."""

    def __init__(self, data: Array, position: int) -> None:
        self.data = data
        self.position = position
        self.unpickled: Sequence[object] = ()

    def value(self, node: Any, depth: int = 0) -> Any:
        if type(node) is not list:
            require(type(node) is not dict, "a node is malformed")
            return node
        tag = node[0]
        if tag == "raw":
            return self._take(node[1])
        if tag == "pickled":
            return self.unpickled[node[1]]
        require(depth < MAX_DEPTH, "it is nested too deeply")
        if tag not in _BUILDERS and str(tag).startswith("polars."):
            _load_polars()
        require(tag in _BUILDERS, "it holds an unknown kind of value")
        build, expected, repeats = _BUILDERS[tag]
        parts = [self.value(part, depth + 1) for part in node[1:]]
        if repeats:
            expected = expected[:-1] + expected[-1:] * (len(parts) - len(expected) + 1)
        if len(parts) != len(expected) or not all(map(isinstance, parts, expected)):
            raise ValueError(f"a {tag} has the wrong parts")
        return build(*parts)

    def _take(self, size: object) -> Array:
        if type(size) is not int or size < 0:
            raise ValueError("a buffer has no size")
        start = self.position + padding(self.position, size)
        self.position = start + size
        require(self.position <= len(self.data), "it is cut short")
        return self.data[start : self.position]


def _load_polars() -> None:
    try:
        import deerflow_nb.data.polars_frames  # noqa: F401
    except ModuleNotFoundError as error:
        raise TransferError("The value is polars data, and polars is missing: pip install polars") from error
