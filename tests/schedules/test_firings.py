"""Whole firings, with real processes, kernels and sandboxes."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from support.chats.telegram import Telegram
from support.scripted import KEY, Error, Reply, by_question, python
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.memory.keeper import Memory
from deerflow_nb.schedules.scheduler import Scheduler

COMMAND = str(Path(sys.executable).with_name("deerflow-nb"))
YEARLY = "0 0 29 2 *"


def fire(client, name):
    Scheduler(client).see_through(client.run_schedule_now(name)["id"])
    return client.get_schedule(name)["last"]


def write_notebook(path, *sources, kernel="python3"):
    old = new_output("stream", text="an old result")
    cells = [new_code_cell(source, outputs=[old]) for source in sources]
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": {"name": kernel, "display_name": ""}}), path
    )
    return path


def printed(path):
    outputs = (output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", ()))
    return "".join(output.get("text", "") for output in outputs)


def test_a_scheduled_notebook_reports_on_changed_data_with_no_model(
    client, model, project, tmp_path, monkeypatch, configure
):
    configure(memory={"quiet_seconds": 0.01})
    Memory(tmp_path / "home", MemoryConfig()).switch(True)
    (spec := tmp_path / "jupyter" / "kernels" / "weekly").mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    about = {"argv": argv, "display_name": "Weekly", "language": "python", "env": {"KERNEL": "its own"}}
    (spec / "kernel.json").write_text(json.dumps(about))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    notebook = write_notebook(
        project / "weekly.ipynb",
        "%load_ext deerflow_nb\nimport os, pandas as pd\nsales = pd.read_csv('sales.csv')",
        "%%deerflow -o total --background\nAlways sum `sales`",
        "%%deerflow\nNow double it",
        "print('kernel:', os.environ['KERNEL'], 'total:', total, os.environ['OPENAI_API_KEY'])",
        '%deerflow schedule add --notebook --cron "@daily"',
        kernel="weekly",
    )
    untouched = notebook.read_bytes()
    summing = python("total = int(sales.revenue.sum())\nprint('sum', total)")
    doubling = python("print('twice', 2 * total)")
    model.script(by_question({"sum `sales`": [summing, "It is 30."], "double it": [doubling, "It is 60."]}))
    client.store.threads.ensure("own", str(project), str(notebook))
    client.create_schedule(notebook="weekly.ipynb", cron=YEARLY, reuse_code=True)

    (project / "sales.csv").write_text("revenue\n10\n20\n")
    first = fire(client, "weekly")
    assert (first["status"], first["error"], first["verified"]) == ("completed", "", True)
    assert len(model.requests) == 4 and first["tokens"] > 0 and "no recorded code" in first["notes"][0]

    (project / "sales.csv").write_text("revenue\n10\n20\n470\n")
    second = fire(client, "weekly")
    assert (second["status"], second["notes"], second["verified"]) == ("completed", [], True)
    assert len(model.requests) == 4 and (second["tokens"], second["cost"]) == (0, 0)
    assert printed(first["report"]).split() == ["sum", "30", "twice", "60"]
    assert printed(second["report"]).split() == ["sum", "500", "twice", "1000"]
    assert Path(second["report"]).name.startswith(second["started"][:10])
    assert "kernel: its own total: 500" in printed(second["executed"])
    assert KEY not in printed(second["executed"]) and len(nbformat.read(second["executed"], 4).cells) == 5

    assert notebook.read_bytes() == untouched
    assert client.store.threads.of_notebook(str(notebook)) == ["own"] and not client.store.threads.turns(
        "own"
    )
    assert first["thread_id"] != second["thread_id"]
    assert [client.store.logs.load(run).start.origin for run in second["run_ids"]] == ["schedule"] * 2
    assert [item["cron"] for item in client.list_schedules()["schedules"]] == [YEARLY]


def test_one_budget_covers_all_cells_and_a_thread_can_continue(client, model, project):
    cells = [
        "%%deerflow\nFirst",
        "%%deerflow --budget 900000tokens\nSecond",
        "%%deerflow\nThird",
        "print('end')",
    ]
    write_notebook(project / "n.ipynb", "%load_ext deerflow_nb", *cells)
    model.script(lambda body: Reply("Done.", usage={"prompt_tokens": 20_000, "completion_tokens": 0}))
    client.create_schedule(notebook="n.ipynb", cron=YEARLY, budget="40000tokens", continuing=True)
    firing = fire(client, "n")
    assert (firing["status"], firing["tokens"], len(model.requests)) == ("limit", 40_000, 2)
    budgets = [client.store.logs.load(run).start.options.budget.tokens for run in firing["run_ids"]]
    assert budgets == [40_000, 20_000] and printed(firing["executed"]) == ""
    client.create_schedule(notebook="n.ipynb", cron=YEARLY, budget="20000tokens", continuing=True)
    [later] = fire(client, "n")["run_ids"]
    assert list(client.store.logs.load(later).start.history) == firing["run_ids"]


@pytest.mark.parametrize(
    ("source", "kernel", "budget", "status", "said"),
    [
        ("1 / 0", "python3", None, "failed", "Cell 1 failed: ZeroDivisionError: division by zero"),
        ("import time; time.sleep(600)", "python3", "1s", "limit", "time is used up"),
        ("1", "absent", None, "failed", "kernel `absent` is not installed"),
    ],
)
def test_a_notebook_that_cannot_finish_says_why(client, project, source, kernel, budget, status, said):
    write_notebook(project / "n.ipynb", source, kernel=kernel)
    client.create_schedule(notebook="n.ipynb", cron=YEARLY, budget=budget)
    firing = fire(client, "n")
    assert (firing["status"], firing["report"]) == (status, None) and said in firing["error"]
    assert bool(firing["executed"]) == (kernel == "python3")


def test_unapproved_settings_fail_a_firing(client, model, project):
    client.create_schedule("Hello", cron=YEARLY, name="job")
    (project / "deerflow.yaml").write_text("sandbox: {backend: unsafe-host}")
    firing = fire(DeerFlowClient(folder=project.parent), "job")
    assert firing["status"] == "failed" and "deerflow-nb trust" in firing["error"] and not model.requests


@pytest.fixture
def chat(configure):
    server = Telegram()
    configure(channels={"telegram": server.settings() | {"allowed_users": [server.ada]}})
    yield server
    server.close()
    assert server.violations == []


def test_why_a_run_failed_is_in_the_history_and_not_in_the_chat(client, model, chat):
    model.script(Error(400, "No room"))
    job = client.create_schedule("Hello", cron=YEARLY, name="job", deliver=f"telegram:{chat.ada}")
    assert f"{model.server_port} answered HTTP 400: No room" in fire(client, "job")["error"]
    assert [message.text for message in chat.messages] == [
        f"Schedule job: failed.\nA run failed. `deerflow-nb schedule history {job['id']}` says why."
    ]


def test_serve_fires_and_delivers_what_is_due_and_stops_what_is_going(client, model, project, chat):
    (project / "sales.csv").write_text("revenue\n10\n20\n")
    code = "import pandas as pd\nprint(pd.read_csv('uploads/sales.csv').revenue.sum())"
    model.script(python(code), "It is 30.", Reply("Thinking", hold=(hold := threading.Event())))
    client.create_schedule(
        "Sum it", files=["sales.csv"], cron=YEARLY, name="job", deliver=f"telegram:{chat.ada}"
    )
    client.store.database.execute("UPDATE schedules SET next_at = ?", (time.time() - 3600,))
    server = subprocess.Popen([COMMAND, "serve"], cwd=project.parent, stderr=subprocess.PIPE, text=True)
    try:
        last = until(lambda: (now := client.get_schedule("job")["last"]) and now["ended"] and now, 180)
        assert (last["status"], last["cause"], last["verified"]) == ("completed", "catch-up", True)
        assert printed(last["report"]) == "30\n"
        assert chat.heard("Schedule job: completed.") and chat.heard("It is 30.")
        assert chat.uploaded(Path(last["report"]).name).content == Path(last["report"]).read_bytes()
        chat.say(chat.ada, "/help")
        chat.heard("/status")
        client.run_schedule_now("job")
        until(lambda: len(model.requests) == 3 and client.get_schedule("job")["last"]["run_ids"], 180)
        started = psutil.Process(server.pid).children(recursive=True)
        os.kill(server.pid, signal.SIGTERM)
        assert "Schedule `job`: completed" in server.communicate()[1] and server.returncode == 0
    finally:
        server.kill()
        hold.set()
    last = client.get_schedule("job")["last"]
    assert (last["status"], last["error"]) == ("stopped", "Its scheduler was shut down.")
    assert client.store.logs.status(last["run_ids"][0]) == "stopped"
    until(lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in started))
