"""Run logs: append an event durably, fold it into the state, and tell whoever is watching."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from weakref import WeakValueDictionary

import msgspec
import xxhash
from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.state import RunState
from deerflow_nb.store.database import Database

RUNS_AT_ONCE = 500  # in one query


def question_key(prompt: str) -> str:
    return xxhash.xxh3_128_hexdigest(prompt.strip().encode(errors="replace"))


class RunLog:
    """The one writer of a run."""

    def __init__(self, database: Database, state: RunState, secrets: Secrets) -> None:
        self._db = database
        self.secrets = secrets
        self.state = state
        self.watchers: list[Callable[[ev.Event], None]] = []

    def emit(self, event: ev.Event) -> None:
        if not isinstance(event, ev.Transient):
            # The state folds what was stored, so requests and views are as free of keys as the log is.
            body = _encoded(event, self.secrets)
            event = ev.decode(body)
            row = (self.state.id, len(self.state.events), body.decode())
            if isinstance(event, ev.RunFinished | ev.RunResumed):
                status = event.status if isinstance(event, ev.RunFinished) else "running"
                with self._db.transaction():
                    self._db.execute("INSERT INTO events VALUES (?, ?, ?)", row)
                    self._db.execute("UPDATE runs SET status = ? WHERE id = ?", (status, self.state.id))
            else:
                self._db.execute("INSERT INTO events VALUES (?, ?, ?)", row)
        self.show(event)

    def show(self, event: ev.Event) -> None:
        self.state.apply(event)
        for watcher in list(self.watchers):
            watcher(event)


def _encoded(event: ev.Event, secrets: Secrets) -> bytes:
    try:
        return secrets.hide_in_json(ev.encode(event))
    except UnicodeEncodeError:  # half of a surrogate pair, which data and models both produce
        text = json.dumps(msgspec.to_builtins(event), ensure_ascii=False)
        return secrets.hide_in_json(text.encode(errors="replace"))


class Logs:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._in_use: WeakValueDictionary[tuple[str, int, int], RunState] = WeakValueDictionary()
        self._latest: tuple[RunState, ...] = ()  # keeps one thread's in use between its turns

    def create(self, run_id: str, start: ev.RunStarted, secrets: Secrets) -> RunLog:
        state = RunState.fold(run_id, [ev.decode(_encoded(start, secrets))])
        self.add(state)
        return RunLog(self._db, state, secrets)

    def add(self, state: RunState) -> None:
        start = state.start
        with self._db.transaction():
            self._db.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?)",
                (state.id, start.thread, question_key(start.prompt), state.status, start.at),
            )
            for number, event in enumerate(state.events):
                body = ev.encode(event).decode()
                self._db.execute("INSERT INTO events VALUES (?, ?, ?)", (state.id, number, body))

    def reopen(self, run_id: str, secrets: Secrets) -> RunLog:
        return RunLog(self._db, self.load(run_id), secrets)

    def load(self, run_id: str) -> RunState:
        rows = self._db.execute("SELECT body FROM events WHERE run = ? ORDER BY seq", (run_id,))
        if not rows:
            raise StoreError(f"There is no run `{run_id}`. `threads` lists what is stored.")
        start, *rest = (ev.decode(body) for (body,) in rows)
        assert isinstance(start, ev.RunStarted)
        # Each turn names all those before it, and one copy of a name is enough.
        start = replace(start, history=tuple(map(sys.intern, start.history)))
        return RunState.fold(run_id, [start, *rest])

    def earlier(self, run_ids: Sequence[str]) -> list[RunState]:
        """States to read and never to change. The turns of a thread share them, so each log is folded once.

        Its length tells whether a log is as it was: any process may add to it, or take recalled memory out.
        """
        lengths: dict[str, tuple[int, int]] = {}
        for first in range(0, len(run_ids), RUNS_AT_ONCE):
            some = run_ids[first : first + RUNS_AT_ONCE]
            rows = self._db.execute(
                "SELECT run, count(*), sum(length(body)) FROM events "
                f"WHERE run IN ({', '.join('?' * len(some))}) GROUP BY run",
                some,
            )
            lengths |= {run_id: (events, chars) for run_id, events, chars in rows}
        keys = ((run_id, *lengths.get(run_id, (0, 0))) for run_id in run_ids)
        states = [self._in_use.get(key) or self._in_use.setdefault(key, self.load(key[0])) for key in keys]
        self._latest = tuple(states) or self._latest
        return states

    def status(self, run_id: str) -> str | None:
        rows = self._db.execute("SELECT status FROM runs WHERE id = ?", (run_id,))
        return rows[0][0] if rows else None

    def unfinished(self, folder: str) -> list[str]:
        """Each thread's latest turn in this folder, where that did not complete; newest first."""
        rows = self._db.execute(
            "SELECT run FROM turns JOIN threads ON threads.id = turns.thread JOIN runs ON runs.id = run "
            "WHERE folder = ? AND status != 'completed' "
            "AND at = (SELECT max(at) FROM turns AS others WHERE others.thread = turns.thread) ORDER BY at DESC",
            (folder,),
        )
        return [run_id for (run_id,) in rows if (start := self._start(run_id)) and start.resumable]

    def forget(self, texts: Sequence[str] | None, person: str = "") -> None:
        """Take out of this person's logs each recall that held one of these; with None, all recalls."""
        if texts is not None and not texts:
            return
        rows = self._db.execute(
            """SELECT run, seq, body FROM events WHERE body LIKE '%"Recalled"%' OR body LIKE '%"reason":"memory"%'"""
        )
        recalls = [(run, seq, ev.decode(body)) for run, seq, body in rows]
        runs = {
            run
            for run, _, event in recalls
            if isinstance(event, ev.Recalled)
            and (texts is None or any(t in line for t in texts for line in event.lines))
        }
        runs = {run for run in runs if (start := self._start(run)) and start.person == person}
        with self._db.transaction():
            for run, seq, event in recalls:
                if run in runs and (blank := ev.without_memory(event)) is not event:
                    body = ev.encode(blank).decode()
                    self._db.execute("UPDATE events SET body = ? WHERE run = ? AND seq = ?", (body, run, seq))
        self._db.settle()

    def _start(self, run_id: str) -> ev.RunStarted | None:
        rows = self._db.execute("SELECT body FROM events WHERE run = ? AND seq = 0", (run_id,))
        return msgspec.json.decode(rows[0][0], type=ev.RunStarted) if rows else None

    def starts(self, prompt: str) -> Iterable[tuple[str, ev.RunStarted]]:
        """How each completed run of this question began, newest first."""
        rows = self._db.execute(
            "SELECT id, body FROM runs JOIN events ON run = id AND seq = 0 "
            "WHERE question = ? AND status = 'completed' ORDER BY started DESC",
            (question_key(prompt),),
        )
        return ((run_id, msgspec.json.decode(body, type=ev.RunStarted)) for run_id, body in rows)
