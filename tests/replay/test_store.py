"""What earlier versions and killed kernels leave on disk."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import xxhash
from support.kernel import Kernel
from support.scripted import python

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import StoreError

FORMATS = Path(__file__).parent / "formats"  # written once, by the version that the name gives


def restore(home, script):
    (home / "blobs").mkdir(parents=True)
    with closing(sqlite3.connect(home / "deerflow.sqlite")) as database:
        database.executescript(script)


def replays():
    run = DeerFlowClient().run("What is six times seven?", replay=True)
    assert (run.replayed, run.answer, run.claims[0].supported) == (True, "It is 42.", True)
    assert run.files[0].read_text() == "42"
    return run


def test_a_store_of_format_1_opens(project, tmp_path):
    restore(tmp_path / "home", (FORMATS / "store-1.sql").read_text())
    DeerFlowClient().store.blobs.put(b"42")
    assert [run.id for run in DeerFlowClient().thread("first")] == [replays().id]


def test_recordings_of_format_1_open(project):
    with zipfile.ZipFile(project / "old.deerflow", "w") as archive:
        archive.write(FORMATS / "recordings-1.json", "recordings.json")
        archive.writestr(f"blobs/{xxhash.xxh3_128_hexdigest(b'42')}", "42")
    assert replays().export("report.md").verified


def test_a_store_from_a_newer_version_is_refused(project, tmp_path):
    restore(tmp_path / "home", "PRAGMA user_version = 999")
    with pytest.raises(StoreError, match="Upgrade"):
        DeerFlowClient().run("Anything")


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
