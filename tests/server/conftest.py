"""One server for all these tests. The test's own process shares its store, as a notebook's kernel would."""

import shutil
import uuid

import pytest
import yaml
from support.scripted import ScriptedModel
from support.server import jupyter_server, places
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.config import saving
from deerflow_nb.config.paths import config_home

PROBED = [
    "--ServerApp.authorizer_class=support.server_probe.Steered",
    "--ServerApp.jpserver_extensions=support.server_probe=True",
]


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("server"), *PROBED) as server:
        server.probe = lambda: server.api.get(f"{server.url}probe").json()
        until(lambda: "deerflow_nb.schedules.scheduler" in server.probe()["modules"])
        for path in ("setup", "models", "mcp", "skills", "projects", "threads", "runs", "schedules"):
            server.api.get(path).raise_for_status()
        server.first_modules = server.probe()["modules"]
        yield server


@pytest.fixture
def server(running, project, monkeypatch):
    for name, value in places(running.scratch).items():
        monkeypatch.setenv(name, value)
    shutil.rmtree(config_home(), ignore_errors=True)
    config_home().mkdir(parents=True)
    running.configure = lambda **settings: (config_home() / "deerflow.yaml").write_text(
        yaml.safe_dump({"memory": {"enabled": False}} | settings)
    )
    running.configure()
    yield running
    assert running.probe()["on_the_loop"] == []


@pytest.fixture
def folder(server):
    (path := server.root / uuid.uuid4().hex[:8]).mkdir()
    return path


@pytest.fixture
def api(server, folder):
    """Sends a request from the test's own folder, and checks its status."""

    def send(verb, path, status=None, params=None, **options):
        response = server.api.request(verb, path, params={"folder": folder.name} | (params or {}), **options)
        assert response.status_code == status if status else response.is_success, response.text
        return response.json() if response.content else None

    return send


@pytest.fixture
def endpoint():
    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def model(server, endpoint):
    saving.save_variables(endpoint.environment())
    return endpoint


@pytest.fixture
def client(model, folder):
    return DeerFlowClient(folder=folder)
