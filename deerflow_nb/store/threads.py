"""Threads: conversations, each an ordered list of turns."""

import re
import time
import uuid
from collections.abc import Collection
from typing import NamedTuple

from deerflow_nb.store.database import Database
from deerflow_nb.store.projects import Project

SHARED_THREAD = "(shared)"  # stands for the thread of a run that came in someone else's file
SEARCHED_CHARS = 4000  # of each question
_COLUMNS = "id, title, folder, notebook, goal, created, updated, archived"
# Of a row of `runs`: a workflow's node began it, so lists show the workflow in its place.
IS_A_PART = """EXISTS (SELECT 1 FROM events WHERE run = runs.id AND seq = 0 AND body LIKE '%"parent":"%')"""
_HAS_WORD = (
    "(words LIKE ? ESCAPE '\\' OR EXISTS "
    "(SELECT 1 FROM turns WHERE thread = threads.id AND asked LIKE ? ESCAPE '\\'))"
)
_IN_PROJECT = (
    "coalesce((SELECT project FROM members WHERE path = notebook), "
    "(SELECT project FROM members WHERE path = folder), CASE WHEN folder = ? THEN ? END) = ?"
)


class Thread(NamedTuple):
    id: str
    title: str
    folder: str
    notebook: str
    goal: str
    created: float
    updated: float
    archived: int


class Turn(NamedTuple):
    position: int
    cell: str
    run: str
    at: float


def new_id() -> str:
    return uuid.uuid4().hex[:12]


def notebook_file(stored: str) -> str:
    """A kernel that knows of no file stores a name of its own."""
    return stored if stored.endswith(".ipynb") else ""


