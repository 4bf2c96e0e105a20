"""The store's database in Postgres: a schema for each owner, and a connection that mends itself.

Every write is in a transaction. One that a lost connection cut off is made again, provided that its
statements give what they gave before; if it was cut off while committing, the server says whether it did.
"""

import hashlib
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import psycopg

from deerflow_nb.config.database import DatabaseConfig, shown_url
from deerflow_nb.errors import StoreError
from deerflow_nb.store.database import migration, versions_after
from deerflow_nb.store.dialect import with_postgres_types
from deerflow_nb.store.session import Lost, Session, reason

T = TypeVar("T")

RETRY_SECONDS = 0.2
REST_SECONDS = 3  # after a failed attempt, so that each caller in a queue does not wait in turn
_FIXES = {
    "23505": "Another process may have taken this work over.",
    "42501": "Ask its admin for a schema of your own (docs/storage.md), or check database.owner.",
    "53100": "The server's disk is full. Free some space there (`deerflow-nb clean` may help).",
    "57014": "Try again, or raise database.timeout_seconds.",
}


def schema_of(owner: str) -> str:
    """Needs no quoting, fits in 63 bytes, and is no other owner's."""
    if re.fullmatch("[a-z0-9_]{1,50}", owner):
        return f"deerflow_{owner}"
    return f"deerflowx_{hashlib.sha256(owner.encode(errors='surrogatepass')).hexdigest()[:40]}"


@dataclass
class _Transaction:
    done: list[tuple[str, Sequence[object], list[Any]]] = field(default_factory=list)
    session: Session | None = None  # the one in which it is open
    id: str = ""
    committing: bool = False
    failure: StoreError | None = None


@dataclass(eq=False)
class _Claim:
    database: "Postgres"
    key: int

    @property
    def is_locked(self) -> bool:
        return self.database.holds(self)

    def release(self) -> None:
        self.database.release(self)


