"""A file of recordings from an earlier version."""

import zipfile
from pathlib import Path

import xxhash

from deerflow_nb import DeerFlowClient

FORMATS = Path(__file__).parent / "formats"  # written once, by the version that the name gives


def test_recordings_of_format_1_open(project):
    with zipfile.ZipFile(project / "old.deerflow", "w") as archive:
        archive.write(FORMATS / "recordings-1.json", "recordings.json")
        archive.writestr(f"blobs/{xxhash.xxh3_128_hexdigest(b'42')}", "42")
    run = DeerFlowClient().run("What is six times seven?", replay=True)
    assert (run.replayed, run.answer, run.claims[0].supported) == (True, "It is 42.", True)
    assert run.files[0].read_text() == "42" and run.export("report.md").verified
