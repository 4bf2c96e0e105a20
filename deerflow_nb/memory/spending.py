"""What extraction has cost."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from deerflow_nb.errors import StoreError
from deerflow_nb.events import Usage
from deerflow_nb.memory.places import Place

SPENDING = "spending.json"


class Spent(Struct, frozen=True, tag_field="version", tag=1):
    requests: int = 0
    total: Usage = Usage()
    unshown: Usage = Usage()  # since a card last showed it


class Spending:
    def __init__(self, place: Place) -> None:
        self._place = place

    def read(self) -> Spent:
        try:
            content = self._place.read(SPENDING)
            return Spent() if content is None else msgspec.json.decode(content, type=Spent)
        except msgspec.DecodeError as error:
            raise StoreError(
                f"Cannot read {SPENDING} in {self._place}: {error}. Delete it to count from zero."
            ) from None

    def record(self, usage: Usage) -> None:
        with self._place.locked("spending"):
            old = self.read()
            new = Spent(old.requests + 1, old.total + usage, old.unshown + usage)
            self._place.write(SPENDING, msgspec.json.encode(new))

    def take_unshown(self) -> Usage:
        if self.read().unshown == Usage():
            return Usage()
        with self._place.locked("spending"):
            spent = self.read()
            self._place.write(SPENDING, msgspec.json.encode(replace(spent, unshown=Usage())))
            return spent.unshown
