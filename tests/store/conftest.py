import json
import subprocess
import sys
import uuid

import pytest
from support import postgres as servers

from deerflow_nb.cli.terminal import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.config.database import DatabaseConfig
from deerflow_nb.store.home import Store
from deerflow_nb.store.opening import store_for

LEFT_OUT = "The tests on Postgres were left out: there is no initdb. Install it (apt-get install postgresql)."


def pytest_collection_modifyitems(config, items):
    wanting = [item for item in items if item.get_closest_marker("postgres")]
    if wanting and not servers.programs():
        config.hook.pytest_deselected(items=wanting)
        items[:] = [item for item in items if item not in wanting]
        wanting[0].warn(pytest.PytestWarning(LEFT_OUT))  # a warning reaches the summary from any worker


@pytest.fixture(scope="session")
def server():
    started = servers.Server()
    yield started
    started.close()


@pytest.fixture
def postgres(server, configure):
    """The `database` settings of a new owner, put in force."""
    settings = {"url": server.url(), "password": servers.PASSWORD, "owner": uuid.uuid4().hex}
    configure(database=settings)
    yield settings
    server.admin("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename != 'admin'")


@pytest.fixture
def line(server, postgres):
    opened = servers.Line(server)
    yield opened
    opened.close()


@pytest.fixture
def machine(postgres, tmp_path):
    """Opens the database with a connection and a home of its own."""
    return lambda **changes: Store(tmp_path / uuid.uuid4().hex, DatabaseConfig(**postgres | changes))


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def settings(request, project):
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
def store(settings, project):
    return store_for(project)


@pytest.fixture
def elsewhere(settings, store, tmp_path):
    """Starts a process with `store` open: on this machine for SQLite, with another home for Postgres."""
    started = []
    opening = (
        "import json, pathlib, sys\n"
        "from deerflow_nb.config.database import DatabaseConfig\n"
        "from deerflow_nb.store.home import Store\n"
        "given = json.loads(sys.argv[2])\n"
        "store = Store(pathlib.Path(sys.argv[1]), given and DatabaseConfig(**given))\n"
    )

    def start(code):
        home = tmp_path / "elsewhere" if settings else store.home
        command = [sys.executable, "-u", "-c", opening + code, home, json.dumps(settings)]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def command(capsys):
    def run(*words):
        capsys.readouterr()
        dispatch(Terminal(), "deerflow-nb", list(words))
        return capsys.readouterr().out

    return run
