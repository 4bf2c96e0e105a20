"""What is pruned, and what never is."""

import os
import time
import tracemalloc

import pytest
from support.waiting import until

from deerflow_nb import events as ev
from deerflow_nb.config.database import StorageConfig
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.options import Options
from deerflow_nb.store import pruning
from deerflow_nb.store.retention import DAY
from deerflow_nb.store.threads import new_id


@pytest.fixture
def record(store):
    """Stores a run of some age, as a turn if it is given a thread."""

    def add(*events, days=100, thread="", notebook="", cell="", status="completed", prompt="", **start):
        run, at = new_id(), time.time() - days * DAY
        log = store.logs.create(
            run, ev.RunStarted(thread, prompt or run, Options(), at=at, **start), Secrets()
        )
        for event in (*events, *[ev.RunFinished(status)] * (status != "running")):
            log.emit(event)
        if thread:
            store.threads.ensure(thread, "/project", notebook)
            store.threads.put_turn(thread, cell or run, run, "A question")
            store.database.execute("UPDATE threads SET updated = ? WHERE id = ?", (at, thread))
        return run

    return add


def runs_in(store):
    return {run for (run,) in store.database.execute("SELECT id FROM runs UNION SELECT run FROM events")}


def test_only_what_nothing_needs_is_pruned(store, record, command):
    def returned(content):
        return ev.VariableReturned("x", "", store.blobs.put(content))

    cell = {"thread": "book", "notebook": "/project/a.ipynb"}
    first = record(returned(b"built on"), **cell, cell="a")
    second = record(**cell, cell="b", history=(first,))
    code = record(**cell, cell="c")
    workflow = record(days=1)
    kept = {
        "built on at two removes": first,
        "built on": second,
        "turn": record(returned(b"shared"), **cell, cell="b", history=(second,)),
        "took the place of the first": record(**cell, cell="a"),
        "code that is reused": code,
        "reuse": record(ev.CodeReused(code), **cell, cell="c"),
        "still replays": record(**cell, cell="d", prompt="Same"),
        "stopped": record(**cell, cell="d", prompt="Same", status="stopped"),
        "conversation": record(thread="chat"),
        "deliverable": record(
            ev.FileDelivered("a.txt", store.blobs.put(b"delivered")), thread="d", origin="batch"
        ),
        "recent": workflow,
        "part of a recent one": record(parent=workflow),
        "baseline": record(thread="e", origin="schedule"),
        "replayed batch row": record(thread="f", origin="batch"),
        "live": record(status="running"),
    }
    store.threads.put_turn("replaying", "cell", kept["replayed batch row"], "")
    store.database.execute("INSERT INTO schedule_runs VALUES ('s', ?)", (kept["baseline"],))
    store.database.execute(
        "INSERT INTO documents VALUES ('p', 'a', '', '', 1, ?, 0)", (store.blobs.put(b"shelf"),)
    )
    store.projects.join("a column of any name", f'{{"inside": "{store.blobs.put(b"in a table")}"}}')
    claim = store.claim(f"run {kept['live']}")
    record(returned(b"superseded"), returned(b"shared"), **cell, cell="e")
    kept["superseding"] = record(**cell, cell="e")
    record(returned(b"row"), thread="row", origin="batch")
    record(status="running")
    store.blobs.put(b"orphan")

    everything = runs_in(store), store.blobs.listing()
    assert "Would remove 1 thread, 3 runs and 0 stored files" in command("clean", "--dry-run")  # one is live
    assert (runs_in(store), store.blobs.listing()) == everything
    pruned = pruning.prune(store, StorageConfig(), grace=0)
    assert [name for name, run in kept.items() if run not in runs_in(store)] == []
    assert (pruned.threads, pruned.runs, pruned.files) == (1, 3, 3) and runs_in(store) == set(kept.values())
    left = {store.blobs.read(digest) for digest in store.blobs.listing()}
    assert left == {b"built on", b"shared", b"delivered", b"shelf", b"in a table"}

    claim.release()
    store.threads.drop_turns("replaying", ["cell"])
    command("clean", "--older-than", "50")
    assert runs_in(store) == {workflow, kept["part of a recent one"], kept["baseline"]}
    assert {store.blobs.read(digest) for digest in store.blobs.listing()} == {b"shelf", b"in a table"}


def test_past_the_size_the_oldest_go_but_not_todays(store, record):
    def large(**about):
        return record(ev.VariableReturned("x", "", store.blobs.put(os.urandom(400_000))), **about)

    conversation = {large(thread="chat") for _ in range(4)}
    today, *older = [large(days=days) for days in (0, 2, 3, 4)]
    pruning.prune(store, StorageConfig(traces_mb=1), grace=0)
    assert runs_in(store) == conversation | {today, older[0]} and len(store.blobs.listing()) == 6
    pruning.prune(store, StorageConfig(traces_mb=0), grace=0)
    assert runs_in(store) == conversation | {today}


def test_a_log_that_has_grown_is_read_again(store, record):
    run = record(thread="chat", status="stopped")
    pruning.prune(store, StorageConfig(), grace=0)
    store.logs.reopen(run, Secrets()).emit(ev.VariableReturned("x", "", digest := store.blobs.put(b"late")))
    pruning.prune(store, StorageConfig(), grace=0)
    assert store.blobs.has(digest)


def test_logs_are_not_loaded_whole(store, record):
    record(*[ev.Told("word " * 10_000)] * 200, thread="chat")
    tracemalloc.start()
    try:
        pruning.prune(store, StorageConfig(), grace=0)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_run_sets_pruning_off_at_most_once_a_day(store, record, client, model):
    old, fresh = record(), store.blobs.put(b"yet to be logged")
    assert pruning.prune_when_due(store, StorageConfig()) is None
    store.database.execute("UPDATE chores SET done = done - ?", (DAY,))
    assert pruning.prune_when_due(store, StorageConfig(prune=False)) is None and old in runs_in(store)
    model.script("Hello.")
    client.run("Hi", memory=False)
    until(lambda: store.database.execute("SELECT 1 FROM chores WHERE done > ?", (time.time() - DAY,)))
    assert old not in runs_in(store) and store.blobs.has(fresh)
    assert pruning.prune_when_due(store, StorageConfig()) is None
