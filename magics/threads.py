"""Which thread a cell belongs to, across kernel restarts."""

import functools
import threading
from pathlib import Path

import msgspec

from deerflow_nb.store.home import Store
from deerflow_nb.store.logs import question_key
from deerflow_nb.store.threads import new_id

from .place import Place


class _SavedCell(msgspec.Struct):
    id: str = ""


class _SavedNotebook(msgspec.Struct):
    cells: list[_SavedCell]


@functools.lru_cache(maxsize=1)
def _cell_ids(path: Path, modified: float) -> frozenset[str]:
    return frozenset(cell.id for cell in msgspec.json.decode(path.read_bytes(), type=_SavedNotebook).cells)


def _saved(path: Path | None) -> tuple[frozenset[str], float] | None:
    """The ids in the notebook's file and when it was saved; None if ids do not last in this notebook."""
    try:
        ids = _cell_ids(path, modified := path.stat().st_mtime) if path else None
    except (OSError, msgspec.DecodeError):
        return None
    return (ids, modified) if ids is not None and "" not in ids else None


class NotebookThreads:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._current: str | None = None
        self._choosing = threading.Lock()

    def _key(self) -> str:
        # Without lasting ids, a stored conversation could not be matched to its cells after a restart.
        return str(self._place.file) if _saved(self._place.file) else ""

    def current(self, store: Store) -> str:
        """A new thread is stored only with its first turn, so loading the extension leaves no trace."""
        with self._choosing:  # the warm-up asks too, from its own thread
            if self._current is None:
                stored = store.threads.of_notebook(key) if (key := self._key()) else []
                self._current = stored[0] if stored else new_id()
            return self._current

    def begin(self, store: Store) -> str:
        self._current = new_id()
        store.threads.ensure(self._current, str(self._place.folder), self._key())
        return self._current

    def adopt(self, thread_id: str) -> None:
        self._current = thread_id

    def cell_key(self, prompt: str) -> str:
        return self._place.cell_id or f"question {question_key(prompt)}"

    def for_cell(self, store: Store, cell: str) -> str:
        """A cell above `%deerflow new` goes back to its own thread when it is run again."""

        def cells_of(thread_id: str) -> set[str]:
            return {turn.cell for turn in store.threads.turns(thread_id)}

        here = cells_of(self.current(store))
        if here and cell not in here and (key := self._key()):
            others = ((other, cells_of(other)) for other in store.threads.of_notebook(key))
            other, cells = next(((other, cells) for other, cells in others if cell in cells), (None, here))
            if not cells & here:
                self._current = other
        store.threads.ensure(self.current(store), str(self._place.folder), self._key())
        return self.pruned(store)

    def pruned(self, store: Store) -> str:
        """The current thread, less the turns of cells that are no longer there."""
        thread_id, saved = self.current(store), _saved(self._place.file)
        gone = [
            turn.cell
            for turn in store.threads.turns(thread_id)
            if turn.cell in self._place.gone or (saved and turn.at < saved[1] and turn.cell not in saved[0])
        ]
        store.threads.drop_turns(thread_id, gone)
        return thread_id
