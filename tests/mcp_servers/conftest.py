import os
import subprocess

import platformdirs
import pytest
from filelock import FileLock

from mcp_servers.support import HERE, Driver, Guarded

EVERYTHING = "@modelcontextprotocol/server-everything"
VERSION = "2026.8.31"


@pytest.fixture
def driver(project):
    yield (driver := Driver())
    driver.close()


@pytest.fixture(params=["http", "sse"])
def guarded(request):
    yield (server := Guarded(request.param))
    server.close()


@pytest.fixture(scope="session")
def everything():
    """The folder in which the reference server is installed."""
    folder = platformdirs.user_cache_path("deerflow-nb-tests") / f"everything-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "installing"):
        if not (folder / "installed").exists():
            quiet = ["--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"]
            subprocess.run(
                ["npm", "install", "--prefix", folder, *quiet, f"{EVERYTHING}@{VERSION}"], check=True
            )
            (folder / "installed").touch()
    return folder


@pytest.fixture
def serve_everything(everything):
    started = []

    def serve(kind, port=0):
        script = everything / "node_modules" / EVERYTHING / "dist" / "index.js"
        mode, path = ("sse", "sse") if kind == "sse" else ("streamableHttp", "mcp")
        process = subprocess.Popen(
            ["node", "--require", HERE / "loopback.cjs", script, mode],
            env={"PATH": os.environ["PATH"], "PORT": str(port)},
            stdout=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        process.port = next(int(line.split()[1]) for line in process.stdout if line.startswith("port "))
        process.entry = {"type": kind, "url": f"http://127.0.0.1:{process.port}/{path}"}
        return process

    yield serve
    for process in started:
        process.kill()
        process.communicate()
