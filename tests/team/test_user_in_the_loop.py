"""Plans, questions, background runs and installing packages."""

import ensurepip
import importlib.util
import io
import json
import shutil
import tarfile
import threading
import time
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support.scripted import Reply, by_question, call, everything, last, python, tasks
from support.waiting import until

from deerflow_nb.errors import UsageError

PLAN = "1. Load\n2. Sum"


def question(run):
    return until(lambda: run.questions)[0]


def test_no_work_is_done_until_the_plan_is_approved_or_edited(client, model, tick):
    for reply, steps in (("", ["Load", "Sum"]), ("1. Only sum", ["Only sum"])):
        tick.clear()
        model.script(call("tick"), PLAN, call("tick"), "Done.")
        run = client.start("Go", plan=True, attended=True, thread_id="t", cell="c")
        assert (question(run).kind, question(run).text, run.status, tick) == ("plan", PLAN, "waiting", [])
        run.respond(reply)
        assert (run.wait().answer, tick) == ("Done.", [0])
        assert [todo.content for todo in run.state.todos] == steps
        assert last(model.requests[-2]).endswith(reply or PLAN)
    with pytest.raises(UsageError, match="not waiting"):
        run.respond("late")


def test_an_unapproved_plan_stops_and_can_be_taken_up_again(client, ask, model):
    model.script(PLAN, PLAN, "Done.")
    run = client.start("Go", plan=True, attended=True, thread_id="t", cell="only")
    question(run)
    run.respond(None)
    assert run.wait().status == "stopped" and "rejected" in run.error
    run = ask(plan=True)
    assert (run.status, run.answer) == ("stopped", PLAN) and "Nobody is here" in run.error
    run = client.resume(attended=True)
    assert question(run).text == PLAN
    run.respond()
    assert run.wait().answer == "Done."


def test_a_question_is_answered_by_the_user_or_at_once_by_nobody(client, ask, model):
    asking = call(
        "ask_clarification", question="Which year?", options=["This", "Last"], clarification_type="x"
    )
    model.script(asking, last, asking, last, asking)
    run = client.start("Go", attended=True, thread_id="t", cell="only")
    assert (question(run).text, question(run).choices) == ("Which year?", ("This", "Last"))
    run.respond("Last")
    assert run.wait().answer == "The user answered: Last"
    assert "State your assumption and go on" in ask().answer
    run = client.start("Go", attended=True, thread_id="t", cell="only")
    question(run)
    run.stop()
    assert (run.wait(60).status, run.questions) == ("stopped", [])


