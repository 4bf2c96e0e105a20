"""A store of each format, as make_fixture.py wrote it, opens whole."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from store.make_fixture import KINDS

from deerflow_nb import DeerFlowClient
from deerflow_nb.store.database import VERSION
from deerflow_nb.store.home import open_store


def layout(store):
    rows = store.database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: " ".join(sql.split()) for name, sql in rows}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_store_of_each_format_opens(settings, tmp_path, command, version):
    home = tmp_path / "home"
    with zipfile.ZipFile(Path(__file__).parent / "formats" / f"store-{version}.zip") as archive:
        archive.extractall(home)
    for script in list(home.rglob("*.sql")):
        with closing(sqlite3.connect(script.with_suffix(""))) as database:
            database.executescript(script.read_text())
    assert layout(open_store(home)) == layout(open_store(tmp_path / "new")), (
        "The schema has changed. Add a migration; or, if this format is unreleased, run make_fixture.py."
    )
    if settings:
        command("database", "copy")
    command("clean")

    client, sales = DeerFlowClient(), pd.DataFrame({"revenue": [1.5, 2.5, 3.5]})
    run = client.run("What is six times seven?", {"sales": sales}, replay=True, memory=False)
    assert run.replayed and run.claims[0].supported and run.files[0].read_text() == "42"
    assert run.variables["top"].equals(sales.head(2)) and len(run.trace) >= 3
    assert [turn.answer for turn in client.thread("first")] == [run.answer, "Yes."]
    [team], expected = client.thread("team"), {}
    exec(KINDS, expected)
    pd.testing.assert_frame_equal(team.variables["kinds"], expected["kinds"])
    assert [agent.status for agent in team.state.subagents] == ["completed"]
    assert [schedule["name"] for schedule in client.list_schedules()["schedules"]] == ["yearly"]
    assert [fact["content"] for fact in client.get_memory()["facts"]] == ["Likes tea."]
    [document] = client.store.projects.documents(DeerFlowClient(project="Books").project.id)
    assert b"three months" in client.store.blobs.read(document.blob)
