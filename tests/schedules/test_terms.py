"""What the runs of a firing may take from earlier runs."""

import threading
import time

import msgspec
import pytest
from support.scripted import Reply, by_question, call, everything, python
from support.sites import Site, page

from deerflow_nb import Workflow, node
from deerflow_nb.door import scheduled
from deerflow_nb.door.workflows import call_model
from deerflow_nb.errors import UsageError
from deerflow_nb.options import Budget
from deerflow_nb.store.schedules import Schedules


@pytest.fixture
def enter(client, monkeypatch):
    """Makes this process part of a firing, and gives a way to read that firing's notes."""

    def begin(reuse_code=False, tokens=10**6):
        job = client.create_schedule("Hello", cron="@daily")["id"]
        Schedules(client.store.database).begin(firing := client.run_schedule_now(job)["id"])
        terms = scheduled.Terms(
            firing, "", None, "", Budget(tokens=tokens), time.monotonic() + 3600, reuse_code
        )
        monkeypatch.setenv(scheduled.VARIABLE, msgspec.json.encode(terms).decode())
        monkeypatch.setattr(scheduled, "_runs", [])
        monkeypatch.setattr(scheduled, "_side_by_side", set())
        return lambda: "\n".join(client.get_schedule(job)["last"]["notes"])

    return begin


@pytest.mark.parametrize("reuse_code", [False, True])
def test_the_web_is_read_again_whatever_was_recorded_or_cached(client, model, configure, enter, reuse_code):
    pages = [page("Tides", f"The tide is {height} metres high today.") for height in (3, 7)]
    with Site(routes={"/tides": pages}) as site:
        configure(web=site.settings())
        url = site.url("/tides")
        scripts = {
            "/tides": [call("web_fetch", url=url), "Read."],
            "In feet": [python("print(3 * 3.28)"), "Done."],
        }
        model.script(by_question(scripts))

        def ask(thread):
            return [client.run(text, thread_id=thread, replay=True) for text in (f"Read {url}", "In feet")]

        ask("by hand")
        assert all(run.replayed for run in ask("again"))
        notes = enter(reuse_code)
        runs = ask("scheduled")
    assert [(run.status, run.replayed, run.state.reused) for run in runs] == [("completed", False, "")] * 2
    assert "7 metres" in everything(model.requests[-1])
    assert ("after reading the web" in notes()) == reuse_code


def test_code_is_reused_only_after_the_same_questions(client, model, enter):
    questions = ["Take one", "Show it", "Take two", "Show it"]
    codes = ["a = 1", "print('a is', a)", "b = 2", "print('b is', b)"]
    model.script(*(reply for code in codes for reply in (python(code), "Done.")), "Nothing yet.")
    runs = [client.run(question, thread_id="by hand") for question in questions]
    assert [run.error for run in runs] == [""] * 4
    recorded = [run.id for run in runs]
    enter(reuse_code=True)
    assert [client.run(question, thread_id="scheduled").state.reused for question in questions] == recorded
    assert client.run("Show it").answer == "Nothing yet."


def test_runs_side_by_side_share_the_budget(client, model, enter):
    usage = {"prompt_tokens": 10_000, "completion_tokens": 0}

    def plan_for_ever(body):
        todos = [{"content": f"Step {len(body['messages'])}", "status": "pending"}]
        return Reply(calls=[("write_todos", {"todos": todos})], usage=usage, hold=begun)

    begun = threading.Event()
    model.script(plan_for_ever)
    enter(tokens=60_000)
    runs = [client.start(f"Question {number}") for number in range(3)]
    begun.set()
    # Replies under way can overshoot. With the whole budget each, they would spend 180,000.
    assert 60_000 <= sum(run.wait().usage.total_tokens for run in runs) <= 90_000


def test_a_workflow_is_within_the_budget_and_uses_no_cache(client, model, enter):
    @node(cache=True)
    def news():
        return {"text": call_model("What is new?")}

    model.script(
        *(Reply(text, usage={"prompt_tokens": 5000, "completion_tokens": 0}) for text in ("Old", "New"))
    )
    flow = Workflow([news])
    assert [flow.run()["text"] for _ in range(2)] == ["Old", "Old"]
    enter(tokens=5000)
    assert flow.run()["text"] == "New"
    with pytest.raises(UsageError, match="budget is used up"):
        flow.run()
