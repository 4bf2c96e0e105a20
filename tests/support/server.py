"""A real Jupyter server with the extension, under a base URL as on JupyterHub."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx

from support.waiting import until

BASE = "/user/some%20one/"
ENABLING = Path(__file__).resolve().parents[2] / "jupyter-config/deerflow_nb.json"


class Server:
    def __init__(self, url, token, root, scratch):
        self.url, self.token, self.root, self.scratch = url, token, root, scratch
        self.api = self.session(headers={"Authorization": f"Bearer {token}"})

    def session(self, **options):
        return httpx.Client(base_url=f"{self.url}deerflow/api/", timeout=120, trust_env=False, **options)


def places(scratch):
    return {"DEERFLOW_HOME": str(scratch / "home"), "XDG_CONFIG_HOME": str(scratch / "config")}


@contextmanager
def jupyter_server(scratch, *options):
    (root := scratch / "root").mkdir()
    (enabled := scratch / "jupyter/jupyter_server_config.d").mkdir(parents=True)
    shutil.copy(ENABLING, enabled)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OPENAI_", "DEERFLOW_", "JPY_"))}
    environment |= places(scratch) | {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "TMPDIR": str(scratch / "tmp"),
    }
    environment |= {f"JUPYTER_{kind}_DIR": str(scratch / kind.lower()) for kind in ("RUNTIME", "DATA")}
    environment["JUPYTER_CONFIG_PATH"] = environment["JUPYTER_CONFIG_DIR"] = str(enabled.parent)
    (scratch / "tmp").mkdir()
    token = uuid.uuid4().hex
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    command += [f"--IdentityProvider.token={token}", f"--ServerApp.base_url={BASE}", *options]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    with (scratch / "server.log").open("w") as log:
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
    try:
        [info] = until(lambda: [p for p in scratch.glob("runtime/jpserver-*.json") if p.stat().st_size], 120)
        server = Server(
            f"http://127.0.0.1:{json.loads(info.read_text())['port']}{BASE}", token, root, scratch
        )
        until(lambda: _answers(server))
        yield server
    finally:
        process.terminate()
        process.wait(60)


def _answers(server):
    try:
        return server.api.get(f"{server.url}api/status").is_success
    except httpx.ConnectError:
        return False


def frames(response):
    """Each server-sent event, as (id, type, data)."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "event" in fields:
            yield int(fields["id"]) if "id" in fields else None, fields["event"], json.loads(fields["data"])
            fields = {}
