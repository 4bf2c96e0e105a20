"""The SQL that docs/storage.md gives an admin."""

import re
from pathlib import Path

import psycopg
import pytest
from support.postgres import PASSWORD

from deerflow_nb.store.postgres import schema_of

pytestmark = pytest.mark.postgres
PAGE = (Path(__file__).parents[2] / "docs/storage.md").read_text()


def test_a_role_made_as_shown_owns_its_store(server, machine):
    def url(role):
        return server.url(role).replace("/postgres?", "/deerflow?")

    server.admin("CREATE DATABASE deerflow")
    server.add_role("flo")
    [statements] = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    [grant] = re.findall(r"`(GRANT .*?)`", PAGE)
    with psycopg.connect(url("admin"), password=PASSWORD, autocommit=True) as admin:
        admin.execute(statements.replace("...", PASSWORD))
        admin.execute(f"{grant} TO flo")
        for owner in ("ann", "flo"):
            machine(url=url(owner), owner=owner).projects.join("a", "p")
        owners = admin.execute("SELECT schemaname, tableowner FROM pg_tables WHERE tablename = 'members'")
        assert sorted(owners) == [("deerflow_ann", "ann"), ("deerflow_flo", "flo")]


def test_the_formula_gives_an_owners_schema(server):
    [formula] = re.findall(r"`('deerflowx_'.*?)`", PAGE)
    assert server.admin(f"SELECT {formula} FROM (VALUES ('Zoë.K')) AS owners (name)") == [
        (schema_of("Zoë.K"),)
    ]
