"""Buttons and the interrupt while a cell blocks, on both generations of ipykernel."""

import os
import subprocess
import sys
import threading

import pytest
from support.kernel import Kernel
from support.scripted import Reply, by_question, call, everything, last, python


@pytest.fixture(scope="session")
def ipykernel_6(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipykernel6")
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--target", folder, "ipykernel<7", "nest-asyncio"], check=True)
    return folder


@pytest.fixture(params=[6, 7])
def kernel(request, model, project):
    path = {"PYTHONPATH": os.fspath(request.getfixturevalue("ipykernel_6"))} if request.param == 6 else {}
    started = Kernel(project, "analysis.ipynb", environment=path)
    assert started.value("__import__('ipykernel').version_info[0]") == request.param
    yield started
    started.close()


def test_plans_and_questions_are_answered_while_the_cell_blocks(kernel, model):
    model.script(
        "1. Count\n2. Chart",
        call("ask_clarification", question="Which year?"),
        "Done.",
        "1. Nothing",
        "1. Alone",
    )
    cell = kernel.send("%%deerflow --plan\nWork", "a")
    queued = kernel.send("order = 'after'", "b")
    kernel.type("1. Only count")
    kernel.click("Approve")
    kernel.widget(placeholder="Your answer")
    assert not queued.reply
    kernel.type("Last year")
    kernel.click("Send")
    assert kernel.finish(cell).ok and kernel.finish(queued).ok
    assert "1. Only count" in last(model.requests[1]) and "Last year" in last(model.requests[2])

    cell = kernel.send("%%deerflow --plan\nMore", "c")
    kernel.click("Reject")
    assert "rejected" in kernel.finish(cell).text
    assert "Nobody is here" in kernel.run("%%deerflow --plan\nAlone", "d", attended=False).text


def test_stop_and_the_interrupt_end_a_run_and_keep_its_work(kernel, model):
    spin = python("print('spin' + 'ning')\nwhile True: pass")
    model.script(by_question({"Spin": [python("plt.plot([1]);"), spin], "Hello": ["Still here."]}))
    for number, end in enumerate((lambda: kernel.click("Stop"), kernel.manager.interrupt_kernel)):
        cell = kernel.send(f"%%deerflow -r run\nSpin {number}", f"spin{number}")
        kernel.until(lambda: "spinning" in kernel.live_html())
        end()
        kernel.finish(cell)
        kernel.until(lambda: "Stopped" in cell.html and not kernel.widgets)  # noqa: B023
        assert kernel.value("[run.wait().status, len(run.figures)]") == ["stopped", 1]
    assert cell.reply["status"] == "error" and len(cell.error.splitlines()) == 1
    assert "Still here." in kernel.run("%%deerflow\nHello", "hello").text


def test_background_runs_free_the_kernel(kernel, model):
    release = threading.Event()
    slow = Reply(calls=[("python", {"code": "total = int(data.sum())"})], hold=release)
    model.script(by_question({"Sum": [slow, "See `total`."], "Forever": [Reply("Thinking", ending="stall")]}))
    kernel.run("import numpy as np; data = np.arange(4)")
    first = kernel.run("%%deerflow --background -r one\nSum `data`", "a")
    second = kernel.run("%%deerflow --background -r two\nForever", "b")
    assert first.ok and second.ok, first.error + second.error
    kernel.run("data[:] = 100")
    assert kernel.value("[one.status, two.status]") == ["running", "running"]
    release.set()
    assert kernel.value("[one.wait().status, total]") == ["completed", 6]
    kernel.until(lambda: "See <code>total</code>" in first.html)
    kernel.click("Stop")
    kernel.until(lambda: "Stopped" in second.html)
    assert not any(
        "Sum `data`" in everything(body) and "Forever" in everything(body) for body in model.requests
    )


def test_a_background_plan_can_be_approved_during_wait(kernel, model):
    model.script("1. Greet", "Hello.")
    kernel.run("%%deerflow --background --plan -r job\nGreet", "a")
    waiting = kernel.send("print('wait' + 'ing'); print(job.wait(50).answer)")
    kernel.until(lambda: "waiting" in waiting.text)
    kernel.click("Approve")
    assert kernel.finish(waiting).text.endswith("Hello.")
