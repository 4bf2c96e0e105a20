"""What one bot has heard in its chats, and which thread each conversation is."""

import time

from deerflow_nb.store.database import Database
from deerflow_nb.store.threads import new_id

KEPT_SECONDS = 7 * 86_400  # longer than any platform goes on redelivering


class Chats:
    def __init__(self, database: Database, account: str) -> None:
        self._db, self._account = database, account

    def is_new(self, message: str, person: str, place: str) -> bool:
        """True once for each message, which is pending from then on."""
        now = time.time()
        self._db.execute("DELETE FROM chat_messages WHERE received < ?", (now - KEPT_SECONDS,))
        return bool(
            self._db.execute(
                "INSERT INTO chat_messages (account, id, person, received, pending) VALUES (?, ?, ?, ?, ?) "
                "ON CONFLICT (account, id) DO NOTHING RETURNING id",
                (self._account, message, person, now, place),
            )
        )

    def note(self, message: str, progress: str, run: str = "") -> None:
        self._db.execute(
            "UPDATE chat_messages SET progress = ?, run = ? WHERE account = ? AND id = ?",
            (progress, run, self._account, message),
        )

    def settle(self, message: str) -> None:
        self._db.execute(
            "UPDATE chat_messages SET pending = '' WHERE account = ? AND id = ?", (self._account, message)
        )

    def pending(self) -> list[tuple[str, str, str]]:
        """Each message's id and place, and the id of its progress message if it has one."""
        return self._db.execute(
            "SELECT id, pending, progress FROM chat_messages WHERE account = ? AND pending != '' "
            "ORDER BY received",
            (self._account,),
        )

    def runs_since(self, person: str, since: float) -> int:
        [(count,)] = self._db.execute(
            "SELECT COUNT(*) FROM chat_messages WHERE person = ? AND received > ? AND run != ''",
            (person, since),
        )
        return int(count)

    def thread(self, conversation: str) -> str:
        [(thread,)] = self._db.execute(
            "INSERT INTO chat_threads VALUES (?, ?, ?) ON CONFLICT (account, conversation) "
            "DO UPDATE SET thread = chat_threads.thread RETURNING thread",
            (self._account, conversation, new_id()),
        )
        return str(thread)

    def start_over(self, conversation: str) -> None:
        self._db.execute(
            "DELETE FROM chat_threads WHERE account = ? AND conversation = ?", (self._account, conversation)
        )
