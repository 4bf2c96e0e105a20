"""Models, agents and workflows called from nodes; a workflow called by an agent."""

import asyncio
import json
import pkgutil
import re
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.scripted import KEY, Error, Reply, by_question, everything, last, python, tasks
from support.waiting import until

from deerflow_nb import Workflow, acall_model, call_agent, call_model, node
from deerflow_nb.door.workflow_runs import begin
from deerflow_nb.door.workflows import WorkflowError

ROOT = Path(__file__).resolve().parents[2]
USAGE = {"prompt_tokens": 1000, "completion_tokens": 0}


@pytest.fixture
def priced(model, configure):
    """A reply with USAGE costs a cent."""

    def write(**settings):
        entries = [model.entry(name, pricing={"input": 10, "output": 10}) for name in ("scripted", "other")]
        configure(models=entries, **settings)

    write()
    return write


@node(over="items")
def each(item):
    return {"replies": call_model(f"Item {item}")}


@node(over="items")
def each_by_agent(item):
    return {"replies": call_agent(f"Item {item}").answer}


def test_a_schema_is_validated_corrected_and_retried(model, priced):
    @dataclass
    class Verdict:
        score: int

    @node(model="other")
    async def judge(text):
        return {"verdict": await acall_model(text, Verdict, system="Be strict.")}

    replies = '{"score": "high"}', 'Here:\n```json\n{"score": 4}\n```'
    model.script(Error(500), *(Reply(text, usage=USAGE) for text in replies))
    result = Workflow([judge]).run(text=f"Judge {KEY}")
    assert result["verdict"] == Verdict(4) and result.run.usage.cost == pytest.approx(0.02)
    assert {body["model"] for body in model.requests} == {"other"} and "score: Input should" in last(
        model.requests[2]
    )
    trace = result.run.trace
    assert list(trace.status) == ["completed", "failed", "completed", "completed"]
    assert list(trace.parent[1:]) == [0, 0, 0] and list(trace.input[1:]) == model.requests
    assert trace.total_cost[0] == trace.cost.sum() == pytest.approx(0.02)
    assert KEY not in json.dumps(model.requests) + str(trace.to_dict()) + result.run.state.start.prompt
    model.script(lambda body: "No idea.")
    with pytest.raises(WorkflowError, match="no valid Verdict in 3 tries"):
        Workflow([judge]).run(text="Judge")


def test_a_large_map_stops_at_the_default_limit_even_if_the_node_swallows_errors(model, priced):
    @node(over="items", retries=3)
    def careless(item):
        try:
            return {"replies": call_model("Hello")}
        except Exception:
            return {"replies": ""}

    priced(limits={"turns": 10})
    model.script(lambda body: Reply("Yes.", usage=USAGE))
    result = Workflow([careless], raises=False).run(items=range(10_000))
    assert (result.run.status, dict(result), len(model.requests)) == ("limit", {}, 10)
    assert "resume" not in result.run.error and "budget=" in result.run.error
    assert len(Workflow([each], budget="1usd").run(items=range(15))["replies"]) == 15


def test_someone_who_is_there_is_asked_to_go_on(model, priced):
    priced(limits={"turns": 3})
    model.script(lambda body: "Yes.")
    result = begin(Workflow([each]), {"items": range(5)}, attended=True)
    until(lambda: result.run.questions)
    result.run.respond("")
    assert result.run.wait(60).status == "completed" and result["replies"] == ["Yes."] * 5


@pytest.mark.parametrize("step", [each, each_by_agent], ids=lambda step: step.name)
def test_a_budget_holds_for_all_calls_together(model, priced, step):
    def outer(items):
        return {"inner": Workflow([node(step, concurrency=1)]).run(items=items)["replies"]}

    model.script(lambda body: Reply("Yes.", usage={"prompt_tokens": 10_000, "completion_tokens": 0}))
    result = Workflow([outer], budget="0.25usd", raises=False).run(items=range(100))
    assert (result.run.status, len(model.requests)) == ("limit", 3)
    assert result.run.usage.cost == pytest.approx(0.3) == pytest.approx(result.run.trace.cost.sum())


def test_an_agent_is_under_its_node_and_may_replay(model, priced, sales):
    def analyse(sales):
        run = call_agent("Total `sales`.", {"sales": sales}, outputs=["total"])
        return {"total": run.variables["total"]}

    model.script(by_question({"Total": [python("total = float(sales.revenue.sum())"), "Done."]}))
    flow = Workflow([analyse], replay=True)
    result = flow.run(sales=sales)
    trace = result.run.trace
    assert result["total"] == sales.revenue.sum() and trace.input[0]["sales"].equals(sales)
    assert list(trace.kind) == ["node", "run", "model", "tool", "model"] and list(trace.parent[1:]) == [
        0,
        1,
        1,
        1,
    ]
    assert result.run.usage.cost == pytest.approx(trace.cost.sum()) and trace.cost.sum() > 0
    again = flow.run(sales=sales)
    assert (list(again.run.trace.status), again.run.usage.cost) == (["completed", "replayed"], 0)
    flow.with_options(replay=False).run(sales=sales)
    assert len(model.requests) == 4


