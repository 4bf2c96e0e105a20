"""How one process reaches a run that lives in another."""

from collections.abc import Collection
from typing import NamedTuple

from deerflow_nb.store.database import Database

STOP = ""  # in place of a question


class Command(NamedTuple):
    run: str
    question: str = STOP
    reply: str | None = None


class Commands:
    def __init__(self, database: Database) -> None:
        self._db = database

    def send(self, command: Command) -> None:
        """Of two answers to one question, the first counts."""
        self._db.execute("INSERT INTO commands VALUES (?, ?, ?) ON CONFLICT DO NOTHING", command)

    def take(self, runs: Collection[str]) -> list[Command]:
        # The table is nearly always empty, and reading it takes no write lock.
        waiting = [Command(*row) for row in self._db.execute("SELECT run, question, reply FROM commands")]
        taken = [command for command in waiting if command.run in runs]
        for command in taken:
            self._db.execute("DELETE FROM commands WHERE run = ? AND question = ?", command[:2])
        return taken
