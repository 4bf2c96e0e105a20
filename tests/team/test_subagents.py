"""Sub-agents, the user's own agents and tools, and review."""

import sys
import threading
from typing import TypedDict

import pandas as pd
import pytest
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from support.scripted import KEY, Error, Reply, by_question, call, everything, last, python, tasks
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import ConfigError, UsageError


def tools_of(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


def of_subagents(model):
    return [body for body in model.requests if "task" not in tools_of(body)]


def results(run):
    return [agent.result for agent in run.state.subagents]


def test_each_has_its_own_namespace_and_hands_back_frames_and_figures(client, model, sales, configure):
    configure(models=[model.entry("scripted", supports_vision=True)])
    look = "print('secret' in globals(), open('workspace/note.txt').read(), len(sales))\n"
    scripts = {
        "Compare": [
            python("secret = result = 'mine'\nopen('workspace/note.txt', 'w').write('shared')"),
            tasks("Do the head", "Do the tail, as `tail`"),
            python("print(result, len(result_2), len(tail), len(sales))"),
            "See `result_2` and `tail`.",
        ],
        "the head": [
            python(look + "sales = result = sales.head(3)\nresult.plot(y='revenue');"),
            "See `result`.",
        ],
        "the tail": [python(look + "tail = sales.tail(5)\ntail.to_csv('outputs/tail.csv')"), "Done."],
    }
    scripts["the head`:"] = scripts["Compare"][2:]  # the message with its figure
    model.script(by_question(scripts))
    run = client.run("Compare ends of `sales`", {"sales": sales})
    printed = [step.end.result.splitlines()[0] for step in run.state.steps.values() if step.ran_code]
    assert printed[1:] == ["False shared 100", "False shared 100", "mine 3 5 100"]
    pd.testing.assert_frame_equal(run.variables["result_2"], sales.head(3))
    pd.testing.assert_frame_equal(run.variables["tail"], sales.tail(5))
    assert [figure.png[:4] for figure in run.figures] == [b"\x89PNG"]
    assert [path.name for path in run.files] == ["tail.csv"]
    assert "data:image/png" in str(model.requests[-1]["messages"])
    assert sorted(map(str, map(everything, run.requests))) == sorted(map(everything, model.requests))
    assert run.usage.output_tokens == 20 * len(model.requests)


def test_context_is_isolated_unless_a_snapshot_is_asked_for(client, model):
    model.script("Noted.", tasks("Alone"), "a", tasks("Informed", context_mode="snapshot"), "b", "Done.")
    client.run("The password is swordfish", thread_id="t")
    assert client.run("Split the work", thread_id="t").answer == "Done."
    alone, informed = map(everything, of_subagents(model))
    assert "swordfish" not in alone and "Split" not in alone
    assert "swordfish" in informed and "Split" in informed and informed.endswith("Informed")
    assert not {"task", "ask_clarification", "write_todos"} & set(tools_of(model.requests[2]))


@pytest.mark.parametrize(
    ("settings", "width", "count"), [({}, 8, 40), ({"width": 1}, 1, 3), ({"width": 64}, 64, 70)]
)
def test_the_width_is_kept_and_the_rest_queue(client, model, configure, settings, width, count):
    configure(subagents=settings)
    release = threading.Event()
    model.script(
        by_question(
            {
                "Go": [tasks(*["Item"] * count, kind="researcher"), "All done."],
                "Item": [Reply("ok", hold=release)],
            }
        )
    )
    run = client.start("Go")
    until(lambda: model.active == width and len(run.state.subagents) == count)
    assert [agent.status for agent in run.state.subagents] == ["running"] * width + ["queued"] * (
        count - width
    )
    release.set()
    assert (run.wait().status, results(run)) == ("completed", ["ok"] * count)
    assert [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "tool"] == ["ok"] * count


def test_one_failure_or_time_out_leaves_the_others_to_finish(client, model, configure, tick):
    configure(subagents={"agents": {"reporter": {"timeout_seconds": 0.3}, "critic": {"max_turns": 2}}})
    kinds = {"Refused": "coder", "Slow": "reporter", "Endless": "critic", "Fine": "coder", "Lost": "poet"}
    calls = [("task", {"prompt": prompt, "subagent_type": kind}) for prompt, kind in kinds.items()]
    scripts = {
        "Go": [Reply(calls=calls), "Partly done."],
        "Refused": [Error(400, "No thanks")],
        "Slow": [Reply("Hm", ending="stall")],
        "Endless": [call("tick", n=1), call("tick", n=2), "Never"],
        "Fine": [Reply("All well", delay=0.5)],
    }
    model.script(by_question(scripts))
    run = client.run("Go")
    assert [agent.status for agent in run.state.subagents] == ["failed", "failed", "limit", "completed"]
    told = everything(model.requests[-1])
    for words in (
        "No thanks",
        "timed out after 0.3 s",
        "2 model turns",
        "tick 2",
        "All well",
        "no sub-agent `poet`",
    ):
        assert words in told
    assert run.status == "completed"


def test_stopping_ends_every_subagent(client, model):
    model.script(by_question({"Go": [tasks(*["Item"] * 12)], "Item": [Reply("Hm", ending="stall")]}))
    run = client.start("Go")
    until(lambda: len(model.requests) == 9)
    run.stop()
    assert (run.wait(60).status, len(model.requests), run.answer.count("- Item")) == ("stopped", 9, 12)


def test_agents_from_settings_and_dicts_get_their_own_prompt_tools_and_model(model, configure):
    def rate(currency: str) -> float:
        """Today's rate."""
        return {"EUR": 1.25}[currency]

    lawyer = {
        "description": "reads contracts",
        "system_prompt": "Be {exact}.",
        "tools": ["read_file"],
        "model": "b",
    }
    configure(
        models=[model.entry(name) for name in ("scripted", "b", "c", "d")],
        roles={"coder": "d"},
        subagents={"agents": {"lawyer": lawyer}},
        tools=["textwrap:dedent"],
    )
    banker = {"name": "banker", "description": "knows rates", "tools": [rate], "model": "c"}
    model.script(
        *(tasks("Read", kind="lawyer"), "Read."),
        *(tasks("Rate", kind="banker"), call("rate", currency="EUR"), last),
        *(tasks("Code"), Reply(calls=[("dedent", {"text": "   x"})]), last),
        "Done.",
    )
    run = DeerFlowClient(subagents=[banker]).run("Go")
    assert results(run) == ["Read.", "1.25", "x"]
    offered = model.requests[0]["tools"][-1]["function"]["description"]
    assert all(
        words in offered for words in ("lawyer: reads contracts", "banker: knows rates", "Do not delegate")
    )
    bodies = of_subagents(model)
    assert [body["model"] for body in bodies] == ["b", "c", "c", "d", "d"]
    assert [tools_of(body) for body in bodies[:2]] == [["read_file"], ["rate"]]
    assert everything(bodies[0]).startswith("Be {exact}.")


def one_node(state, node, **compiling):
    return StateGraph(state).add_node("only", node).add_edge(START, "only").compile(**compiling)


class Lookup(TypedDict):
    question: str
    verdict: str
    rows: pd.DataFrame


def test_any_compiled_graph_can_be_a_subagent(client, model, sales):
    chat, memory = ChatOpenAI(model="own", base_url=model.url, api_key=KEY), InMemorySaver()
    graphs = {
        "talker": one_node(
            MessagesState, lambda s: {"messages": [chat.invoke(s["messages"])]}, checkpointer=memory
        ),
        "finder": one_node(Lookup, lambda state: {"verdict": state["question"].upper(), "rows": sales}),
        "broken": one_node(MessagesState, lambda state: 1 / 0),
    }
    for name, graph in graphs.items():
        client.add_subagent(name=name, description=name, graph=graph)
    calls = [("task", {"prompt": "Hello", "subagent_type": name}) for name in graphs]
    model.script(Reply(calls=calls), "Hi there", "See `rows`.")
    run = client.run("Go")
    talked, found, broke = results(run)
    assert talked == "Hi there" and found.startswith("verdict: HELLO") and "ZeroDivisionError" in broke
    pd.testing.assert_frame_equal(run.variables["rows"], sales)
    assert run.usage.output_tokens == 60 and list(memory.list(None))
    assert run.state.saw_the_world and len(run.trace) == 6


def test_functions_run_side_by_side_and_their_failures_are_results(client, model, sales):
    meeting = threading.Barrier(40)

    def meet(n: int) -> str:
        """Wait for the others."""
        meeting.wait(60)
        return "met"

    async def orders(rows: int = 2):
        """Fetch orders."""
        return sales.head(rows)

    def leave():
        sys.exit(3)

    for function in (meet, orders, leave):
        client.add_tool(function)
    calls = [
        *(("meet", {"n": n}) for n in range(40)),
        ("leave", {}),
        ("meet", {"n": "x"}),
        ("orders", {"rows": "7"}),
    ]
    model.script(Reply(calls=calls), python("print(len(orders_result))"), "Done.")
    assert client.run("Go").status == "completed"
    told = [message["content"] for message in model.requests[-1]["messages"] if message["role"] == "tool"]
    assert told[:41] == ["met"] * 40 + ["SystemExit: 3"] and "Wrong `n`" in told[41] and told[-1] == "7"


def test_review_revises_a_bounded_number_of_times(ask, model):
    model.script("Draft.", "REVISE: say why", "Better.", "APPROVE")
    run = ask(review=True)
    assert (run.answer, run.state.notes) == ("Better.", [])
    assert "Draft." in last(model.requests[1]) and "say why" in last(model.requests[2])
    model.script("One.", "REVISE", "Two.", "REVISE", "Three.", "REVISE: still no")
    run = ask(review=True)
    assert (run.status, run.answer) == ("completed", "Three.") and "still no" in run.state.notes[0].text
    model.script("Draft.", Error(400))
    assert "not reviewed" in ask(review=True).state.notes[0].text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"subagents": {"width": 65}}, "<= 64"),
        ({"subagents": {"agents": {"mute": {}}}}, "needs a description"),
        ({"subagents": {"agents": {"coder": {"tools": ["pyton"]}}}}, "unknown tools: pyton"),
        ({"subagents": {"agents": {"g": {"description": "x", "graph": "os:sep"}}}}, "not compiled"),
        ({"tools": ["nowhere:nothing"]}, "Cannot import"),
        ({"roles": {"sumary": "scripted"}}, "Did you mean `summary`"),
    ],
)
def test_a_wrong_team_is_refused_before_any_request(client, model, configure, settings, words):
    configure(**settings)
    with pytest.raises(ConfigError, match=words):
        client.run("Go")
    assert model.requests == []


def test_a_wrong_tool_or_dict_is_refused_at_once(client):
    with pytest.raises(UsageError, match="def"):
        client.add_tool(lambda: 1)
    with pytest.raises(UsageError, match="prompt"):
        client.add_subagent({"name": "x", "description": "y", "prompt": "z"})
