"""What extraction has cost on this machine."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from deerflow_nb.errors import StoreError
from deerflow_nb.events import Usage
from deerflow_nb.memory.folder import locked, write


class Spent(Struct, frozen=True, tag_field="version", tag=1):
    requests: int = 0
    total: Usage = Usage()
    unshown: Usage = Usage()  # since a card last showed it


class Spending:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / "spending.json"

    def read(self) -> Spent:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=Spent)
        except FileNotFoundError:
            return Spent()
        except (msgspec.DecodeError, OSError) as error:
            raise StoreError(f"Cannot read {self._path}: {error}. Delete it to count from zero.") from None

    def record(self, usage: Usage) -> None:
        with locked(self._folder, "spending"):
            old = self.read()
            new = Spent(old.requests + 1, old.total + usage, old.unshown + usage)
            write(self._path, msgspec.json.encode(new))

    def take_unshown(self) -> Usage:
        if self.read().unshown == Usage():
            return Usage()
        with locked(self._folder, "spending"):
            spent = self.read()
            write(self._path, msgspec.json.encode(replace(spent, unshown=Usage())))
            return spent.unshown
