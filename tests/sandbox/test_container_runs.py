"""Whole runs, with a scripted model. Only `sandbox:` differs from a run on this machine."""

import json
import threading
from pathlib import Path

import pandas as pd
import pytest
from support.kernel import Kernel
from support.scripted import Reply, by_question, call, everything, last, python, tasks
from support.waiting import until
from vega_datasets import local_data

from deerflow_nb import background
from deerflow_nb.method import workspace
from deerflow_nb.sandbox.leftovers import remove_leftovers

TOUR = Path(__file__).parents[2] / "notebooks/tour.ipynb"
contained = pytest.mark.only("containers")


@pytest.fixture(autouse=True)
def settings(configure, back_end_settings):
    configure(sandbox=back_end_settings | {"install_packages": "always"})


def notes(run):
    return " ".join(note.text for note in run.state.notes)


def test_the_tour_gives_the_same_tables(model, project, back_end):
    code = "by_weather = seattle.groupby('weather').temp_max.mean().to_frame()\n"
    code += "print(by_weather)\nby_weather.plot.bar();"
    model.script(lambda body: python(code) if body["messages"][-1]["role"] == "user" else "See `by_weather`.")
    kernel = Kernel(project, load=False)
    try:
        for cell in json.loads(TOUR.read_text())["cells"]:
            if cell["cell_type"] == "code":
                assert (done := kernel.run("".join(cell["source"]))).ok, done.error
        assert kernel.value("[run.state.isolation, len(run.figures), report.verified]") == [back_end, 1, True]
        assert kernel.run("by_weather.to_pickle('table.pkl')").ok
    finally:
        kernel.close()
    expected = local_data.seattle_weather().groupby("weather").temp_max.mean().to_frame()
    pd.testing.assert_frame_equal(pd.read_pickle("table.pkl"), expected, check_exact=True)


@contained
def test_files_skills_functions_sub_agents_reports_and_rebuilds(client, model, project, sales, left_running):
    import matplotlib.figure

    (project / "t.csv").write_text("code;x\n007;1,5\n012;2,5\n")
    (figure := matplotlib.figure.Figure()).text(0.1, 0.5, "Zebras are striped")
    figure.savefig(project / "paper.pdf")
    (scripts := project / "skills/custom/tally/scripts").mkdir(parents=True)
    (scripts.parent / "SKILL.md").write_text("---\nname: tally\ndescription: Tallies.\n---\nRun tally.py.")
    (scripts / "tally.py").write_text("open('/mnt/user-data/outputs/tally.txt', 'w').write('7')")
    first = [
        call("skill", name="tally"),
        call("bash", command="python /mnt/skills/custom/tally/scripts/tally.py"),
        tasks("Left part", "Right part"),
        python("total = left + int(open('workspace/right').read())\nprint(total)"),
        "It is in `total`.",
    ]
    scripts = {
        "Sum up": first,
        "Left part": [python("left = double(int(open('outputs/tally.txt').read()))"), "See `left`."],
        "Right part": [python("open('workspace/right', 'w').write(str(len(sales)));"), "Written."],
        "Add one": [python("more = total + 1"), "See `more`."],
    }
    model.script(by_question(scripts))
    inputs = {"sales": sales, "double": lambda x: 2 * x}
    run = client.run("Sum up", inputs, files=["t.csv", "paper.pdf"], thread_id="t")
    assert (run.variables["total"], run.files[0].read_text()) == (114, "7")
    assert "007" in everything(model.requests[0]) and "Zebras" in everything(model.requests[0])
    report = run.export("report.ipynb")
    assert (report.verified, report.differences) == (True, [])
    background.wait_for(workspace.close_idle())
    assert left_running() == []
    assert client.run("Add one", inputs, thread_id="t").variables["more"] == 115


