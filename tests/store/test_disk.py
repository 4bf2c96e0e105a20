"""SQLite on a disk that is full or read-only, and what a killed kernel leaves on it."""

import subprocess
import sys

import pytest
from release import killing
from support.kernel import Kernel
from support.scripted import python

from deerflow_nb.store.home import open_store


def with_mount(mount, code):
    """A real file system of the test's own, which needs no root."""
    command = ["bwrap", "--dev-bind", "/", "/", *mount, sys.executable, "-c", code]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def test_a_full_disk_is_named_and_costs_nothing_that_was_stored(project, tmp_path):
    code = """
import contextlib
from deerflow_nb import DeerFlowClient, events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.options import Options
client = DeerFlowClient()
store = client.store
log = store.logs.create("r", ev.RunStarted("t", "Go", Options()), Secrets())
client.create_memory_fact("Likes tea.")
with contextlib.suppress(OSError):
    (store.home / "filler").write_bytes(bytes(4_000_000))
for write in (
    lambda: log.emit(ev.Told("x" * 100_000)),
    lambda: log.emit(ev.RunFinished("completed", "x" * 100_000)),
    lambda: store.blobs.put(bytes(100_000)),
    lambda: client.create_memory_fact("Likes rain."),
):
    try:
        write()
    except StoreError as error:
        print(error)
(store.home / "filler").unlink()
log.emit(ev.RunFinished("completed"))
assert len(store.logs.load("r").events) == 2 and not store.blobs.listing()
assert len(client.get_memory()["facts"]) == 1
"""
    said = with_mount(["--size", "3000000", "--tmpfs", tmp_path / "home"], code)
    assert len(said) == 4 and all("disk is full" in line or "No space left" in line for line in said)
    assert all("Free some space" in line for line in said)


@pytest.mark.parametrize("event", ["Replied", "AgentStarted"])
def test_a_run_that_fills_the_disk_says_so_and_resumes_once_there_is_room(model, project, tmp_path, event):
    model.script(killing.respond)
    code = f"""
import contextlib, pandas as pd
from deerflow_nb import DeerFlowClient
client, inputs = DeerFlowClient(), {{"sales": pd.DataFrame({{"n": range(10)}})}}
filler, seen = client.store.home / "filler", []
def fill(event):
    seen.append(type(event).__name__)
    if "{event}" in seen and "RunFinished" not in seen:  # again each time, since a sandbox that ends frees room
        with contextlib.suppress(OSError), filler.open("ab") as file:
            file.write(bytes(30_000_000))
run = client.run("Double the total of `sales`.", inputs, watch=fill)
print(run.status, run.error)
filler.unlink()
run = client.resume(run.id, namespace=inputs).wait()
print(run.answer, run.variables["doubled"].n.sum(), run.files[0].read_text())
"""
    failed, resumed = with_mount(["--size", "20000000", "--tmpfs", tmp_path / "home"], code)
    assert failed.startswith("failed") and "Free some space" in failed
    assert resumed == "It is 90; see `doubled`. 90 45"


@pytest.mark.parametrize("used", [False, True])
def test_a_read_only_home_is_named(project, tmp_path, used):
    if used:
        open_store(tmp_path / "home")
    code = """
from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import StoreError
try:
    DeerFlowClient().run("Anything")
except StoreError as error:
    print(error)
"""
    [said] = with_mount(["--ro-bind", tmp_path / "home", tmp_path / "home"], code)
    assert "Read-only file system" in said and "DEERFLOW_HOME" in said


def test_the_cap_on_copies_holds_after_a_killed_kernel(client, model, project, tmp_path, configure):
    def copies():
        return {
            path.stat().st_ino for path in (tmp_path / "home").rglob("*") if path.stat().st_size == 3_000_000
        }

    (project / "big.bin").write_bytes(bytes(3_000_000))
    model.script(python("print(1)"), "Done.", "Done.")
    kernel = Kernel(project)
    assert kernel.run("%%deerflow -f big.bin\nLook").ok and len(copies()) == 1
    kernel.close()
    configure(storage={"inputs_mb": 1})
    client.run("Anything")
    assert copies() == set()
