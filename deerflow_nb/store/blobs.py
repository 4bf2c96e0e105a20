"""Files named by their content, so that each is stored once."""

import hashlib
import mmap
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import xxhash

from deerflow_nb.errors import StoreError
from deerflow_nb.store.database import unusable


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


class Stored(NamedTuple):
    size: int
    used: float


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def path(self, digest: str) -> Path:
        return self._file(digest)

    def _file(self, digest: str) -> Path:
        # Digests also come from recordings that other people wrote.
        if len(digest) != 32 or not digest.isalnum():
            raise StoreError(f"`{digest[:40]}` is not the name of a stored file. The recording is damaged.")
        return self.folder / digest

    def has(self, digest: str) -> bool:
        return self.path(digest).is_file()

    def read(self, digest: str) -> bytes:
        return self.path(digest).read_bytes()

    def put(self, content: bytes) -> str:
        digest = xxhash.xxh3_128_hexdigest(content)
        try:
            self.write(digest, lambda file: file.write(content))
        except OSError as error:
            raise unusable(self.folder, error) from None
        return digest

    def write(self, digest: str, fill: Callable[[BinaryIO], object]) -> Path:
        """Store content whose digest is known. Nothing is written if it is here already."""
        if not self._touch(digest):
            with self.scratch() as scratch:
                with scratch.open("wb") as file:
                    fill(file)
                self._keep(scratch, digest)
        return self.path(digest)

    def copy_in(self, source: Path, digest: str) -> str:
        """Store a file that had this digest a moment ago, and return the digest of what was stored."""
        if self._touch(digest):
            return digest
        with self.scratch() as scratch:
            shutil.copyfile(source, scratch)
            return self.adopt(scratch)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A name for a new file, which is removed unless it is adopted."""
        path = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def adopt(self, scratch: Path) -> str:
        digest = xxhash.xxh3_128_hexdigest(b"")
        with scratch.open("rb") as file:
            if (
                scratch.stat().st_size
            ):  # mapping is twice as fast, and safe for a file that only we can change
                with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                    digest = xxhash.xxh3_128_hexdigest(content)
        self._keep(scratch, digest)
        return digest

    def _keep(self, scratch: Path, digest: str) -> None:
        scratch.chmod(0o400)
        scratch.replace(self._file(digest))

    def _touch(self, digest: str) -> bool:
        """Mark it as recently used, if it is there."""
        try:
            os.utime(self._file(digest))
        except FileNotFoundError:
            return False
        return True

    def listing(self) -> dict[str, Stored]:
        """Half-written ones too."""
        found = {}
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):
                found[path.name] = Stored((stat := path.stat()).st_size, stat.st_mtime)
        return found

    def remove(self, name: str, unused_since: float) -> None:
        with suppress(FileNotFoundError):
            if (path := self.folder / name).stat().st_mtime <= unused_since:
                path.unlink()


def trim(stores: Iterable[Blobs], max_bytes: int) -> bool:
    """Remove the least recently used files until the rest fit. Returns whether any had to go."""
    files, total, removed = [], 0, False
    for path in (path for store in stores for path in store.folder.iterdir()):
        with suppress(FileNotFoundError):
            files.append((path.stat(), path))
    for stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
        being_written = path.suffix == ".part" and time.time() - stat.st_mtime < 3600
        if total + stat.st_size > max_bytes and not being_written:
            path.unlink(missing_ok=True)
            removed = True
        else:
            total += stat.st_size
    return removed
