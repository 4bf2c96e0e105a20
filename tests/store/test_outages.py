"""The connection to Postgres breaks."""

import threading

import pytest
from support.scripted import Reply, python
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import StoreError
from deerflow_nb.store import postgres as connecting

pytestmark = pytest.mark.postgres


@pytest.fixture(autouse=True)
def no_rest(monkeypatch):
    monkeypatch.setattr(connecting, "REST_SECONDS", 0.01)


def test_a_write_counts_once_wherever_the_line_breaks(machine, line):
    store, other = machine(url=line.url), machine()
    claim = store.claim("run")
    store.database.execute("INSERT INTO chores VALUES ('count', 0)")
    for word in (b"BEGIN", b"done + 1", b"done + 10", b"COMMIT"):
        for how in ("before", "after", "silently"):
            line.fail_at(word, how)
            with store.database.transaction():
                store.database.execute("UPDATE chores SET done = done + 1")
                store.database.execute("UPDATE chores SET done = done + 10")
            assert other.database.execute("SELECT done FROM chores") == [(11 * line.cuts,)], (word, how)
            assert claim.is_locked and not other.claim("run")
    assert line.cuts == 12


def test_a_change_whose_grounds_moved_meanwhile_is_not_made(machine, line):
    store, other = machine(url=line.url), machine()
    with pytest.raises(StoreError, match="Try again"), store.database.transaction():
        assert store.projects.members("p") == []
        line.cut()
        other.projects.join("theirs", "p")
        store.projects.join("ours", "p")
    assert store.projects.members("p") == ["theirs"]


def test_a_claim_that_was_taken_meanwhile_says_so(machine, line):
    store, other = machine(url=line.url), machine()
    lost, kept = store.claim("lost"), store.claim("kept")
    line.cut()
    taken = until(lambda: other.claim("lost"))
    assert not lost.is_locked and kept.is_locked
    lost.release()
    assert taken.is_locked and store.is_claimed("lost")


def test_a_frozen_server_is_given_up_on_and_taken_back(machine, line, monkeypatch):
    monkeypatch.setattr("deerflow_nb.store.session.GRACE_SECONDS", 0)
    store = machine(url=line.url, timeout_seconds=2)
    line.frozen = True
    with pytest.raises(StoreError, match="Cannot reach the database"):
        store.projects.join("a", "p")
    line.frozen = False
    assert until(lambda: answers(store)) and store.projects.members("p") == []


def answers(store):
    try:
        return store.database.execute("SELECT 1")
    except StoreError:
        return False


def test_a_run_outlives_a_restart_of_the_server(server, machine, model):
    hold = threading.Event()
    model.script(
        python("print(6 * 7)"), Reply("Nearly.", calls=python("print(2)").calls, hold=hold), "It is 42."
    )
    client = DeerFlowClient()
    run = client.start("Multiply", memory=False)
    until(lambda: len(model.requests) == 2)
    server.stop()
    server.start()
    other = machine()
    until(lambda: other.is_claimed(f"run {run.id}"))
    hold.set()
    assert run.wait().status == "completed" and len(run.state.steps) == 2
    assert other.logs.load(run.id).events == run.state.events and not other.is_claimed(f"run {run.id}")


def test_a_run_fails_clearly_if_the_server_stays_down_and_resumes_later(line, postgres, configure, model):
    configure(database=postgres | {"url": line.url, "timeout_seconds": 3})
    hold = threading.Event()
    model.script(python("print(6 * 7)"), Reply("Lost.", hold=hold), "It is 42.")
    client = DeerFlowClient()
    run = client.start("Multiply", memory=False)
    until(lambda: len(model.requests) == 2)
    line.down = True
    line.cut()
    hold.set()
    assert run.wait().status == "failed"
    assert "Cannot reach the database" in run.state.end.error and "`resume`" in run.state.end.error
    line.down = False
    until(lambda: answers(client.store))
    resumed = client.resume().wait()
    assert (resumed.id, resumed.answer, len(resumed.state.steps)) == (run.id, "It is 42.", 1)
