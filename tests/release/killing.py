"""A run in a process of its own that is sent SIGKILL at a seeded point, and what must hold afterwards."""

import multiprocessing
import os
import random
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil
from support.scripted import last, python, tasks, text_of
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb import events as ev

EVENTS = 36  # about as many as a whole run has
STEPS = [
    python("total = int(sales.n.sum()); print(total)"),
    python("open('outputs/total.txt', 'w').write(str(total))"),
    tasks("Say done"),
    python("doubled = sales * 2; print(total * 2)"),
    "It is 90; see `doubled`.",
]


def respond(body):
    if last(body).endswith("Say done") or "Say done" in text_of(body["messages"][1]):
        return "done"
    return STEPS[sum(message["role"] == "assistant" for message in body["messages"])]


def sales():
    return pd.DataFrame({"n": range(10)})


def _doomed(seed, environment, folder, finished):
    os.environ.update(environment)
    os.chdir(folder)
    rng, seen = random.Random(seed), []
    at, delay = rng.randrange(EVENTS), rng.choice([0, 0.001, 0.01, 0.3]) * rng.random()
    killer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL))

    def watch(event):
        if isinstance(event, ev.StepFinished):
            finished.send(event.call)
        seen.extend([event] * (not isinstance(event, ev.Transient)))
        if len(seen) > at and not killer.ident:
            killer.start()

    DeerFlowClient().run(
        "Double the total of `sales`.", {"sales": sales()}, thread_id=f"seed {seed}", watch=watch
    )
    os.kill(os.getpid(), signal.SIGKILL)


def _survivors(folder):
    found = []
    for process in psutil.process_iter(["cmdline"]):
        with suppress(psutil.Error):
            if str(folder) in " ".join([*(process.info["cmdline"] or ()), process.cwd()]):
                found.append(process)
    return found


def kill_and_resume(seed):
    """Returns how many steps had finished, and whether the run had."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["deerflow_nb.client", "deerflow_nb.agent.delegation", "deerflow_nb.models.chat"]
    )
    heard, finished = context.Pipe(duplex=False)
    child = context.Process(target=_doomed, args=(seed, dict(os.environ), Path.cwd(), finished))
    child.start()
    child.join(200)
    assert child.exitcode == -signal.SIGKILL
    reported = set()
    while heard.poll():
        reported.add(heard.recv())

    client = DeerFlowClient()
    store, thread = client.store, f"seed {seed}"
    with closing(sqlite3.connect(store.home / "deerflow.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    until(lambda: not _survivors(store.thread_folder(thread)))
    [turn] = store.threads.turns(thread)
    state = store.logs.load(turn.run)
    kept = {call: step.end for call, step in state.steps.items() if step.end}
    assert reported <= kept.keys()
    ended = state.status == "completed"
    run = client.thread(thread)[0] if ended else client.resume(turn.run, namespace={"sales": sales()}).wait()
    assert (run.status, run.answer) == ("completed", STEPS[-1]), run.error
    assert all(claim.supported for claim in run.claims) and run.variables["doubled"].equals(sales() * 2)
    assert [store.blobs.read(file.blob) for file in run.state.files.values()] == [b"45"]
    assert all(run.state.steps[call].end == end for call, end in kept.items())
    return len(kept), ended
