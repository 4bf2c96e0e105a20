"""What makes a recording stale, and what does not."""

import random
import threading

import numpy as np
import pandas as pd
import pytest
from support.scripted import Error, Reply, by_question, everything, last, python
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import NoModelError, UsageError
from deerflow_nb.memory.keeper import Memory
from deerflow_nb.views import wording

QUESTION = "What stands out in sales, next to costs?"


def notes(run):
    return " ".join(note.text for note in wording.notes(run))


@pytest.fixture
def ask(client, model, sales, project):
    model.script(lambda body: "Nothing much.")
    (project / "a.csv").write_text("x\n1\n")
    (project / "b.csv").write_text("x\n2\n")
    usual = {"namespace": {"sales": sales, "other": sales}, "files": ["a.csv"], "thread_id": "t", "cell": "c"}
    return lambda prompt=QUESTION, **changes: client.run(prompt, replay=True, **usual | changes)


CHANGES = {
    "one value": (lambda s: {"namespace": {"sales": s.replace({"revenue": {625: 626}})}}, "`sales` changed"),
    "dtype": (lambda s: {"namespace": {"sales": s.astype({"revenue": "float32"})}}, "`sales` changed"),
    "row order": (lambda s: {"namespace": {"sales": s[::-1]}}, "`sales` changed"),
    "shape": (lambda s: {"namespace": {"sales": s[1:]}}, "from DataFrame 100 x 3 to DataFrame 99 x 3"),
    "gone": (lambda s: {"namespace": {}}, "`sales` is no longer defined"),
    "new variable": (lambda s: {"namespace": {"sales": s, "costs": s}}, "`costs` is new"),
    "new file": (lambda s: {"files": ["a.csv", "b.csv"]}, "the file b.csv is new"),
    "no file": (lambda s: {"files": []}, "the file a.csv is no longer attached"),
    "prompt": (lambda s: {"prompt": "What stands out in sales?"}, "the question changed"),
    "model": (lambda s: {"model": "another"}, "-m changed"),
    "inputs": (lambda s: {"inputs": {"rate": 3}}, "-i changed"),
    "outputs": (lambda s: {"outputs": ["sales"]}, "-o changed"),
    "cells": (lambda s: {"cells": ["x = 1"]}, "--cells"),
    "web": (lambda s: {"web": False}, "--web changed"),
    "plan": (lambda s: {"plan": True}, "--plan changed"),
}


def test_each_change_is_named_and_undoing_it_replays_again(ask, sales):
    first = ask()
    for change, words in CHANGES.values():
        run = ask(**change(sales))
        assert not run.replayed and words in notes(run)
        assert ask().id == first.id


def test_what_the_run_never_used_does_not_count(ask, sales, model, monkeypatch, project):
    first = ask()
    monkeypatch.setenv("DEERFLOW_MODEL", "another-default")
    (project / "a.csv").write_text("x\n1\n")
    (project / "b.csv").write_text("changed")
    for same in (
        {"namespace": {"sales": sales.copy(), "other": sales[:1], "extra": sales}},
        {"budget": "5min"},
        {"prompt": f"\n{QUESTION}  \n"},
        {"thread_id": "elsewhere", "cell": ""},
    ):
        run = ask(**same)
        assert (run.replayed, run.id, run.usage.total_tokens) == (True, first.id, 0)
    assert len(model.requests) == 1


def test_an_old_recording_replays_and_shows_its_age_if_it_used_the_network(ask, client):
    first = ask(network=True)
    client.store.database.execute(
        "UPDATE events SET body = json_set(body, '$.at', json_extract(body, '$.at') - 400 * 86400)"
    )
    run = ask(network=True)
    assert run.id == first.id and "400 days old" in notes(run) and "--fresh" in notes(run)
    assert "--network changed" in notes(ask())


def test_an_earlier_turn_is_named_even_in_another_thread(ask):
    ask("Start here", cell="a"), ask()
    ask("Start elsewhere", thread_id="u", cell="x")
    assert "an earlier turn changed" in notes(ask(thread_id="u", cell="y"))


