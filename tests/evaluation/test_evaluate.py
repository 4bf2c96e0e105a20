import json
import math
import pickle
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.scripted import Error, everything, last, python

from deerflow_nb import DeerFlowError, Workflow, call_model, evaluate, node
from deerflow_nb.evaluation import scorers, statistics
from deerflow_nb.evaluation.cases import read_cases

CAPITALS = {"France": "Paris", "Peru": "Lima", "Chad": "N'Djamena", "Spain": "Madrid"}
TAGS = ["europe, easy", "america", ["africa"], "europe"]
CASES = pd.DataFrame(
    {"id": list(CAPITALS), "input": list(CAPITALS), "expected": CAPITALS.values(), "tags": TAGS}
)


def knowing(**wrong):
    return lambda body: (CAPITALS | wrong)[last(body).split()[-1]]


def test_scores_tags_intervals_cost_and_traces(model, configure):
    configure(models=[model.entry("priced", pricing={"input": 1, "output": 1})])
    model.respond = knowing(Peru="<b>Quito</b>", Chad=Error(400, "no"))
    result = evaluate(CASES, model="priced")
    assert isinstance(result, pd.DataFrame) and list(result["score"]) == [1, 0, 0, 1]
    summary = result.summary
    assert dict(summary["score"]) == {"(all)": 0.5, "africa": 0, "america": 0, "easy": 1, "europe": 1}
    assert list(summary.loc["(all)", ["low", "high"]].round(3)) == [0.15, 0.85]
    assert summary.loc["(all)", "unfinished"] == 1
    assert summary.loc["(all)", "cost"] == pytest.approx(result["tokens"].sum() / 1e6) != 0
    assert result.trace("Peru")["output"].iloc[0]["text"] == "<b>Quito</b>"
    assert set(result.to_read(3).index[:2]) == {"Peru", "Chad"} and result.to_read(3)["score"].iloc[2] == 1
    assert "&lt;b&gt;Quito" in result._repr_html_() and "<b>Quito" in repr(result)
    assert type(result[result["score"] < 1]) is pd.DataFrame
    assert pickle.loads(pickle.dumps(result)).equals(pd.DataFrame(result))


def test_it_uses_no_recording_unless_told(model):
    model.respond = knowing()
    for options, requests in (({}, 4), ({}, 8), ({"replay": True}, 8), ({"resume": True}, 12)):
        result = evaluate(CASES, **options)
        assert len(model.requests) <= requests and result["score"].all()
        assert len(model.requests) == requests or "resume" in options
        assert not any(run.state.start.options.memory for run in result.runs.values())


def test_a_variable_is_scored_and_files_are_found_beside_the_cases(model, project):
    (folder := project / "cases" / "sums").mkdir(parents=True)
    (folder / "t.csv").write_text("x\n1.5\n2.5\n")
    (folder / "a.jsonl").write_text(json.dumps({"input": "Sum x", "expected": 4.01, "files": ["t.csv"]}))
    model.script(python("total = float(pd.read_csv('uploads/t.csv').x.sum())"), "Done.")
    result = evaluate("cases", score="numeric", tolerance="1%", output="total")
    assert result[["output", "score", "tags"]].values.tolist() == [[4.0, 1, ["sums"]]]


def test_a_workflow_is_judged_by_the_judge_role(model, configure):
    configure(models=[model.entry("worker"), model.entry("referee")], roles={"judge": "referee"})

    @node(cache=True)
    def answer(country: str):
        return {"capital": call_model(f"Capital of {country}")}

    def respond(body):
        if "Grade the" not in everything(body):
            return knowing(Peru="Quito")(body)
        assert body["model"] == "referee"
        if "Chad" in everything(body):
            return Error(400, "no")
        return json.dumps({"reason": "Compared.", "correct": "Quito" not in everything(body)})

    model.respond = respond
    for requests in (8, 16):  # the node's cache is not used either
        result = evaluate(CASES, Workflow([answer]), score="judge", model="worker")
        assert len(model.requests) == requests
    assert list(result["score"].fillna(-1)) == [1, 0, -1, 1] and result.loc["Peru", "output"] == "Quito"
    assert result.summary.loc["(all)", "unscored"] == 1
    assert result.loc["Peru", "tokens"] > result.runs["Peru"].usage.total_tokens > 0


