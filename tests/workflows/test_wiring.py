"""How nodes are joined and run, with no model."""

import asyncio
import random
import threading
from typing import Literal, TypedDict

import numpy as np
import pandas as pd
import pytest
from support.waiting import until

from deerflow_nb import DeerFlowClient, Workflow, call_model, node
from deerflow_nb.door import control
from deerflow_nb.door.workflow_runs import begin
from deerflow_nb.door.workflows import Failed, WorkflowError
from deerflow_nb.errors import UsageError

pytestmark = pytest.mark.usefixtures("project")


def statuses(result):
    nodes = result.run.trace.query("kind == 'node' and item.isna()")
    return dict(zip(nodes.name, nodes.status, strict=True))


def test_names_wire_plain_and_async_nodes_in_any_order():
    class Counted(TypedDict):
        count: int

    async def count(words: list[str]) -> Counted:
        return Counted(count=len(words))

    @node(outputs=["first", "last"])
    def ends(words):
        return words[0], words[-1]

    def split(text: str, separator=" "):
        return {"words": text.split(separator)}

    flow = Workflow([count, ends, split])
    result = flow.run(text="a b c")
    assert dict(result) == {"words": ["a", "b", "c"], "count": 3, "first": "a", "last": "c"}
    assert (flow.inputs, flow.results) == (("text",), ("count", "first", "last"))
    assert asyncio.run(flow.arun(text="a,b", separator=","))["count"] == 2
    assert result.run.status == "completed" and ends([1, 2]) == (1, 2)


def test_branches_run_at_once_and_none_waits_for_a_stranger():
    together, followed = threading.Barrier(5), threading.Event()

    def meet():
        together.wait(60)

    def slow():
        return {"waited": followed.wait(60)}

    def quick():
        return {"early": 1}

    def follower(early):
        followed.set()

    assert Workflow([*(node(meet, name=f"meet_{n}") for n in range(5)), slow, quick, follower]).run()[
        "waited"
    ]


@pytest.mark.parametrize("seed", range(5))
def test_random_graphs_give_what_calling_in_order_gives(seed):
    chance, nodes, expected = random.Random(seed), [], {"v0": 1}
    for index in range(1, 15):
        takes = chance.sample(sorted(expected), chance.randint(1, min(3, index)))
        exec(
            f"def n{index}({', '.join(takes)}): return {{'v{index}': {index} + {'+'.join(takes)}}}",
            space := {},
        )
        expected[f"v{index}"] = index + sum(expected[name] for name in takes)
        # With no source to read, those that declare nothing are wired as they run.
        nodes.append(node(space[f"n{index}"], outputs=chance.choice([None, [f"v{index}"]])))
    chance.shuffle(nodes)
    result = Workflow(nodes).run(v0=1)
    assert {"v0": 1, **result} == expected
    assert Workflow(nodes)._repr_html_().count("data-node") == 14


def gives_text(topic: str):
    return {"draft": f"About {topic}"}


def also_gives_text(topic):
    return dict(draft=topic)  # noqa: C408


def wants_number(draft: int):
    return {"topic": draft}


def wants_more(draft, tone: Literal["dry", "warm"]):
    return {"final": draft}


@pytest.mark.parametrize(
    ("nodes", "inputs", "words"),
    [
        ([gives_text, wants_more], {"topic": "x"}, "No node gives `tone`, which is needed by `wants_more`"),
        (
            [gives_text, also_gives_text],
            {"topic": "x"},
            "`gives_text` and `also_gives_text` both give `draft`",
        ),
        (
            [also_gives_text, wants_number],
            {},
            "cycle: `also_gives_text` → `wants_number` → `also_gives_text`",
        ),
        ([gives_text, node(wants_number, outputs="n")], {"topic": "x"}, "as int, but `gives_text` gives str"),
        ([gives_text, node(wants_more, over="draft")], {}, "`draft` as a list, but `gives_text` gives str"),
        ([gives_text], {"topic": 3}, "`gives_text` takes `topic` as str, but the input is int"),
        ([gives_text, wants_more], {"topic": "x", "tone": "loud"}, "the input is 'loud'"),
        ([node(gives_text, over="topics")], {"topics": ["a", 1]}, "list holding int"),
        ([node(gives_text, over="topics")], {"topics": "abc"}, "as a list, but the input is str"),
        ([gives_text], {"topik": "x"}, "Did you mean `topic`"),
        ([gives_text], {"topic": "x", "draft": "y"}, "node `gives_text` gives it too"),
        ([], {}, "no nodes"),
    ],
)
def test_mistakes_are_refused_before_there_is_a_run(nodes, inputs, words):
    with pytest.raises(UsageError, match=words):
        Workflow(nodes).run(**inputs)
    assert DeerFlowClient().store.threads.recent(1) == []


def test_mistakes_in_a_node_are_refused_where_it_is_written():
    def bare(topic):
        return f"About {topic}"

    def starred(**inputs):
        return {}

    for function, options, words in [
        (bare, {}, "returns str"),
        (starred, {}, "by name"),
        (lambda: {}, {}, "with a name"),
        (gives_text, {"cache": "soon"}, "Give seconds"),
        (gives_text, {"concurrency": 0}, "concurrency"),
        (gives_text, {"retry": 2}, "not an option"),
    ]:
        with pytest.raises(UsageError, match=words):
            node(function, **options)
    with pytest.raises(UsageError, match="only in a node"):
        call_model("Hello")


