"""Queueing what is due and starting it. Any number of schedulers may share a store."""

import logging
import platform
import threading
import time
from collections.abc import Callable
from pathlib import Path

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door import timetable
from deerflow_nb.door.scheduled import spent
from deerflow_nb.events import Ending
from deerflow_nb.schedules.child import Child
from deerflow_nb.store.home import Store
from deerflow_nb.store.schedules import PRESENCE, Firing, Schedule, Schedules

POLL_SECONDS, RETRY_SECONDS = 1.0, 5.0
LATE_SECONDS = 60  # later than this, a firing is a catch-up
# As in cron: a clock set back by less must not repeat anything, and one set back by more was wrong before.
CORRECTION_SECONDS = 3 * 3600


def queue_due(books: Schedules, now: float) -> None:
    for schedule in books.out_of_date(now, now + CORRECTION_SECONDS):
        cron, zone, due = schedule.job.cron, schedule.job.timezone, schedule.next_at
        assert due is not None
        following = timetable.next_time(cron, zone, now) if cron else None
        if due > now:
            books.advance(schedule, now, following or due, None, "schedule")
            continue
        if cron and now - due > LATE_SECONDS:  # the latest missed time stands for them all
            due = max(due, timetable.last_time(cron, zone, now))
        books.advance(schedule, now, following, due, "catch-up" if now - due > LATE_SECONDS else "schedule")


class Scheduler:
    """A schedule's claim is held while its firing runs, so a running firing without one was cut off."""

    def __init__(
        self, client: DeerFlowClient, log: logging.Logger | None = None, in_server: bool = False
    ) -> None:
        self._client, self._in_server = client, in_server
        self._log = log or logging.getLogger("deerflow_nb.schedules")
        self._children: dict[Child, Callable[[], None]] = {}  # each with what releases its claim
        self._wake, self._stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._serve, name="deerflow-schedules", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Blocks until the firings under way have been stopped, and that is recorded."""
        self._stopping = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def see_through(self, firing_id: str) -> None:
        """Block until this one firing has ended, and run it here unless another scheduler is first."""
        store = self._client.store
        try:
            while (firing := Schedules(store.database).firing(firing_id)) and firing.is_open:
                self._reap(store)
                self._attend(store, firing, anywhere=True)
                self._rest(POLL_SECONDS if self._children else 0.2)
        finally:
            self._stop_children(store)

    def tick(self, store: Store) -> None:
        books = Schedules(store.database)
        self._reap(store)
        for firing in books.open_firings():  # one that was cut off must not have the next skipped
            if firing.status == "running":
                self._attend(store, firing)
        queue_due(books, time.time())
        queued = [firing for firing in books.open_firings() if firing.status == "queued"]
        at_once = self._client.config.settings.schedules.at_once if queued else 0
        for firing in queued:
            if len(self._children) < at_once:
                self._attend(store, firing)

    def _serve(self) -> None:
        store, presence, trouble = None, None, ""
        while not self._stopping:
            try:
                if not store and self._in_server and not self._client.config.settings.schedules.in_server:
                    return
                if not store or (not self._children and store is not self._client.store):
                    if presence:  # the settings now name another store
                        presence.release()
                    store, presence = self._client.store, None
                if not (presence and presence.is_locked):
                    presence = store.claim(PRESENCE)
                self.tick(store)
                trouble = ""
            except Exception as error:  # the settings may be mended, and the store may come back
                if trouble != (trouble := f"{type(error).__name__}: {error}"):
                    self._log.warning("Schedules are held up. %s", trouble)
            self._rest(RETRY_SECONDS if trouble else POLL_SECONDS)
        try:
            if store:
                self._stop_children(store)
        finally:
            if presence:
                presence.release()

    def _rest(self, seconds: float) -> None:
        self._wake.wait(seconds)
        self._wake.clear()

    def _attend(self, store: Store, firing: Firing, anywhere: bool = False) -> None:
        """Start a queued firing, or close a running one whose scheduler is gone."""
        books = Schedules(store.database)
        if any(child.firing.schedule == firing.schedule for child in self._children):
            return
        if not (schedule := books.get(firing.schedule)):
            return
        if firing.status == "queued" and not (anywhere or _is_for_this_machine(schedule)):
            return
        if not (claim := store.claim(f"schedule {schedule.id}")):
            return
        child = None
        try:
            if firing.status == "running":
                self._end(store, firing, "stopped", "Its scheduler was killed, or lost the store.")
            elif books.begin(firing.id):
                self._log.info("Schedule `%s` started.", schedule.name)
                child = Child(schedule, firing, self._wake.set)
                self._children[child] = claim.release
        except OSError as error:
            self._end(store, firing, "failed", f"Cannot start in {schedule.folder}: {error.strerror}.")
        finally:
            if not child:
                claim.release()

    def _reap(self, store: Store) -> None:
        for child in list(self._children):
            if child.is_alive():
                if child.is_overdue():
                    child.kill("limit", "It was stuck beyond its time budget, and was ended.")
                elif not ((now := Schedules(store.database).firing(child.firing.id)) and now.is_open):
                    child.stop("The schedule was deleted.")
            else:
                self._end(store, child.firing, *child.ending())
                child.close()
                self._children.pop(child)()

    def _stop_children(self, store: Store) -> None:
        for child in self._children:
            child.stop("Its scheduler was shut down.")
        for child in self._children:
            child.wait()
        self._reap(store)

    def _end(self, store: Store, firing: Firing, status: Ending, error: str) -> None:
        """`status` and `error` count only if the firing's own process did not say how it ended."""
        books = Schedules(store.database)
        if not (latest := books.firing(firing.id)) or not latest.is_open:
            return
        outcome, usage = latest.outcome, spent(store, latest.outcome.runs)
        outcome.cost, outcome.tokens = usage.cost, usage.total_tokens
        if outcome.ending:
            status = outcome.ending
        else:
            outcome.error = error
        books.end(firing, status, outcome, self._client.config.settings.schedules.pause_after)
        if schedule := books.get(firing.schedule):
            said = outcome.error or next(iter(outcome.reports), "")
            self._log.info("Schedule `%s`: %s. %s", schedule.name, status, said)


def _is_for_this_machine(schedule: Schedule) -> bool:
    """On the machine that made it, a missing folder is a failure to record. Elsewhere it is another's job."""
    return schedule.job.host == platform.node() or Path(schedule.folder).is_dir()
