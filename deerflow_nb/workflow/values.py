"""Nodes' values as they are stored: in the log, and in the cache. Loading one never runs code."""

import dataclasses
import enum
import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from deerflow_nb.config.secrets import Secrets
from deerflow_nb.data.kinds import is_data, summary
from deerflow_nb.data.packet import encode, load
from deerflow_nb.errors import TransferError
from deerflow_nb.events import Logged
from deerflow_nb.store.blobs import Blobs

INLINE_BYTES, MAX_LOGGED_BYTES, PREVIEW_CHARS = 64_000, 16_000_000, 2000
_INSTANCE = "\0instance"


def is_small(value: object) -> bool:
    """So quick to log that it needs no other thread."""
    if isinstance(value, str):
        return type(value) is str and len(value) < INLINE_BYTES // 4
    return value is None or type(value) in (bool, float) or (type(value) is int and abs(value) < 2**63)


def logged(value: Any, blobs: Blobs, secrets: Secrets) -> Logged:
    if is_small(value):
        return Logged(value)
    with suppress(Exception):  # it is not like JSON
        if len(text := msgspec.json.encode(value, enc_hook=_plain)) < INLINE_BYTES:
            return Logged(msgspec.json.decode(text))
        value = msgspec.json.decode(text)
    try:
        packet = encode(value, allow_pickle=False)
    except TransferError:
        return Logged(_preview(value, secrets))
    content = _bytes_of(packet) if packet.size <= MAX_LOGGED_BYTES else None
    preview = f"{_preview(value, secrets)}\n(content {packet.digest[:12]})"
    return Logged(preview, "" if content is None or secrets.appear_in(content) else blobs.put(content))


def exact(value: Logged, blobs: Blobs) -> Any:
    if value.blob and blobs.has(value.blob):
        return load(blobs.path(value.blob), allow_pickle=False)
    return value.plain


def _plain(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if type(value).__module__ == "numpy" and not is_data(value):
        return value.item()
    raise NotImplementedError


def _preview(value: Any, secrets: Secrets) -> str:
    try:
        text = f"{summary(value)}\n{value!r}" if is_data(value) else repr(value)
    except Exception:
        text = type(value).__name__
    return secrets.hide(text)[:PREVIEW_CHARS]  # in that order, or half a key could stay


def _bytes_of(packet: Any) -> bytes:
    packet.write(file := io.BytesIO())
    return file.getvalue()


def packed(outputs: dict[str, Any], classes: Mapping[str, type], secrets: Secrets) -> bytes:
    """Raises TransferError for what would not come back as it is."""

    def plain(value: Any) -> Any:
        kind = type(value)
        if kind in (list, tuple):
            return kind(map(plain, value))
        if kind is dict:
            return {name: plain(item) for name, item in value.items()}
        if classes.get(kind.__qualname__) is not kind:
            return value
        if isinstance(value, enum.Enum):
            return {_INSTANCE: kind.__qualname__, "fields": plain(value.value)}
        if dataclasses.is_dataclass(value) and not hasattr(value, "__slots__"):
            return {_INSTANCE: kind.__qualname__, "fields": plain(vars(value))}
        if hasattr(kind, "model_construct") and not kind.__private_attributes__:
            return {_INSTANCE: kind.__qualname__, "fields": plain(dict(value))}
        return value

    content = _bytes_of(encode(plain(outputs), allow_pickle=False))
    if secrets.appear_in(content):
        raise TransferError("It holds a key.")
    return content


def unpacked(blob: str, blobs: Blobs, classes: Mapping[str, type]) -> dict[str, Any]:
    """`classes` are those that the node's own code refers to. No other can be named."""

    def rebuilt(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(rebuilt, value))
        if type(value) is not dict:
            return value
        if _INSTANCE not in value:
            return {name: rebuilt(item) for name, item in value.items()}
        kind: Any = classes[value[_INSTANCE]]
        fields = rebuilt(value["fields"])
        if issubclass(kind, enum.Enum):
            return kind(fields)
        if not dataclasses.is_dataclass(kind):
            return kind.model_construct(**fields)
        instance: Any = object.__new__(kind)  # type: ignore[arg-type]
        vars(instance).update(fields)
        return instance

    return dict(rebuilt(load(blobs.path(blob), allow_pickle=False)))