class Postgres:
    """Both a `Database` and its `Claims`, which are the session's advisory locks."""

    def __init__(self, config: DatabaseConfig, owner: str) -> None:
        self._config, self.schema, self._place = config, schema_of(owner), shown_url(config.url or "")
        self._lock = threading.RLock()
        self._transaction: _Transaction | None = None
        self._claims: dict[int, _Claim] = {}
        self._session: Session | None = None
        self._earlier: tuple[object, ...] = ()  # the last session that may have held anything
        self._outage: tuple[float, StoreError] | None = None
        self._migrate()

    def execute(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            if not self._transaction and statement.lstrip().startswith("SELECT"):
                return self._attempt(lambda session: session.run(statement, parameters))
            if not (open_ := self._transaction):
                with self.transaction():
                    return self.execute(statement, parameters)
            rows = self._attempt(lambda session: self._within(open_, session).run(statement, parameters))
            open_.done.append((statement, parameters, list(rows)))
            return rows

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._transaction:
                yield
                return
            self._transaction = open_ = _Transaction()
            try:
                yield
                if open_.session:
                    self._attempt(lambda session: self._commit(open_, session))
            except BaseException:
                if open_.session is self._session:
                    self._tidy("ROLLBACK")
                raise
            finally:
                self._transaction = None

    def settle(self) -> None:
        """A commit is on the server's disk already."""

    def take(self, name: str) -> _Claim | None:
        key = self._key(f"claim {name}")
        with self._lock:
            if key in self._claims or not self._attempt(lambda session: _try_lock(session, key)):
                return None
            return self._claims.setdefault(key, _Claim(self, key))

    def is_taken(self, name: str) -> bool:
        return bool(
            self.execute(
                "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database "
                "WHERE datname = current_database() AND locktype = 'advisory' AND granted "
                "AND objsubid = 1 AND classid = ? AND objid = ?",
                divmod(self._key(f"claim {name}"), 2**32),
            )
        )

    def holds(self, claim: _Claim) -> bool:
        with self._lock:
            self.execute("SELECT 1")
            return self._claims.get(claim.key) is claim

    def release(self, claim: _Claim) -> None:
        with self._lock:
            if self._claims.get(claim.key) is claim:
                del self._claims[claim.key]
                self._tidy(f"SELECT pg_advisory_unlock({claim.key})")

    def _key(self, name: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{self.schema} {name}".encode()).digest()[:8]) >> 1

    def _tidy(self, statement: str) -> None:
        """For what the end of the session does just as well."""
        try:
            if self._session:
                self._session.run(statement)
        except (Lost, psycopg.Error):
            self._disconnect()

    def _within(self, open_: _Transaction, session: Session) -> Session:
        if open_.failure:
            raise open_.failure
        if open_.session is not session:
            open_.session, open_.committing = session, False
            [(_, open_.id)] = session.run(
                f"BEGIN; SELECT pg_advisory_xact_lock({self._key('writing')}), pg_current_xact_id()::text"
            )
            if any(session.run(statement, given) != rows for statement, given, rows in open_.done):
                raise StoreError(f"The connection to {self._place} broke during a change. Try again.")
        return session

    def _commit(self, open_: _Transaction, session: Session) -> None:
        if open_.committing:
            [(status,)] = session.run("SELECT pg_xact_status(?::xid8)", (open_.id,))
            if status == "in progress":
                raise Lost("its earlier session has not ended")
            if status == "committed":
                return
        self._within(open_, session)
        open_.committing = True
        session.run("COMMIT")

    def _attempt(self, work: Callable[[Session], T]) -> T:
        try:
            return self._persist(work)
        except StoreError as error:
            if self._transaction:  # even if the caller goes on, it must not commit
                self._transaction.failure = error
            raise

    def _persist(self, work: Callable[[Session], T]) -> T:
        if self._outage and time.monotonic() < self._outage[0]:
            raise self._outage[1].with_traceback(None)
        patience = self._config.timeout_seconds if self._earlier and not self._outage else 0
        deadline = None
        while True:
            try:
                result = work(self._session or self._connect())
                self._outage = None
                return result
            except psycopg.Error as error:
                fix = _FIXES.get(error.sqlstate or "", "Check the server, and `database:` in deerflow.yaml.")
                raise StoreError(f"Cannot use {self._place}: {reason(error)}. {fix}") from None
            except Lost as lost:
                self._disconnect()
                if deadline is None:
                    deadline = time.monotonic() + patience
                    if patience:
                        continue
                if time.monotonic() >= deadline:
                    fix = "Check the server, and `database:` in deerflow.yaml."
                    if self._earlier:
                        fix = "What was stored is kept. When the server is back, `resume` goes on with a run."
                    failure = StoreError(f"Cannot reach the database {self._place}: {lost}. {fix}")
                    self._outage = time.monotonic() + REST_SECONDS, failure
                    raise failure from None
                time.sleep(RETRY_SECONDS)

    def _connect(self) -> Session:
        session = Session(self._config, self.schema)
        try:
            # If only the network broke, our own earlier session still has the locks.
            if self._earlier and session.run(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND backend_start = ?",
                self._earlier,
            ):
                raise Lost("its earlier session has not ended")
            self._earlier = session.identity
            self._claims = {key: claim for key, claim in self._claims.items() if _try_lock(session, key)}
        except BaseException:
            session.close()
            raise
        self._session = session
        return session

    def _disconnect(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def _migrate(self) -> None:
        try:
            with self.transaction():
                mine = self.execute(
                    "SELECT pg_has_role(nspowner, 'USAGE') FROM pg_namespace WHERE nspname = ?",
                    (self.schema,),
                )
                if not mine:
                    self.execute(f"CREATE SCHEMA {self.schema}")
                elif not mine[0][0]:  # its owner could read whatever went in
                    raise StoreError(
                        f"The schema {self.schema} in {self._place} belongs to another role. "
                        "Set database.owner to a name of your own."
                    )
                self.execute("CREATE TABLE IF NOT EXISTS store_versions (version INTEGER PRIMARY KEY)")
                [(version,)] = self.execute("SELECT coalesce(max(version), 0) FROM store_versions")
                for number in versions_after(version, self._place):
                    for statement in migration(number):
                        self.execute(with_postgres_types(statement))
                    self.execute("INSERT INTO store_versions VALUES (?)", (number,))
        except StoreError:
            self._disconnect()
            raise


def _try_lock(session: Session, key: int) -> bool:
    return bool(session.run(f"SELECT pg_try_advisory_lock({key})")[0][0])
