"""Listing and changing a folder without ever following a link. Used on both sides of the stream."""

import contextlib
import os
import stat
from pathlib import Path
from typing import NamedTuple

from deerflow_nb.sandbox.removal import empty_folder

MAX_DEPTH = 100


class Entry(NamedTuple):
    kind: str  # "folder", "file" or "program"
    size: int = 0
    modified: int = 0
    inode: int = 0


def entry_of(info: os.stat_result) -> Entry | None:
    if stat.S_ISDIR(info.st_mode):
        return Entry("folder")
    if stat.S_ISREG(info.st_mode):
        kind = "program" if info.st_mode & stat.S_IXUSR else "file"
        return Entry(kind, info.st_size, info.st_mtime_ns, info.st_ino)
    return None


def scan(root: Path, skip: str = "") -> dict[str, Entry]:
    """Folders and regular files by relative path, each folder before what it holds."""
    found: dict[str, Entry] = {}
    unread = [""]
    while unread:
        prefix = unread.pop()
        with contextlib.suppress(OSError), os.scandir(root / prefix) as items:
            for item in items:
                with contextlib.suppress(OSError):
                    path, entry = prefix + item.name, entry_of(os.lstat(item.path))
                    if entry and path != skip and is_plain(path):
                        found[path] = entry
                        if entry.kind == "folder":
                            unread.append(f"{path}/")
    return found


def is_plain(path: str) -> bool:
    """Whether the path stays inside the folder that it is joined to, on this system."""
    parts = path.split("/")
    if len(parts) > MAX_DEPTH or {"", ".", ".."}.intersection(parts) or "\0" in path:
        return False
    if not path.isascii() and any("\ud800" <= character <= "\udfff" for character in path):
        return False
    return os.name != "nt" or all(map(_suits_windows, parts))


def _suits_windows(name: str) -> bool:
    devices = ("CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$")
    stem = name.partition(".")[0].strip().upper()
    is_device = stem in devices or (len(stem) == 4 and stem[:3] in ("COM", "LPT") and stem[3].isdigit())
    return not (is_device or name.endswith((".", " ")) or set(name) & set('\\:*?"<>|'))


def make_folder(root: Path, path: str) -> Path:
    """Whatever else has one of its names is removed."""
    for part in filter(None, path.split("/")):
        root /= part
        if root.is_symlink() or not root.is_dir():
            with contextlib.suppress(FileNotFoundError, IsADirectoryError):  # another sandbox was quicker
                root.unlink()
            root.mkdir(exist_ok=True)
    return root


def make_way(root: Path, path: str) -> Path:
    """Gives a place to which a file can be renamed."""
    parent, _, name = path.rpartition("/")
    target = make_folder(root, parent) / name
    if target.is_dir() and not target.is_symlink():
        empty_folder(target)
        target.rmdir()
    return target


def remove(root: Path, path: str, only_if: Entry | None = None) -> None:
    """A folder goes only if it is empty."""
    for part in path.split("/"):
        root /= part
        if root.is_symlink():
            return
    with contextlib.suppress(OSError):
        entry = entry_of(root.lstat())
        if entry and only_if in (None, entry):
            root.rmdir() if entry.kind == "folder" else root.unlink()