def test_the_command_fails_on_a_regression_that_a_gain_elsewhere_would_hide(model, project):
    CASES.to_json("cases.jsonl", orient="records", lines=True)

    def command(*more):
        words = [sys.executable, "-m", "deerflow_nb", "eval", "cases.jsonl", "--save", "base.json", *more]
        return subprocess.run(words, capture_output=True, text=True)

    model.respond = knowing(Peru="Quito")
    assert command().returncode == 0
    saved = (project / "base.json").read_text()
    model.respond = knowing(Spain="Lisbon")
    done = command("--baseline", "base.json")
    assert done.returncode == 1 and "fell in: europe" in done.stderr and "Spain: 1 to 0" in done.stdout
    assert (project / "base.json").read_text() == saved
    edited = CASES.replace({"expected": {"Madrid": "Seville"}})
    comparison = evaluate(edited, baseline="base.json").comparison
    assert not comparison.regressed and comparison.left_out == 1
    spent = len(model.requests)
    with pytest.raises(DeerFlowError, match="same id"):  # or nothing is compared, and all seems well
        evaluate(CASES.drop(columns="id"), baseline="base.json")
    with pytest.raises(DeerFlowError, match="fraction of 1"):
        evaluate(CASES, baseline="base.json", allowed_drop=5)
    assert len(model.requests) == spent


def test_a_case_that_the_total_budget_kept_from_beginning_is_unscored(model):
    model.respond = knowing()
    result = evaluate(CASES, total_budget="1tokens", concurrency=1)
    assert list(result["score"].fillna(-1)) == [1, -1, -1, -1] and len(model.requests) == 1


def test_workflows_with_undeclared_outputs_optional_inputs_or_no_output(model):
    def double(x=0):
        return dict.fromkeys(["twice"], 2 * x)

    def add(twice):
        return {"total": twice + 1}

    def silent(x):
        pass

    assert evaluate([{"input": {"x": 2}, "expected": 5}], Workflow([double, add]), output="total")[
        "score"
    ].all()
    assert evaluate([{"input": 2, "expected": 4}], Workflow([double]))["score"].all()
    assert list(evaluate([{"input": 2, "expected": 4}], Workflow([silent]))["score"]) == [0]


def test_exact_scoring_takes_an_accent_in_either_form():
    assert scorers.exact("Z\u00fcrich", "Zu\u0308rich").value == 1
    assert scorers.exact("Zurich", "Zu\u0308rich").value == 0


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        (CASES, {"score": "numeric"}, "needs a number"),
        (CASES, {"score": "fuzzy"}, "one of exact"),
        (CASES, {"baseline": "absent.json"}, "Save one first"),
        (CASES, {"colour": 1}, "no option `colour`"),
        (CASES.rename(columns={"expected": "Expected "}), {}, "Did you mean `expected`"),
        (CASES.drop(columns="expected"), {}, "has no `expected`"),
        (pd.concat([CASES, CASES]), {}, "an `id` of its own"),
        ([], {}, "0 cases"),
        ("nowhere.jsonl", {}, "Cannot read"),
    ],
)
def test_a_mistake_costs_nothing(model, cases, options, message):
    with pytest.raises(DeerFlowError, match=message):
        evaluate(cases, **options)
    assert model.requests == []


def test_cases_as_people_save_them(tmp_path):
    lines = ['{"input": "caf\u00e9\u2028", "expected": 1}', "", '{"input": "b", "tags": "x"}']
    (clean := tmp_path / "a.jsonl").write_text("\n".join(lines), "utf-8")
    (saved := tmp_path / "b.jsonl").write_bytes("\r\n".join([*lines, " "]).encode("utf-8-sig"))
    assert read_cases(saved) == read_cases(clean) and len(read_cases(clean)) == 2
    saved.write_text("\n".join([*lines, "{"]), "utf-8")
    with pytest.raises(DeerFlowError, match="line 4"):
        read_cases(saved)


@pytest.mark.parametrize(
    ("output", "expected", "tolerance", "score"),
    [
        ("In 2024, Q3 fell by -1,234.5 (of 9).", -1234.5, 0, 1),
        ("1.2 million", 1_210_000, "1%", 1),
        ("1, 2, 3 or 4", 3, 0, 0),
        ("It was 2024.", 2024, 0, 1),
        ("No idea.", 0, 1, 0),
        (0.1 + 0.2, 0.3, 0, 1),
        (np.float32(1.25), 1.3, 0.05, 1),
        (math.nan, 0, 1e9, 0),
        (True, 1, 0, 0),
        ({"a": 1, "b": 3}, {"a": 1, "b": 2}, 0.5, 0),
    ],
)
def test_numeric_scoring(output, expected, tolerance, score):
    assert scorers.numeric(output, expected, tolerance, "What happened in 2024?").value == score


def test_intervals_cover_the_true_rate():
    rng = random.Random(7)
    for rate, count in ((0.05, 40), (0.5, 12), (0.9, 100)):
        means = (sum(rng.random() < rate for _ in range(count)) / count for _ in range(1000))
        covered = sum(low <= rate <= high for low, high in (statistics.interval(m, count) for m in means))
        assert 920 < covered < 990
    assert statistics.sign_test(1, 9) == pytest.approx(22 / 1024)
