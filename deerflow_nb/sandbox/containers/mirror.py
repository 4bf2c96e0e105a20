"""Keeps a container's copy of the thread's folder in step with the one on the host, which is the true one.

Only folders and regular files are ever made on the host, under names that have been checked.
"""

import asyncio
import contextlib
import errno
import os
import tempfile
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from deerflow_nb.sandbox.containers import trees, wire
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.containers.trees import Entry
from deerflow_nb.sandbox.limits import passed_limit
from deerflow_nb.sandbox.local.plan import OVER_DISK
from deerflow_nb.sandbox.local.usage import MIN_FILE_BYTES

# Apart from the local sandbox's packages: these suit another Python, and a container made them.
IMAGE_PACKAGES = "packages/for-image"
_UNKNOWN = Entry("unknown")  # equal to nothing on the host, so the next push replaces or removes it


class _Changes(Struct):
    changed: dict[str, tuple[Literal["folder", "file", "program"], Annotated[int, Meta(ge=0)]]]
    removed: list[str]


class _AllChanges(Struct):
    files: _Changes
    uploads: _Changes


class Mirror:
    def __init__(self, link: Link, thread: Path) -> None:
        self._link, self._thread = link, thread
        self._roots = {
            "files": thread / "files",
            "uploads": thread / "uploads",
            "packages": thread / IMAGE_PACKAGES,
        }
        # What the container has.
        self._known: dict[str, dict[str, Entry]] = {tree: {} for tree in self._roots}
        self._packages_date = 0
        thread.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (thread / "running", *self._roots.values()):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def listing(self) -> dict[str, Entry]:
        return trees.scan(self._roots["files"], skip="uploads")

    def _look(self) -> dict[str, dict[str, Entry]]:
        found = {"files": self.listing(), "uploads": trees.scan(self._roots["uploads"])}
        # There may be thousands of these, so whoever adds some touches their folder.
        if (date := self._roots["packages"].stat().st_mtime_ns) != self._packages_date:
            found["packages"], self._packages_date = trees.scan(self._roots["packages"]), date
        return found

    async def push(self, files_too: bool = True) -> None:
        for tree, now in (await asyncio.to_thread(self._look)).items():
            if now != (known := self._known[tree]) and (files_too or tree != "files"):
                changed = {path: entry for path, entry in now.items() if known.get(path) != entry}
                sources = {path: (self._roots[tree] / path, entry) for path, entry in changed.items()}
                await self.send(tree, sources, known.keys() - now.keys())
                self._known[tree] = now

    async def send(
        self, tree: str, sources: dict[str, tuple[Path, Entry]], removed: Iterable[str] = ()
    ) -> None:
        async def pieces() -> AsyncIterator[bytes]:
            for source, entry in sources.values():
                if entry.kind != "folder":
                    # If another sandbox has just removed it, the next push does the same here.
                    with (
                        contextlib.suppress(FileNotFoundError, NotADirectoryError),
                        source.open("rb", 0) as file,
                    ):
                        while piece := await asyncio.to_thread(file.read, wire.CHUNK_BYTES):
                            yield piece
                    yield b""

        changed = [(path, entry.kind, entry.modified) for path, (_, entry) in sources.items()]
        await self._link.ask(
            type(None), "update", pieces=pieces(), tree=tree, removed=list(removed), changed=changed
        )

    async def pull(self, keep: bool = True) -> None:
        """Changes that are not kept are undone by the next push."""
        found = await self._link.ask(_AllChanges, "changes")
        for tree, changes in {"uploads": found.uploads, **({} if keep else {"files": found.files})}.items():
            self._known[tree] |= dict.fromkeys([*changes.changed, *changes.removed], _UNKNOWN)
        if keep and (found.files.changed or found.files.removed):
            try:
                await self._keep(found.files)
            except OSError as error:  # the two copies now differ, and nothing would put that right
                too_much = error.errno == errno.EFBIG
                self._link.kill(passed_limit(OVER_DISK, self._link.order.limits) if too_much else None)
                raise

    async def _keep(self, changes: _Changes) -> None:
        root, known = self._roots["files"], self._known["files"]
        changed = {path: about for path, about in changes.changed.items() if _may_hold(path)}
        removed = sorted(known.keys() & changes.removed, reverse=True)
        sizes = {path: entry.size for path, entry in (await asyncio.to_thread(self.listing)).items()}
        # A folder that is too full may always shrink.
        allowed = max(self._link.order.limits["disk_bytes"], _room_for(sizes.values()))
        for path in (*removed, *changed):
            sizes.pop(path, None)
        room = allowed - _room_for(sizes.values())
        if _room_for(size for _, size in changed.values()) > room:
            raise OSError(errno.EFBIG, "they are larger than sandbox.disk_mb allows")

        def commit(drafts: dict[str, Path]) -> None:
            for path in removed:  # a newer version from another sandbox stays
                trees.remove(root, path, only_if=known.pop(path))
            for path, (kind, _) in changed.items():
                try:
                    if kind == "folder":
                        trees.make_folder(root, path)
                        known[path] = Entry(kind)
                    elif draft := drafts.get(path):
                        draft.chmod(0o700 if kind == "program" else 0o600)
                        entry = trees.entry_of(draft.lstat())
                        draft.replace(trees.make_way(root, path))
                        known[path] = entry or _UNKNOWN
                except OSError as error:
                    if error.errno not in (errno.ENAMETOOLONG, errno.ENOENT):
                        raise

        wanted = [path for path, (kind, _) in changed.items() if kind != "folder"]
        async with self.received("files", wanted, room) as drafts:
            await asyncio.to_thread(commit, drafts)

    @contextlib.asynccontextmanager
    async def received(self, tree: str, paths: list[str], room: int) -> AsyncIterator[dict[str, Path]]:
        """The container's files as new ones on the host, which last until the end of the block."""
        with tempfile.TemporaryDirectory(dir=self._thread / "running") as folder:
            drafts, problem = [Path(folder, str(number)) for number in range(len(paths))], None
            done = 0

            async def sink(piece: bytes) -> None:
                nonlocal done, room, problem
                if done == len(drafts):
                    raise ValueError("more files than were asked for")
                room -= len(piece)
                if room < 0:
                    raise ValueError("more bytes than there is room for")
                try:
                    await asyncio.to_thread(_append, drafts[done], piece)
                except OSError as error:
                    problem = error
                done += not piece

            unread = set(await self._link.ask(list[str], "send", sink=sink, tree=tree, paths=paths))
            if problem:
                raise problem
            yield {
                path: draft for path, draft in zip(paths, drafts[:done], strict=False) if path not in unread
            }


def _may_hold(path: str) -> bool:
    return trees.is_plain(path) and path.partition("/")[0] != "uploads"


def _room_for(sizes: Iterable[int]) -> int:
    return sum(max(size, MIN_FILE_BYTES) for size in sizes)


def _append(path: Path, piece: bytes) -> None:
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(piece)
