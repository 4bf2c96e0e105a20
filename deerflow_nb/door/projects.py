"""The client's methods for projects. Each takes a project's name or id; None is the client's own."""

import asyncio
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

import msgspec

from deerflow_nb import background
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.door.base import ClientPart
from deerflow_nb.errors import DeerFlowError, NotFoundError, UsageError
from deerflow_nb.files.kinds import DOCUMENTS, kind_of
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.store.projects import Document, Project
from deerflow_nb.store.threads import new_id, one_line

MAX_NAME_CHARS, MAX_INSTRUCTION_CHARS, MAX_DOCUMENTS = 100, 8000, 1000


class DocumentInfo(TypedDict):
    name: str
    title: str
    note: str  # what its text lacks, if anything
    size: int
    added: float


class ProjectInfo(TypedDict):
    id: str
    name: str
    folder: str  # of a folder's own project; empty for one that the user made
    instructions: str
    members: list[str]  # the notebooks and folders that were put in it
    documents: list[DocumentInfo]


class ProjectList(TypedDict):
    projects: list[ProjectInfo]
    current: str  # the id of the client's own


class ProjectMethods(ClientPart):
    _project: str | None

    @property
    def project(self) -> Project:
        """The one that the client was given, else its notebook's, else its folder's."""
        return self._find(self._project)

    def _find(self, wanted: str | None) -> Project:
        projects = self.store.projects
        own = projects.of(str(self.folder), str(self.notebook or ""))
        if wanted is None or wanted == own.id:
            return own
        known = {project.id: project for project in (own, *projects.every())}
        named = [project for project in known.values() if wanted in (project.id, project.name)]
        named = [project for project in named if not project.folder] or named
        if len(named) > 1:
            raise UsageError(f"Several folders are called `{wanted}`. Give the id that `projects` lists.")
        if not named:
            raise NotFoundError(f"There is no project `{wanted}`. `projects` lists them.")
        return named[0]

    def list_projects(self) -> ProjectList:
        own = self.project
        known = {project.id: project for project in (own, *self.store.projects.every())}
        return {"projects": [self._described(project) for project in known.values()], "current": own.id}

    def get_project(self, project: str | None = None) -> ProjectInfo:
        return self._described(self._chosen(project))

    def create_project(self, name: str, instructions: str = "") -> ProjectInfo:
        return self._saved(Project(new_id(), name, "", instructions))

    def update_project(
        self, project: str | None = None, *, name: str | None = None, instructions: str | None = None
    ) -> ProjectInfo:
        old = self._chosen(project)
        return self._saved(
            old._replace(
                name=old.name if name is None else name,
                instructions=old.instructions if instructions is None else instructions,
            )
        )

    def delete_project(self, project: str) -> None:
        """Its instructions and shelf go. Its notebooks return to their folders, and their threads stay."""
        chosen = self._find(project)
        if not chosen.folder:  # nothing could recall, list or forget its facts afterwards
            self._client.memory.clear(chosen.scope)
        documents = self.store.projects.documents(chosen.id)
        self.store.projects.delete(chosen.id)
        self._delete_texts(documents)

    def join_project(self, project: str, path: str | Path | None = None) -> ProjectInfo:
        """Put a notebook, or all of a folder's, in a project. By default it is the client's own."""
        chosen = self._find(project)
        self.store.projects.put(chosen)
        self.store.projects.join(self._member(path), chosen.id)
        return self._described(chosen)

    def leave_project(self, path: str | Path | None = None) -> None:
        self.store.projects.leave(self._member(path))

    def add_documents(self, files: Iterable[str | Path], project: str | None = None) -> ProjectInfo:
        """Put the text of documents on the shelf, each in place of any of its name. If one is bad, none is added."""
        chosen = self._chosen(project)
        given = [files] if isinstance(files, str | Path) else files
        paths = [self.folder / Path(file).expanduser() for file in given]
        names = [_shelf_name(path) for path in paths]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise UsageError(f"Two of these files are called {twice}. Rename one.")
        if len({*names, *(item.name for item in self.store.projects.documents(chosen.id))}) > MAX_DOCUMENTS:
            raise UsageError(f"A shelf holds at most {MAX_DOCUMENTS:,} documents. Remove some.")
        documents = background.wait_for(self._read(dict(zip(names, paths, strict=True))))
        before = self.store.projects.documents(chosen.id)
        with (store := self.store).database.transaction():
            store.projects.put(chosen)
            for document in documents:
                store.projects.shelve(chosen.id, document)
        texts = {document.blob for document in documents}
        self._delete_texts([old for old in before if old.name in names and old.blob not in texts])
        return self._described(chosen)

    def remove_document(self, name: str, project: str | None = None) -> ProjectInfo:
        chosen = self._chosen(project)
        if not (named := [item for item in self.store.projects.documents(chosen.id) if item.name == name]):
            raise NotFoundError(f"The shelf has no `{name}`. `projects show` lists it.")
        self.store.projects.unshelve(chosen.id, name)
        self._delete_texts(named)
        return self._described(chosen)

    def _delete_texts(self, documents: list[Document]) -> None:
        """A run that was shown one keeps it, for its citations."""
        from deerflow_nb.store.deleting import delete_files

        delete_files(self.store, {document.blob for document in documents})

    async def _read(self, files: dict[str, Path]) -> list[Document]:
        """In a sandbox, since a parser is no place to trust a file."""
        from deerflow_nb.files.documents import Document as Extracted

        config, store, documents = self.config, self.store, []
        hide = Secrets.of(config).hide
        private = workspaces.private_folders(self.folder, store)
        workspace = await workspaces.passing(store, "shelf", config.settings.sandbox, private)
        try:
            sandbox = await workspace.sandbox()
            for name, path in files.items():
                with store.uploads.scratch() as copy:  # only its text is kept
                    await asyncio.to_thread(shutil.copyfile, path, copy)
                    copy.chmod(0o400)
                    await sandbox.attach(copy, name)
                answer = await sandbox.call("deerflow_nb.files.documents:extract", path=f"uploads/{name}")
                found = msgspec.convert(answer, Extracted)
                text = hide(found["text"]).encode(errors="replace")
                blob, size = await asyncio.to_thread(store.blobs.put, text), path.stat().st_size
                documents.append(Document(name, hide(found["title"]), found["note"], size, blob, time.time()))
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename}: {error.strerror}. Nothing was added.") from None
        except DeerFlowError as error:
            raise UsageError(f"{str(error).replace('uploads/', '')} Nothing was added.") from None
        finally:
            await workspaces.discard(workspace)
        return documents

    def _chosen(self, project: str | None) -> Project:
        return self.project if project is None else self._find(project)

    def _member(self, path: str | Path | None) -> str:
        return str(
            (self.folder / Path(path).expanduser()).resolve() if path else self.notebook or self.folder
        )

    def _saved(self, project: Project) -> ProjectInfo:
        hide = Secrets.of(self.config).hide
        name, instructions = hide(one_line(project.name)), project.instructions.strip()
        if not 0 < len(name) <= MAX_NAME_CHARS:
            raise UsageError(f"A project's name has 1 to {MAX_NAME_CHARS} characters.")
        if len(instructions) > MAX_INSTRUCTION_CHARS:
            raise UsageError(
                f"Instructions go with every question, so they have at most {MAX_INSTRUCTION_CHARS:,} "
                "characters. Put long text on the shelf."
            )
        made = (other for other in self.store.projects.every() if not other.folder and other.id != project.id)
        if not project.folder and any(other.name == name for other in made):
            raise UsageError(f"There is already a project `{name}`. Choose another name.")
        project = project._replace(name=name, instructions=hide(instructions))
        self.store.projects.put(project)
        return self._described(project)

    def _described(self, project: Project) -> ProjectInfo:
        documents = [item._asdict() for item in self.store.projects.documents(project.id)]
        parts = {"members": self.store.projects.members(project.id), "documents": documents}
        return msgspec.convert(project._asdict() | parts, ProjectInfo)


def _shelf_name(path: Path) -> str:
    if not path.is_file():
        raise UsageError(f"{path} is not a file. Check the path.")
    if kind_of(path.name) != "document":
        raise UsageError(f"A shelf takes {', '.join(DOCUMENTS)}, and not {path.name}. Attach data with -f.")
    return path.name
