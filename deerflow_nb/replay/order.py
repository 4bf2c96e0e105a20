"""The order of a thread's turns: that of their cells in the saved notebook, or else the order of asking."""

import functools
from pathlib import Path

import msgspec

from deerflow_nb.store.home import Store
from deerflow_nb.store.threads import Turn


class SavedCell(msgspec.Struct):
    id: str = ""
    source: str | list[str] = ""


class _SavedNotebook(msgspec.Struct):
    cells: list[SavedCell]


@functools.lru_cache(maxsize=1)
def _read(path: Path, modified: float, size: int) -> list[SavedCell]:
    return msgspec.json.decode(path.read_bytes(), type=_SavedNotebook).cells


def saved_cells(path: Path) -> tuple[list[SavedCell], float] | None:
    """With the time of saving. None if ids do not last in this notebook."""
    try:
        about = path.stat()
        cells = _read(path, about.st_mtime, about.st_size)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None
    return (cells, about.st_mtime) if all(cell.id for cell in cells) else None


def _arranged(store: Store, thread_id: str, cells: list[str]) -> list[str]:
    """A cell that is not saved yet stays after all those that were before it."""
    thread = store.threads.get(thread_id)
    saved = saved_cells(Path(thread.notebook)) if thread and thread.notebook else None
    places = {cell.id: place for place, cell in enumerate(saved[0] if saved else ())}
    lowest = -1
    for cell in cells:
        lowest = max(lowest, places.setdefault(cell, lowest))
    return sorted(cells, key=places.__getitem__)


def turns_around(store: Store, thread_id: str, cell: str) -> tuple[list[Turn], Turn | None, list[Turn]]:
    """The turns above a cell, its own, and those below it."""
    turns = {turn.cell: turn for turn in store.threads.turns(thread_id)}
    cells = _arranged(store, thread_id, list(dict.fromkeys([*turns, cell])))
    at = cells.index(cell)
    return [turns[name] for name in cells[:at]], turns.get(cell), [turns[name] for name in cells[at + 1 :]]


def keep_order(store: Store, thread_id: str) -> None:
    """So that it outlasts the file, which may be renamed."""
    with store.database.transaction():
        turns = store.threads.turns(thread_id)
        stored = [turn.cell for turn in turns]
        if (cells := _arranged(store, thread_id, stored)) != stored:
            for position, cell in enumerate(cells, turns[-1].position + 1):
                store.database.execute(
                    "UPDATE turns SET position = ? WHERE thread = ? AND cell = ?", (position, thread_id, cell)
                )