def one_line(text: str) -> str:
    """Without control characters or half of a surrogate pair, which a database may refuse."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())


class Threads:
    def __init__(self, database: Database) -> None:
        self._db = database

    def ensure(self, thread_id: str, folder: str, notebook: str = "") -> None:
        now = time.time()
        self._db.execute(
            f"INSERT INTO threads ({_COLUMNS}) VALUES (?, '', ?, ?, '', ?, ?, 0) ON CONFLICT DO NOTHING",
            (thread_id, folder, notebook, now, now),
        )

    def get(self, thread_id: str) -> Thread | None:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM threads WHERE id = ?", (thread_id,))
        return Thread(*rows[0]) if rows else None

    def recent(self, limit: int) -> list[Thread]:
        rows = self._db.execute(
            f"SELECT {_COLUMNS} FROM threads WHERE title != '' ORDER BY updated DESC LIMIT ?", (limit,)
        )
        return [Thread(*row) for row in rows]

    def search(
        self, query: str, project: Project | None, archived: bool, limit: int, offset: int
    ) -> list[tuple[Thread, int]]:
        """Those with each word in their title or in a question, and how many turns they have; latest first."""
        conditions = ["title != ''", "archived = ?", "id NOT LIKE ?"]
        values: list[object] = [int(archived), f"{SHARED_THREAD}%"]
        for word in one_line(query).casefold().split():
            conditions.append(_HAS_WORD)
            values += ["%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"] * 2
        if project:
            conditions.append(_IN_PROJECT)
            values += [project.folder, project.id, project.id]
        conditions.append(
            "NOT EXISTS (SELECT 1 FROM runs WHERE id = "
            f"(SELECT run FROM turns WHERE thread = threads.id AND position = 1) AND {IS_A_PART})"
        )
        rows = self._db.execute(
            f"SELECT {_COLUMNS}, (SELECT count(*) FROM turns WHERE thread = threads.id) FROM threads "
            f"WHERE {' AND '.join(conditions)} ORDER BY updated DESC, id LIMIT ? OFFSET ?",
            (*values, limit, offset),
        )
        return [(Thread(*row[:-1]), row[-1]) for row in rows]

    def rename(self, thread_id: str, title: str) -> None:
        self._db.execute(
            "UPDATE threads SET title = ?, words = ? WHERE id = ?", (title, title.casefold(), thread_id)
        )

    def name_for_now(self, thread_id: str, title: str) -> None:
        """So that a thread with no question yet is listed. Its first question replaces this."""
        self._db.execute(
            "UPDATE threads SET title = ? WHERE id = ? AND title = ''", (one_line(title)[:80], thread_id)
        )

    def set_archived(self, thread_id: str, archived: bool) -> None:
        self._db.execute("UPDATE threads SET archived = ? WHERE id = ?", (int(archived), thread_id))

    def of_notebook(self, notebook: str) -> list[str]:
        """Most recently used first."""
        rows = self._db.execute(
            "SELECT id FROM threads WHERE notebook = ? ORDER BY updated DESC", (notebook,)
        )
        return [thread_id for (thread_id,) in rows]

    def beside(self, thread_id: str) -> list[str]:
        """The threads of its notebook, less those whose cells have all been run again in a later one."""
        thread = self.get(thread_id)
        kept: dict[str, set[str]] = {}
        for other in self.of_notebook(thread.notebook) if thread and thread.notebook else [thread_id]:
            cells = self.cells(other)
            if not any(cells <= later for later in kept.values()):
                kept[other] = cells
        return list(kept)[::-1]

    def with_cell(self, cell: str) -> list[tuple[str, str]]:
        """Each thread in which this cell has a turn, and that turn's run; the latest first."""
        return self._db.execute("SELECT thread, run FROM turns WHERE cell = ? ORDER BY at DESC", (cell,))

    def disown(self, thread_id: str) -> None:
        self._db.execute("UPDATE threads SET notebook = '' WHERE id = ?", (thread_id,))

    def cells(self, thread_id: str) -> set[str]:
        return {turn.cell for turn in self.turns(thread_id)}

    def copy_turns(self, source: str, target: str) -> None:
        self._db.execute(
            "INSERT INTO turns SELECT ?, position, cell, run, at, asked FROM turns WHERE thread = ? "
            "ON CONFLICT DO NOTHING",
            (target, source),
        )

    def latest_in(self, folder: str) -> str | None:
        rows = self._db.execute(
            "SELECT id FROM threads WHERE folder = ? ORDER BY updated DESC LIMIT 1", (folder,)
        )
        return rows[0][0] if rows else None

    def set_goal(self, thread_id: str, goal: str) -> None:
        self._db.execute("UPDATE threads SET goal = ? WHERE id = ?", (goal, thread_id))

    def turns(self, thread_id: str) -> list[Turn]:
        rows = self._db.execute(
            "SELECT position, cell, run, at FROM turns WHERE thread = ? ORDER BY position", (thread_id,)
        )
        return [Turn(*row) for row in rows]

    def put_turn(self, thread_id: str, cell: str, run_id: str, prompt: str) -> None:
        now, asked = time.time(), one_line(prompt)[:SEARCHED_CHARS]
        with self._db.transaction():
            turns = self.turns(thread_id)
            last = turns[-1].position if turns else 0
            position = next((turn.position for turn in turns if turn.cell == cell), last + 1)
            self._db.execute("DELETE FROM turns WHERE thread = ? AND cell = ?", (thread_id, cell))
            self._db.execute(
                "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?)",
                (thread_id, position, cell, run_id, now, asked.casefold()),
            )
            if not turns:  # `words` is empty unless the user gave the title
                self._db.execute("UPDATE threads SET title = '' WHERE id = ? AND words = ''", (thread_id,))
            self._db.execute(
                "UPDATE threads SET archived = 0, updated = ?, title = coalesce(nullif(title, ''), ?) WHERE id = ?",
                (now, asked[:80], thread_id),
            )

    def drop_turns(self, thread_id: str, cells: Collection[str]) -> None:
        for cell in cells:
            self._db.execute("DELETE FROM turns WHERE thread = ? AND cell = ?", (thread_id, cell))
