"""What must work in any environment that the package is installed in. Each check uses only that environment."""

import json
import os
import signal
import socket
import subprocess
import uuid
from contextlib import contextmanager, suppress

import httpx

from support.kernel import Kernel
from support.scripted import python
from support.waiting import until

WORKFLOW = """
from deerflow_nb import Workflow, call_model, node

@node
def split(topic: str):
    return {"words": call_model(f"Name two kinds of {topic}", schema=list[str])}

@node(over="words")
def measure(word: str):
    return {"lengths": len(word)}

lengths = Workflow([split, measure], name="kinds").run(topic="tree")["lengths"]
"""


class ColdKernel(Kernel):
    """Waits longer for a cell, since a new environment compiles every module as it is imported."""

    def finish(self, cell):
        for _ in range(5):
            with suppress(AssertionError):
                return super().finish(cell)
        raise AssertionError(f"the cell never ended: {cell.text}")


def check_notebook(environment, folder, model):
    """A cell with a figure and a verified report, then a workflow, in a real kernel."""
    kernel = ColdKernel(folder, python=environment / "bin/python")
    try:
        kernel.run(
            "import deerflow_nb, pandas as pd\nsales = pd.DataFrame({'kind': list('aab'), 'n': [1, 2, 4]})"
        )
        assert kernel.value("deerflow_nb.__file__").startswith(str(environment))
        model.script(python("totals = sales.groupby('kind').sum()\ntotals.plot.bar();"), "See `totals`.")
        cell = kernel.run("%%deerflow -r run --export report.ipynb\nTotal `sales`")
        assert cell.ok and "verified by running it again" in cell.text, cell.text
        assert "Warning" not in cell.text, cell.text
        assert kernel.value("[totals['n'].tolist(), len(run.figures)]") == [[3, 4], 1]
        model.script('["oak", "birch"]')
        cell = kernel.run(WORKFLOW)
        assert cell.ok, cell.text
        assert kernel.value("lengths") == [3, 5]
    finally:
        kernel.close()


def check_command(environment, folder, model):
    def deerflow_nb(*words):
        command = [environment / "bin/deerflow-nb", *words]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
        return done.stdout

    assert "doctor" in deerflow_nb("--help")
    model.script("The middle value.")
    assert deerflow_nb("What is a median?").strip() == "The middle value."


def check_server(environment, folder, model):
    """Installing alone switches the extension on."""
    with serving([environment / "bin/jupyter-server", "--allow-root"], folder) as server:
        thread = server.post("deerflow/api/threads").raise_for_status().json()["id"]
        model.script("The middle value.")
        asked = server.post(f"deerflow/api/threads/{thread}/runs", json={"prompt": "What is a median?"})
        run = f"deerflow/api/runs/{asked.raise_for_status().json()['id']}"
        server.get(f"{run}/stream").raise_for_status()
        assert server.get(run).json()["answer"] == "The middle value."


@contextmanager
def serving(command, folder, **variables):
    """A client of the Jupyter server that the command starts, away from the user's own settings."""
    scratch, token = folder.parent / f"jupyter-{uuid.uuid4().hex[:8]}", uuid.uuid4().hex
    (scratch / "config").mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as free:  # an old server does not say what port 0 became
        port = free.getsockname()[1]
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "open_browser": False},
        "LabApp": {"open_browser": False, "news_url": None, "extension_manager": "readonly"},
    }
    (scratch / "config/jupyter_server_config.json").write_text(json.dumps(settings))
    variables |= {
        f"JUPYTER_{kind}_DIR": str(scratch / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    variables = os.environ | variables | {"JUPYTER_TOKEN": token}
    with (log := scratch / "log").open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=variables, stdout=output, stderr=output, start_new_session=True
        )

    def started():
        assert process.poll() is None, log.read_text()
        return "is running at" in log.read_text()

    try:
        until(started, 240)
        [info] = scratch.glob("runtime/jpserver-*.json")
        url = f"http://127.0.0.1:{json.loads(info.read_text())['port']}"
        with httpx.Client(
            base_url=url, headers={"Authorization": f"token {token}"}, timeout=120, trust_env=False
        ) as client:
            until(lambda: _answers(client))
            yield client
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait(60)


def _answers(client):
    with suppress(httpx.ConnectError):
        return client.get("api/status").is_success


CHECKS = (check_notebook, check_command, check_server)
