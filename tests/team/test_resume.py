"""A real process is killed, and another takes its run up."""

import subprocess
import sys
import threading
from collections import Counter

import pytest
from support.scripted import Reply, by_question, everything, last, python, tasks
from support.waiting import until

from deerflow_nb.errors import UsageError

PROGRAM = """
import pandas as pd
from deerflow_nb import DeerFlowClient
client = DeerFlowClient()
client.set_goal("t", "It is added up")
client.run("Add up `numbers`", {"numbers": pd.DataFrame({"n": [1, 2, 3]})}, thread_id="t", review=True)
"""


def test_no_finished_model_call_is_repeated(client, model):
    never = threading.Event()

    def held_once(reply):
        replies = [Reply("Hm", hold=never)]
        return lambda body: replies.pop() if replies else reply

    scripts = {
        "Add up": [
            python("base = int(numbers.n.sum())\nopen('outputs/log', 'a').write('x')"),
            tasks("Quick part", "Slow part"),
            python("total = base + quick + slow\nprint(total, open('outputs/log').read())"),
            "It is in `total`.",
        ],
        "Quick part": [python("quick = 10\nopen('outputs/log', 'a').write('y')"), "See `quick`."],
        "Slow part": [
            python("half = len(numbers) * 50"),
            held_once(python("slow = half * 2")),
            "See `slow`.",
        ],
        "Record:": ['{"satisfied": true}'],
        "Review this draft": [held_once("APPROVE")],
    }
    agents = by_question(scripts)

    def respond(body):
        for key in ("Review this draft", "Record:"):  # these quote the other questions
            if key in last(body):
                return scripts[key][0]
        return agents(body)

    def killed(program, moment):
        process = subprocess.Popen([sys.executable, "-c", program])
        try:
            until(lambda: process.poll() is not None or moment(), 150)
            with pytest.raises(UsageError, match="still going"):
                client.resume()
        finally:
            process.kill()
            process.wait()

    def one_part_is_done():
        turns = client.store.threads.turns("t") if len(model.requests) == 6 else []
        return turns and any(agent.ended for agent in client.store.logs.load(turns[0].run).subagents)

    model.script(respond)
    killed(PROGRAM, one_part_is_done)
    killed(
        "import deerflow_nb; deerflow_nb.DeerFlowClient().resume().wait()",
        lambda: "Review this draft" in last(model.requests[-1]),
    )
    run = client.resume().wait()
    never.set()
    assert (run.status, run.variables["total"]) == ("completed", 316)
    assert [path.read_text() for path in run.files] == ["xy"]
    assert "316 xy\n" in everything(model.requests[-1])
    sent = Counter(str(body["messages"]) for body in model.requests)
    assert sorted(sent.values()) == [1] * 9 + [2] * 2  # the two that were cut off
    assert run.state.turns == 11 and len(client.thread("t")) == 1
    with pytest.raises(UsageError, match="no unfinished run"):
        client.resume()
