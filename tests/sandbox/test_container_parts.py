"""The parts that need no engine: a keeper that has been taken over, policies, and what `sandbox` prints."""

import asyncio
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pandas as pd
import pytest
import yaml
from docker.errors import DockerException
from support.scripted import python

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError, UsageError
from deerflow_nb.sandbox.containers import image, pods, wire
from deerflow_nb.sandbox.containers.engine import Order, open_engine
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.containers.manifests import manifests
from deerflow_nb.sandbox.containers.mirror import Mirror
from deerflow_nb.sandbox.containers.records import Records

ORDER = Order(
    "name", "owner", "image", False, {"memory_bytes": 1, "processes": 1, "disk_bytes": 10**5}, SandboxConfig()
)


class ScriptedKeeper:
    """Both the stream and the engine."""

    noun, complaints = "container", b""

    def __init__(self, changed, removed, content):
        nothing = {"changed": {}, "removed": []}
        self.changes = {"files": {"changed": changed, "removed": removed}, "uploads": nothing}
        self.content, self.said = content, asyncio.Queue()

    async def send(self, frame):
        if frame[0] == wire.END:
            return self.said.put_nowait(b"")
        request = json.loads(frame[wire.HEADER.size :])
        for _ in request["with"].get("paths", ()):
            self.said.put_nowait(wire.frame(wire.FILE, self.content) + wire.frame(wire.FILE))
        self.said.put_nowait(wire.message({"value": self.changes if request["do"] == "changes" else []}))

    async def receive(self):
        return await self.said.get()

    async def close(self):
        pass

    def exists(self, name):
        return False

    remove = exists


def pull(tmp_path, changed, removed=(), content=b"planted"):
    async def run():
        keeper = ScriptedKeeper(changed, removed, content)
        link = Link(keeper, keeper, ORDER, Records(tmp_path))
        try:
            await Mirror(link, tmp_path / "thread").pull()
        finally:
            link.kill()
            await link.wait()

    asyncio.run(run())


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_no_name_or_link_leads_outside_the_threads_files(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "canary").write_text("kept")
    (files := tmp_path / "thread/files").mkdir(parents=True)
    for name, target in (("folder", outside), ("file", outside / "canary"), ("other", outside)):
        (files / name).symlink_to(target)  # as a local sandbox may have left them
    refused = [
        "../x",
        "a/../../x",
        f"{outside}/canary",
        "uploads/x",
        "",
        ".",
        "a\0",
        "a//b",
        "\udc80",
        "a/" * 200 + "b",
    ]
    names = [*refused, "x" * 300, "folder/canary", "file"]
    pull(tmp_path, dict.fromkeys(names, ("file", 7)), ["other/canary", "../../outside/canary"])
    assert files_in(tmp_path) == {
        "outside/canary": "kept",
        "thread/files/folder/canary": "planted",
        "thread/files/file": "planted",
    }


@pytest.mark.parametrize(
    ("changed", "content"),
    [
        ({"big": ("file", 10**9)}, b"x"),
        ({"liar": ("file", 1)}, b"x" * 10**6),
        ({str(number): ("folder", 0) for number in range(1000)}, b""),
        ({"link": ("symlink", 0)}, b"x"),
        ({"negative": ("file", -(10**9))}, b"x"),
    ],
    ids=["large", "understated", "many", "link", "negative"],
)
def test_more_than_the_limit_or_anything_malformed_is_not_kept(tmp_path, changed, content):
    with pytest.raises((SandboxError, OSError), match=r"disk_mb|malformed"):
        pull(tmp_path, changed, content=content)
    assert [*(tmp_path / "thread/files").iterdir(), *(tmp_path / "thread/running").iterdir()] == []


def test_policies_are_read_as_kubernetes_adds_them_up():
    shipped = [
        each for each in yaml.safe_load_all(manifests("123", "hub:on")) if each["kind"] == "NetworkPolicy"
    ]
    assert shipped[0]["metadata"]["namespace"] == "123"
    assert pods.egress_gap(shipped, ORDER.labels) == ""
    assert "no NetworkPolicy" in pods.egress_gap(shipped[:1], ORDER.labels)
    assert "no NetworkPolicy" in pods.egress_gap(shipped, ORDER.labels | {"deerflow-nb/network": "open"})
    for operator, values, selects in [
        ("In", ["closed"], 1),
        ("NotIn", ["closed"], 0),
        ("Exists", [], 1),
        ("DoesNotExist", [], 0),
    ]:
        selector = {
            "matchExpressions": [{"key": "deerflow-nb/network", "operator": operator, "values": values}]
        }
        allowing = {
            "metadata": {"name": "dns"},
            "spec": {"podSelector": selector, "policyTypes": ["Egress"], "egress": [{}]},
        }
        assert ("dns" in pods.egress_gap([*shipped, allowing], ORDER.labels)) == selects


def test_the_dockerfile_has_the_notebooks_versions():
    text = image.dockerfile(["xgboost", "numpy<9"])
    assert f'BASE="python:{image.PYTHON}-slim"' in text
    assert {f"pandas=={pd.__version__}", "xgboost", "numpy<9"} <= set(
        re.search('PACKAGES="(.*)"', text)[1].split()
    )
    assert re.search('PACKAGES="(.*)"', image.DOCKERFILE.read_text())[1].split() == list(image.PACKAGES)


@pytest.mark.parametrize("word", ["a b", "a\nRUN b", 'a"', "$(a)", ""])
def test_what_is_not_a_name_is_refused(word):
    for attempt in (
        lambda: image.dockerfile([word]),
        lambda: image.dockerfile(base=word or "-;"),
        lambda: manifests(word, "a"),
    ):
        with pytest.raises(UsageError, match="is not"):
            attempt()


@pytest.mark.parametrize(
    ("backend", "fix"), [("docker", "Start Docker, or set DOCKER_HOST"), ("kubernetes", "Set KUBECONFIG")]
)
def test_a_run_without_its_engine_or_cluster_fails_with_the_fix(
    client, model, configure, tmp_path, monkeypatch, backend, fix
):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    configure(sandbox={"backend": backend})
    model.script(python("1"), "Done.")
    run = client.run("Go")
    assert (run.status, len(model.requests)) == ("failed", 1)
    assert fix in run.state.end.error


def test_any_failure_to_reach_the_engine_is_explained(monkeypatch):
    class PipeError(Exception):  # as on Windows, it is no OSError
        strerror = "The system cannot find the file specified"

    for error, words in (
        (PipeError(), r"file specified\)\. Start Docker"),
        (DockerException("Install paramiko package to enable ssh:// support"), r"docker\[ssh\]"),
    ):
        monkeypatch.setattr("docker.from_env", Mock(side_effect=error))
        with pytest.raises(SandboxError, match=words):
            open_engine("docker", SandboxConfig())


def test_a_pod_is_asked_for_again_after_a_conflict_and_not_after_a_refusal(tmp_path, monkeypatch):
    answers = [(409, {"message": "resourcequotas: the object has been modified"})] * 2
    answers += [(201, {}), (403, {"message": "exceeded quota"}), (201, {})]

    class Api(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        login = {
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        (tmp_path / "login").write_text(yaml.safe_dump(login))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "login"))
        try:
            cluster = open_engine("kubernetes", SandboxConfig())
            cluster.create(ORDER)
            with pytest.raises(SandboxError, match="exceeded quota"):
                cluster.create(ORDER)
        finally:
            server.shutdown()
    assert len(answers) == 1