def test_mistakes_that_only_running_shows_name_their_nodes():
    def built(topic):
        made = {"draft": topic}
        return made

    def built_too(topic):
        made = {"draft": topic}
        return made

    with pytest.raises(WorkflowError, match="`wants_number` takes `draft` as int, but `built` gave str"):
        Workflow([built, node(wants_number, outputs="n")]).run(topic="x")
    with pytest.raises(WorkflowError, match="No node gives `tone`"):
        Workflow([built, wants_more]).run(topic="x")
    with pytest.raises(WorkflowError, match="both give `draft`"):
        Workflow([built, built_too]).run(topic="x")
    assert Workflow([node(wants_number, outputs="n")]).run(draft=np.int64(1))["n"] == {"topic": 1}


def test_a_default_stands_in_for_a_skipped_value_but_never_for_a_failed_one():
    @node(when=lambda score: score < 5)
    def improve(score):
        return {"better": 10 // score}

    def polish(better):
        return {"polished": better}

    def choose(score, polished=None):
        return {"final": polished or score}

    def aside(score):
        return {"kept": score}

    flow = Workflow([improve, polish, choose, aside])
    assert flow.run(score=2)["final"] == 5
    skipped = flow.run(score=7)
    assert dict(skipped) == {"final": 7, "kept": 7} and statuses(skipped)["polish"] == "skipped"
    with pytest.raises(WorkflowError, match=r"`improve` failed. ZeroDivisionError.*10 // score") as raised:
        flow.run(score=0)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    failed = flow.with_options(raises=False).run(score=0)
    assert (dict(failed), failed.run.status) == ({"kept": 0}, "failed")
    assert statuses(failed) == {
        "improve": "failed",
        "polish": "blocked",
        "choose": "blocked",
        "aside": "completed",
    }


def test_a_map_keeps_order_and_its_width():
    active, most = set(), []

    @node(over="numbers", concurrency=4)
    async def scale(number, factor):
        active.add(number)
        while len(active) < 4 and not most:
            await asyncio.sleep(0.001)
        most.append(len(active))
        await asyncio.sleep(random.random() / 1000)
        active.remove(number)
        return {"scaled": number * factor}

    flow = Workflow([scale])
    assert flow.run(numbers=range(300), factor=2)["scaled"] == list(range(0, 600, 2))
    assert max(most) == 4 and flow.run(numbers=[], factor=2)["scaled"] == []
    rows = Workflow([node(lambda row: row["a"], name="pick", over="table", outputs="picked")])
    assert rows.run(table=pd.DataFrame({"a": [3, 4]}))["picked"] == [3, 4]


def test_a_failed_item_fails_its_map_unless_failures_are_kept():
    def invert(number: int):
        return {"inverses": 1 / number}

    halted = Workflow([node(invert, over="numbers", concurrency=1)], raises=False).run(numbers=[1, 0, 2, 4])
    assert "1 of 4 items failed. Item 1: ZeroDivisionError" in halted.run.error
    assert "inverses" not in halted and len(halted.run.trace) == 3
    kept = Workflow([node(invert, over="numbers", keep_failures=True)]).run(numbers=[1, 0, 2])
    assert [isinstance(item, Failed) or item for item in kept["inverses"]] == [1, True, 0.5]
    assert "1 of 3 items failed" in kept.run.state.notes[0].text


def test_retries_timeouts_and_exits():
    tries, release = [], threading.Event()

    @node(retries=2)
    def flaky():
        tries.append(1)
        return {"got": 1 / (len(tries) - 1)}

    @node(timeout=0.05)
    def stuck():
        release.wait(60)

    async def leaves():
        raise SystemExit(3)

    result = Workflow([flaky, stuck, leaves], raises=False).run()
    release.set()
    assert result["got"] == 1 and result.run.trace.set_index("name").retries["flaky"] == 1
    assert (
        "`stuck` failed. It timed out after 0.05 s" in result.run.error
        and "SystemExit: 3" in result.run.error
    )


def test_a_blocking_async_node_holds_up_neither_other_runs_nor_stop():
    entered, release, client = threading.Event(), threading.Event(), DeerFlowClient()

    async def blocks():
        entered.set()
        release.wait(120)

    async def other():
        return {"ok": True}

    run = begin(Workflow([blocks], thread_id="mine"), {}).run
    until(entered.is_set)
    assert Workflow([other]).run()["ok"] and control.is_live(client.store, run.id)
    control.stop(client.store, run.id)
    assert run.wait(60).status == "stopped" and list(run.trace.status) == ["stopped"]
    release.set()
    assert [turn.run for turn in client.store.threads.turns("mine")] == [run.id]
    assert not client.store.is_claimed(f"run {run.id}")
    with pytest.raises(UsageError, match="no unfinished run"):
        client.resume()
    with pytest.raises(UsageError, match="nothing to resume"):
        client.resume(run.id)


def test_cancelling_arun_stops_the_run():
    entered, client = threading.Event(), DeerFlowClient()

    async def sleeps():
        entered.set()
        await asyncio.sleep(120)

    async def main():
        task = asyncio.create_task(Workflow([sleeps], thread_id="mine").arun())
        await asyncio.to_thread(entered.wait, 60)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    until(lambda: client.store.logs.status(client.store.threads.turns("mine")[0].run) == "stopped")
