"""Starting, refusing to start, and leaving nothing behind."""

import asyncio
import json
import shutil
import subprocess
import sys
import venv

import msgspec
import psutil
import pytest

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.local import bubblewrap, confine, font_cache, landlock, launch
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.start import mechanisms, start_sandbox

ESCAPEES = "setsid sleep 600 & (nohup setsid -f sleep 600 &); set -m; sleep 600 & sleep 0.2"

OWNER = """
import asyncio, json, site, sys
from pathlib import Path
given = json.loads(sys.argv[1])
for folder in given["site"]:
    site.addsitedir(folder)
from deerflow_nb.sandbox.protocol import SandboxConfig, SandboxSpec
from deerflow_nb.sandbox.start import start_sandbox

async def main():
    spec = SandboxSpec(SandboxConfig(**given["settings"]), Path(given["folder"]), private=(Path.cwd(),))
    box = await start_sandbox(spec)
    outputs = (await box.bash(given["command"])).outputs
    heavy = [name for name in ("pandas", "numpy", "IPython") if name in sys.modules]
    print(json.dumps({"text": "".join(output.text for output in outputs), "heavy": heavy}), flush=True)
    await box.python("import time; time.sleep(600)")

asyncio.run(main())
"""


@pytest.fixture
def own_sandbox(tmp_path):
    """Starts another process that owns a sandbox, and returns it with its report."""
    owners = []

    def start(settings, command, python=sys.executable, cwd=None):
        installed = [entry for entry in sys.path if entry.endswith("-packages")]
        given = {
            "settings": settings,
            "command": command,
            "folder": str(tmp_path / "thread"),
            "site": installed,
        }
        owner = subprocess.Popen([python, "-c", OWNER, json.dumps(given)], stdout=subprocess.PIPE, cwd=cwd)
        owners.append(owner)
        return owner, json.loads(owner.stdout.readline())

    yield start
    for owner in owners:
        owner.kill()
        owner.communicate()


@pytest.mark.parametrize(
    "settings", [{"mechanism": "bubblewrap"}, {"mechanism": "landlock"}, {"backend": "unsafe-host"}], ids=str
)
def test_nothing_outlives_a_killed_owner(own_sandbox, settings, tmp_path, processes_in, eventually):
    owner, report = own_sandbox(settings, ESCAPEES)
    assert report == {"text": "", "heavy": []}
    assert eventually(lambda: sum(process.name() == "sleep" for process in processes_in(tmp_path)) == 3)
    owner.kill()
    assert eventually(lambda: not processes_in(tmp_path))
    assert eventually(lambda: not list((tmp_path / "thread" / "running").iterdir()))


def test_nothing_outlives_close(start, left_running):
    box = start()
    box.bash(ESCAPEES)
    assert left_running()
    box.close()
    assert not box.alive
    assert left_running() == []
    assert "closed" in box.python("1").failure.message


@pytest.mark.only("local")
def test_nothing_outlives_a_killed_warden(start, processes_in, eventually):
    box = start()
    box.bash(ESCAPEES)
    (warden,) = set(processes_in(box.spec.folder)[0].parents()) & set(psutil.Process().children())
    warden.kill()
    assert eventually(lambda: not box.alive and not processes_in(box.spec.folder))


@pytest.mark.parametrize("delay", [0, 0.005, 0.03, 0.3])
def test_a_cancelled_start_leaves_no_process(back_end_settings, tmp_path, left_running, eventually, delay):
    spec = SandboxSpec(msgspec.convert(back_end_settings, SandboxConfig), tmp_path, home=tmp_path / "home")

    async def start_and_cancel():
        task = asyncio.create_task(start_sandbox(spec))
        await asyncio.sleep(delay)
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            await task.result().close()

    asyncio.run(start_and_cancel())
    assert eventually(lambda: not left_running())


