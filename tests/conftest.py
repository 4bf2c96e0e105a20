"""Each test gets its own home, project folder and scripted model. Sandboxes and kernels are real."""

import os

import numpy as np
import pandas as pd
import pytest
import yaml
from support.scripted import ScriptedModel

from deerflow_nb import DeerFlowClient, background
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.memory.keeper import Memory
from deerflow_nb.method import workspace


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skipped test is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def no_engine_or_cluster(tmp_path_factory):
    """So that `auto` can never reach the machine's own."""
    nowhere = tmp_path_factory.mktemp("nowhere")
    os.environ.update(DOCKER_HOST=f"unix://{nowhere}/docker.sock", KUBECONFIG=f"{nowhere}/kubeconfig")
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)


@pytest.fixture
def project(tmp_path, monkeypatch, request):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "DEERFLOW_", "JPY_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DEERFLOW_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    # Extraction would take scripted replies at moments of its own choosing.
    if "memory" not in request.node.path.parent.name:
        Memory(tmp_path / "home", MemoryConfig()).switch(False)
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    yield folder
    background.wait_for(workspace.close_idle())


@pytest.fixture
def model(project, monkeypatch):
    server = ScriptedModel()
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture
def client(model):
    return DeerFlowClient()


@pytest.fixture
def configure(project, tmp_path, monkeypatch):
    """Writes trusted settings."""

    def write(**settings):
        (path := tmp_path / "settings.yaml").write_text(yaml.safe_dump(settings))
        monkeypatch.setenv("DEERFLOW_CONFIG", str(path))

    return write


@pytest.fixture
def sales():
    return pd.DataFrame(
        {
            "region": pd.Categorical(["north", "south", "east", "west"] * 25),
            "day": pd.date_range("2024-01-01", periods=100, tz="Europe/Paris"),
            "revenue": np.arange(100) * 12.5,
        }
    )
