"""The one way into memory. The plain methods touch the disk: call them off the event loop."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.errors import NotFoundError
from deerflow_nb.events import Usage
from deerflow_nb.memory.backlog import Backlog, Entry
from deerflow_nb.memory.facts import SUMMARIES, Fact, Summary, checked
from deerflow_nb.memory.folder import digest
from deerflow_nb.memory.merging import Merger, take_in
from deerflow_nb.memory.origin import Origin
from deerflow_nb.memory.places import place_of
from deerflow_nb.memory.recall import Recalled, choose
from deerflow_nb.memory.shelf import Change, View, open_shelf
from deerflow_nb.memory.spending import Spending
from deerflow_nb.memory.words import identity, without_mention
from deerflow_nb.memory.worker import Ask, Worker
from deerflow_nb.store.threads import one_line

if TYPE_CHECKING:
    from deerflow_nb.store.home import Store

OFF = "off"
Forget = Callable[[Sequence[str] | None], None]  # erases the copies of these texts, or of all memory


class Memory:
    """Cheap to make: make one whenever the settings are read."""

    def __init__(
        self,
        home: "Path | Store",
        config: MemoryConfig,
        forget_elsewhere: Forget = lambda texts: None,
        person: str = "",
        hide_keys: Callable[[str], str] = str,
    ) -> None:
        self.config, self._hide_keys = config, hide_keys
        self._forget_elsewhere = forget_elsewhere
        self._place = place_of(home, digest(person) if person else "")
        self._switches = {self._place, place_of(home, "")}  # the owner's is everyone's
        self._shelf = open_shelf(self._place, config.store)
        self.backlog = Backlog(self._place)
        self.spending = Spending(self._place)

    def is_on(self) -> bool:
        return self.config.enabled and all(place.read(OFF) is None for place in self._switches)

    def switch(self, on: bool) -> None:
        """Switching on also gives failed extractions another chance."""
        with self._place.locked("store"):
            self._place.write(OFF, None if on else b"")
            if on:
                self.backlog.revise(lambda entry: replace(entry, attempts=0, retry_at=0, error=""))

    async def catch_up(self, ask: Ask, thread_id: str) -> bool:
        """Before `recall`: extract what other threads left queued. False if that is taking too long."""
        return await Worker(self._place, self.config, ask, self.is_on).catch_up(thread_id)

    def recall(self, question: str, project: str) -> Recalled:
        if not self.is_on():
            return Recalled()
        view = self.view(project)
        return choose(view, question, self.config) if view.facts or view.summaries else Recalled()

    def take_usage(self) -> Usage:
        """What extraction has cost since this was last called, by any process."""
        return self.spending.take_unshown()

    def note(self, thread_id: str, project: str, prompt: str, answer: str, origin: Origin) -> None:
        """Queue an exchange. Once this returns, it survives the process."""
        if self.is_on():
            from deerflow_nb.memory.stripping import of_answer, of_prompt

            if said := of_prompt(prompt):
                self.backlog.add(
                    Entry(thread_id, project, origin, self.config.store, said, of_answer(answer))
                )

    async def drain_when_quiet(self, ask: Ask) -> None:
        """Extract each queued exchange when it is due. Call it as often as you like."""
        await Worker(self._place, self.config, ask, self.is_on).drain()

    def view(self, project: str) -> View:
        return self._shelf.view(project)

    def add(self, facts: Sequence[Fact], summaries: Sequence[Summary] = ()) -> list[Fact]:
        """All or nothing. Returns the facts as stored: a duplicate merges into what was known."""
        facts = [checked(replace(fact, content=self._hide_keys(one_line(fact.content)))) for fact in facts]
        summaries = [replace(summary, text=self._hide_keys(summary.text)) for summary in summaries]
        with self._shelf.changing() as change:
            return take_in(self._shelf, change, facts, summaries)

    def edit(self, fact_id: str, seen_from: str, **changes: Any) -> Fact:
        """`changes` are fields of `Fact`. Text that is replaced is forgotten."""
        with self._shelf.changing() as change:
            old = self._find(fact_id, seen_from)
            new = replace(old, **changes, updated=time.time())
            new = checked(replace(new, content=self._hide_keys(one_line(new.content))))
            change.erase(old)
            if identity(new.content) != identity(old.content):
                new = replace(new, cues=())
                self._erase_mentions(change, [old])
            return Merger(change, (fact for fact in self.view(seen_from).facts if fact != old)).add(new)

    def forget(self, names: Sequence[str], project: str) -> None:
        """Facts by id, with what summaries and the queue say of them; or summaries by name."""
        with self._shelf.changing() as change:
            facts = [self._find(name, project) for name in names if name not in SUMMARIES]
            self._erase_mentions(change, facts)
            summaries = [
                summary for summary in self.view(project).summaries.values() if summary.name in names
            ]
            change.erase(*facts, *summaries)
            self._forget_elsewhere([summary.text for summary in summaries])

    def clear(self, project: str | None = None) -> None:
        """All that one project has, or with None everything."""
        with self._shelf.changing() as change:
            self.backlog.revise(lambda entry: None if project in (None, entry.project) else entry)
            facts, summaries = (
                list(self._shelf.every(Fact, project)),
                list(self._shelf.every(Summary, project)),
            )
            change.erase(*facts, *summaries)
            texts = [*(fact.content for fact in facts), *(summary.text for summary in summaries)]
            self._forget_elsewhere(None if project is None else texts)

    def _find(self, fact_id: str, project: str) -> Fact:
        for fact in self.view(project).facts:
            if fact.id in (fact_id, f"fact_{fact_id}"):
                return fact
        raise NotFoundError(
            f"There is no fact `{one_line(str(fact_id))[:40]}` here. `memory list` shows the ids."
        )

    def _erase_mentions(self, change: Change, facts: Sequence[Fact]) -> None:
        def cleaned(text: str, project: str) -> str:
            for fact in facts:
                if not project or not fact.project or project == fact.project:
                    text = without_mention(text, fact.content)
            return text.strip()

        def revised(entry: Entry) -> Entry | None:
            prompt = cleaned(entry.prompt, entry.project)
            return (
                replace(entry, prompt=prompt, answer=cleaned(entry.answer, entry.project)) if prompt else None
            )

        self.backlog.revise(revised)
        self._forget_elsewhere([fact.content for fact in facts])
        for summary in self._shelf.every(Summary):
            if (text := cleaned(summary.text, summary.project)) != summary.text:
                change.erase(summary)
                if text:
                    change.put(replace(summary, text=text))
