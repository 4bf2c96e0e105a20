"""A pandas call as source text. Whatever comes from a file or its name enters only through `literal`."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from deerflow_nb.data.wording import shown
from deerflow_nb.files.opening import UNPACKERS, Source


class Code(str):
    """Source text that this package wrote."""


def literal(value: object) -> str:
    if type(value) is Code:
        return str.__str__(value)
    if value is None or type(value) in (str, int, bool):
        return repr(value)
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
    raise TypeError(f"a {type(value).__name__} has no place in a call")


def code(template: str, *values: object) -> Code:
    return Code(template.format(*map(literal, values)))


def evaluate(source: str, **names: object) -> Any:
    return eval(source, {"pd": pd, **names})


def stream_of(source: Source) -> Code:
    """An expression for the file's unpacked bytes, as a stream."""
    if source.member is not None:
        return code("__import__('zipfile').ZipFile({}).open({})", source.path, source.member)
    return code("__import__({}).open({})", UNPACKERS[source.compression], source.path)


def bytes_of(source: Source) -> Code:
    if source.compression == ".zst":  # the standard library has it only from Python 3.14
        handles = code("pd.io.common.get_handle({}, 'rb', compression='zstd', is_text=False)", source.path)
        return code("(lambda h: [h.handle.read(), h.close()][0])({})", handles)
    if source.compression:
        return code("{}.read()", stream_of(source))
    return code("__import__('pathlib').Path({}).read_bytes()", source.path)


def seekable(source: Source) -> str:
    return code("__import__('io').BytesIO({})", bytes_of(source)) if source.compression else source.path


@dataclass(frozen=True)
class Call:
    function: str  # empty where the one argument is the whole expression
    arguments: list[object]
    options: dict[str, object] = field(default_factory=dict)
    steps: list[Code] = field(default_factory=list)  # each continues the expression, as ".dropna()" does

    def __str__(self) -> str:
        options = [f"{name}={literal(value)}" for name, value in self.options.items()]
        inside = ", ".join([*map(literal, self.arguments), *options])
        return (f"{self.function}({inside})" if self.function else inside) + "".join(self.steps)

    def in_chunks(self, rows: int) -> str:
        reader = Call(self.function, self.arguments, self.options | {"chunksize": rows})
        return f"(chunk{''.join(self.steps)} for chunk in {reader})" if self.steps else str(reader)

    def head(self, rows: int) -> "Call":
        return dataclasses.replace(self, options=self.options | {"nrows": rows})


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)  # what was done, and is safe
    doubts: list[str] = field(default_factory=list)  # what the file leaves open, each naming its override
    quoting: bool = True  # whether they may quote cells

    def example(self, *cells: str) -> str:
        return f" ({', '.join(map(shown, cells))})" if self.quoting and cells else ""


@dataclass
class Plan:
    """How to read one table."""

    call: Call
    remarks: Remarks
    rows: int | None = None
    frame: pd.DataFrame | None = None  # the call's result, if planning had to make it
    sample: Callable[[], pd.DataFrame] | None = None  # for a table that is slow to load
    size: int = 0  # roughly, in bytes once loaded
    in_parts: Callable[[], str] | None = None  # advice for a table that is too large to load

    def load(self) -> pd.DataFrame:
        if self.frame is None:
            self.frame = evaluate(str(self.call))
        return self.frame
