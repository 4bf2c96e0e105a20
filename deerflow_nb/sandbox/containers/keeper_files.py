"""The container's copy of the thread's files. This runs inside it."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from deerflow_nb.sandbox.containers import trees, wire
from deerflow_nb.sandbox.containers.trees import Entry

ROOT = Path(wire.ROOT)
READ_ONLY = ("uploads", "packages", "inbox")
CLOCK_TICK_SECONDS = 0.011


class Files:
    def __init__(self, send: Callable[[bytes], None], incoming: Callable[[], Iterator[bytes]]) -> None:
        self._send = send
        self._incoming = incoming  # the pieces of the next file
        self._known: dict[str, dict[str, Entry]] = {"files": {}, "uploads": {}}
        for name in ("files", "outbox", "home", *READ_ONLY):
            (ROOT / name).mkdir()
        (ROOT / "packages/python").mkdir()  # Python forgets a folder that is missing when it starts
        _link_uploads()

    def update(self, tree: str, removed: list[str], changed: list[tuple[str, str, int]]) -> None:
        """The content of each changed file follows the request."""
        root, known, problem = ROOT / tree, self._known.get(tree, {}), None
        _set_folders(tree, 0o755)
        for path in sorted(removed, reverse=True):
            trees.remove(root, path)
            known.pop(path, None)
        for path, kind, modified in changed:
            pieces = iter(()) if kind == "folder" else self._incoming()
            try:
                if kind == "folder":
                    target = trees.make_folder(root, path)
                else:
                    with (draft := ROOT / "draft").open("wb") as file:
                        file.writelines(pieces)
                    draft.chmod((0o555 if kind == "program" else 0o444) | (tree not in READ_ONLY) * 0o200)
                    os.utime(draft, ns=(modified, modified))
                    target = draft.replace(trees.make_way(root, path))
                if entry := trees.entry_of(target.lstat()):
                    known[path] = entry
            except OSError as error:
                problem = error
                for _ in pieces:
                    pass
        _set_folders(tree, 0o555)
        if problem:
            raise problem

    def changes(self) -> dict[str, Any]:
        """Since the last time that this was asked."""
        _link_uploads()
        found: dict[str, Any] = {}
        for tree, known in self._known.items():
            now = self._known[tree] = trees.scan(ROOT / tree, skip="uploads" * (tree == "files"))
            changed = {path: entry[:2] for path, entry in now.items() if known.get(path) != entry}
            found[tree] = {"changed": changed, "removed": list(known.keys() - now.keys())}
        if found["files"]["changed"]:
            time.sleep(CLOCK_TICK_SECONDS)  # or the next change might get the same date, and be missed
        return found

    def send(self, tree: str, paths: list[str]) -> list[str]:
        """Returns those that could not be read."""
        unread = []
        for path in paths:
            try:
                with os.fdopen(os.open(ROOT / tree / path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as file:
                    left = os.fstat(file.fileno()).st_size  # it may still be growing
                    while left and (piece := file.read(min(left, wire.CHUNK_BYTES))):
                        left -= len(piece)
                        self._send(wire.frame(wire.FILE, piece))
            except OSError:
                unread.append(path)
            self._send(wire.frame(wire.FILE))
        return unread


def _link_uploads() -> None:
    with contextlib.suppress(OSError):
        link = ROOT / "files/uploads"
        if not link.is_symlink() or link.readlink() != Path("../uploads"):
            trees.make_way(ROOT, "files/uploads").unlink(missing_ok=True)
            link.symlink_to("../uploads")


def _set_folders(tree: str, mode: int) -> None:
    if tree in READ_ONLY:
        for folder, _, _ in os.walk(ROOT / tree):
            Path(folder).chmod(mode)
