"""Making Postgres take the store's SQL, and treat text as SQLite does."""

import functools
import re
from decimal import Decimal

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*|\?|\b[A-Z]+\b""")
_IN_QUERIES = {"?": "%s", "LIKE": "ILIKE"}
_IN_TABLES = {"TEXT": 'TEXT COLLATE "C"', "INTEGER": "BIGINT", "BLOB": "BYTEA"}  # "C" sorts by code point
_ESCAPE = "\ufdd0"  # a code point that Unicode keeps for a program's own use


@functools.lru_cache(maxsize=512)
def translated(statement: str) -> str:
    return _replaced(statement.replace("%", "%%"), _IN_QUERIES)


def with_postgres_types(statement: str) -> str:
    return _replaced(statement, _IN_TABLES)


def _replaced(statement: str, words: dict[str, str]) -> str:
    return _TOKEN.sub(lambda token: words.get(token[0], token[0]), statement)


def stored(value: object) -> object:
    """Postgres text cannot hold NUL, and its integers take no booleans."""
    if isinstance(value, str):
        return value.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")
    return int(value) if isinstance(value, bool) else value


def loaded(value: object) -> object:
    if isinstance(value, str):
        return value.replace(f"{_ESCAPE}0", "\0").replace(f"{_ESCAPE}1", _ESCAPE)
    if isinstance(value, Decimal):  # a sum or an average of integers
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return value
