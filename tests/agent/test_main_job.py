"""A question about a frame, through the client, a real sandbox and HTTP."""

import asyncio
import json
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.scripted import KEY, Error, Reply, by_question, call, everything, last, python
from support.waiting import until

from deerflow_nb import DeerFlowClient, background
from deerflow_nb.cli.main import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.errors import UsageError
from deerflow_nb.method import workspace
from deerflow_nb.options import Budget

TOTALS = "by_region = sales.groupby('region', observed=True)['revenue'].sum().reset_index()\nby_region"
CHART = "by_region.plot.bar(x='region', y='revenue')\nplt.show()"


def test_a_simple_question_takes_one_model_call(client, model):
    model.script("A median is the middle value.")
    run = client.run("What is a median?")
    assert (run.status, run.answer, len(model.requests)) == ("completed", "A median is the middle value.", 1)
    assert run.usage.output_tokens == 20


def test_frames_figures_and_files_come_back(client, model, sales, project):
    save = "by_region.to_csv('outputs/totals.csv', index=False)"
    model.script(python(TOTALS), python(CHART), python(save), "West leads with 15,937.5; see `by_region`.")
    run = client.run("Which region leads in `sales`?", inputs={"sales": sales})
    expected = sales.groupby("region", observed=True)["revenue"].sum().reset_index()
    pd.testing.assert_frame_equal(run.variables["by_region"], expected)
    run.variables["by_region"].loc[0, "revenue"] = 1
    assert [figure.png[:4] for figure in run.figures] == [b"\x89PNG"]
    assert run.figures[0].code == CHART
    assert run.figures[0].savefig(project / "chart.pdf").read_bytes().startswith(b"%PDF")
    assert [path.name for path in run.files] == ["totals.csv"]
    assert run.files[0].is_relative_to(project) and len(pd.read_csv(run.files[0])) == 4
    assert [(claim.text, claim.supported) for claim in run.claims] == [("15,937.5", True)]
    assert list(run.trace["kind"]) == ["model", "tool"] * 3 + ["model"]


def test_the_first_request_profiles_named_data_and_only_lists_the_rest(client, model, sales):
    model.script("Fine.")
    namespace = {"sales": sales, "other": pd.DataFrame({"hidden_column": [1]}), "password": "hunter2-secret"}
    client.run("Describe sales, and the password", namespace=namespace)
    sent = everything(model.requests[0])
    assert all(word in sent for word in ("revenue", "float64", "north", "other (DataFrame 1 x 1)"))
    assert "hidden_column" not in sent and "hunter2" not in sent


def test_a_setting_sends_names_and_dtypes_only(client, model, sales, configure, project):
    configure(profile="names")
    (project / "people.csv").write_text("name\nAda Lovelace\n")
    model.script("Fine.")
    client.run("Describe `sales` and people.csv", inputs={"sales": sales})
    sent = everything(model.requests[0])
    assert "revenue" in sent and "uploads/people.csv" in sent
    assert not any(value in sent for value in ("north", "1237.5", "2024", "Ada"))


def test_the_log_gives_back_exactly_what_was_sent(client, model, sales):
    model.script(python("print(len(sales))"), python("1 / 0"), "Done.")
    run = client.run("Count `sales`", inputs={"sales": sales})
    assert run.requests == model.requests
    assert DeerFlowClient().thread(run.thread_id)[0].requests == model.requests


def test_data_crosses_only_when_code_uses_it(client, model, sales):
    model.script(
        python("print(len(costs))"),
        python("print(eval('len(sa' + 'les)'))"),
        python("print(eval('len(sales)'))"),
        "Done.",
    )
    run = client.run("Count rows", namespace={"costs": sales.head(7), "sales": sales, "unused": sales})
    assert [last(body) for body in model.requests[1::2]] == ["7", "100"]
    assert set(run.state.inputs) == {"costs", "sales"}


