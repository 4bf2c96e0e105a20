"""Exchanges that wait for extraction."""

import os
import platform
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

import msgspec
import psutil
from msgspec import Struct, field

from deerflow_nb.memory.origin import Origin
from deerflow_nb.memory.places import Place

ATTEMPTS = 4
KEPT_SECONDS = 30 * 24 * 3600


class Entry(Struct, frozen=True, tag_field="version", tag=1):
    thread: str
    project: str
    origin: Origin
    store: str | None
    prompt: str
    answer: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:16])
    at: float = field(default_factory=time.time)
    owner: tuple[int, float] = field(default_factory=lambda: (os.getpid(), psutil.Process().create_time()))
    machine: str = field(default_factory=platform.node)
    attempts: int = 0
    retry_at: float = 0
    error: str = ""

    @property
    def given_up(self) -> bool:
        return self.attempts >= ATTEMPTS

    def orphaned(self) -> bool:
        if self.machine != platform.node():
            return False  # there is no telling, and it will be due soon anyway
        try:
            process = psutil.Process(self.owner[0])
            return abs(process.create_time() - self.owner[1]) > 2 or process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True


class Backlog:
    def __init__(self, place: Place) -> None:
        self._place = place

    def add(self, entry: Entry) -> None:
        with self._place.locked("queue"):
            self._write(entry.id, entry)

    def entries(self) -> list[Entry]:
        """Oldest first."""
        found = []
        for content in self._place.read_all("queue"):
            with suppress(msgspec.DecodeError):  # of another version
                found.append(msgspec.json.decode(content, type=Entry))
        return sorted(found, key=lambda entry: entry.at)

    def revise(self, revised: Callable[[Entry], Entry | None]) -> None:
        """Rewrite each entry as `revised` says; None deletes it."""
        with self._place.locked("queue"):
            for entry in self.entries():
                if (new := revised(entry)) != entry:
                    self._write(entry.id, new)

    def _write(self, name: str, entry: Entry | None) -> None:
        self._place.write(f"queue/{name}.json", msgspec.json.encode(entry) if entry else None)
