"""Where the outputs of workflow nodes are kept, by a digest of all that went into them."""

import time

from deerflow_nb.store.database import Database


class NodeCache:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, name: str, max_age: float | None) -> str | None:
        """By the age that is asked for now, so that a shortened expiry holds at once."""
        oldest = time.time() - max_age if max_age else 0.0
        rows = self._db.execute("SELECT blob FROM node_cache WHERE name = ? AND stored > ?", (name, oldest))
        return rows[0][0] if rows else None

    def put(self, name: str, blob: str, max_age: float | None) -> None:
        now = time.time()
        self._db.execute(
            "INSERT INTO node_cache VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE "
            "SET blob = excluded.blob, stored = excluded.stored, expires = excluded.expires",
            (name, blob, now, now + max_age if max_age else None),
        )

    def drop_expired(self) -> None:
        self._db.execute("DELETE FROM node_cache WHERE expires < ?", (time.time(),))