def test_any_picklable_input_crosses_and_the_users_objects_never_change(client, model, sales):
    before, rate = sales.copy(), 3

    def triple(value):
        return value * rate

    code = "sales.loc[0, 'revenue'] = -1; array[:] = 0\nresult = {'n': triple(2), 'frame': polar.head(1), 'a': array}"
    model.script(python(code), "Done.")
    array = np.arange(3)
    inputs = {"sales": sales, "triple": triple, "array": array, "polar": pl.DataFrame({"x": [1, 2]})}
    result = client.run("Go", inputs=inputs, outputs=["result"]).variables["result"]
    assert (
        result["n"] == 6
        and result["frame"].equals(pl.DataFrame({"x": [1]}))
        and list(result["a"]) == [0, 0, 0]
    )
    pd.testing.assert_frame_equal(sales, before)
    assert list(array) == [0, 1, 2]


def test_an_unchanged_input_comes_back_without_a_copy(client, model, sales):
    model.script(python("print(len(sales))"), "See `sales`.")
    run = client.run("Check `sales`", inputs={"sales": sales}, outputs=["sales"])
    assert run.variables["sales"] is sales


def test_an_object_that_cannot_cross_comes_back_as_a_file(client, model):
    model.script(python("class Fit: pass\nfitted = Fit()"), "It is `fitted`.")
    run = client.run("Fit", outputs=["fitted"])
    assert run.variables == {} and [path.name for path in run.files] == ["fitted.pkl"]
    assert "`fitted` comes back as a file" in run.state.files["fitted.pkl"].note


def test_a_wanted_variable_is_asked_for_once_and_then_fails_the_run(client, model):
    model.script("Done.", python("total = 5"), "Now done.", "Done.", "Really done.")
    assert client.run("Add up", outputs=["total"]).variables == {"total": 5}
    run = client.run("Add up", outputs=["total"])
    assert run.status == "failed" and "`total`" in run.error


def test_a_wrong_column_gets_near_matches(client, model, sales):
    model.script(python("sales['revenu'].sum()"), "Sorry.")
    client.run("Sum `sales`", inputs={"sales": sales})
    result = last(model.requests[1])
    assert "Did you mean 'revenue'" in result and len(result) < 200


def test_code_that_retypes_an_input_is_not_run(client, model, sales):
    model.script(python("sales = pd.DataFrame({'revenue': [1, 2]})"), python("print(len(sales))"), "Done.")
    client.run("Count `sales`", inputs={"sales": sales})
    assert "already loaded" in last(model.requests[1]) and last(model.requests[2]) == "100"


def test_file_tools_and_the_shell_share_one_folder(client, model):
    model.script(
        call("write_file", path="outputs/note.md", content="one two two"),
        call("str_replace", path="outputs/note.md", old_str="two", new_str="2"),
        call("str_replace", path="outputs/note.md", old_str="one", new_str="1"),
        call("bash", command="cat outputs/note.md"),
        call("read_file", path="missing.txt"),
        call("present_files", filepaths=["outputs/note.md"]),
        "Done.",
    )
    run = client.run("Write a note")
    results = [last(body) for body in model.requests[1:]]
    assert "2 times" in results[1] and results[3] == "1 two two" and "missing.txt" in results[4]
    assert run.files[0].read_text() == "1 two two"
    assert "present_files" not in json.dumps(model.requests[0])


def test_files_are_attached_by_option_or_by_name_but_never_dotfiles(client, model, project):
    (project / "data").mkdir()
    for name in ("my sales.csv", "data/a.txt", "data/.env", ".secret.csv", "other.csv", "b1.json", "b2.json"):
        (project / name).write_text("x\n1\n")
    model.script(call("bash", command="find uploads/ -type f | sort; echo no > uploads/b1.json"), "Done.")
    client.run("Compare my sales.csv with .secret.csv", files=["data", "b*.json"])
    listing = last(model.requests[1])
    assert listing.startswith("uploads/b1.json\nuploads/b2.json\nuploads/data/a.txt\nuploads/my sales.csv\n")
    assert (project / "b1.json").read_text() == "x\n1\n"
    assert "ead-only" in listing or "denied" in listing


@pytest.mark.parametrize("vision", [True, False])
def test_only_a_vision_model_sees_its_figures(client, model, configure, vision):
    configure(models=[{"name": "scripted", "supports_vision": vision}])
    model.script(python("plt.plot([1, 2]);"), "Drawn.")
    client.run("Draw")
    assert ("data:image/png;base64,iVBOR" in json.dumps(model.requests[1])) is vision


