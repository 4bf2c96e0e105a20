"""Blobs in the database, for other machines. The folder holds copies, which may go at any time."""

import time
from pathlib import Path

from deerflow_nb.errors import StoreError
from deerflow_nb.store.blobs import Blobs, Stored, digest_of
from deerflow_nb.store.database import Database

CHUNK_BYTES = 1 << 20  # each has a statement of its own, so that a large file holds up no run


class SharedBlobs(Blobs):
    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(folder)
        self._db = database

    def has(self, digest: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM stored_files WHERE digest = ? AND size >= 0", (digest,)))

    def path(self, digest: str) -> Path:
        if not super()._touch(digest) and self.has(digest):
            self._fetch(digest)
        return self._file(digest)

    def listing(self) -> dict[str, Stored]:
        rows = self._db.execute("SELECT digest, size, used FROM stored_files")
        return {digest: Stored(max(size, 0), used) for digest, size, used in rows}

    def remove(self, name: str, unused_since: float) -> None:
        with self._db.transaction():
            if self._db.execute(
                "DELETE FROM stored_files WHERE digest = ? AND used <= ? RETURNING 1", (name, unused_since)
            ):
                self._db.execute("DELETE FROM stored_chunks WHERE digest = ?", (name,))
                self._file(name).unlink(missing_ok=True)

    def send(self, source: Path, digest: str) -> bool:
        """False if the database had it already."""
        if self._touch(digest):
            return False
        self._db.execute(
            "INSERT INTO stored_files VALUES (?, -1, ?) ON CONFLICT (digest) DO UPDATE SET used = excluded.used",
            (digest, time.time()),
        )
        with source.open("rb") as file:
            for number, chunk in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
                self._db.execute(
                    "INSERT INTO stored_chunks VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    (digest, number, chunk),
                )
            self._db.execute("UPDATE stored_files SET size = ? WHERE digest = ?", (file.tell(), digest))
        return True

    def _keep(self, scratch: Path, digest: str) -> None:
        self.send(scratch, digest)
        super()._keep(scratch, digest)

    def _touch(self, digest: str) -> bool:
        statement = "UPDATE stored_files SET used = ? WHERE digest = ? AND size >= 0 RETURNING 1"
        return bool(self._db.execute(statement, (time.time(), digest)))

    def _fetch(self, digest: str) -> None:
        with self.scratch() as scratch:
            with scratch.open("wb") as file:
                number = 0
                while rows := self._db.execute(
                    "SELECT content FROM stored_chunks WHERE digest = ? AND seq = ?", (digest, number)
                ):
                    file.write(rows[0][0])
                    number += 1
            if digest_of(scratch) != digest:
                self.remove(digest, time.time())  # or no later run could store it again
                raise StoreError(f"The database's copy of the file {digest} was damaged. Run the cell again.")
            super()._keep(scratch, digest)
