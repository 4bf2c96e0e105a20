"""Which run each row of a batch has, so that the batch can go on where it stopped."""

from deerflow_nb.store.database import Database


class BatchRecord:
    def __init__(self, database: Database, batch: str) -> None:
        self._db, self._batch = database, batch

    def begin(self, resume: bool | None) -> dict[tuple[int, str], str]:
        """The runs to take up, by position and request. With None, only those of a batch that was cut short."""
        with self._db.transaction():
            opened = self._db.execute(
                "INSERT INTO open_batches VALUES (?) ON CONFLICT DO NOTHING RETURNING batch", (self._batch,)
            )
            if resume is False or (resume is None and opened):
                self._db.execute("DELETE FROM batch_rows WHERE batch = ?", (self._batch,))
            rows = self._db.execute(
                "SELECT position, request, run FROM batch_rows JOIN runs ON runs.id = run WHERE batch = ?",
                (self._batch,),
            )
        return {(position, request): run for position, request, run in rows}

    def put(self, position: int, request: str, run: str) -> None:
        self._db.execute(
            "INSERT INTO batch_rows VALUES (?, ?, ?, ?) ON CONFLICT (batch, position) "
            "DO UPDATE SET request = excluded.request, run = excluded.run",
            (self._batch, position, request, run),
        )

    def end(self) -> None:
        self._db.execute("DELETE FROM open_batches WHERE batch = ?", (self._batch,))
