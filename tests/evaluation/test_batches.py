import subprocess
import sys
import threading

import pytest
from support.scripted import Error, Reply, everything, last, python
from support.waiting import until

from deerflow_nb import DeerFlowError


def echo(body):
    return Error(400, "refused") if "bad" in last(body) else f"Echo {last(body).split()[-1]}"


def test_hundreds_of_rows_keep_their_order_and_their_own_failures(client, model, capsys):
    model.respond = echo
    prompts = [f"say {'bad' if n % 50 == 7 else f'w{chr(97 + n % 26)}'}" for n in range(200)]
    runs = client.batch([*prompts, {"prompt": "say x", "colour": 1}, None], progress=True)
    assert [n for n, run in enumerate(runs) if run.status == "failed"] == [7, 57, 107, 157, 200, 201]
    assert all(run.answer == f"Echo {p[4:]}" for run, p in zip(runs, prompts, strict=False) if not run.error)
    assert "no option `colour`" in runs[200].error
    assert "202/202" in (bar := "".join(capsys.readouterr())) and "6 failed" in bar


def test_resume_redoes_only_what_did_not_complete_or_has_changed(client, model, sales):
    model.respond = echo
    rows = ["say a", "say bad", {"prompt": "say c", "inputs": {"sales": sales}}]
    first = client.batch(rows)
    model.respond = lambda body: "Again"
    second = client.batch(rows, resume=True)
    assert [run.answer for run in second] == [first[0].answer, "Again", first[2].answer]
    rows[2]["inputs"] = {"sales": sales.head(99)}
    assert [run.answer for run in client.batch(rows, resume=True)] == [first[0].answer, "Again", "Again"]
    assert len(model.requests) == 5
    client.batch(rows)  # it ran to its end, so this is a new go
    assert len(model.requests) == 8


def test_gaps_in_a_row_are_not_given_and_a_wrong_type_stays_in_its_row(client, model, sales):
    model.respond = echo
    gaps = {"prompt": "say a", "files": float("nan"), "model": None}
    runs = client.batch([gaps, {"prompt": "say b", "files": 5}, {"prompt": "say c", "inputs": sales}])
    assert [run.answer for run in runs] == ["Echo a", "", ""]
    assert "types of its options" in runs[1].error and "inputs must map" in runs[2].error


def test_a_total_budget_in_dollars_bounds_a_model_of_unknown_price(client, model):
    model.respond = lambda body: Reply("Done", usage={"prompt_tokens": 20_000, "completion_tokens": 1})
    runs = client.batch(["a", "b"], concurrency=1, total_budget="0.01usd")
    assert [run.status for run in runs] == ["completed", "limit"] and "10,000 tokens" in runs[1].error


def test_a_killed_batch_goes_on_with_its_finished_steps(client, model):
    released = threading.Event()

    def respond(body):
        if "slow" not in everything(body):
            return "Quick"
        if "forty" not in everything(body):
            return python("print('for' + 'ty')")
        released.wait(120)
        return "Slow"

    model.respond = respond
    code = "from deerflow_nb import DeerFlowClient as C; C().batch(['one', 'slow', 'three'], concurrency=1)"
    with subprocess.Popen([sys.executable, "-c", code]) as child:
        until(lambda: len(model.requests) == 3)
        with pytest.raises(DeerFlowError, match="same batch is running"):
            client.batch(["one", "slow", "three"])
        child.kill()
    released.set()
    runs = client.batch(["one", "slow", "three"])
    assert [run.answer for run in runs] == ["Quick", "Slow", "Quick"]
    assert len(model.requests) == 5 and len(runs[1].state.steps) == 1


def test_a_total_budget_stops_new_rows_and_the_next_call_goes_on(client, model, configure):
    configure(models=[model.entry("dear", pricing={"input": 1000, "output": 1000})], limits={"batch_usd": 1})
    model.respond = echo
    prompts = [f"say {word}" for word in "abcdef"]
    runs = client.batch(prompts, concurrency=1, model="dear")
    done = len(model.requests)
    assert 0 < done < 6 and [run.status for run in runs] == ["completed"] * done + ["limit"] * (6 - done)
    assert "1 USD" in runs[-1].error
    runs = client.batch(prompts, model="dear", total_budget="100usd")
    assert {run.status for run in runs} == {"completed"} and len(model.requests) == 6
