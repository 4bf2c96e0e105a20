"""Everything under DEERFLOW_HOME, readable by its owner only."""

import functools
import shutil
from pathlib import Path

import xxhash
from filelock import BaseFileLock, FileLock, Timeout

from deerflow_nb.errors import StoreError
from deerflow_nb.store.blobs import Blobs, trim
from deerflow_nb.store.commands import Commands
from deerflow_nb.store.database import Database
from deerflow_nb.store.logs import Logs
from deerflow_nb.store.projects import Projects
from deerflow_nb.store.threads import Threads, new_id


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._swept = False
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("threads", "locks"):
            (home / name).mkdir(mode=0o700, exist_ok=True)
        self.database = Database(home / "deerflow.sqlite")
        self.logs = Logs(self.database)
        self.threads = Threads(self.database)
        self.commands = Commands(self.database)
        self.projects = Projects(self.database)
        self.blobs = Blobs(home / "blobs")  # what runs made
        self.inputs = Blobs(home / "inputs")  # copies of the user's variables, which may be unpickled
        self.uploads = Blobs(home / "uploads")  # copies of attached files, which never may

    def trim_copies(self, max_bytes: int) -> None:
        if trim([self.inputs, self.uploads], max_bytes) or not self._swept:
            self._swept = True
            self._sweep()

    def _sweep(self) -> None:
        """A kernel that ends leaves links to stored copies behind, and they would keep the data on disk."""
        threads = self.home / "threads"
        linked = {path.parent for path in threads.glob("*/uploads/*")}
        for leftover in [*threads.glob("passing-*"), *linked]:
            if claim := self.claim_folder(leftover.parent if leftover in linked else leftover):
                shutil.rmtree(leftover, ignore_errors=True)
                claim.release()

    def claim_folder(self, folder: Path) -> BaseFileLock | None:
        return self.claim(f"folder {folder.name}")

    def passing_folder(self) -> tuple[Path, BaseFileLock]:
        """The name of a new folder, which is swept away if its holder dies without removing it."""
        folder = self.home / "threads" / f"passing-{new_id()}"
        claim = self.claim_folder(folder)
        assert claim
        return folder, claim

    def thread_folder(self, thread_id: str) -> Path:
        # Callers choose thread ids, so an id is never used as a path.
        return self.home / "threads" / xxhash.xxh3_64_hexdigest(thread_id.encode())

    def is_claimed(self, name: str) -> bool:
        if claim := self.claim(name):
            claim.release()
        return claim is None

    def claim(self, name: str, wait_seconds: float = 0) -> BaseFileLock | None:
        """Hold a name against all other holders until released. A killed process lets go."""
        path = self.home / "locks" / xxhash.xxh3_64_hexdigest(name.encode())
        lock = FileLock(path, timeout=wait_seconds, thread_local=False, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            return None
        return lock


@functools.cache
def open_store(home: Path) -> Store:
    try:
        return Store(home)
    except OSError as error:
        raise StoreError(
            f"Cannot use {home}: {error.strerror}. Set DEERFLOW_HOME to a folder of yours."
        ) from None
