"""Large results, compaction, append-only requests, repetition, goals and storage."""

import itertools
import json
import re

import pytest
from support.scripted import Error, Reply, call, everything, last, python, tasks
from support.waiting import until

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.errors import UsageError
from deerflow_nb.method.workspace import close_idle

TODOS = [{"content": "Clean the rows", "status": "completed"}, {"content": "Write it up"}]
MET, UNMET = '{"satisfied": true}', 'Well: {"satisfied": false, "reason": "No chart yet."}'


def size(body):
    return len(everything(body).encode()) + len(json.dumps(body.get("tools", "")))


def in_order(*replies, summary="They worked."):
    waiting = list(replies)
    return lambda body: waiting.pop(0) if "tools" in body else summary


def test_a_large_result_goes_to_a_file_and_the_note_says_how_much(client, model):
    def count_lines(body):
        path = re.search(r"workspace/results/\w+\.txt", last(body))[0]
        return call("bash", command=f"grep -c row {path}")

    rows = "for n in range({}): print('row', n)"
    model.script(python(rows.format(2000)), count_lines, python(rows.format(50000)), count_lines, "Done.")
    client.run("Go")
    whole, counted, flood, kept = map(last, model.requests[1:])
    assert len(whole) < 5000 and "row 0\n" in whole and "row 1999" in whole and "all of it is in" in whole
    assert counted == "2000" and int(kept) < 50000
    assert "all of it" not in flood and "first and last 15,000 characters" in flood and "row 49999" in flood


def test_compaction_keeps_the_request_todos_variables_and_steps(client, model, configure, sales):
    configure(models=[model.entry("scripted", context_window=8000)])
    question = "Study `sales`. " + "Mind the details. " * 150 + "Leave out March."
    filler = [python(f"print({n}, 'words ' * 500)") for n in range(20)]
    first = python("clean = sales.dropna()\nprint('kept all')", description="Drop empty rows")
    model.script(in_order("1. Do it", call("write_todos", todos=TODOS), first, *filler, "Done."))
    run = client.start(question, {"sales": sales}, plan=True, attended=True)
    until(lambda: run.questions)
    run.respond("1. Do it my way")
    assert run.wait().answer == "Done."
    assert 2 <= sum(isinstance(event, ev.Compacted) for event in run.state.events) <= 7
    seen = everything(model.requests[-1])
    for words in (
        question,
        "[completed] Clean the rows",
        "[pending] Write it up",
        "clean (DataFrame",
        "my way",
    ):
        assert words in seen
    assert (
        "Drop empty rows -> kept all" in seen
        and "They worked." in seen
        and "reply with only a plan" not in seen
    )
    assert max(model.sizes) // 4 < 8000 and run.requests == model.requests


def test_the_summary_call_always_fits_its_own_model(client, model, configure):
    """At the worst rate there is, a token for each byte."""
    configure(
        models=[model.entry("scripted", context_window=30000), model.entry("small", context_window=3000)],
        roles={"summary": "small"},
    )
    client.add_tool(page)
    model.script(in_order(*(call("page", n=n) for n in range(14)), "Done."))
    assert client.run("Go").status == "completed"
    summaries = [body for body in model.requests if body["model"] == "small"]
    assert len(summaries) > 1 and max(map(size, summaries)) < 3000


def page(n: int) -> str:
    return f"page {n} " + "数据" * 1500 + f" end of {n}"


@pytest.mark.parametrize(
    "error", ["This model's maximum context length is 6000 tokens.", "Input is too long"]
)
def test_a_context_smaller_than_believed_is_survived(client, model, error):
    client.add_tool(page)
    script = in_order(*(call("page", n=n) for n in range(6)), "Done.")
    model.script(
        lambda body: Error(400, error) if size(body) > (20000 if "tools" in body else 1500) else script(body)
    )
    run = client.run("Read on")
    assert (run.answer, run.state.notes) == ("Done.", [])
    assert all(words in everything(model.requests[-1]) for words in ("Read on", "page 0", "end of 5"))


def test_the_run_goes_on_when_no_summary_can_be_had(client, model, configure):
    configure(models=[model.entry("scripted", context_window=20000)], roles={"summary": "missing"})
    client.add_tool(page)
    model.script(*(call("page", n=n) for n in range(8)), "Done.")
    run = client.run("Go")
    assert run.answer == "Done." and "without a summary. Unknown model `missing`" in run.state.notes[0].text


