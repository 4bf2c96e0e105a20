"""Guards for whoever adds a table or a query."""

import ast
import importlib
import re
from contextlib import suppress
from pathlib import Path

import pytest

import deerflow_nb
from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.options import Options
from deerflow_nb.store import following
from deerflow_nb.store.deleting import delete_thread
from deerflow_nb.store.tables import tables

PACKAGE = Path(deerflow_nb.__file__).parent
OWN_DIALECT = {
    "store/postgres.py",
    "store/session.py",
    "store/tables.py",
    "ranking.py",
    "files/typed.py",
}


def statements():
    """Those that are written out, or put together from their module's constants."""
    for path in PACKAGE.rglob("*.py"):
        name, source = path.relative_to(PACKAGE), path.read_text()
        if "execute(" not in source or name.as_posix() in OWN_DIALECT:
            continue
        nodes = list(ast.walk(ast.parse(source)))
        parts = {
            id(part)
            for node in nodes
            if isinstance(node, ast.JoinedStr | ast.BinOp)
            for part in ast.iter_child_nodes(node)
        }
        for node in nodes:
            is_text = isinstance(node, ast.Constant | ast.JoinedStr) and id(node) not in parts
            if is_text and re.match(r"""f?['"]+(SELECT|INSERT|UPDATE|DELETE) """, code := ast.unparse(node)):
                module = importlib.import_module(".".join(["deerflow_nb", *name.with_suffix("").parts]))
                with suppress(NameError):
                    yield name, eval(code, dict(vars(module)))


def test_every_table_has_a_primary_key():
    assert [table.name for table in tables().values() if not table.key] == []


@pytest.mark.postgres
def test_postgres_takes_every_query(machine):
    database, refused = machine().database, []
    for name, statement in (found := list(statements())):
        try:
            database.execute(f"EXPLAIN {statement}", [None] * statement.count("?"))
        except StoreError as error:
            refused.append(f"{name}: {statement}: {error}")
    assert len(found) > 100 and not refused, "\n".join(refused)


def test_queries_that_are_put_together_as_they_run(store):
    for name, prompt in (("one", "Größe 100%"), ("two", "Size 1000")):
        store.logs.create(name, ev.RunStarted(name, prompt, Options()), Secrets())
        store.threads.ensure(name, "/project")
        store.threads.put_turn(name, "cell", name, prompt)
    for query in ("GRÖSSE", "100%"):
        found = store.threads.search(query, store.projects.of("/project"), False, 10, 0)
        assert [(thread.id, turns) for thread, turns in found] == [("one", 1)]
    assert [row.id for row in following.latest(store.database, None, 10)] == ["two", "one"]
    assert [row.id for row in following.unfinished(store.database, "one")] == ["one"]
    assert delete_thread(store, "one") == {"one"} and store.logs.status("one") is None
