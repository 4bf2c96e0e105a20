"""The core that the platforms share."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from support.scripted import Error, Reply, call, everything, last, python
from support.waiting import until

from deerflow_nb.channels import service
from deerflow_nb.channels.conversations import INTERRUPTED
from deerflow_nb.channels.turn import FAILED

STALL = Reply("Never", ending="stall")


def test_a_plan_and_a_question_are_answered_by_their_own_person(chat, serve, model):
    model.script("1. Look", call("ask_clarification", question="Which?", options=["North", "South"]), "Fine.")
    serve()
    chat.say(chat.ada, "/plan Compare", group=True)
    chat.heard("Reply yes to go ahead")
    chat.say(chat.bo, "/stop", group=True)
    chat.heard("Nothing of yours is running")
    chat.say(chat.ada, "/status", group=True)
    chat.heard("Waiting for you")
    chat.say(chat.ada, "Yes!", group=True)
    chat.heard("2. South")
    chat.say(chat.ada, "2", group=True)
    chat.heard("Fine.")
    assert "South" in last(model.requests[-1])


def test_an_approval_takes_only_yes_or_no(chat, serve, model):
    chat.set_up(settings={"limits": {"turns": 1}})
    model.script(call("write_todos", todos=[{"content": "Look"}]), "Went on.")
    serve()
    chat.say(chat.ada, "Work")
    chat.heard("Go on for as much again?")
    chat.say(chat.ada, "What does that cost?")
    chat.heard("Please answer yes or no")
    assert len(model.requests) == 1
    chat.say(chat.ada, "yes")
    chat.heard("Went on.")


def test_a_plan_that_nobody_answers_is_dropped(chat, serve, model):
    chat.set_up(answer_seconds=0.1)
    model.script("1. Look")
    serve()
    chat.say(chat.ada, "/plan Compare")
    chat.heard("No answer came in time")
    until(lambda: any(text.startswith("Stopped") for text in chat.heard("Working").edits))
    assert len(model.requests) == 1


def test_a_run_has_a_budget(chat, serve, model):
    costly = call("write_todos", todos=[])
    costly.usage = {"prompt_tokens": 300_000, "completion_tokens": 1}
    model.script(costly)
    serve()
    chat.say(chat.ada, "Work")
    assert "resume" not in chat.heard("Stopped at the budget of 300,000 tokens").text
    assert len(model.requests) == 1


def test_each_person_has_limits_of_their_own(chat, serve, model):
    chat.set_up(runs_at_once=1, runs_per_hour=1, messages_per_minute=5)
    model.script(STALL, "For Bo.")
    serve()
    chat.say(chat.ada, "First")
    until(lambda: model.requests)
    chat.say(chat.ada, "In the same conversation")
    chat.heard("still on your last question")
    chat.say(chat.ada, "In another", {"a.csv": b"a\n1\n"}, group=True)
    chat.heard("You have 1 run going already")
    chat.say(chat.ada, "/new")
    chat.heard("This is a new conversation")
    chat.heard("Stopped. What was done is kept.")
    chat.say(chat.ada, "Second")
    chat.heard("1 run in an hour")
    for _ in range(4):
        chat.say(chat.ada, "/help")
    chat.say(chat.bo, "Mine")
    chat.heard("For Bo.")
    texts = [message.text for message in chat.messages]
    assert sum("in a minute" in text for text in texts) == 1 and not any("/help" in text for text in texts)
    assert (len(model.requests), chat.downloads) == (2, [])


def test_files_past_a_limit_are_refused_and_leave_nothing(chat, serve, model, client):
    chat.set_up(max_file_mb=0.001)
    serve()
    chat.say(chat.ada, "Read it", {"big.csv": b"x" * 1001})
    chat.heard("big.csv is over the limit of 0.001 MB")
    assert chat.downloads == []
    chat.hides_sizes = True
    chat.say(chat.ada, "Read it", {"sly.csv": b"x" * 1001})
    chat.heard("sly.csv is over the limit")
    for number in range(11):
        chat.say(chat.ada, "", {f"{number}.csv": b"x" * 1000})
    chat.heard("A conversation holds at most 0.01 MB")
    kept = {path.name for path in client.store.home.rglob("*.csv")}
    assert kept == {f"{number}.csv" for number in range(10)} and model.requests == []


def test_a_killed_server_owns_up_and_its_standby_runs_nothing_twice(chat, serve, model, caplog):
    model.script("Remembered.", STALL, "Still here.")
    command = [Path(sys.executable).with_name("deerflow-nb"), "serve", "--no-schedules"]
    with subprocess.Popen(command, env=os.environ, stderr=subprocess.DEVNULL) as first:
        try:
            chat.say(chat.ada, "The word is heron")
            chat.uploaded("report.ipynb")
            event = chat.say(chat.ada, "A long job")
            until(lambda: len(model.requests) == 2)
            serve()
            until(lambda: "Standing by" in caplog.text)
            assert all(message.text != INTERRUPTED for message in chat.messages)
        finally:
            first.kill()
    chat.heard(INTERRUPTED)
    until(lambda: chat.heard("Working", 2).edits[-1:] == ["Interrupted"])
    chat.deliver(event)
    chat.say(chat.ada, "What was the word?")
    chat.heard("Still here.")
    assert len(model.requests) == 3 and "heron" in everything(model.requests[-1])


def test_shutting_down_stops_the_run_and_says_so_once(chat, serve, model, client):
    model.script(STALL)
    serving = serve()
    chat.say(chat.ada, "A long job")
    until(lambda: model.requests)
    serving.stop()
    assert client.store.database.execute("SELECT status FROM runs") == [("stopped",)]
    assert "A long job" in str(client.list_threads())
    assert [message.text for message in chat.messages] == ["Working", INTERRUPTED]
    serve()
    chat.say(chat.ada, "/help")
    chat.heard("/stop")
    assert len(chat.messages) == 3


def test_the_owners_troubles_stay_in_the_log(chat, serve, caplog):
    chat.set_up(settings={"models": [{"name": "own", "base_url": chat.url}]}, model="missing")
    serve()
    chat.say(chat.ada, "Hello")
    chat.heard("The bot's owner can see why")
    assert "missing" in caplog.text and chat.heard("Working").edits == ["Not started"]


def test_a_failure_and_a_fallback_name_no_endpoint(chat, serve, model, caplog, monkeypatch):
    monkeypatch.setenv("DEERFLOW_MODEL", "first")
    chat.set_up(settings={"models": [model.entry("first", fallbacks=["second"]), model.entry("second")]})
    model.script(Error(402), Error(400, "No room on gpu-seven"))
    serve()
    chat.say(chat.ada, "Hello")
    chat.heard(FAILED)
    chat.heard("The account at [the model's endpoint] is out of credit")
    host = f"127.0.0.1:{model.server_port}"
    assert host not in repr(chat.messages) and "gpu-seven" not in repr(chat.messages)
    assert f"{host} answered HTTP 400: No room on gpu-seven" in caplog.text


def test_a_delivered_run_links_only_its_checked_sources(chat, model, client, project):
    (project / "note.txt").write_text("Herons wade in shallow water all day long.")
    cited = '[Herons wade](uploads/note.txt "Herons wade in shallow water") and [fly](https://example.com/a "far")'
    model.script(python("import pandas as pd; pd.DataFrame({'bird': ['egret']})"), cited)
    run = client.run("What do herons do?", files=["note.txt"])
    asyncio.run(service.deliver(client, f"telegram:{chat.group}", "Schedule birds: completed.", [run], []))
    first, reply = chat.messages
    assert first.text == "Schedule birds: completed."
    assert reply.text.startswith("Herons wade [1] and fly [citation not verified]")
    assert "egret" in reply.text and "[1] note.txt" in reply.text and reply.links == []
