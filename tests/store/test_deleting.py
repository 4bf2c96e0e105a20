"""What the user deletes does not linger."""

import os

import pytest

from deerflow_nb import DeerFlowClient
from deerflow_nb import events as ev
from deerflow_nb.config.database import StorageConfig
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.memory.backlog import Entry
from deerflow_nb.memory.origin import Origin
from deerflow_nb.options import Options
from deerflow_nb.store import pruning
from deerflow_nb.store.copying import copy_store
from deerflow_nb.store.deleting import delete_thread
from deerflow_nb.store.home import Store
from deerflow_nb.store.threads import new_id


def turn(store, thread, *digests, ended=True):
    log = store.logs.create(new_id(), ev.RunStarted(thread, "Question", Options()), Secrets())
    store.threads.ensure(thread, "/project")
    store.threads.put_turn(thread, "cell", log.state.id, "Question")
    for digest in digests:
        log.emit(ev.VariableReturned("x", "", digest))
    if ended:
        log.emit(ev.RunFinished("completed"))
    return log


def test_files_wait_for_a_live_run_and_go_when_it_ends(store):
    own, copy, wanted = store.blobs.put(b"own"), store.uploads.put(b"copy"), store.blobs.put(b"wanted")
    again = store.uploads.put(b"stored again")
    turn(store, "doomed", own, copy, wanted, again)
    live = turn(store, "other", ended=False)
    claim = store.claim(f"run {live.state.id}")
    delete_thread(store, "doomed")
    live.emit(ev.VariableReturned("x", "", wanted))
    live.emit(ev.RunFinished("completed"))
    claim.release()
    os.utime(store.uploads.path(again), (2**32, 2**32))
    pruning.prune_when_due(store, StorageConfig(prune=False))
    assert (set(store.blobs.listing()), set(store.uploads.listing())) == ({wanted}, {again})


def test_a_thread_takes_its_schedules_last_run_and_its_queued_memory_along(store):
    client, run = DeerFlowClient(), turn(store, "doomed").state.id
    store.database.execute("INSERT INTO schedule_runs VALUES ('s', ?)", (run,))
    for thread in ("doomed", "other"):
        client.memory.backlog.add(Entry(thread, "p", Origin("", "", ""), None, "Said", "Heard"))
    client.delete_thread("doomed")
    assert store.database.execute("SELECT * FROM events") == []
    assert [entry.thread for entry in client.memory.backlog.entries()] == ["other"]


def test_what_a_cut_off_process_logs_after_the_deletion_is_pruned(store):
    log, kept = turn(store, "doomed", ended=False), turn(store, "other")
    delete_thread(store, "doomed")
    log.emit(ev.Told("Late"))
    pruning.prune(store, StorageConfig(), grace=0)
    assert store.database.execute("SELECT DISTINCT run FROM events") == [(kept.state.id,)]


@pytest.mark.postgres
def test_copying_brings_a_deleted_file_back_only_for_new_work(machine, tmp_path):
    source, target = Store(tmp_path / "old"), machine()
    turn(source, "first", needed := source.blobs.put(b"needed"), source.blobs.put(b"deleted"))
    copy_store(source, target)
    delete_thread(target, "first")
    turn(source, "second", needed)
    copy_store(source, target)
    assert set(target.blobs.listing()) == {needed}
