"""Facts and summaries in a LangGraph store, which is opened only when there is something to read or write."""

import functools
import pkgutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from deerflow_nb.errors import ConfigError, DeerFlowError, StoreError
from deerflow_nb.memory.facts import USER, Fact, Summary
from deerflow_nb.memory.folder import digest
from deerflow_nb.memory.places import Place
from deerflow_nb.memory.ranking import Index

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore

T = TypeVar("T")
Namespace = tuple[str, ...]

VERSION = 1
STATE = ("state",), "state"
PAGE = 5000
KEPT_RECEIPTS = 500


class State(Struct, frozen=True):
    version: int = VERSION
    token: str = ""  # new at each change, so that a cached view is never stale
    revision: int = 0
    erasures: int = 0  # an extraction that began before one must not bring the text back
    receipts: tuple[str, ...] = ()  # the queue entries extracted last


@dataclass
class View:
    """What one project may see."""

    state: State
    facts: list[Fact]
    summaries: dict[str, Summary]

    @functools.cached_property
    def index(self) -> Index:
        return Index(self.facts)

    @functools.cached_property
    def standing(self) -> list[Fact]:
        return sorted((fact for fact in self.facts if fact.standing), key=lambda fact: -fact.updated)

    def candidates(self, question: str) -> Iterator[Fact]:
        """Relevant and standing facts take turns, so that neither kind can crowd the other out."""
        now, given = time.time(), set()
        for fact in chain.from_iterable(zip_longest(self.index.search(question), self.standing)):
            if fact and fact.id not in given and not fact.expired(now):
                given.add(fact.id)
                yield fact


class Change:
    """Writes that go to the store in one batch."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.writes: list[tuple[Namespace, str, dict[str, Any] | None]] = []

    def put(self, record: Fact | Summary) -> None:
        self.writes.append((*_address(record), msgspec.to_builtins(record)))

    def delete(self, record: Fact | Summary) -> None:
        self.writes.append((*_address(record), None))

    def erase(self, *records: Fact | Summary) -> None:
        """A deletion that the user asked for."""
        for record in records:
            self.delete(record)
            self.state = replace(self.state, erasures=self.state.erasures + 1)

    def acknowledge(self, entries: list[str]) -> None:
        self.state = replace(self.state, receipts=(*self.state.receipts, *entries)[-KEPT_RECEIPTS:])


class Shelf:
    def __init__(self, place: Place, factory: str | None) -> None:
        self._place, self._factory = place, factory
        # People may share a store, so nobody's namespaces begin with another's.
        self._root = ("deerflow_nb", "people", place.person) if place.person else ("deerflow_nb", "memory")
        self._views: dict[str, View] = {}

    @functools.cached_property
    def _store(self) -> "BaseStore":
        from langgraph.store.base import BaseStore

        if not self._factory:
            return self._place.facts()
        try:
            store = pkgutil.resolve_name(self._factory)()
        except Exception as error:  # the text may hold a connection string
            raise ConfigError(
                f"memory.store `{self._factory}` raised {type(error).__name__}. "
                "It must name an importable function that takes no arguments; call it to see why it fails."
            ) from None
        if not isinstance(store, BaseStore):
            raise ConfigError(f"memory.store `{self._factory}` must return a LangGraph BaseStore.")
        return store

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DeerFlowError:
            raise
        except Exception as error:
            name = self._factory or self._place
            raise StoreError(
                f"The memory store {name} failed with {type(error).__name__}. Check it, or use `memory off`."
            ) from None

    @property
    def _unused(self) -> bool:
        return not self._factory and not self._place.has_facts()

    def state(self) -> State:
        with self._explained():
            item = None if self._unused else self._store.get(self._root + STATE[0], STATE[1])
            if item and item.value["version"] > VERSION:
                raise StoreError("The memory was written by a newer deerflow-nb. Upgrade to open it.")
            return msgspec.convert(item.value, State) if item else State()

    def every(self, kind: type[T], project: str | None = None) -> list[T]:
        """The records of one scope, or of all."""
        if self._unused:
            return []
        values: list[dict[str, Any]] = []
        with self._explained():
            namespace = self._root + _namespace(kind, project)
            while page := self._store.search(namespace, limit=PAGE, offset=len(values)):
                values += [item.value for item in page]
            return msgspec.convert(values, list[kind])  # type: ignore[valid-type]

    def view(self, project: str) -> View:
        state = self.state()
        view = self._views.get(project)
        if view is None or view.state != state:
            scopes = dict.fromkeys([USER, project])
            facts = [fact for scope in scopes for fact in self.every(Fact, scope)]
            summaries = {summary.name: summary for scope in scopes for summary in self.every(Summary, scope)}
            view = View(state, facts, summaries)
            self._views = {project: view}
        return view

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """One writer at a time, across processes."""
        with self._place.locked("store"):
            before = self.state()
            yield (change := Change(before))
            if change.writes or change.state != before:
                from langgraph.store.base import PutOp

                state = replace(change.state, token=uuid.uuid4().hex, revision=before.revision + 1)
                writes = [*change.writes, (*STATE, msgspec.to_builtins(state))]
                self._views = {}
                with self._explained():
                    self._store.batch(
                        [PutOp(self._root + under, key, value, index=False) for under, key, value in writes]
                    )


def _namespace(kind: type, project: str | None) -> Namespace:
    scope = () if project is None else (digest(project) if project else "user",)
    return ("facts" if kind is Fact else "summaries", *scope)


def _address(record: Fact | Summary) -> tuple[Namespace, str]:
    return _namespace(type(record), record.project), record.id if isinstance(record, Fact) else record.name


@functools.cache
def open_shelf(place: Place, factory: str | None) -> Shelf:
    return Shelf(place, factory)
