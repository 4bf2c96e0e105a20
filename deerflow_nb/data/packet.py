"""The one format in which values cross between the notebook and the sandbox, and are stored.

    magic | version | header length | JSON header | aligned buffers

Equal data gives equal bytes, so the hash of a packet is also the fingerprint of its value.
"""

import json
import math
import mmap
import os
import struct
import sys
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import xxhash

from deerflow_nb.data import frames, pickling, times, values  # noqa: F401  (each registers its types)
from deerflow_nb.data.tree import (
    FROM_THE_NOTEBOOK,
    Array,
    Place,
    Raw,
    Reader,
    TooDeepError,
    Writer,
    padding,
    require,
)
from deerflow_nb.errors import TransferError

MAGIC = b"DFNBPACK"
VERSION = 1
_PREFIX = struct.Struct("<8sIQ")
# A map holds a file descriptor for as long as the value lives, so smaller packets are read instead.
_MAP_FROM = 16 << 20
_POPULATE_UP_TO, _MADV_POPULATE_READ = 256 << 20, 22
_CONSTANTS = {"NaN": np.nan, "Infinity": math.inf, "-Infinity": -math.inf}


class BinarySink(Protocol):
    def write(self, data: Any, /) -> int | None: ...


class Packet:
    """An encoded value. It shares the value's memory: hash and write it before the value changes."""

    def __init__(self, header: object, buffers: list[Raw]) -> None:
        # Escaping would fuse two lone surrogates into one character.
        text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "surrogatepass")
        self._pieces = [memoryview(_PREFIX.pack(MAGIC, VERSION, len(text)) + text)]
        self.size = len(self._pieces[0])
        for buffer in buffers:
            size = sum(piece.size for piece in buffer.pieces)
            gap = padding(self.size, size)
            self._pieces += [memoryview(bytes(gap)), *(piece.data for piece in buffer.pieces)]
            self.size += gap + size

    @cached_property
    def digest(self) -> str:
        """The xxh3-128 of the bytes that `write` gives, in hex."""
        hasher = xxhash.xxh3_128()
        for piece in self._pieces:
            hasher.update(piece)
        return hasher.hexdigest()

    def write(self, file: BinarySink) -> None:
        for piece in self._pieces:
            while piece:  # an unbuffered file or a pipe may take only a part
                written = file.write(piece)
                piece = piece[len(piece) if written is None else written :]


def encode(value: object, *, allow_pickle: bool) -> Packet:
    """Encode `value` unchanged, or raise TransferError naming the part that cannot cross."""
    writer = Writer(allow_pickle=allow_pickle)
    try:
        node = writer.node(value)
    except TooDeepError:
        if not allow_pickle:
            raise
        node, writer.buffers, writer.to_pickle = ["pickled", 0], [], [Place("The value", value)]
    if not writer.to_pickle:
        return Packet({"value": node}, writer.buffers)
    pickled, buffers = pickling.dump(writer.to_pickle)
    return Packet({"pickle": pickled, "value": node}, buffers + writer.buffers)


def load(path: str | os.PathLike[str], *, allow_pickle: bool) -> object:
    """Load a packet as a writable value. Writes to the value never reach the file.

    A large file is mapped, so it must not be rewritten in place while the value lives: load only
    files that the other side can no longer reach. Deleting or replacing the file is safe.
    """
    try:
        data = _read(Path(path))
    except OSError as error:
        raise TransferError(f"The data file cannot be read: {error}") from error
    try:
        context = copy_context()
        context.run(FROM_THE_NOTEBOOK.set, allow_pickle)
        return context.run(_decode, data, allow_pickle)
    except (TransferError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in polars is not an Exception
        raise TransferError(f"The data file is damaged: {str(error)[:200]}") from error


def _read(path: Path) -> Array:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size < _MAP_FROM:
            return np.fromfile(file, np.uint8, size)
        options: dict[str, Any] = {}
        if sys.version_info >= (3, 13) and os.name == "posix":
            options["trackfd"] = False
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, **options)
        if sys.platform == "linux" and size <= _POPULATE_UP_TO:
            with suppress(OSError):  # before Linux 5.14
                mapped.madvise(_MADV_POPULATE_READ)  # in one call, not a page fault at a time
        return np.frombuffer(mapped, np.uint8)


def _decode(data: Array, allow_pickle: bool) -> object:
    require(data[: len(MAGIC)].tobytes() == MAGIC, "it does not start as a packet does")
    _, version, length = _PREFIX.unpack(data[: _PREFIX.size].tobytes())
    if version != VERSION:
        raise TransferError(
            f"The data file has format {version} and this version reads format {VERSION}: "
            "pip install -U deerflow-nb"
        )
    end = _PREFIX.size + length
    require(end <= len(data), "it is cut short")
    text = data[_PREFIX.size : end].tobytes().decode("utf-8", "surrogatepass")
    header = json.loads(text, parse_constant=_CONSTANTS.__getitem__)
    reader = Reader(data, end)
    if "pickle" in header:
        if not allow_pickle:
            raise TransferError("The data file holds pickled objects, which are loaded only in the sandbox.")
        reader.unpickled = pickling.restore(header["pickle"], reader)
    value = reader.value(header["value"])
    require(reader.position == len(data), "it has bytes left over")
    return value
