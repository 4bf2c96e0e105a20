"""Traces as tables, timelines and differences, in a terminal and in a notebook."""

import re
import types

import pytest
from support.kernel import Kernel
from support.scripted import Reply, by_question, last, tasks

from deerflow_nb import Workflow, call_model, node
from deerflow_nb.cli import verbs
from deerflow_nb.door import tracing
from deerflow_nb.errors import UsageError
from deerflow_nb.views import difference, timeline
from deerflow_nb.views.difference import marked
from deerflow_nb.views.outline import Outline


@pytest.fixture
def trace(client, capsys):
    def verb(*words, **variables):
        surface = types.SimpleNamespace(client=client, last_run=None, variables=variables)
        verbs.dispatch(surface, "deerflow-nb", ["trace", *words])
        return capsys.readouterr().out

    return verb


def rows_of(run):
    return run.state, tracing.rows(run.state, run.history, run._store, exact=False)


def test_a_sub_agent_s_calls_are_under_its_task(model, client, trace):
    dear = Reply("Two.", usage={"prompt_tokens": 90_000, "completion_tokens": 5})
    model.script(
        by_question(
            {"Ask": [tasks("First", "Second", kind="critic"), "Done."], "First": ["One."], "Second": [dear]}
        )
    )
    table = (run := client.run("Ask")).trace
    under = table[table.parent.notna()]
    pairs = {table.input[row.parent]["prompt"]: row.output["text"] for row in under.itertuples()}
    assert pairs == {"First": "One.", "Second": "Two."}
    assert table.total_tokens[table.parent.isna()].sum() == run.usage.total_tokens
    assert "Dearest: `task 2 › model call`, 90,005 tokens" in trace() and "Slowest: " in trace(run.id)
    assert "[user]\nSecond" in trace("r", "--row", str(under.total_tokens.idxmax()), r=run)
    for words, cause in [(["nope"], "no run or variable"), (["x"], "not a Run"), (["--row", "99"], "no row")]:
        with pytest.raises(UsageError, match=cause):
            trace(*words, x=1)


def test_two_runs_part_at_the_prompt_that_changed(model, trace):
    style = "Filler. " * 5000 + "Be brief <b>now</b>."

    @node(over="topics")
    def research(topic):
        return {"notes": call_model(f"Research {topic}")}

    def write(notes):
        return {"report": call_model(f"{notes} {style}")}

    model.script(lambda body: f"\x1b[2J{last(body)[-24:]}")
    flow = Workflow([research, write])
    a, same = flow.run(topics=list("abcde")), flow.run(topics=list("abcde"))
    style = style.replace("brief", "vague")
    b = flow.run(topics=list("abcde"))
    assert "do not part" in trace("a", "b", a=a, b=same)
    shown = trace("a", b.run.id, a=a)
    assert "They part at `write › model call`: its input." in shown and len(shown) < 3000
    assert "Be [-brief-] <b>" in shown and "Be {+vague+} <b>" in shown and "\x1b" not in shown
    page = difference.html(Outline(*rows_of(a.run)), Outline(*rows_of(b.run)))
    assert "<ins>vague</ins> &lt;b&gt;now" in page and "<b>now" not in timeline.html(*rows_of(b.run))
    assert "research[5]: only in B" in trace("a", "b", a=b, b=flow.run(topics=list("abcdef")))


def test_a_large_trace_is_bounded_and_keeps_what_matters(project):
    @node(over="numbers", keep_failures=True)
    def invert(number):
        return {"inverses": [1 / (number - 777), "x" * 5000]}

    page = timeline.html(*rows_of(Workflow([invert]).run(numbers=range(1000)).run))
    assert page.count("<details") < 20 and len(page) < 100_000
    assert "invert[777]" in page and "ZeroDivisionError" in page and re.search(r"… \d+ more", page)


def test_in_a_notebook_it_draws_itself_live_and_can_be_interrupted(model, project):
    model.script(lambda body: "Fine.")
    kernel = Kernel(project)
    try:
        drawn = kernel.run(
            "import threading\nfrom deerflow_nb import Workflow, call_model, node\ngo = threading.Event()\n"
            "def ask(topic):\n    return {'reply': call_model(topic)}\n"
            "def wait(reply):\n    return {'ok': go.wait(200)}\n"
            "flow = Workflow([wait, ask])\nflow"
        )
        assert drawn.html.count("data-node") == 2 and "<script" not in drawn.html
        for stop, error in [
            (kernel.manager.interrupt_kernel, "KeyboardInterrupt"),
            (lambda: kernel.click("Stop"), "Stopped"),
        ]:
            cell = kernel.send("flow.run(topic='x')")
            kernel.until(lambda: 'data-node="wait" data-status="running"' in kernel.live_html())
            stop()
            assert (
                error in kernel.finish(cell).error and 'data-node="wait" data-status="stopped"' in cell.html
            )
        done = kernel.run("go.set()\na = flow.run(topic='x')", attended=False)
        assert done.html.count('data-status="completed"') == 2 and "widget" not in str(
            done.outputs[0]["data"].keys()
        )
        assert kernel.run("b = await flow.arun(topic='y')").html.count('data-status="completed"') == 2
        assert kernel.value("b.run.id") in kernel.run("%deerflow trace").html
        assert "<del>x</del>" in kernel.run("%deerflow trace a b").html
    finally:
        kernel.close()


def test_a_comparison_ends_soon_after_its_last_change():
    old, new = marked(*(f"Write {style}. " + "Same again. " * 35 for style in ("briefly", "fully")))
    assert [text for differs, text in old + new if differs] == ["briefly", "fully"]
    assert "".join(text for _, text in new) == "Write fully" + (". " + "Same again. " * 35)[:160] + "…"