def test_stopping_ends_calls_in_flight_and_allows_no_more(model, client):
    held, unwound = threading.Event(), threading.Event()

    def keeps_asking():
        try:
            while True:
                try:
                    call_model("Again")
                except Exception:
                    continue
        finally:
            unwound.set()

    model.script(lambda body: Reply("Thinking", hold=held))
    run = begin(Workflow([keeps_asking, each_by_agent]), {"items": [1]}).run
    until(lambda: len(model.requests) == 2)
    run.stop()
    assert run.wait(60).status == "stopped" and unwound.wait(60)
    until(lambda: list(run.trace.query("kind == 'run'").status) == ["stopped"])
    held.set()
    assert len(model.requests) == 2


def test_memory_reaches_only_nodes_that_ask_for_it(model, client):
    def draft(topic):
        return {"text": call_model(topic)}

    client.memory.switch(True)
    client.create_memory_fact("Reports are written in Welsh.", "preference")
    model.script(lambda body: "Yes.")
    remembering = Workflow([node(draft, memory=True, cache=True)])
    for flow in (remembering, remembering, remembering.with_options(memory=False), Workflow([draft])):
        flow.run(topic="reports")
    assert ["Welsh" in everything(body) for body in model.requests] == [True, False, False]


def test_a_workflow_is_a_sub_agent(model, client, sales):
    def biggest(sales, region: str):
        return {"top": sales[sales.region == region].tail(2), "remark": call_model(f"Remark on {region}")}

    client.add_subagent(name="pipeline", description="Finds the top rows.", graph=Workflow([biggest]))
    asked = tasks('{"region": "east", "sales": "sales"}', kind="pipeline")
    model.script(asked, "It is fine.", python("print(list(top.region))"), "Found.")
    run = client.run("Look at `sales`.", {"sales": sales})
    trace = run.trace
    assert "JSON object with `sales` and `region`" in json.dumps(model.requests[0]["tools"])
    assert list(trace.name[1:4]) == ["task", "biggest", "scripted"] and list(trace.parent[2:4]) == [1, 2]
    assert "remark: It is fine." in trace.output[1] and "['east', 'east']" in trace.output[5]
    assert run.state.subagents[0].usage.total_tokens == trace.total_tokens[1] > 0


def test_a_question_can_follow_a_workflow_in_its_thread(model, client):
    model.script("Bonjour.", "French.")
    Workflow([each], thread_id="mine").run(items=[1])
    assert client.run("Which language was that?", thread_id="mine").answer == "French."
    assert "Bonjour." in everything(model.requests[-1])


def test_the_manual_s_examples_run(model, priced):
    def respond(body):
        return json.dumps(list("abcde")) if "Split" in last(body) else f"On {last(body)[-1]}"

    def examples(page):
        return re.findall(
            r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE
        )

    model.script(respond)
    space = {}
    for example in examples("workflows.md") + examples("traces.md"):
        exec(example, space)
    assert [finding[-1] for finding in space["result"]["findings"]] == list("abcde")
    assert space["result"]["final"] == space["result"]["report"]
    assert space["last_request"] == model.requests[-1]


def test_the_studio_graph_runs_the_agent_and_keeps_its_conversation(model, monkeypatch):
    graph = pkgutil.resolve_name(json.loads((ROOT / "langgraph.json").read_text())["graphs"]["lead_agent"])
    model.script(Reply(calls=[("write_todos", {"todos": []})]), "Paris.", "The Seine.")
    first = asyncio.run(graph.ainvoke({"messages": [("user", "The capital of France?")]}))["messages"]
    assert [message.type for message in first] == ["human", "ai", "tool", "ai"] and first[-1].text == "Paris."
    second = asyncio.run(graph.ainvoke({"messages": [*first, ("user", "Its river?")]}))["messages"]
    assert second[-1].text == "The Seine." and "Paris." in everything(model.requests[-1])
    monkeypatch.setenv("LANGGRAPH_ALLOW_BLOCKING", "false")
    with pytest.raises(RuntimeError, match="--allow-blocking"):
        asyncio.run(graph.ainvoke({"messages": [("user", "Hello")]}))