def test_a_model_without_tools_acts_through_fenced_blocks(client, model, configure, sales):
    configure(models=[{"name": "scripted", "supports_tools": False}])
    model.script("Let me see.\n```python\nprint(len(sales))\n```\nOutput: 4242 rows", "It has 100 rows.")
    run = client.run("Count `sales`", inputs={"sales": sales})
    assert run.answer == "It has 100 rows." and "tools" not in model.requests[0]
    assert last(model.requests[1]) == "Output:\n100" and "4242" not in everything(model.requests[1])


def test_a_thread_keeps_its_variables_but_inputs_start_afresh(client, model, sales):
    model.script(
        python("sales = sales.head(3); kept = 41"), "First.", python("print(len(sales), kept)"), "Second."
    )
    first = client.run("Trim `sales`", inputs={"sales": sales})
    client.run("And now?", thread_id=first.thread_id)
    assert last(model.requests[3]) == "100 41" and "First." in everything(model.requests[2])


def test_a_crash_costs_one_tool_error(client, model, sales):
    model.script(python("import os; os._exit(3)"), python("print(len(sales))"), "Done.")
    run = client.run("Count `sales`", inputs={"sales": sales})
    assert (
        run.status == "completed"
        and "restarted" in last(model.requests[1])
        and last(model.requests[2]) == "100"
    )


def test_stop_keeps_what_was_done_and_the_thread_goes_on(client, model):
    first = "open('outputs/a.txt', 'w').write('kept'); x = 1; plt.plot([1]);"
    model.script(python(first), python("print('spinning')\nwhile True: pass"), python("print(x)"), "Fine.")
    run = client.start("Spin")
    until(lambda: any("spinning" in step.live_text for step in list(run.state.steps.values())))
    run.stop()
    assert run.wait(30).status == "stopped" and len(run.figures) == 1 and "Undone" in run.answer
    assert client.run("Go on", thread_id=run.thread_id).status == "completed"
    assert last(model.requests[-1]) == "1"


def test_stop_works_before_anything_has_begun_and_while_the_model_streams(client, model):
    model.script(lambda body: Reply("Half an answer", ending="stall"))
    at_once = client.start("Hello")
    at_once.stop()
    streaming = client.start("Hello")
    until(lambda: streaming.state.lead.draft == "Half an answer")
    streaming.stop()
    assert (at_once.wait(30).status, streaming.wait(30).status, streaming.answer) == (
        "stopped",
        "stopped",
        "Half an answer",
    )


def test_keys_reach_nothing_that_is_stored_or_sent(client, model, tmp_path, project):
    model.script(python("import os; print(token, dict(os.environ))"), "Done.")
    run = client.run(f"My key is {KEY}", inputs={"token": KEY})
    report = run.export("report.ipynb")
    assert KEY not in json.dumps(model.requests) and KEY not in str(run.trace.to_dict())
    home = tmp_path / "home"
    written = [*project.rglob("*"), *home.glob("*.sqlite*"), *home.glob("blobs/*")]
    assert not [path for path in written if path.is_file() and KEY.encode() in path.read_bytes()]
    assert "holds a key" in report.differences[0]


def test_stored_data_is_for_its_owner_only(client, model, sales, tmp_path):
    model.script(python("x = sales.head()"), "See `x`.")
    client.run("Look at `sales`", inputs={"sales": sales})
    assert not [
        path for path in (tmp_path / "home").iterdir() if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ]


def test_stored_inputs_are_deduplicated_and_capped(client, model, configure, tmp_path):
    configure(storage={"inputs_mb": 2})
    model.script(by_question({"Count": [python("print(len(data))"), "Done."]}))
    for size in (100_000, 100_000, 100_001):
        client.run("Count", inputs={"data": np.arange(size)})
    assert len(list((tmp_path / "home/inputs").iterdir())) == 2
    client.run("Count", inputs={"data": np.arange(100_002)})
    assert len(list((tmp_path / "home/inputs").iterdir())) == 2