def test_someone_without_a_model_is_told_what_changed(ask, sales, model, monkeypatch):
    ask()
    for name in model.environment():
        monkeypatch.delenv(name)
    with pytest.raises(NoModelError, match="because `sales` changed"):
        ask(namespace={"sales": sales[::-1]})


def test_one_projects_memory_does_not_reach_another(client, model, tmp_path):
    Memory(client.store.home, client.config.settings.memory).switch(True)
    model.script(lambda body: "Done.")
    client.create_memory_fact("My client is ACMECORP")
    first = client.run("Who is my client?", thread_id="t", replay=True)
    assert first.state.recalled.lines and client.run("Who is my client?", replay=True).replayed
    (folder := tmp_path / "other").mkdir()
    other = DeerFlowClient(folder=folder)
    assert not other.run("Who is my client?", replay=True, memory=False).replayed
    other.run("Go on", thread_id="t", memory=False)
    sent = everything([body for body in model.requests if body.get("tools")][-1])
    assert "Who is my client?" in sent and "ACMECORP" not in sent


@pytest.mark.parametrize("first", [{"prompt": "Load it", "files": ["d.csv"]}, {"prompt": "Load d.csv"}])
def test_a_follow_up_sees_an_earlier_turns_file_as_it_is_now(client, model, project, first):
    def follow_up(**options):
        return client.run("Most?", thread_id="t", cell="b", replay=True, **options)

    most = python("print(pd.read_csv('uploads/d.csv').a.max())")
    model.script(by_question({"Load": ["Done."], "Most?": [most, last]}))
    (file := project / "d.csv").write_text("a\n1\n5\n")
    client.run(**first, thread_id="t", cell="a")
    assert follow_up().answer == "5" and follow_up().replayed
    file.write_text("a\n1\n500\n")
    run = follow_up()
    assert run.answer == "500" and "the file d.csv changed" in notes(run) and follow_up().id == run.id
    file.write_text("a\n1\n70\n")
    run = follow_up(fresh=True)
    assert run.answer == "70" and "attached again: d.csv" in notes(run)
    file.unlink()
    assert follow_up().id == run.id


def changed_frame(frame, chance):
    frame, row, column = frame.copy(), chance.randrange(len(frame) - 1), chance.choice(list(frame))
    match chance.choice(["value"] * 5 + ["null", "swap", "dtype", "name", "index", "columns", "zone"]):
        case "value":
            old = frame.at[row, column]
            frame.at[row, column] = {
                "real": lambda: np.nextafter(old, np.inf),
                "whole": lambda: old + 1,
                "text": lambda: old + " ",
                "kind": lambda: "b" if old == "a" else "a",
                "when": lambda: old + pd.Timedelta(microseconds=1),
                "flag": lambda: not old,
            }[column]()
        case "null":
            frame.at[row, chance.choice(["real", "text", "kind", "when"])] = None
        case "swap":
            frame.iloc[[row, row + 1], 0] = frame.iloc[[row + 1, row], 0].to_numpy()
        case "dtype":
            frame = frame.astype(chance.choice([{"whole": "int32"}, {"whole": "Int64"}, {"kind": object}]))
        case "name":
            frame = frame.rename(columns={column: column.title()})
        case "index":
            frame = frame.rename(index={row: -1})
        case "columns":
            frame = frame[list(frame)[::-1]]
        case "zone":
            frame["when"] = frame["when"].dt.tz_convert("Asia/Tokyo")
    return frame


def changed_bytes(content, chance):
    at = chance.randrange(len(content))
    middle = chance.choice([b"", bytes([content[at] ^ 1 << chance.randrange(8)]), content[at : at + 1] * 2])
    return content[:at] + middle + content[at + 1 :]


