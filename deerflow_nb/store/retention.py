"""Which threads and runs may go. This only reads."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from deerflow_nb import events as ev
from deerflow_nb.config.database import StorageConfig
from deerflow_nb.store.blobs import Stored
from deerflow_nb.store.home import Store
from deerflow_nb.store.usage import Summary, kept_runs

DAY = 86_400
MACHINE_MADE = {ev.BATCH, ev.EVALUATION, ev.SCHEDULE, ev.WORKFLOW}  # their threads are nobody's conversation


class _Run(NamedTuple):
    thread: str
    question: str
    status: str
    started: float


def live_runs(store: Store) -> set[str]:
    running = store.database.execute("SELECT id FROM runs WHERE status = 'running'")
    return {run for (run,) in running if store.is_claimed(f"run {run}")}


class Retention:
    """`asked_before`: the user has asked that conversations last used before this time go too."""

    def __init__(self, store: Store, summaries: Mapping[str, Summary], asked_before: float = 0) -> None:
        self._store, self._summaries, self._asked_before = store, summaries, asked_before
        execute = store.database.execute
        rows = execute("SELECT id, thread, question, status, started FROM runs ORDER BY started DESC")
        self.runs = {run: _Run(*rest) for run, *rest in rows if run in summaries}
        self._turns: dict[str, set[str]] = {}
        for thread, run in execute("SELECT thread, run FROM turns"):
            self._turns.setdefault(thread, set()).add(run)
        self._live = live_runs(store)
        self.updated: dict[str, float] = {}
        self._asked: set[str] = set()
        self._traces: set[str] = set()  # threads that go when their runs do
        for thread, notebook, updated in execute("SELECT id, notebook, updated FROM threads"):
            self.updated[thread] = updated
            if updated < asked_before and not self._in_use(thread):
                self._asked.add(thread)
            elif not notebook and self._is_a_trace(thread):
                self._traces.add(thread)
        self._needs = {run: summaries[run].names & self.runs.keys() for run in self.runs}
        for run, about in self.runs.items():
            self._needs.get(summaries[run].parent, set()).add(run)
            if about.thread in self._traces:
                self._needs[run] |= self._turns[about.thread]
        self.kept: set[str] = set()

    def _in_use(self, thread: str) -> bool:
        folder = f"folder {self._store.thread_folder(thread).name}"
        return bool(self._turns.get(thread, set()) & self._live) or self._store.local_claims.is_taken(folder)

    def _is_a_trace(self, thread: str) -> bool:
        """Not if it replayed another thread's run, as a notebook's batch may do again."""
        return thread in self._turns and all(
            run in self.runs
            and self.runs[run].thread == thread
            and self._summaries[run].origin in MACHINE_MADE
            for run in self._turns[thread]
        )

    def decide(self, settings: StorageConfig, blobs: Mapping[str, Stored]) -> None:
        now, counted = time.time(), set[str]()

        def size_of(runs: Iterable[str]) -> int:
            size = 0
            for summary in (self._summaries[run] for run in runs):
                size += summary.size + sum(
                    blobs[name].size for name in summary.names - counted if name in blobs
                )
                counted.update(summary.names)
            return size

        size_of(self.keep(self._protected()))  # takes none of the room
        room, oldest = (
            settings.traces_mb * 1_000_000,
            max(now - settings.traces_days * DAY, self._asked_before),
        )
        for run, about in self.runs.items():  # newest first
            if about.started < oldest:
                break
            room -= size_of(self._with_needs([run]))
            if room < 0 and about.started < now - DAY:  # a newer one may still be in someone's hands
                break
            self.keep([run])

    def _protected(self) -> set[str]:
        lasting = self._turns.keys() - self._asked - self._traces
        turns = {run for thread in lasting for run in self._turns[thread]}
        delivered = {
            run
            for run, about in self.runs.items()
            if self._summaries[run].delivered and about.started >= self._asked_before
        }
        # A cell whose last try did not complete replays the one before.
        tried = {
            self.runs[run].question
            for run in turns & self.runs.keys()
            if self.runs[run].status != "completed"
        }
        latest = {
            (about.thread, about.question): run
            for run, about in reversed(self.runs.items())
            if about.question in tried and about.status == "completed" and about.thread in lasting
        }
        return turns | delivered | set(latest.values()) | self._live | kept_runs(self._store.database)

    def _with_needs(self, runs: Iterable[str]) -> set[str]:
        """Less those that are kept already."""
        found, waiting = set(), list(runs)
        while waiting:
            if (run := waiting.pop()) in self.runs and run not in self.kept and run not in found:
                found.add(run)
                waiting += self._needs[run]
        return found

    def keep(self, runs: Iterable[str]) -> set[str]:
        self.kept |= (added := self._with_needs(runs))
        return added

    def threads_to_go(self) -> set[str]:
        return self._asked | {thread for thread in self._traces if not self._turns[thread] & self.kept}
