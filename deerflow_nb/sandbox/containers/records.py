"""A file for each container or pod, from before it is asked for until its back end says that it is gone."""

import contextlib
import os
import time
import uuid
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers.engine import Engine

CONFIRM_SECONDS = 20.0


class Record(msgspec.Struct, frozen=True):
    backend: str
    place: str
    version: int = 1


class Records:
    def __init__(self, home: Path) -> None:
        self.folder = home / "sandboxes"
        self._held: dict[str, FileLock] = {}

    def owner(self) -> str:
        """The label on all that is started from this folder, and on nothing else."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        path = self.folder / "owner"
        with FileLock(self.folder / "owner.lock", mode=0o600):
            if not path.exists() or not path.read_bytes().isalnum():
                _write(path, uuid.uuid4().hex.encode())
            return path.read_text()

    def add(self, name: str, record: Record) -> None:
        self.hold(name)
        _write(self.folder / f"{name}.json", msgspec.json.encode(record))

    def read(self) -> dict[str, Record]:
        found = {}
        for path in self.folder.glob("*.json"):
            with contextlib.suppress(OSError, msgspec.DecodeError):  # its label will still give it away
                found[path.stem] = msgspec.json.decode(path.read_bytes(), type=Record)
        return found

    def hold(self, name: str) -> bool:
        """False while another has it in use. A killed process lets go."""
        lock = FileLock(self.folder / f"{name}.lock", timeout=0, thread_local=False, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            lock.release()
            with contextlib.suppress(OSError):
                Path(lock.lock_file).unlink()

    def retire(self, engine: Engine, name: str) -> str:
        """Remove the container, and then its record. Returns why not, if it may still be there."""
        deadline, pause = time.monotonic() + CONFIRM_SECONDS, 0.05
        try:
            engine.remove(name)
            while engine.exists(name):
                if time.monotonic() > deadline:
                    return "It is still shutting down."
                time.sleep(pause := min(1, pause * 1.5))
            (self.folder / f"{name}.json").unlink(missing_ok=True)
            return ""
        except SandboxError as error:
            return str(error)
        finally:
            self.release(name)


def _write(path: Path, content: bytes) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content)
