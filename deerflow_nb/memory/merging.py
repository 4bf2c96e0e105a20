"""Taking new facts and summaries in without doubling what is known."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from deerflow_nb.memory.facts import LONGEST_SUMMARY, MANUAL, MOST_CUES, USER, Fact, Summary, new_fact_id
from deerflow_nb.memory.shelf import Change, Shelf
from deerflow_nb.memory.words import identity, sentences


class Merger:
    def __init__(self, change: Change, known: Iterable[Fact]) -> None:
        self._change = change
        self.by_id = {fact.id: fact for fact in known}
        self._projects = {fact.project for fact in self.by_id.values()} - {USER}
        self._by_text = {(fact.project, identity(fact.content)): fact for fact in self.by_id.values()}

    def add(self, fact: Fact) -> Fact:
        text = identity(fact.content)
        for project in self._projects if fact.project == USER else ():
            if (narrower := self._by_text.get((project, text))) and _covers(fact, narrower):
                self.remove(narrower)
        wider = self._by_text.get((USER, text)) if fact.project != USER else None
        if wider and _covers(wider, fact):
            if narrower := self._by_text.get((fact.project, text)):
                self.remove(narrower)
            return wider  # what is said for one project never changes what holds in all
        if twin := self._by_text.get((fact.project, text)):
            fact = _merged(twin, fact)
        elif fact.id in self.by_id:
            fact = replace(fact, id=new_fact_id())
        self.by_id[fact.id] = self._by_text[fact.project, text] = fact
        self._change.put(fact)
        return fact

    def remove(self, fact: Fact) -> None:
        self.by_id.pop(fact.id, None)
        self._by_text.pop((fact.project, identity(fact.content)), None)
        self._change.delete(fact)


def take_in(shelf: Shelf, change: Change, facts: Sequence[Fact], summaries: Sequence[Summary]) -> list[Fact]:
    known = {(summary.project, summary.name): summary for summary in shelf.every(Summary)}
    for summary in summaries:
        change.put(combined(known.get((summary.project, summary.name)), summary))
    merger = Merger(change, shelf.every(Fact))
    return [merger.add(fact) for fact in facts]


def _covers(wider: Fact, narrower: Fact) -> bool:
    """Whether the user's fact lasts as long as the project's, and is recalled as readily."""
    lasts = wider.expires is None or (narrower.expires is not None and wider.expires >= narrower.expires)
    return lasts and (wider.standing or not narrower.standing)


def _merged(old: Fact, new: Fact) -> Fact:
    leading = new if new.standing and not old.standing else old
    set_by_hand = old.source == MANUAL and new.source != MANUAL and not old.expired(new.updated)
    return replace(
        old,
        category=leading.category,
        source=MANUAL if new.source == MANUAL else leading.source,
        confidence=max(old.confidence, new.confidence),
        cues=tuple(dict.fromkeys(new.cues + old.cues))[:MOST_CUES],
        expires=new.expires if new.updated >= old.updated and not set_by_hand else old.expires,
        updated=max(old.updated, new.updated),
    )


def combined(old: Summary | None, new: Summary) -> Summary:
    """For two summaries that were written without sight of each other."""
    both = dict.fromkeys(sentences(new.text) + sentences(old.text if old else ""))
    return replace(new, text=" ".join(both)[:LONGEST_SUMMARY])
