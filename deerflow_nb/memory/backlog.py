"""Exchanges that wait for extraction, a file each. They stay on this machine whatever the store is."""

import os
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct, field

from deerflow_nb.memory.folder import locked, write
from deerflow_nb.memory.origin import Origin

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
    attempts: int = 0
    retry_at: float = 0
    error: str = ""

    @property
    def given_up(self) -> bool:
        return self.attempts >= ATTEMPTS

    def orphaned(self) -> bool:
        try:
            process = psutil.Process(self.owner[0])
            return abs(process.create_time() - self.owner[1]) > 2 or process.status() == psutil.STATUS_ZOMBIE
        except psutil.Error:
            return True


class Backlog:
    def __init__(self, folder: Path) -> None:
        self._folder, self._queue = folder, folder / "queue"

    def add(self, entry: Entry) -> None:
        with locked(self._folder, "queue"):
            write(self._path(entry), msgspec.json.encode(entry))

    def entries(self) -> list[Entry]:
        """Oldest first."""
        found = []
        for path in self._queue.glob("*.json"):
            with suppress(FileNotFoundError, msgspec.DecodeError):  # just done, or of another version
                found.append(msgspec.json.decode(path.read_bytes(), type=Entry))
        return sorted(found, key=lambda entry: entry.at)

    def revise(self, revised: Callable[[Entry], Entry | None]) -> None:
        """Rewrite each entry as `revised` says; None deletes it."""
        if not self._queue.exists():
            return
        with locked(self._folder, "queue"):
            for leftover in self._queue.glob("*.part"):
                leftover.unlink()
            for entry in self.entries():
                if (new := revised(entry)) is None:
                    self._path(entry).unlink()
                elif new != entry:
                    write(self._path(entry), msgspec.json.encode(new))

    def _path(self, entry: Entry) -> Path:
        return self._queue / f"{entry.id}.json"
