"""What the store does alike on SQLite and on Postgres."""

import random

import pytest
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.options import Options
from deerflow_nb.store.tables import pages, tables


def test_any_text_comes_back_and_sorts_by_code_point(store):
    chance = random.Random(1)
    letters = [
        "\0",
        "\ufdd0",
        "0",
        "1",
        "%",
        "%s",
        "?",
        "'",
        "\\",
        "a",
        "B",
        " ",
        "é",
        "中",
        "😀",
        "--",
        ";\n",
    ]
    texts = {"".join(chance.choices(letters, k=chance.randrange(6))) for _ in range(400)}
    with store.database.transaction():
        for text in texts:
            store.projects.join(text, text)
    assert {row for rows in pages(store.database, tables()["members"]) for row in rows} == {
        (t, t) for t in texts
    }
    assert all(store.projects.members(text) == [text] for text in texts)
    ordered = [path for (path,) in store.database.execute("SELECT path FROM members ORDER BY path")]
    plain = [text for text in ordered if "\0" not in text and "\ufdd0" not in text]
    assert plain == sorted(plain)


def test_values_have_the_same_types(store):
    moment = 1798988623.8405962
    store.database.execute(
        "INSERT INTO turns (thread, position, cell, run, at) VALUES ('t', ?, 'Ab', '?', ?)", (2**40, moment)
    )
    rows = store.database.execute(
        "SELECT sum(position), avg(position), max(at), max(run) FROM turns "
        "WHERE cell LIKE 'a%' AND ? = 1 AND ? IS NULL",
        (True, None),
    )
    assert repr(rows) == repr([(2**40, float(2**40), moment, "?")])


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(StoreError), store.database.transaction():
        store.projects.join("a", "p")
        with store.database.transaction():
            store.projects.join("b", "p")
        store.database.execute("INSERT INTO members VALUES ('a', 'twice')")
    store.projects.join("c", "p")
    assert store.projects.members("p") == ["c"]


def test_a_log_comes_back_as_written_and_has_one_writer(store):
    log = store.logs.create("one", ev.RunStarted("t", "Nul \0 and half \ud83d", Options()), Secrets())
    rival = store.logs.reopen("one", Secrets())
    log.emit(ev.Told("\0" + "long " * 100_000))
    with pytest.raises(StoreError):
        rival.emit(ev.Told("in the same place"))
    log.emit(ev.RunFinished("completed", "Done."))
    assert store.logs.load("one").events == log.state.events and store.logs.status("one") == "completed"


@pytest.mark.parametrize("size", [0, 1 << 20, 2_500_000])
def test_blobs_reach_another_process(store, elsewhere, size):
    digest = store.blobs.put(random.Random(size).randbytes(size))
    reader = elsewhere(f"import xxhash; print(xxhash.xxh3_128_hexdigest(store.blobs.read('{digest}')))")
    assert reader.stdout.readline().strip() == digest and store.blobs.listing()[digest].size == size


def test_a_claim_has_one_holder_until_it_is_released_or_killed(store, elsewhere):
    own = store.claim("mine")
    assert own.is_locked and store.is_claimed("mine") and not store.claim("mine")
    holder = elsewhere("held = store.claim('theirs'); print(store.claim('mine'), bool(held)); input()")
    assert holder.stdout.readline() == "None True\n"
    store.local_claims.sweep()
    assert store.is_claimed("theirs") and not store.claim("theirs")
    holder.kill()
    until(lambda: not store.is_claimed("theirs"))
    own.release()
    assert store.claim("theirs") and not own.is_locked and not store.is_claimed("mine")


def test_asking_never_disturbs_a_taker(store, elsewhere):
    asker = elsewhere("import time\nprint()\nwhile True: store.is_claimed('run'); time.sleep(0.0002)")
    asker.stdout.readline()
    for _ in range(300):
        store.claim("run").release()
    assert asker.poll() is None


def test_eight_processes_lose_no_write(store, elsewhere):
    store.database.execute("INSERT INTO chores VALUES ('count', 0)")
    code = """
from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.options import Options
print()
name = input()
log = store.logs.create(name, ev.RunStarted("t", "Go", Options()), Secrets())
for number in range(8):
    log.emit(ev.Told(str(number), images=(store.blobs.put(str(number).encode()),)))
    store.threads.put_turn("t", f"{name} {number}", name, "Go")
    with store.database.transaction():
        [(count,)] = store.database.execute("SELECT done FROM chores")
        store.database.execute("UPDATE chores SET done = ?", (count + 1,))
"""
    writers = [elsewhere(code) for _ in range(8)]
    assert all(writer.stdout.readline() for writer in writers)
    for number, writer in enumerate(writers):
        print(number, file=writer.stdin, flush=True)
    assert [writer.wait() for writer in writers] == [0] * 8
    assert store.database.execute("SELECT done FROM chores") == [(64,)]
    assert [turn.position for turn in store.threads.turns("t")] == list(range(1, 65))
    assert [len(store.logs.load(str(number)).events) for number in range(8)] == [9] * 8
    assert {store.blobs.read(digest) for digest in store.blobs.listing()} == {b"%d" % n for n in range(8)}


def test_a_store_from_a_newer_version_is_refused(store, settings):
    store.database.execute(
        "INSERT INTO store_versions VALUES (999)" if settings else "PRAGMA user_version = 999"
    )
    with pytest.raises(StoreError, match="Upgrade"):
        type(store)(store.home, settings and DeerFlowClient().config.settings.database)


def test_each_person_forgets_only_in_their_own_logs(store, project):
    clients = {person: DeerFlowClient(person=person) for person in ("", "ann", "bo")}
    for person, client in clients.items():
        client.create_memory_fact("Likes tea.")
        start = ev.RunStarted("t", "Go", Options(), folder=str(project), person=person)
        log = store.logs.create(f"run{person}", start, Secrets())
        log.emit(ev.Recalled(("Likes tea.",)))
        log.emit(ev.Told("Likes tea.", ev.MEMORY))

    def remembered():
        logs = {one: b"tea" in ev.encode(store.logs.load(f"run{one}").events) for one in clients}
        assert logs == {one: bool(client.get_memory()["facts"]) for one, client in clients.items()}
        return [person for person in clients if logs[person]]

    assert b"tea" in ev.encode(clients["ann"].earlier_turns(["runann"])[0].events)
    assert b"tea" not in ev.encode(clients["bo"].earlier_turns(["runann"])[0].events)
    clients["ann"].clear_memory()
    assert remembered() == ["", "bo"]
    clients[""].delete_memory_fact(clients[""].get_memory()["facts"][0]["id"])
    assert remembered() == ["bo"]


def test_database_says_where_the_store_is(store, settings, command):
    store.blobs.put(b"x")
    said = command("database")
    assert (f"deerflow_{settings['owner']}" if settings else "deerflow.sqlite") in said
    assert "0 runs and 1 stored file" in said and "s3cr" not in said
