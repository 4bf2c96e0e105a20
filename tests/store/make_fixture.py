"""Writes formats/store-N.zip by using the product. Run it once for each format, before its release.

python tests/store/make_fixture.py
"""

import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.scripted import ScriptedModel, python, tasks

from deerflow_nb import DeerFlowClient, background
from deerflow_nb.method import workspace
from deerflow_nb.store.database import VERSION

CODE = "n = 6 * 7\nopen('outputs/n.txt', 'w').write(str(n))\ntop = sales.head(2)\nprint(n)"
KINDS = """import numpy as np, pandas as pd
n = np.arange(2400)
kinds = pd.DataFrame({
    "repeating": pd.Series(["north", None, "南"] * 800, dtype=object),
    "unique": pd.Series([np.nan, *map(str, n[1:])], dtype=object),
    "category": pd.Categorical(n % 2),
    "nullable": pd.array([None, *n[1:]], "Int64"),
    "moment": pd.to_datetime(n, unit="D", utc=True).as_unit("s"),
})"""


def use_the_product(project, model):
    client = DeerFlowClient(folder=project)
    model.script(python(CODE), "It is 42. See `top`.", "Yes.")
    sales = pd.DataFrame({"revenue": [1.5, 2.5, 3.5]})
    for run in (
        client.run("What is six times seven?", {"sales": sales}, thread_id="first", memory=False),
        client.run("Are you sure?", thread_id="first", memory=False),
    ):
        assert run.status == "completed", run.state.end.error
    model.script(tasks("Make `kinds`."), python(KINDS), "See `kinds`.", "Here is `kinds`.")
    assert "kinds" in client.run("Make a table.", thread_id="team", memory=False).variables
    client.create_schedule("Any news?", name="yearly", cron="0 0 1 1 *", timezone="UTC")
    client.create_memory_fact("Likes tea.")
    (project / "terms.md").write_text("A quarter has three months.")
    client.create_project("Books", "Be brief.")
    client.add_documents([project / "terms.md"], "Books")
    background.wait_for(workspace.close_idle())


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        return "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])


def main(target):
    with tempfile.TemporaryDirectory() as scratch, closing(ScriptedModel()) as model:
        root = Path(scratch).resolve()
        home, project = root / "home", root / "project"
        project.mkdir()
        os.chdir(project)
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "DEERFLOW_"))]:
            del os.environ[name]
        (root / "settings.yaml").touch()
        os.environ.update(
            model.environment(), DEERFLOW_HOME=str(home), DEERFLOW_CONFIG=str(root / "settings.yaml")
        )
        use_the_product(project, model)
        members = {
            f"{path.relative_to(home)}.sql": dump(path).replace(str(root), "").encode()
            for path in home.rglob("*.sqlite")
        }
        members |= {f"blobs/{path.name}": path.read_bytes() for path in (home / "blobs").iterdir()}
    for private in (root, Path(sys.prefix), Path(__file__).resolve().parents[2], Path.home() / "_"):
        needle = str(private).removesuffix("_").encode()
        assert not (found := [name for name in members if needle in members[name]]), (
            f"{private} is in {found}"
        )
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in sorted(members):
            archive.writestr(name, members[name])
    print(f"Wrote {target}")


if __name__ == "__main__":
    main(Path(__file__).resolve().parent / "formats" / f"store-{VERSION}.zip")
