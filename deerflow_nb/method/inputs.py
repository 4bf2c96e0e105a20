"""The caller's variables: which the agent may know of, their fingerprints, and their stored copies."""

import copy
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deerflow_nb.data.kinds import is_data, kind_of, summary
from deerflow_nb.errors import TransferError
from deerflow_nb.events import InputRead
from deerflow_nb.store.blobs import Blobs

if TYPE_CHECKING:
    from deerflow_nb.data.packet import Packet


def names_in(text: str) -> set[str]:
    """Chinese puts no spaces round a name, so ASCII runs count as words too. "a" and "I" need backticks."""
    words = {*re.findall(r"\w+", text), *re.findall(r"\w+", text, re.ASCII)} - {"a", "A", "I"}
    return words | set(re.findall(r"`(\w+)`", text))


def mentioned(text: str, names: Iterable[str]) -> list[str]:
    words = names_in(text)
    return [
        name for name in names if name in words or (len(name) > 1 and not name.isascii() and name in text)
    ]


@dataclass(frozen=True)
class _Stored:
    read: InputRead


class Inputs:
    """Its methods read whole data sets, so call them off the event loop."""

    def __init__(
        self, given: Mapping[str, object], namespace: Mapping[str, object], prompt: str, copies: Blobs
    ) -> None:
        nearby = {
            name: value
            for name, value in list(namespace.items())
            if not name.startswith("_") and is_data(value)
        }
        self.originals = nearby | dict(given)
        self.values = {name: _lazy_copy(value) for name, value in self.originals.items()}
        self.named = tuple(dict.fromkeys([*given, *mentioned(prompt, nearby)]))
        self._copies = copies
        self._packets: dict[str, Packet] = {}
        self._lock = threading.Lock()

    def detach(self) -> None:
        """Copy the named values now, because the caller goes on and may change them during the run."""
        for name in self.named:
            if self.values[name] is self.originals[name]:
                with suppress(Exception):  # what cannot be copied cannot be sent, and says so then
                    self.values[name] = copy.deepcopy(self.values[name])

    def renewed(self) -> "Inputs":
        """Without the fingerprints taken so far, since a value may have been changed in place."""
        other = copy.copy(self)
        other._packets = {}
        return other

    def inherit(self, read: InputRead) -> None:
        """Offer an earlier run's input again, from its stored copy."""
        if self._copies.has(read.digest):
            self.values[read.name] = _Stored(read)

    def original(self, name: str, digest: str) -> object:
        """The caller's own object if it still has this fingerprint, else the stored copy."""
        from deerflow_nb.data.packet import load

        if (
            name in self.originals
            and not isinstance(self.values[name], _Stored)
            and self.digest(name) == digest
        ):
            return self.values[name]
        # Only this process's own code writes to this folder, never a sandbox or an import.
        return load(self._copies.path(digest), allow_pickle=True)

    def summary(self, name: str) -> str:
        value = self.values[name]
        return value.read.summary if isinstance(value, _Stored) else summary(value)

    def profile(self, name: str, **how: Any) -> str:
        from deerflow_nb.data.profile import profile

        value = self.values[name]
        if isinstance(value, _Stored):
            return value.read.profile or f"{name}: {value.read.summary}"
        return profile(name, value, **how)

    def digest(self, name: str) -> str:
        value = self.values[name]
        return value.read.digest if isinstance(value, _Stored) else self._packet(name).digest

    def store(self, name: str) -> Path:
        if isinstance(self.values[name], _Stored):
            return self._copies.path(self.digest(name))
        packet = self._packet(name)
        return self._copies.write(packet.digest, packet.write)

    def size(self, name: str) -> int:
        return self._packet(name).size

    def find(self, name: str, digest: str) -> Path | None:
        """An earlier run's input: its stored copy, or today's value if that is the same."""
        if self._copies.has(digest):
            return self._copies.path(digest)
        return self.store(name) if name in self.values and self.digest(name) == digest else None

    def _packet(self, name: str) -> "Packet":
        from deerflow_nb.data.packet import encode

        with self._lock:
            if name not in self._packets:
                try:
                    self._packets[name] = encode(self.values[name], allow_pickle=True)
                except TransferError as error:
                    raise TransferError(f"`{name}` cannot be sent to the sandbox: {error}") from None
            return self._packets[name]


def _lazy_copy(value: Any) -> object:
    """From pandas 3 on, a shallow copy is free and does not see later changes."""
    plain = kind_of(value) == type(value).__name__ and type(value).__module__.startswith("pandas")
    if plain and not sys.modules["pandas"].__version__.startswith("2."):
        return value.copy(deep=False)
    return copy.copy(value) if type(value).__module__.startswith("polars.") else value
