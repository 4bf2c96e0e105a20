"""Where one person's memory lives: in a folder of this machine, or in the database that machines share."""

from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from filelock import Timeout

from deerflow_nb.errors import StoreError
from deerflow_nb.memory.folder import LOCK_SECONDS, lock, locked, write

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore

    from deerflow_nb.store.claims import Claim
    from deerflow_nb.store.home import Store


class Place(Hashable, Protocol):
    """Small named notes, locks that a killed process lets go of, and the default store of facts."""

    @property
    def person(self) -> str:
        """A digest; empty for the owner."""

    def read(self, name: str) -> bytes | None: ...

    def read_all(self, group: str) -> list[bytes]: ...

    def write(self, name: str, content: bytes | None) -> None:
        """None deletes. The caller holds the lock that guards the name."""

    def locked(self, name: str) -> AbstractContextManager[None]: ...

    def try_lock(self, name: str) -> "Claim | None": ...

    def has_facts(self) -> bool: ...

    def facts(self) -> "BaseStore": ...


def place_of(home: "Path | Store", person: str) -> Place:
    if isinstance(home, Path):
        return InFolder(home / "people" / person if person else home / "memory", person)
    return InDatabase(home, person) if home.shared else place_of(home.home, person)


@dataclass(frozen=True)
class InFolder:
    folder: Path
    person: str

    def __str__(self) -> str:
        return str(self.folder)

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreError(f"Cannot read {error.filename}: {error.strerror}. Check the file.") from None

    def read_all(self, group: str) -> list[bytes]:
        found = (self.read(f"{group}/{path.name}") for path in (self.folder / group).glob("*.json"))
        return [content for content in found if content]

    def write(self, name: str, content: bytes | None) -> None:
        if content is None:
            (self.folder / name).unlink(missing_ok=True)
        else:
            write(self.folder / name, content)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        with locked(self.folder, name):
            for leftover in (self.folder / name).glob("*.part"):  # of a killed writer; it may hold old text
                leftover.unlink()
            yield

    def try_lock(self, name: str) -> "Claim | None":
        with suppress(Timeout):
            (held := lock(self.folder, name)).acquire(blocking=False)
            return held
        return None

    def has_facts(self) -> bool:
        return (self.folder / "memory.sqlite").exists()

    def facts(self) -> "BaseStore":
        from deerflow_nb.memory.sqlite_store import SqliteStore

        return SqliteStore(self.folder / "memory.sqlite")


@dataclass(frozen=True)
class InDatabase:
    store: "Store"
    person: str

    def __str__(self) -> str:
        return self.store.place

    def read(self, name: str) -> bytes | None:
        rows = self.store.database.execute(
            "SELECT content FROM memory_notes WHERE person = ? AND name = ?", (self.person, name)
        )
        return rows[0][0].encode() if rows else None

    def read_all(self, group: str) -> list[bytes]:
        rows = self.store.database.execute(
            "SELECT content FROM memory_notes WHERE person = ? AND name LIKE ?", (self.person, f"{group}/%")
        )
        return [content.encode() for (content,) in rows]

    def write(self, name: str, content: bytes | None) -> None:
        execute = self.store.database.execute
        if content is None:
            execute("DELETE FROM memory_notes WHERE person = ? AND name = ?", (self.person, name))
        else:
            execute(
                "INSERT INTO memory_notes VALUES (?, ?, ?) "
                "ON CONFLICT (person, name) DO UPDATE SET content = excluded.content",
                (self.person, name, content.decode()),
            )

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        if not (claim := self.try_lock(name, LOCK_SECONDS)):
            raise StoreError(f"Another process has been changing memory for {LOCK_SECONDS} s. Try again.")
        try:
            yield
        finally:
            claim.release()

    def try_lock(self, name: str, wait_seconds: float = 0) -> "Claim | None":
        return self.store.claim(f"memory {self.person} {name}", wait_seconds)

    def has_facts(self) -> bool:
        return True

    def facts(self) -> "BaseStore":
        from deerflow_nb.memory.sqlite_store import DatabaseStore

        return DatabaseStore(self.store.database)
