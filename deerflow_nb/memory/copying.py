"""Bringing the memory in a folder into a shared database, beside what is there."""

from pathlib import Path

import msgspec

from deerflow_nb.memory.backlog import Backlog
from deerflow_nb.memory.facts import Fact, Summary
from deerflow_nb.memory.keeper import OFF
from deerflow_nb.memory.merging import take_in
from deerflow_nb.memory.places import Place, place_of
from deerflow_nb.memory.shelf import open_shelf
from deerflow_nb.memory.spending import SPENDING
from deerflow_nb.store.copying import Ledger
from deerflow_nb.store.home import Store


def copy_memory(home: Path, target: Store) -> int:
    """Returns how many facts it brought. Nothing is brought twice, so what was forgotten since stays so."""
    people = ["", *(folder.name for folder in home.glob("people/*"))]
    return sum(_copy(place_of(home, one), place_of(target, one), Ledger(target.database)) for one in people)


def _copy(source: Place, target: Place, ledger: Ledger) -> int:
    brought: dict[str, str] = {}

    def is_new(*identity: object) -> bool:
        if new := not ledger.read([item := ledger.fingerprint("memory", source.person, *identity)]):
            brought[item] = ""
        return new

    old, shelf = open_shelf(source, None), open_shelf(target, None)
    facts = [fact for fact in old.every(Fact) if is_new(fact.id, fact.content)]
    summaries = [one for one in old.every(Summary) if is_new(msgspec.json.encode(one))]
    with shelf.changing() as change:
        take_in(shelf, change, facts, summaries)
        for name in (OFF, SPENDING):
            if (note := source.read(name)) is not None and is_new(name) and target.read(name) is None:
                target.write(name, note)
    extracted = old.state().receipts
    for entry in Backlog(source).entries():
        if entry.id not in extracted and is_new(entry.id):
            Backlog(target).add(entry)
    ledger.write(brought)
    return len(facts)
