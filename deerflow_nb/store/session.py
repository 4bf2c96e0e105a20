"""One connection to Postgres, on which no statement waits for ever."""

import math
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from deerflow_nb.config.database import DatabaseConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.store import dialect

GRACE_SECONDS = 2  # for the server to report its own timeout


class Lost(Exception):
    """There is no connection, and a new one may do."""


class Session:
    def __init__(self, config: DatabaseConfig, schema: str) -> None:
        self._seconds, self._hung = config.timeout_seconds, False
        try:
            options: dict[str, Any] = conninfo_to_dict(config.url or "", password=config.password)
        except (psycopg.Error, UnicodeError):  # the text quotes the URL
            raise ConfigError(
                "database.url has an option or a % code that Postgres does not know. See docs/storage.md."
            ) from None
        usual = {"application_name": "deerflow-nb", "connect_timeout": math.ceil(min(self._seconds, 10))}
        options = {**usual, **options, "client_encoding": "utf8"}
        try:
            self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **options)
        except psycopg.OperationalError as error:
            raise Lost(reason(error)) from None
        self._deadline, self._closed = math.inf, threading.Event()
        threading.Thread(target=self._watch, name="deerflow-postgres", daemon=True).start()
        limit = round(self._seconds * 1000)
        # The server is to notice a machine that has vanished, and let go of its claims.
        self.run(
            f"SET search_path = {schema}; SET statement_timeout = {limit}; "
            f"SET idle_in_transaction_session_timeout = {limit * 2}; SET extra_float_digits = 3; "
            "SET default_transaction_isolation = 'read committed'; SET tcp_user_timeout = 60000; "
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
        )
        [self.identity] = self.run(
            "SELECT pid, backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"
        )

    def run(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        """The rows of the last statement, if there are several."""
        if self._connection.closed:
            raise Lost("the connection is closed")
        # Bound here, a parameter needs no type, as in SQLite. Bytes would double in size that way.
        kind = psycopg.Cursor if any(isinstance(item, bytes) for item in parameters) else psycopg.ClientCursor
        self._deadline = time.monotonic() + self._seconds + GRACE_SECONDS
        try:
            with kind(self._connection) as cursor:
                cursor.execute(dialect.translated(statement), [dialect.stored(item) for item in parameters])
                while cursor.nextset():
                    pass
                rows = cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            if self._connection.closed:
                self.close()
                raise Lost("it does not answer" if self._hung else reason(error)) from None
            raise
        finally:
            self._deadline = math.inf
        return [tuple(map(dialect.loaded, row)) for row in rows]

    def close(self) -> None:
        self._closed.set()
        self._connection.close()

    def _watch(self) -> None:
        """A frozen server keeps the connection open, so that no network timeout ever comes."""
        while not self._closed.wait(1):
            if time.monotonic() > self._deadline:
                self._hung = True
                with (
                    suppress(OSError, psycopg.Error),
                    socket.socket(fileno=socket.dup(self._connection.fileno())) as line,
                ):
                    line.shutdown(socket.SHUT_RDWR)


def reason(error: psycopg.Error) -> str:
    """Only the first line: the others quote the statement, with the user's data in it."""
    line = (error.diag.message_primary or str(error) or type(error).__name__).splitlines()[0]
    return " ".join(line.rpartition("failed: ")[2].removeprefix("FATAL:").split()).rstrip(".")
