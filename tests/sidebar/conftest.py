"""One installed wheel, server, browser and scripted model serve all of these tests."""

import pytest
import yaml
from support.scripted import KEY, ScriptedModel

from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.memory.keeper import Memory

from .stage import Sidebar, installed_lab


@pytest.fixture(scope="package")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("sidebar")


@pytest.fixture(scope="package")
def model():
    server = ScriptedModel()
    yield server
    server.close()
    assert server.violations == []


@pytest.fixture(scope="package")
def started(scratch, model):
    # Extraction would take scripted replies at moments of its own choosing.
    Memory(scratch / "home", MemoryConfig()).switch(False)
    with installed_lab(scratch) as lab:
        sidebar = Sidebar(lab)
        sidebar.start()
        yield sidebar


@pytest.fixture
def settings(scratch):
    (folder := scratch / "config/deerflow-nb").mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def bare(started, settings, model):
    """With no model set up. A test fails if it leaves an error in the browser's console."""
    for name in (".env", "deerflow.yaml"):
        (settings / name).unlink(missing_ok=True)
    model.requests.clear()
    yield started
    errors, started.errors[:] = started.errors[:], []
    assert errors == []
    assert not started.page.evaluate("window.broken")
    assert KEY not in started.page.content()


@pytest.fixture
def sidebar(bare, settings, model):
    models = [model.entry("scripted"), model.entry("second")]
    (settings / "deerflow.yaml").write_text(yaml.safe_dump({"models": models}))
    bare.show("Runs")
    bare.open_notebook()
    return bare
