"""Which thread a cell belongs to, across kernel restarts."""

import threading
from pathlib import Path
from typing import NamedTuple

from deerflow_nb.door.scheduled import terms
from deerflow_nb.replay.order import saved_cells
from deerflow_nb.replay.sharing import import_beside
from deerflow_nb.store.home import Store
from deerflow_nb.store.logs import question_key
from deerflow_nb.store.threads import SHARED_THREAD, new_id

from .place import ASKS, Place


class _Saved(NamedTuple):
    ids: frozenset[str]
    asking: frozenset[str]  # less the cells that now hold other code, or text
    at: float


def _saved(path: Path | None) -> _Saved | None:
    if not (found := saved_cells(path) if path else None):
        return None
    cells, modified = found
    asking = (cell.id for cell in cells if not cell.source or ASKS.search("".join(cell.source)))
    return _Saved(frozenset(cell.id for cell in cells), frozenset(asking), modified)


class NotebookThreads:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._firing, self._begun = terms(), 0
        # A scheduled notebook has threads of its own, which its schedule may continue.
        self._current: str | None = self._firing.thread if self._firing else None
        self._just_begun = False
        self._ids: frozenset[str] = frozenset()  # in the file, when last read
        self._this_kernel = f"{place.folder} (kernel {new_id()[:6]})"
        self._choosing = threading.Lock()

    def _file(self) -> _Saved | None:
        """After a rename, the kernel still has the old name, which another notebook may since have taken."""
        saved = _saved(self._place.file)
        if not saved or (self._ids and not saved.ids & (self._ids | self._place.seen)):
            return None
        self._ids = saved.ids
        return saved

    def _key(self) -> str:
        # Without lasting ids, a stored conversation could not be matched to its cells after a restart.
        return str(self._place.file) if self._file() else self._this_kernel

    def _missing(self, store: Store, thread_id: str) -> set[str]:
        """The thread's cells that are no longer there."""
        saved = self._file()
        return {
            turn.cell
            for turn in store.threads.turns(thread_id)
            if turn.cell in self._place.gone
            or (saved and turn.at < saved.at and turn.cell not in saved.asking)
        }

    def current(self, store: Store) -> str:
        """A new thread is stored only with its first turn, so loading the extension leaves no trace."""
        with self._choosing:  # the warm-up asks too, from its own thread
            if self._current is None:
                for stored in store.threads.of_notebook(self._key()):
                    if (cells := store.threads.cells(stored)) and cells == self._missing(store, stored):
                        store.threads.disown(stored)  # it belongs to an earlier notebook of this name
                self._current = next(iter(store.threads.of_notebook(self._key())), new_id())
            return self._current

    def begin(self, store: Store) -> str:
        self.current(store)
        self._begun, self._just_begun = self._begun + 1, True
        self._current = f"{self._firing.thread}-{self._begun}" if self._firing else new_id()
        store.threads.ensure(self._current, str(self._place.folder), self._key())
        return self._current

    def adopt(self, thread_id: str) -> None:
        self._current = thread_id

    def cell_key(self, prompt: str) -> str:
        """Where there are no ids, the same question is the same cell, unless no cell can run twice."""
        place = self._place
        count = f" {place.shell.execution_count}" * place.runs_once
        firing = f" {self._firing.firing}" if self._firing else ""  # adds turns, and replaces none
        return place.cell_id or f"question {question_key(prompt)}{count}{firing}"

    def for_cell(self, store: Store, cell: str) -> str:
        """A cell above `%deerflow new` goes back to its own thread when it is run again."""
        threads, key = store.threads, self._key()
        here = threads.cells(self.current(store))
        known = [other for other in threads.of_notebook(key) if cell in threads.cells(other)]
        returning = known and self._place.cell_id and not self._just_begun
        if returning and not threads.cells(known[0]) & here:
            self._current = known[0]
        self._just_begun = False
        threads.ensure(self.current(store), str(self._place.folder), key)
        if self._place.cell_id and not (here or known) and (original := self._original(store, cell)):
            threads.copy_turns(original, self.current(store))
            if saved := self._file():
                if came_from := threads.get(original):
                    store.projects.follow(came_from.notebook, key)
                threads.drop_turns(self.current(store), threads.cells(original) - saved.asking - {cell})
        return self.pruned(store)

    def _original(self, store: Store, cell: str) -> str | None:
        """A renamed, copied or shared notebook keeps its ids, and so the order in which its cells were asked."""
        shared = import_beside(store, self._place.folder)
        for thread_id, run_id in store.threads.with_cell(cell):
            start = store.logs.load(run_id).start
            usable = run_id in shared or not thread_id.startswith(SHARED_THREAD)
            if usable and self._place.source.rstrip().endswith(f"\n{start.prompt}"):
                return thread_id
        return None

    def pruned(self, store: Store) -> str:
        """The current thread. It and the notebook's others lose the turns of cells that are no longer there."""
        current = self.current(store)
        for thread_id in {current, *store.threads.beside(current)}:
            store.threads.drop_turns(thread_id, self._missing(store, thread_id))
        return current