def test_several_runs_go_on_in_the_background(client, model):
    release = threading.Event()
    model.script(lambda body: Reply(last(body).split()[-1], hold=release))
    first, second = (client.start(f"Say {word}", thread_id="t") for word in ("one", "two"))
    until(lambda: model.active == 2)
    with pytest.raises(TimeoutError):
        first.wait(0)
    first.stop()
    assert (first.wait(60).status, second.status) == ("stopped", "running")
    release.set()
    assert second.wait().answer == "two"


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A local index with `tinylib`, which needs `tinydep` and the pandas that is already installed."""
    (folder := tmp_path / "wheels").mkdir()
    for name, needs, code in (
        ("tinylib", ["tinydep", "pandas"], "from tinydep import *"),
        ("tinydep", [], "X = 41"),
    ):
        with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
            about = [
                f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0",
                *(f"Requires-Dist: {n}" for n in needs),
            ]
            wheel.writestr(f"{name}.py", code)
            wheel.writestr(f"{name}-1.0.dist-info/METADATA", "\n".join(about) + "\n")
            wheel.writestr(
                f"{name}-1.0.dist-info/WHEEL",
                "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            )
            wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")
    (settings := tmp_path / "uv.toml").write_text(
        f"no-index = true\nno-cache = true\nfind-links = ['{folder}']"
    )
    for name, value in {
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": folder,
        "UV_CONFIG_FILE": settings,
        "UV_OFFLINE": 1,
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_package_is_installed_for_one_thread_once_approved(
    client, model, wheels, monkeypatch, tmp_path, installer
):
    if installer == "pip":  # the one that comes with Python, since the environment may have none
        bundled = next((Path(ensurepip.__file__).parent / "_bundled").glob("pip-*.whl"))
        shutil.unpack_archive(bundled, tmp_path / "pip", "zip")
        monkeypatch.syspath_prepend(tmp_path / "pip")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "pip"))
    else:
        monkeypatch.setattr("deerflow_nb.agent.tools.packages.find_spec", lambda name: None)
    use = python("import tinylib; print(tinylib.X + 1)")
    model.script(use, call("bash", command="pip install -q tinylib"), use, last, use, last)
    run = client.start("Go", attended=True, thread_id="t")
    assert "tinylib with pip" in question(run).text and "pip install NAME" in last(model.requests[1])
    run.respond()
    assert run.wait().answer == "42"
    installed = client.store.thread_folder("t") / "packages/python"
    assert sorted(path.name for path in installed.glob("*.dist-info")) == [
        "tinydep-1.0.dist-info",
        "tinylib-1.0.dist-info",
    ]
    assert importlib.util.find_spec("tinylib") is None
    assert "No module named 'tinylib'" in client.run("Go", thread_id="other").answer


def test_nothing_is_installed_without_approval_or_from_a_path(client, ask, model, wheels):
    commands = [
        "pip install ./here",
        "pip install -i http://127.0.0.1:1 x",
        "npm install x@..",
        "pip install x && ls",
    ]
    model.script(Reply(calls=[("bash", {"command": c}) for c in [*commands, "pip install tinylib"]]), "Done.")
    ask()
    told = everything(model.requests[-1])
    assert told.count("only package names") == 4 and "was not approved" in told
    assert not list(client.store.thread_folder("t").glob("packages/python/*"))


def test_subagents_ask_once_and_do_not_time_out_while_the_user_thinks(client, model, configure):
    configure(subagents={"timeout_seconds": 2})
    wish = [call("bash", command="pip install tinylib"), last]
    model.script(by_question({"Go": [tasks("Part", "Part", "Part"), "Done."], "Part": wish}))
    run = client.start("Go", attended=True)
    question(run)
    time.sleep(2.1)
    run.respond(None)
    assert [agent.result[:35] for agent in run.wait(60).state.subagents] == [
        "Installing tinylib was not approved"
    ] * 3


def test_an_npm_package_is_installed_without_running_its_scripts(
    client, model, configure, tmp_path, monkeypatch
):
    (site := tmp_path / "registry").mkdir()
    registry = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site))
    threading.Thread(target=registry.serve_forever, args=(0.02,), daemon=True).start()
    url, marker = f"http://127.0.0.1:{registry.server_port}", tmp_path / "script-ran"
    about = {"name": "tinyjs", "version": "1.0.0", "scripts": {"postinstall": f"touch {marker}"}}
    with tarfile.open(site / "tinyjs.tgz", "w:gz") as archive:
        for name, text in (("package.json", json.dumps(about)), ("index.js", "module.exports = 'from js'")):
            (entry := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    versions = {"1.0.0": about | {"dist": {"tarball": f"{url}/tinyjs.tgz"}}}
    (site / "tinyjs").write_text(
        json.dumps({"name": "tinyjs", "dist-tags": {"latest": "1.0.0"}, "versions": versions})
    )
    for name, value in {"registry": url, "cache": tmp_path / "cache", "update_notifier": "false"}.items():
        monkeypatch.setenv(f"npm_config_{name}", str(value))
    configure(sandbox={"install_packages": "always"})
    commands = ["npm install absent", "npm install tinyjs", "node -p \"require('tinyjs')\""]
    model.script(*(call("bash", command=command) for command in commands), last)
    run = client.run("Go")
    registry.shutdown()
    registry.server_close()
    assert run.answer == "from js" and not marker.exists()
    assert "installation failed" in last(model.requests[1]) and url not in last(model.requests[1])
