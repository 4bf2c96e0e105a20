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
        "The output is in this format: readings[id]. Explain it.",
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


@pytest.mark.parametrize("second", ["mean=2.1", "There is no such mean."])
def test_a_model_with_tools_is_asked_once_and_has_the_last_word(client, model, second):
    model.script(python("print(17 / 8)"), "It is 2.1.", second)
    assert client.run(QUESTION).answer == second and "mean=" in last(model.requests[2])


def test_a_small_model_is_told_how_to_mend_its_code_and_a_failed_fill_keeps_its_draft(
    client, model, configure, table
):
    configure(models=[{"name": "scripted", "supports_tools": False}])
    blocks = [f"```python\nprint(df['{column}'].mean())\n```" for column in "Xx"]
    model.script(*blocks, "Sorry", "It is 2.1.", Error(400, "no"))
    assert client.run(QUESTION, files=table).answer == "It is 2.1."
    assert "Write 'x' in place of 'X'" in last(model.requests[1])


def test_a_table_that_a_magic_changed_is_not_loaded_again(client, model, table):
    model.script(python("%%time\ndf = [1]"), python("print(len(df))"), "Done.")
    client.run("Look", files=table)
    assert last(model.requests[2]) == "1"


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