def test_only_a_few_idle_sandboxes_are_kept(client, model, configure, tmp_path):
    configure(sandbox={"max_idle": 2})
    model.script(by_question({"Go": [python("pass"), "Done."]}))
    for _ in range(4):
        client.run("Go")
    until(lambda: len(list((tmp_path / "home/threads").glob("*/running/*"))) == 2)


def test_batch_keeps_order_and_failures_stay_in_their_runs(client, model):
    model.script(by_question({"one": [Reply("First", delay=0.3)], "two": ["Second"]}))
    runs = client.batch(["one", "", "unscripted", "two"])
    assert [(run.status, run.answer) for run in runs] == [
        ("completed", "First"),
        ("failed", ""),
        ("failed", ""),
        ("completed", "Second"),
    ]


def test_run_works_inside_a_running_event_loop(client, model):
    model.script("One.", "Two.")

    async def both():
        return client.run("Hello").answer, (await client.arun("Hello")).answer

    assert asyncio.run(both()) == ("One.", "Two.")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"files": ["nowhere.csv"]}, "No file matches `nowhere.csv`"),
        ({"outputs": ["not a name"]}, "cannot name a variable"),
        ({"budget": "lots"}, "0.50usd"),
        ({"inputs": [1]}, "must map names"),
    ],
)
def test_a_mistake_is_told_before_any_request(client, model, arguments, words):
    with pytest.raises(UsageError, match=words):
        client.run("Hello", **arguments)
    assert model.requests == []


def test_a_symlink_in_outputs_delivers_nothing(client, model, project):
    (project / "canary.txt").write_text("canary")
    model.script(
        call("bash", command=f"ln -s {project}/canary.txt outputs/link.txt; cat outputs/link.txt"), "Done."
    )
    run = client.run("Link")
    assert run.files == [] and not last(model.requests[1]).startswith("canary")
    assert not Path(project, "deerflow_outputs").exists()


def test_an_old_value_never_passes_for_a_wanted_result(client, model):
    model.script(python("x = 1"), "See `x`.", python("x = 1 / 0"), "Done.", "Done.", Error(400))
    thread_id = client.run("Make it", outputs=["x"]).thread_id
    after_an_error = client.run("Redo it", outputs=["x"], thread_id=thread_id)
    after_a_refusal = client.run("Redo it again", outputs=["x"], thread_id=thread_id)
    assert [(run.status, run.variables) for run in (after_an_error, after_a_refusal)] == [("failed", {})] * 2
    model.script(python("g = (n for n in range(3))"), "Done.")
    assert client.run("Make a generator", outputs=["g"]).status == "failed"


def test_a_listed_shape_is_evidence_and_makes_the_answer_stale(client, model, sales):
    model.script("One table, of 100 rows.", "One table, of 7 rows.")
    assert client.run("What do I have?", namespace={"sales": sales}, replay=True).claims[0].supported
    assert not client.run("What do I have?", namespace={"sales": sales.head(7)}, replay=True).replayed


def test_a_stopped_request_is_counted(client, model):
    model.script(Reply("Half an answer", ending="stall"))
    run = client.start("Hello", budget="50000tokens+5min")
    until(lambda: run.state.lead.draft)
    run.stop()
    assert run.wait().usage.estimated and run.usage.input_tokens > 500
    assert run.state.start.options.budget == Budget(tokens=50_000, seconds=300)


def test_clean_frees_copies_and_deletes_threads_only_when_asked(client, model, sales, tmp_path):
    model.script(by_question({"Head": [python("top = sales.head()"), "See `top`."]}))
    client.run("Head", {"sales": sales}, replay=True)
    dispatch(Terminal(), "deerflow-nb", ["clean"])
    assert list((tmp_path / "home/inputs").iterdir()) == []
    assert (
        len(client.run("Head", {"sales": sales}, replay=True).variables["top"]) == 5
        and len(model.requests) == 2
    )
    background.wait_for(workspace.close_idle())
    dispatch(Terminal(), "deerflow-nb", ["clean", "--older-than", "0"])
    assert client.list_threads() == {"thread_list": []} and list((tmp_path / "home/blobs").iterdir()) == []
    assert not client.run("Head", {"sales": sales}, replay=True).replayed