def test_any_one_change_to_a_frame_or_file_is_noticed(client, model, project, monkeypatch):
    chance, numbers, rows = random.Random(4), np.random.default_rng(4), 50_000
    frame = pd.DataFrame(
        {
            "real": numbers.normal(size=rows),
            "whole": numbers.integers(1000, size=rows),
            "text": numbers.integers(10**6, size=rows).astype(str),
            "kind": pd.Categorical(numbers.choice(["a", "b"], rows)),
            "when": pd.date_range("2020", periods=rows, freq="min", tz="UTC"),
            "flag": numbers.random(rows) < 0.5,
        }
    )
    content, file = numbers.bytes(1_000_000), project / "scan.bin"

    def ask(frame, content):
        file.write_bytes(content)
        return client.run("Describe `frame`", namespace={"frame": frame}, files=[file], replay=True)

    model.script("Fine.")
    ask(frame, content)
    for name in model.environment():  # so that running afresh ends at once, in an error that says why
        monkeypatch.delenv(name)
    for _ in range(200):
        with pytest.raises(NoModelError, match="because `frame` changed"):
            ask(changed_frame(frame, chance), content)
    for _ in range(100):
        with pytest.raises(NoModelError, match=r"because the file scan\.bin changed"):
            ask(frame, changed_bytes(content, chance))
    assert ask(frame.copy(), content).replayed


def test_failed_limited_and_stopped_runs_are_not_replayed(client, model):
    model.script(python("x = 1"), Error(400))
    assert client.run("Go", replay=True).status == "failed"
    model.script(lambda body: Reply(calls=[("python", {"code": "x = 1"})]))
    assert client.run("Go", replay=True).status == "limit"
    model.script(Reply("Half an", hold=(hold := threading.Event())))
    run = client.start("Go", replay=True)
    until(lambda: run.state.lead.draft)
    run.stop()
    hold.set()
    assert run.wait().status == "stopped"
    model.script("Whole.")
    assert [client.run("Go", replay=True).replayed for _ in "12"] == [False, True]


def test_a_cell_asked_beside_a_background_run_still_replays(client, model):
    hold = threading.Event()
    model.script(by_question({"Slow": [Reply("Late.", hold=hold)], "Quick": ["Soon."]}))
    slow = client.start("Slow", thread_id="t", cell="a")
    client.run("Quick", thread_id="t", cell="b")
    hold.set()
    slow.wait()
    assert all(client.run(prompt, thread_id="u", replay=True).replayed for prompt in ("Slow", "Quick"))


def test_reused_code_runs_on_todays_data_without_the_old_prose(ask, model, sales, monkeypatch):
    with pytest.raises(UsageError, match="no recorded code"):
        ask(reuse_code=True)
    code = "top = sales.nlargest(1, 'revenue')\ntop.plot(y='revenue')\ntop.to_csv('outputs/top.csv')\ntop"
    model.script(python("sales['nope']"), python(code), "The best day is in `top`.")
    first = ask()
    for name in model.environment():
        monkeypatch.delenv(name)
    same = ask(reuse_code=True)
    assert (same.status, same.replayed, same.answer) == ("completed", False, "")
    run = ask(reuse_code=True, namespace={"sales": sales.head(3)})
    assert run.variables["top"]["revenue"].tolist() == [25] and run.answer == "" and len(run.figures) == 1
    assert "25.0" in run.files[0].read_text() and run.export("again.ipynb").verified
    assert ask(reuse_code=True, namespace={"sales": sales.head(3)}).id == run.id
    broken = ask(reuse_code=True, namespace={"sales": sales[["day"]]})
    assert broken.status == "failed" and "revenue" in broken.error
    assert ask().id == first.id


def test_reused_code_is_this_cells_own(client, model, sales, tmp_path):
    def ask(client, thread, **options):
        return client.run("Chart it", {"sales": sales}, thread_id=thread, cell="c", replay=False, **options)

    model.script(python("print('mine')"), "Done.", python("print('theirs')"), "Done.")
    ask(client, "t"), ask(DeerFlowClient(), "u")
    for _ in "12":
        assert [step.code for step in ask(client, "t", reuse_code=True).state.steps.values()] == [
            "print('mine')"
        ]
