"""Exactly once: across schedulers, kills and clocks. A shell script stands in for the work of a firing."""

import subprocess
import sys
import time
from collections import Counter
from datetime import datetime

import psutil
import pytest
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.schedules import child
from deerflow_nb.schedules.scheduler import Scheduler, queue_due
from deerflow_nb.store.schedules import Outcome, Schedules

HOUR, DAY = 3600, 86400
YEARLY = "0 0 29 2 *"
SERVE = """
import sys
from deerflow_nb import DeerFlowClient
from deerflow_nb.schedules import child, scheduler

child.COMMAND = ("sh", "-c", sys.argv[1])
scheduler.Scheduler(DeerFlowClient()).start()
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture
def client(project):
    return DeerFlowClient()


@pytest.fixture
def books(client):
    return Schedules(client.store.database)


@pytest.fixture
def serve(project):
    """Starts schedulers in processes of their own."""
    started = []

    def start(script, count=1):
        command = [sys.executable, "-c", SERVE, script]
        new = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(count)]
        started.extend(new)
        assert all(process.stdout.readline() == b"ready\n" for process in new)
        return new

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def here(client, monkeypatch):
    """A scheduler that the test turns by hand."""
    scheduler = Scheduler(client)

    def tick(script, then=lambda: True):
        monkeypatch.setattr(child, "COMMAND", ("sh", "-c", script))
        until(lambda: scheduler.tick(client.store) or then())

    yield tick
    scheduler._stop_children(client.store)


def make_due(client):
    client.store.database.execute("UPDATE schedules SET next_at = ?", (time.time(),))


def statuses(client, name):
    return [firing["status"] for firing in client.schedule_history(name)["firings"]][::-1]


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def test_two_schedulers_fire_100_due_jobs_once_each(client, books, serve, project):
    for number in range(100):
        client.create_schedule("Hello", cron=YEARLY, name=f"job {number}")
    # Neither can finish before both have begun, so both take part.
    gate = "touch $PPID.began; until [ $(ls *.began | wc -l) = 2 ]; do sleep 0.05; done"
    schedulers = serve(f"echo $0 $PPID >> fired; {gate}", 2)
    make_due(client)
    until(lambda: len(lines(project / "fired")) >= 100 and not books.open_firings())
    firings = [firing.id for schedule in books.every() for firing in books.history(schedule.id, 9)]
    fired = [line.split() for line in lines(project / "fired")]
    assert len(firings) == 100
    assert Counter(firing for firing, _ in fired) == Counter(firings)
    assert {int(pid) for _, pid in fired} == {process.pid for process in schedulers}


def test_after_a_kill_the_cut_firing_is_not_repeated_and_the_queued_one_is_not_lost(
    client, books, serve, project
):
    for name in "abc":
        client.create_schedule("Hello", cron=YEARLY, name=name)
        client.run_schedule_now(name)
    assert not client.list_schedules()["scheduler_running"]
    [first] = serve("echo $0 >> fired; cat")
    until(lambda: len(lines(project / "fired")) == 2)
    assert [statuses(client, name) for name in "abc"] == [["running"], ["running"], ["queued"]]
    assert client.list_schedules()["scheduler_running"]
    first.kill()
    serve("echo $0 >> fired")
    until(lambda: not books.open_firings())
    assert len(lines(project / "fired")) == len(set(lines(project / "fired"))) == 3
    cut = client.get_schedule("a")["last"]
    assert cut["status"] == "stopped" and "killed" in cut["error"]


class Clock:
    """Shows the store one time after another, and finishes whatever is queued."""

    def __init__(self, client, books, **when):
        self.books, self.id = books, client.create_schedule("Hello", timezone="UTC", **when)["id"]
        self.first = books.get(self.id).next_at

    def show(self, *offsets):
        fired = []
        for offset in offsets:
            queue_due(self.books, self.first + offset)
            for firing in self.books.open_firings():
                assert self.books.begin(firing.id) and not self.books.begin(firing.id)
                self.books.end(firing, "completed", Outcome(), 3)
                fired.append((firing.due - self.first, firing.cause))
        return fired


def test_missed_times_are_caught_up_once(client, books):
    clock = Clock(client, books, cron="@hourly")
    assert clock.show(-1, 0, 1) == [(0, "schedule")]
    assert clock.show(30 * DAY + 600, 30 * DAY + 601) == [(30 * DAY, "catch-up")]
    assert clock.show(30 * DAY + HOUR) == [(30 * DAY + HOUR, "schedule")]


@pytest.mark.parametrize("back", [1, 8])
def test_a_clock_that_is_set_back_repeats_nothing(client, books, back):
    clock = Clock(client, books, cron="@hourly")
    assert len(clock.show(*range(0, 10 * HOUR, HOUR))) == 10
    assert clock.show(*range((9 - back) * HOUR - 600, 10 * HOUR + 1, 600)) == [(10 * HOUR, "schedule")]


def test_a_clock_that_was_years_ahead_does_not_silence_a_schedule(client, books):
    clock = Clock(client, books, cron="@daily")
    assert clock.show(3000 * DAY + HOUR) == [(3000 * DAY, "catch-up")]
    assert clock.show(-60, 0, DAY) == [(0, "schedule"), (DAY, "schedule")]


def test_two_machines_whose_clocks_disagree_fire_no_time_twice(client, books):
    clock = Clock(client, books, cron="@hourly")
    fired = clock.show(*(at + skew for at in range(0, DAY, 900) for skew in (0, 5 * HOUR)))
    assert len(fired) == len({due for due, _ in fired}) >= 24


def test_a_single_time_fires_once_whatever_the_clock_does(client, books):
    clock = Clock(client, books, at="2099-01-01 09:00")
    assert clock.show(-1, DAY, -DAY, 0, DAY) == [(0, "catch-up")]
    assert client.get_schedule(clock.id)["status"] == "finished"
    client.create_schedule("Hello", at="2099-01-01 09:00", timezone="UTC")  # Run All
    assert client.get_schedule(clock.id)["status"] == "finished"


def test_a_stale_view_of_a_schedule_queues_nothing(client, books):
    seen = books.get(client.create_schedule("Hello", cron="@daily")["id"])
    for due in (seen.next_at, seen.next_at + 1):
        books.advance(seen, due, due + DAY, due, "schedule")
    assert statuses(client, seen.id) == ["queued"]


def test_times_that_pass_during_a_pause_are_not_caught_up(client, books):
    client.create_schedule("Hello", cron=YEARLY, name="job")
    client.pause_schedule("job")
    make_due(client)
    queue_due(books, time.time())
    resumed = client.resume_schedule("job")
    queue_due(books, time.time())
    assert statuses(client, "job") == []
    assert datetime.fromisoformat(resumed["next"]).timestamp() > time.time()


def test_a_firing_is_skipped_while_the_last_goes_on_and_deleting_stops_that(client, here, project):
    client.create_schedule("Hello", cron=YEARLY, name="job")
    for _ in range(2):
        make_due(client)
        here("echo $$ >> fired; exec cat", lambda: lines(project / "fired"))
    assert client.run_schedule_now("job")["status"] == "skipped"
    assert statuses(client, "job") == ["running", "skipped", "skipped"]
    client.delete_schedule("job")
    [pid] = lines(project / "fired")
    here("", lambda: not psutil.pid_exists(int(pid)))


def test_three_failures_in_a_row_pause_a_schedule(client, books, here):
    job = client.create_schedule("Hello", cron=YEARLY)["id"]

    def fail():
        make_due(client)
        here("echo no luck >&2; exit 1", lambda: not books.open_firings())
        return client.get_schedule(job)["status"]

    assert [fail(), fail()] == ["active", "active"]
    books.begin(firing := client.run_schedule_now(job)["id"])
    books.end(books.firing(firing), "completed", Outcome(), 3)
    assert [fail(), fail(), fail(), fail()] == ["active", "active", "paused", "paused"]
    assert statuses(client, job).count("failed") == 5
    assert client.get_schedule(job)["paused_because"] == "Failures in a row: 3. The last: no luck"
    client.resume_schedule(job)
    assert fail() == "active"


def test_a_stuck_firing_is_ended_with_what_it_started(client, books, here, project, monkeypatch):
    client.create_schedule("Hello", cron=YEARLY, name="job", budget="10min")
    make_due(client)
    here("sleep 600 & echo $! > pid; wait", lambda: lines(project / "pid"))
    sleeper, real = psutil.Process(int(lines(project / "pid")[0])), time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: real() + 600 + child.REPORT_SECONDS)
    here("", lambda: not books.open_firings())
    assert statuses(client, "job") == ["limit"]
    until(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


def test_a_missing_folder_fails_on_its_own_machine_and_waits_on_another(client, here, project, monkeypatch):
    (folder := project / "gone").mkdir()
    DeerFlowClient(folder=folder).create_schedule("Hello", cron=YEARLY, name="job")
    folder.rmdir()
    make_due(client)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr("platform.node", lambda: "another machine")
        here("true")
    assert statuses(client, "job") == ["queued"]
    here("true")
    assert f"Cannot start in {folder}" in client.get_schedule("job")["last"]["error"]


def test_a_scheduler_loads_none_of_the_agent(client):
    client.create_schedule("Hello", cron=YEARLY)
    code = (
        "import sys; from deerflow_nb import DeerFlowClient as C; from deerflow_nb.schedules.scheduler import *\n"
        "Scheduler(C()).tick(C().store)\n"
        "print(*{'langgraph', 'langchain_core', 'openai', 'pandas', 'nbclient'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
