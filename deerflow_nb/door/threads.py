"""The client's methods for stored threads."""

import time
from pathlib import Path

from deerflow_nb import background
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.door import control
from deerflow_nb.door.base import ClientPart, check_page
from deerflow_nb.door.shapes import ThreadInfo, ThreadPage
from deerflow_nb.errors import NotFoundError, UsageError
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.sandbox.removal import empty_folder
from deerflow_nb.store import following
from deerflow_nb.store.threads import Thread, new_id, notebook_file, one_line

MAX_TITLE_CHARS = MAX_QUERY_CHARS = 200
STOP_SECONDS = 15


class ThreadMethods(ClientPart):
    def search_threads(
        self,
        query: str = "",
        project: str | None = None,
        archived: bool = False,
        limit: int = 50,
        offset: int = 0,
    ) -> ThreadPage:
        """The latest first. Each word of `query` must be in a thread's title or in one of its questions."""
        check_page(limit, offset)
        if len(query) > MAX_QUERY_CHARS:
            raise UsageError(f"A search has at most {MAX_QUERY_CHARS} characters. Use fewer words.")
        within = self._client._find(project) if project else None
        found = self.store.threads.search(query, within, archived, limit + 1, offset)
        return {"threads": [_described(*item) for item in found[:limit]], "more": len(found) > limit}

    def create_thread(self, title: str | None = None) -> ThreadInfo:
        """Without a title, it gets that of its first question, and is listed from then on."""
        threads, checked = self.store.threads, "" if title is None else self._title(title)
        threads.ensure(thread_id := new_id(), str(self.folder))
        threads.rename(thread_id, checked)
        return self.get_thread(thread_id)

    def get_thread(self, thread_id: str) -> ThreadInfo:
        threads = self.store.threads
        if not (thread := threads.get(thread_id)):
            raise NotFoundError(f"There is no thread `{thread_id}`. `threads` lists them.")
        return _described(thread, len(threads.turns(thread_id)))

    def update_thread(
        self, thread_id: str, *, title: str | None = None, archived: bool | None = None
    ) -> ThreadInfo:
        """Rename, archive or restore it. A new question restores it too."""
        self.get_thread(thread_id)
        if title is not None:
            self.store.threads.rename(thread_id, self._title(title))
        if archived is not None:
            self.store.threads.set_archived(thread_id, archived)
        return self.get_thread(thread_id)

    def delete_thread(self, thread_id: str, *, stop: bool = False) -> None:
        """Its files and recordings go too, but for those that another thread uses. `stop` ends its runs first."""
        from deerflow_nb.store.deleting import delete_thread

        store = self.store
        self.get_thread(thread_id)
        deadline = time.monotonic() + STOP_SECONDS * stop
        while live := [
            row.id
            for row in following.unfinished(store.database, thread_id)
            if store.is_claimed(f"run {row.id}")
        ]:
            if time.monotonic() >= deadline:
                raise UsageError(
                    f"Run {live[0]} of this thread is still going. Stop it, then delete the thread."
                )
            for run_id in live:
                control.stop(store, run_id)
            time.sleep(control.POLL_SECONDS)
        for deleted in (threads := delete_thread(store, thread_id)):
            self._remove_files(deleted)
        # Or what was said there would still go to a model, and be learned.
        self._client.memory.backlog.revise(lambda entry: None if entry.thread in threads else entry)

    def _remove_files(self, thread_id: str) -> None:
        store = self.store
        folder = store.thread_folder(thread_id)
        if store.local_claims.is_taken(f"folder {folder.name}"):
            background.wait_for(self._close_own_sandbox(thread_id))
        if claim := store.claim_folder(folder):
            try:
                if folder.exists():
                    empty_folder(folder)
                    folder.rmdir()
            finally:
                claim.release()
        else:
            _empty_in_use(folder)

    async def _close_own_sandbox(self, thread_id: str) -> None:
        client = self._client
        private = workspaces.private_folders(client.folder, client.store)
        taken = await workspaces.take(client.store, thread_id, client.config.settings.sandbox, private)
        await workspaces.discard(taken)

    def _title(self, given: str) -> str:
        if not 0 < len(title := one_line(given)) <= MAX_TITLE_CHARS:
            raise UsageError(f"A title has 1 to {MAX_TITLE_CHARS} characters.")
        return Secrets.of(self.config).hide(title)


def _empty_in_use(folder: Path) -> None:
    """Another kernel's idle sandbox has the inner folders mounted, and its own parts in `running`."""
    for place in [path for path in folder.glob("*") if path.name != "running" and not path.is_symlink()]:
        for path in list(place.glob("*")):
            empty_folder(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def _described(thread: Thread, turns: int) -> ThreadInfo:
    return {
        "id": thread.id,
        "title": thread.title,
        "folder": thread.folder,
        "notebook": notebook_file(thread.notebook),
        "goal": thread.goal,
        "created": thread.created,
        "updated": thread.updated,
        "archived": bool(thread.archived),
        "turns": turns,
    }