@pytest.mark.only("local")
def test_a_venv_in_the_notebook_folder_shows_packages_but_not_the_project(
    own_sandbox, back_end_settings, tmp_path
):
    project = tmp_path / "project"
    venv.create(project / ".venv", symlinks=True)
    (project / "mylib").mkdir()
    (project / "mylib" / "__init__.py").write_text("print('editable')")
    (project / ".env").write_text("secret")
    (project / ".venv" / "pip.conf").write_text("secret")
    (installed,) = (project / ".venv").glob("lib/*/site-packages")
    (installed / "mylib.pth").write_text(str(project))
    (installed / "plain.py").write_text("print('installed')")
    command = f"python -c 'import mylib, plain'; cat {project}/.env {project}/.venv/pip.conf 2>/dev/null"
    _, report = own_sandbox(back_end_settings, command, project / ".venv/bin/python", project)
    assert report["text"] == "editable\ninstalled\n"


@pytest.mark.only("local")
def test_each_sandbox_gets_its_own_copy_of_the_font_list(start, tmp_path, monkeypatch, eventually):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    font_cache.seed(tmp_path / "unused")
    assert eventually(lambda: list((tmp_path / "cache").glob("*/fonts/[0-9a-f]*/fontlist*.json")))
    assert (
        start().bash("cd $MPLCONFIGDIR && for list in font*.json; do echo bad > $list; done").failure is None
    )
    second = start()
    assert "DejaVu" in second.text(second.bash("cat $MPLCONFIGDIR/font*.json"))


def test_auto_falls_back_to_landlock(start_with, monkeypatch, tmp_path):
    assert mechanisms(SandboxConfig()) == {"bubblewrap": "", "landlock": ""}
    first = start_with()
    assert first.isolation == "bubblewrap"
    first.close()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert mechanisms(SandboxConfig())["bubblewrap"] == "not installed"
    second = start_with()
    assert second.isolation == "landlock"
    (tmp_path / "blob").write_text("data")
    second.attach(tmp_path / "blob", "file")
    assert second.read_file("uploads/file", 10) == b"data"


def test_with_no_isolation_to_be_had_it_refuses_and_names_the_fixes(start_with, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(confine, "landlock_abi", lambda: 0)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/missing.sock")
    with pytest.raises(SandboxError, match=r"not installed.*install bubblewrap.*unsafe-host.*Start Docker"):
        start_with()


@pytest.mark.only("docker")
def test_auto_falls_back_to_docker_and_local_does_not(start, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(confine, "landlock_abi", lambda: 0)
    assert start(backend="auto").isolation == "docker"
    with pytest.raises(SandboxError, match="cannot be isolated"):
        start(backend="local")


@pytest.mark.parametrize(("backend", "fix"), [("docker", "Start Docker"), ("kubernetes", "Set KUBECONFIG")])
def test_an_engine_or_cluster_that_is_not_there_is_explained(start_with, monkeypatch, tmp_path, backend, fix):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/missing.sock")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "missing"))
    with pytest.raises(SandboxError, match=fix):
        start_with(backend=backend)


def test_a_leaky_sandbox_fails_its_own_check(start_with, monkeypatch, tmp_path, processes_in):
    monkeypatch.setattr(landlock, "ruleset", lambda *_: None)
    monkeypatch.setattr(launch, "_filter", lambda *_, **__: None)
    with pytest.raises(SandboxError, match=r"read a file.*write to.*reach the network"):
        start_with(mechanism="landlock")
    assert processes_in(tmp_path) == []


def test_a_mechanism_that_fails_to_start_gives_its_reason(start_with, monkeypatch):
    monkeypatch.setattr(bubblewrap, "command", lambda *_: [shutil.which("bwrap"), "--odd"])
    with pytest.raises(SandboxError, match=r"did not start.*--odd"):
        start_with(mechanism="bubblewrap")


def test_unsafe_host_has_limits_and_a_clean_environment(start_with, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    (tmp_path / "outside").write_text("visible")
    box = start_with(backend="unsafe-host", processes=5)
    assert box.isolation == "none"
    assert box.text(box.bash(f"cat {tmp_path}/outside; echo $OPENAI_API_KEY")) == "visible\n"
    assert box.bash("for n in $(seq 20); do sleep 30 & done; wait").failure.name == "ProcessLimit"
