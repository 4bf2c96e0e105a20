"""The store: a database, and the folder DEERFLOW_HOME, which only its owner can read."""

import functools
import shutil
import time
from pathlib import Path

import xxhash
from filelock import BaseFileLock

from deerflow_nb.config.database import DatabaseConfig, shown_url
from deerflow_nb.errors import ConfigError
from deerflow_nb.store.blobs import Blobs, trim
from deerflow_nb.store.claims import Claim, Claims, FileClaims
from deerflow_nb.store.commands import Commands
from deerflow_nb.store.database import Database, Sqlite, unusable
from deerflow_nb.store.logs import Logs
from deerflow_nb.store.projects import Projects
from deerflow_nb.store.shared_blobs import SharedBlobs
from deerflow_nb.store.threads import Threads, new_id

SQLITE_FILE = "deerflow.sqlite"


class Store:
    def __init__(self, home: Path, postgres: DatabaseConfig | None = None) -> None:
        self.home = home
        self.shared = postgres is not None  # other machines may have the same database
        self._swept = False
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("threads", "locks"):
            (home / name).mkdir(mode=0o700, exist_ok=True)
        self.local_claims = FileClaims(home / "locks")
        self._claims: Claims = self.local_claims
        if postgres:
            self._connect(postgres)
        else:
            self.place = str(home / SQLITE_FILE)
            self.database: Database = Sqlite(home / SQLITE_FILE)
            self.blobs = Blobs(home / "blobs")  # what runs made
        self.logs = Logs(self.database)
        self.threads = Threads(self.database)
        self.commands = Commands(self.database)
        self.projects = Projects(self.database)
        self.inputs = Blobs(home / "inputs")  # copies of the user's variables, which may be unpickled
        self.uploads = Blobs(home / "uploads")  # copies of attached files, which never may

    def _connect(self, config: DatabaseConfig) -> None:
        try:
            from deerflow_nb.store.postgres import Postgres
        except ImportError:
            raise ConfigError('`database:` needs an extra: pip install "deerflow-nb[postgres]"') from None
        self.database = self._claims = database = Postgres(config, config.owner or "")
        self.place = f"{shown_url(config.url or '')}, schema {database.schema}"
        self.blobs = SharedBlobs(self.home / "fetched", database)

    @property
    def copies(self) -> list[Blobs]:
        """What is on this machine only for speed or convenience."""
        return [self.inputs, self.uploads, *[self.blobs] * self.shared]

    def trim_copies(self, max_bytes: int) -> None:
        if trim(self.copies, max_bytes) or not self._swept:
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
        return self.local_claims.take(f"folder {folder.name}")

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
        return self._claims.is_taken(name)

    def claim(self, name: str, wait_seconds: float = 0) -> Claim | None:
        """Hold a name against all other users of the database until released. A killed process lets go."""
        deadline = time.monotonic() + wait_seconds
        while not (claim := self._claims.take(name)) and time.monotonic() < deadline:
            time.sleep(0.02)
        return claim


def open_store(home: Path, postgres: DatabaseConfig | None = None) -> Store:
    """The same object each time. To follow the user's settings, use `opening.store_for`."""
    return _opened(home, postgres)


@functools.cache
def _opened(home: Path, postgres: DatabaseConfig | None) -> Store:
    try:
        return Store(home, postgres)
    except OSError as error:
        raise unusable(home, error) from None
