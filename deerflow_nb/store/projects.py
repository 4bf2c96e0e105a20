"""Projects: notebooks that share standing instructions, a shelf of documents and a memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import xxhash

from deerflow_nb.store.database import Database


class Project(NamedTuple):
    id: str
    name: str
    folder: str = ""  # of a folder's own project; empty for one that the user made
    instructions: str = ""

    @property
    def scope(self) -> str:
        """What memory files its facts under."""
        return self.folder or f"project {self.id}"


class Document(NamedTuple):
    name: str
    title: str
    note: str
    size: int
    blob: str
    added: float

    @property
    def url(self) -> str:
        return f"shelf/{self.name}"


def of_folder(folder: str) -> Project:
    return Project(
        xxhash.xxh3_64_hexdigest(folder.encode(errors="replace")), Path(folder).name or folder, folder
    )


def fingerprint(documents: Iterable[Document]) -> str:
    listed = "\n".join(f"{document.name} {document.blob}" for document in documents)
    return listed and xxhash.xxh3_64_hexdigest(listed.encode())


class Projects:
    def __init__(self, database: Database) -> None:
        self._db = database

    def every(self) -> list[Project]:
        """Those that are stored, then the folders that have threads and are in no other project."""
        found = {row[0]: Project(*row) for row in self._db.execute("SELECT * FROM projects ORDER BY name")}
        for (folder,) in self._db.execute(
            "SELECT DISTINCT folder FROM threads WHERE title != '' "
            "AND folder NOT IN (SELECT path FROM members) ORDER BY folder"
        ):
            found.setdefault((project := of_folder(folder)).id, project)
        return list(found.values())

    def of(self, folder: str, notebook: str = "") -> Project:
        for path in filter(None, [notebook, folder]):
            if rows := self._db.execute(
                "SELECT projects.* FROM members JOIN projects ON id = project WHERE path = ?", (path,)
            ):
                return Project(*rows[0])
        own = of_folder(folder)
        rows = self._db.execute("SELECT * FROM projects WHERE id = ?", (own.id,))
        return Project(*rows[0]) if rows else own

    def put(self, project: Project) -> None:
        self._db.execute(
            "INSERT INTO projects VALUES (?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET name = excluded.name, instructions = excluded.instructions",
            project,
        )

    def delete(self, project_id: str) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM documents WHERE project = ?", (project_id,))
            self._db.execute("DELETE FROM members WHERE project = ?", (project_id,))
            self._db.execute("DELETE FROM projects WHERE id = ?", (project_id,))

    def members(self, project_id: str) -> list[str]:
        rows = self._db.execute("SELECT path FROM members WHERE project = ? ORDER BY path", (project_id,))
        return [path for (path,) in rows]

    def join(self, path: str, project_id: str) -> None:
        self._db.execute(
            "INSERT INTO members VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET project = excluded.project",
            (path, project_id),
        )

    def follow(self, original: str, copy: str) -> None:
        """A renamed or copied notebook stays in its project, unless it has been put in another."""
        self._db.execute(
            "INSERT INTO members SELECT ?, project FROM members WHERE path = ? ON CONFLICT DO NOTHING",
            (copy, original),
        )

    def leave(self, path: str) -> None:
        self._db.execute("DELETE FROM members WHERE path = ?", (path,))

    def documents(self, project_id: str) -> list[Document]:
        rows = self._db.execute(
            "SELECT name, title, note, size, blob, added FROM documents WHERE project = ?", (project_id,)
        )
        return sorted(Document(*row) for row in rows)

    def shelve(self, project_id: str, document: Document) -> None:
        with self._db.transaction():
            self.unshelve(project_id, document.name)
            self._db.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?)", (project_id, *document))

    def unshelve(self, project_id: str, name: str) -> None:
        self._db.execute("DELETE FROM documents WHERE project = ? AND name = ?", (project_id, name))
