"""What a model and its code produce. The sandbox is under the cap too."""

import itertools
import json
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
from support.scripted import Reply, ScriptedModel, call, last, python
from support.sites import Response, Site
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.agent import calling
from deerflow_nb.events import Noted
from limits import many, says, trial, written

model = ScriptedModel()
os.environ.update(model.environment())
client = DeerFlowClient(folder=Path.cwd())


def notes(run):
    return [event.text for event in run.state.events if isinstance(event, Noted)]


def steps(*replies):
    """What the user was told, and the last step's result. They share a thread, and so a sandbox."""

    def attempt():
        model.script(*replies, "Done.")
        run = client.run("Go on.", thread_id="limits")
        return run.error, notes(run), last(model.requests[-1])

    return attempt


HTML = "from IPython.display import HTML, display\n"
trial("printing", "first and last 15,000", steps(python("for _ in range(40): print('x' * 10**6)")))
trial("displays", "not shown|left out", steps(python(HTML + "for n in range(51): display(HTML(str(n)))")))
trial("a display", "not shown|left out", steps(python(HTML + "display(HTML('x' * 11 * 2**20))")))
trial(
    "read_file",
    "20 MB",
    steps(python("open('big.txt', 'w').truncate(2**31)"), call("read_file", path="big.txt")),
)
trial(
    "deliverables",
    "first 500 are kept",
    steps(python("for n in range(501): open(f'outputs/{n}.txt', 'w').write('x')")),
)
THREADS = """import threading, time
threading.stack_size(2**16)
for _ in range(4500): threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
time.sleep(60)"""
trial("threads", "too many processes or threads", steps(python(THREADS)))
trial(
    "a page of read_file",
    "start_line",
    steps(python("open('long.txt', 'w').write('some words\\n' * 1000)"), call("read_file", path="long.txt")),
)


@says("v39.*and 1 more")
def listed_variables():
    model.script("Done.")
    client.run("Go on.", namespace={f"v{number:02}": np.ones(1) for number in range(41)})
    return repr(last(model.requests[-1]))


@says("cannot name a sub-agent")
def a_subagents_name():
    DeerFlowClient(subagents=[{"name": "x" * 65, "description": "Helps."}]).run("Go on.")


@says("first 200 of 201 documents")
def attached_documents():
    model.script("Done.")
    return notes(client.run("Read them.", files=many("{}.txt", 201, "Some words."), thread_id="limits"))


@says("^8 images$")
def attached_images():
    model.script("Done.")
    huge = written("0.png", b"\x89PNG" + bytes(10**7))
    run = client.run("Look.", files=[huge, *many("1{}.png", 9, b"\x89PNG")], model="gpt-4o")
    shown = [digest for event in run.state.events for digest in getattr(event, "images", ())]
    assert all(len(client.store.blobs.read(digest)) == 4 for digest in shown)
    return f"{len(shown)} images"


@says("100,000 char")
def an_answer_to_a_question():
    model.script(call("ask_clarification", question="Which?"))
    run = client.start("Go on.", attended=True)
    try:
        until(lambda: run.questions)
        client.respond_to_run(run.id, "x" * 100_001)
    finally:
        run.stop()


@says("used up max_tokens")
def a_reply_that_never_ends():
    model.script(lambda body: Reply(extra={"reasoning_content": "x" * 5_000_001}, ending="idle"))
    return client.run("Go on.", budget="100000000tokens").error


@says("over 32 MB")
def an_event_that_never_ends():
    endless = Response(itertools.repeat(b"x" * 2**20), headers={"Content-Type": "text/event-stream"})
    with Site(routes={"/v1/chat/completions": endless}) as site, patch.object(calling, "FIRST_WAIT", 0):
        settings = {"models": [model.entry("scripted", base_url=site.url("/v1"))]}
        return DeerFlowClient(written("endless.yaml", json.dumps(settings))).run("Go on.").error