def test_compacting_by_hand_works_after_a_restart_and_a_spent_budget(client, model):
    with pytest.raises(UsageError, match="no conversation"):
        client.compact("t")
    costly = Reply(
        calls=python("print('more')").calls, usage={"prompt_tokens": 60000, "completion_tokens": 1}
    )
    first = python("kept = 21\nprint('noise ' * 1500)")
    model.script(
        in_order(call("write_todos", todos=TODOS), first, "Stored.", costly, python("kept * 2"), last)
    )
    client.run("Store a number", thread_id="t")
    assert client.run("Look further", thread_id="t", budget="50000tokens").status == "limit"
    background.wait_for(close_idle())
    before, after = client.compact("t")
    assert after < before / 5
    assert client.run("Double it", thread_id="t").answer == "42"
    seen = everything(model.requests[-1])
    assert all(words in seen for words in ("They worked.", "variables: kept", "Write it up", "Look further"))
    assert "noise " * 50 not in seen


def test_requests_only_append_across_steps_faults_and_turns(client, model, sales):
    thinking = Reply(calls=python("sales.head()").calls, extra={"reasoning_content": "Look first."})
    model.script(
        thinking, Error(500), call("write_todos", todos=TODOS), "It is 12345.", "Fine.", python("1"), "Ok."
    )
    client.run("Look at `sales`", {"sales": sales}, thread_id="t")
    client.run("And `sales` again", {"sales": sales}, thread_id="t")
    assert len(model.requests) == 7 and "Look first." in str(model.requests[-1])
    for before, after in itertools.pairwise(model.requests):
        assert after | {"messages": after["messages"][: len(before["messages"])]} == before


def test_repetition_is_warned_of_then_broken_off_but_progress_is_not(client, ask, model, tick):
    @client.add_tool
    def flood():
        return "same " * 5000

    for cycle in ([call("tick")], [call("tick", n=1), call("tick", n=2)], [call("flood")]):
        model.script(*cycle * 20)
        run = ask()
        assert run.status == "limit" and "same result" in run.error and "Undone" in run.answer
        assert run.state.turns <= 12 and "already made this call" in last(model.requests[-1])
    model.script(*(reply for n in range(1, 10) for reply in (call("tick"), call("tick", n=n))), "Done.")
    assert ask().status == "completed"


def test_a_goal_keeps_the_thread_working_until_the_judge_finds_it_met(client, ask, model, configure, tick):
    configure(
        models=[model.entry("scripted"), model.entry("fair")],
        roles={"judge": "fair"},
        limits={"goal_rounds": 3},
    )
    client.set_goal("t", "There is a chart")
    model.script("Soon.", UNMET, call("tick"), "Drawn.", MET, "Hello.")
    assert (ask().answer, client.get_goal("t")) == ("Drawn.", None)
    assert [body["model"] for body in model.requests] == ["scripted", "fair", "scripted", "scripted", "fair"]
    assert "No chart yet." in last(model.requests[2]) and "tick 0" in last(model.requests[4])
    assert ask().answer == "Hello."
    client.set_goal("t", "The impossible")
    model.script(*(reply for n in range(9) for reply in (call("tick", n=n), "Tried.", UNMET)))
    run = ask()
    assert (
        run.status == "limit" and "after 4 rounds" in run.error and "The goal: The impossible" in run.answer
    )
    model.script(*["No idea.", "Not JSON"] * 9)
    assert "after 3 rounds" in ask().error and client.get_goal("t") == "The impossible"


def test_a_long_task_meets_no_recursion_limit_and_storage_grows_linearly(client, model, tick):
    def stored_after(steps):
        model.script(tasks("Help"), "Helped.", *(call("tick", n=n) for n in range(steps)), "Done.")
        before = stored()
        assert client.run("Go").answer == "Done."
        return stored() - before

    def stored():
        return sum(path.stat().st_size for path in client.store.home.glob("deerflow.sqlite*")) + sum(
            path.stat().st_size for path in (client.store.home / "blobs").rglob("*") if path.is_file()
        )

    stored_after(1)
    short, long = stored_after(30), stored_after(120)
    assert 0 < short < long < min(5 * short + 8 * 4096, 600_000)  # each table and index grows by whole pages
