"""Guards for whoever adds a table or a query."""

import ast
import importlib
import re
from contextlib import suppress
from pathlib import Path

import pytest

import deerflow_nb
from deerflow_nb.errors import StoreError
from deerflow_nb.store.tables import tables

PACKAGE = Path(deerflow_nb.__file__).parent
OWN_DIALECT = {
    "store/postgres.py",
    "store/session.py",
    "store/tables.py",
    "memory/ranking.py",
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
