import pytest

from deerflow_nb.agent import calling


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(calling, "FIRST_WAIT", 0.005)


@pytest.fixture
def ask(client):
    """Each call replaces the one before, in one thread, so that they share a sandbox."""
    return lambda prompt="Go", **options: client.run(prompt, thread_id="t", cell="only", **options)


@pytest.fixture
def tick(client):
    """A step that needs no sandbox."""
    seen = []

    @client.add_tool
    def tick(n: int = 0) -> str:
        """Count."""
        seen.append(n)
        return f"tick {n}"

    return seen
