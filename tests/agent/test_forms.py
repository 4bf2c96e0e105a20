"""Answers in a given form, and the help that a model without tools gets."""

import nbformat
import pytest
from support.scripted import Error, everything, last, python

from deerflow_nb.agent.forms import form_in

QUESTION = "What is the mean of x?\nAnswer in this format: mean=<m>, to one decimal"


@pytest.fixture
def table(project):
    (project / "t.csv").write_text("x;code\n1,5;007\n2,75;008\n")
    return ["t.csv"]


@pytest.mark.parametrize(
    ("question", "kept", "broken"),
    [
        (QUESTION, "mean=2.1", "The mean is 2.1"),
        ("Count them.\nFormat: #n[count], where df[x] is it", "#n[3]", "#n[count] 3"),
        ("Count them.\n$rows[n] $columns[n]", "$rows[1] $columns[2]", "$rows[1]"),
        ("Reply in the following format:\nWinner: <name>", "Winner: Ada", "Ada"),
    ],
)
def test_a_form_is_found_and_checked(question, kept, broken):
    assert form_in(question).is_kept_by(kept) and not form_in(question).is_kept_by(broken)


@pytest.mark.parametrize(
    "question",
    [
        "The dates have this format: day[0:2]/month. Parse them.",
        "Why does\ndf[x] fail?",
        "Answer in this format: a table",
    ],
)
def test_other_talk_of_formats_is_no_form(question):
    assert form_in(question) is None


def test_a_small_model_is_led_to_compute_and_its_answer_is_filled_in(client, model, configure, table):
    configure(models=[{"name": "scripted", "supports_tools": False}])
    model.script("mean=9", "```python\nprint(df.x.mean(), df.code[0])\n```", "mean=2.1")
    run = client.run(QUESTION, files=table)
    assert "loaded as `df`" in last(model.requests[0]) and "guess" in last(model.requests[1])
    assert last(model.requests[2]).startswith("Output:\n2.125 007\n\nForm:") and len(model.requests) == 3
    assert run.answer == "mean=2.1" and [claim.supported for claim in run.claims] == [True]
    assert [request["messages"] for request in run.requests] == [r["messages"] for r in model.requests]
    report = run.export("report.ipynb")
    assert report.verified and any("read_csv" in cell.source for cell in nbformat.read(report.path, 4).cells)


@pytest.mark.parametrize(
    ("filled", "answer", "supported"),
    [("mean=7.7", "mean=7.7", False), ("Sorry", "It is 2.1.", True), (Error(400, "no"), "It is 2.1.", True)],
)
def test_a_filled_form_is_checked_like_any_answer(client, model, filled, answer, supported):
    model.script(python("print(17 / 8)"), "It is 2.1.", filled)
    run = client.run(QUESTION)
    assert (run.status, run.answer, run.claims[0].supported) == ("completed", answer, supported)


def test_a_kept_form_costs_no_request_and_an_earlier_df_is_never_replaced(client, model, table):
    model.script(python("df = 5"), "Set.", python("print(df / 2)"), "mean=2.5")
    first = client.run("Set it.")
    assert client.run(QUESTION, files=table, thread_id=first.thread_id).answer == "mean=2.5"
    assert len(model.requests) == 4 and "checked call" in everything(model.requests[2])
    assert last(model.requests[3]) == "2.5"


def test_a_value_that_only_the_profile_holds_is_marked(client, model, table):
    model.script(python("print('mean', float('nan'))"), "mean=2.75", "mean=2.75")
    run = client.run(QUESTION, files=table)
    assert "2.75" in everything(model.requests[0]) and "which is no answer" in last(model.requests[1])
    assert [(claim.text, claim.supported) for claim in run.claims] == [("2.75", False)]
