import asyncio

import pytest

from deerflow_nb.models.local import catalog, files, process


@pytest.fixture(scope="session")
def tiny():
    """A real model that loads in a second, downloaded if it is absent."""
    repo = "HuggingFaceTB/SmolLM2-135M-Instruct"
    if files.find(repo) is None:
        asyncio.run(process.endpoint(catalog.choose(repo), lambda label, fraction: None))
        process.shutdown()
    return catalog.choose(repo)


@pytest.fixture
def no_model_running():
    process.shutdown()
    yield
    process.shutdown()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"
