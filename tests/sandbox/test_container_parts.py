"""The parts that need no engine: a keeper that has been taken over, policies, and what `sandbox` prints."""

import asyncio
import json
import re

import pandas as pd
import pytest
import yaml

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError, UsageError
from deerflow_nb.sandbox.containers import image, pods, wire
from deerflow_nb.sandbox.containers.engine import Order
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
