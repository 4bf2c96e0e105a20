"""A thread's turns share the states of those before them."""

import gc
import weakref

import pytest

from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.options import Options
from deerflow_nb.store.logs import RUNS_AT_ONCE, Logs


def begin(store, name):
    return store.logs.create(name, ev.RunStarted("thread", name, Options()), Secrets())


def test_a_long_thread_comes_in_order_and_is_folded_once(store):
    names = [f"run{number}" for number in reversed(range(RUNS_AT_ONCE + 2))]
    with store.database.transaction():
        for name in names:
            begin(store, name)
    first = [weakref.ref(state) for state in store.logs.earlier(names)]
    again = store.logs.earlier(names)
    assert [state.start.prompt for state in again] == names
    assert all(state is before() for state, before in zip(again, first, strict=True))


def test_only_the_latest_thread_stays_in_memory(store):
    begin(store, "one"), begin(store, "two")
    first = weakref.ref(store.logs.earlier(["one"])[0])
    store.logs.earlier(["two"])
    gc.collect()
    assert first() is None


def test_what_another_writer_does_is_seen(store):
    log, other = begin(store, "one"), Logs(store.database)
    log.emit(ev.Recalled(("Likes tea.",)))
    assert store.logs.earlier(["one"])[0].recalled.lines == ("Likes tea.",)
    other.forget(["tea"])
    assert store.logs.earlier(["one"])[0].recalled.lines == ()
    other.reopen("one", Secrets()).emit(ev.RunFinished("completed", "Done."))
    assert store.logs.earlier(["one"])[0].answer == "Done."
    store.database.execute("DELETE FROM events")
    with pytest.raises(StoreError, match="no run `one`"):
        store.logs.earlier(["one"])