@contained
@pytest.mark.parametrize("network", [False, True], ids=["closed", "open"])
def test_a_lost_one_is_replaced_and_no_finished_step_is_lost(
    client, model, engine, left_running, sales, network
):
    model.script(python("earlier = 5"), "Done.")
    client.run("First", thread_id="t", network=network)
    model.script(
        python("sales = sales.head(3)\nbase = len(sales)\nopen('outputs/log', 'a').write('x');"),
        python("import time; print('waiting'); time.sleep(200)"),
        python("total = earlier + base + len(sales)"),
        "See `total`.",
    )
    killed = []

    def kill_it(event):
        if "waiting" in str(getattr(event, "text", "")) and not killed:
            killed.extend(left_running())
            engine.remove(*killed)

    run = client.run("Second", {"sales": sales}, thread_id="t", network=network, watch=kill_it)
    assert (run.status, run.variables["total"], run.files[0].read_text()) == ("completed", 11, "x")
    cause = {"container": "The container was stopped from outside.", "pod": "The pod was deleted."}[
        engine.noun
    ]
    assert cause in last(model.requests[-2]) and cause in notes(run) and "rebuilt" in notes(run)
    assert len(now := left_running()) == 1 and now != killed


@contained
def test_a_sub_agent_goes_on_after_passing_a_limit(client, model, configure, back_end_settings):
    configure(sandbox=back_end_settings | {"memory_mb": 400})
    part = [
        python("base = int(open('workspace/given').read())\nopen('outputs/log', 'a').write('x');"),
        python("big = b'x' * 10**9"),
        python("part = base + 1"),
        "See `part`.",
    ]
    lead = [python("open('workspace/given', 'w').write('4');"), tasks("Do a part"), "See `part`."]
    model.script(by_question({"Split": lead, "Do a part": part}))
    run = client.run("Split")
    assert (run.variables["part"], run.files[0].read_text()) == (5, "x")
    assert "more than 400 MB" in notes(run)


@contained
def test_a_run_is_resumed_after_its_kernel_is_killed(client, model, project, engine, left_running):
    step = python("base = 20\nopen('outputs/log', 'a').write('x');")
    model.script(step, Reply("Hm", hold=threading.Event()))
    kernel = Kernel(project)
    try:
        kernel.send("%%deerflow\nWork it out")
        kernel.until(lambda: len(model.requests) == 2)
        (name,) = left_running()
    finally:
        kernel.close()
    until(lambda: engine.fate(name))
    remove_leftovers(client.config, client.store)
    assert left_running() == []
    model.script(python("total = base + 1"), "See `total`.")
    run = client.resume()
    run.wait()
    assert (run.variables["total"], run.files[0].read_text()) == (21, "x")


@pytest.mark.only("docker")
def test_with_network_a_package_is_installed_and_an_app_is_linked(client, model, package_index, monkeypatch):
    for name, value in package_index.items():
        monkeypatch.setenv(name, value)
    model.script(call("bash", command="pip install tiny-example"), "No.")
    client.run("Install it")
    assert "--network" in last(model.requests[1])

    serve = "import socket; server = socket.create_server(('', 8000))"
    model.script(
        call("bash", command="pip install absent-example"),
        call("bash", command="pip install tiny-example"),
        python("import tiny_example\nvalue = tiny_example.VALUE"),
        python(serve),
        "See `value`.",
    )
    run = client.run("Install it", network=True)
    assert "No matching distribution found for absent-example" in last(model.requests[3])
    assert run.variables["value"] == 42
    assert "serves port 8000 at http://" in notes(run)
    assert run.export("report.ipynb").verified  # in a new container, with no network


@contained
def test_a_missing_image_fails_the_run_with_the_fix(
    client, model, configure, back_end_settings, left_running
):
    configure(sandbox=back_end_settings | {"image": "localhost:1/absent:1"})
    model.script(python("1"), "Done.")
    run = client.run("Go")
    assert run.status == "failed"
    assert "localhost:1/absent:1" in run.error and "pull" in run.error
    assert left_running() == []
