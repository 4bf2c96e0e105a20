"""Advice for a table that is too large to load: a DuckDB call that has been tried, or pandas in chunks."""

import glob
import importlib.util

from deerflow_nb.files.calls import Call, code, evaluate
from deerflow_nb.files.opening import Source
from deerflow_nb.files.readings import Reading
from deerflow_nb.files.spellings import ISO

CHUNK_ROWS = 500_000
_TYPES = {"boolean": "BOOLEAN", "empty": "DOUBLE", "text": "VARCHAR"}


def advice(source: Source, query: str | None, chunks: str) -> str:
    """`query` is None for a file that DuckDB cannot read as it stands."""
    if query and source.compression in ("", ".gz", ".zst"):
        if importlib.util.find_spec("duckdb") is None:
            return f"Go through it in chunks (for SQL, the user can pip install 'deerflow-nb[duckdb]'):\n{chunks}"
        import duckdb

        relation = code("__import__('duckdb').sql({})", query)
        try:
            evaluate(relation).limit(2000).df()
            return (
                f"Query it with DuckDB:\nrel = {relation}\n"
                "rel.query('t', 'SELECT count(*) FROM t').df()  # aggregate or filter before .df()"
            )
        except duckdb.Error:
            pass  # it is stricter than pandas about quotes and line ends
    return f"Go through it in chunks:\n{chunks}"


def sql_path(source: Source) -> str:
    return _text(glob.escape(source.path))


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def delimited_advice(
    source: Source,
    call: Call,
    readings: list[Reading],
    skipped_lines: int,
    rows: int | None,
    has_blank_rows: bool,
    is_regular: bool,
) -> str:
    """`rows` is given where a footer follows them."""
    chunks = call.in_chunks(CHUNK_ROWS)
    if "encoding" in call.options or "skipinitialspace" in call.options or not is_regular:
        return advice(source, None, chunks)
    columns, changes = [], []
    for each in readings:
        change = _conversion(each)
        if change or rows is not None:
            changes.append(f"{change or f'{sql_name(each.name)}::{_type(each)}'} AS {sql_name(each.name)}")
        columns.append(f"{_text(each.name)}: '{'VARCHAR' if change or rows is not None else _type(each)}'")
    query = (
        f"FROM read_csv({sql_path(source)}, auto_detect=false, header=false, skip={skipped_lines}, "
        f"""delim={_text(str(call.options.get("sep", ",")))}, """
        f"columns={{{', '.join(columns)}}})"
    )
    if has_blank_rows:
        query += f" WHERE NOT ({' AND '.join(f'{sql_name(each.name)} IS NULL' for each in readings)})"
    if rows is not None:
        query = f"FROM ({query} LIMIT {rows})"
    return advice(source, f"SELECT * REPLACE ({', '.join(changes)}) {query}" if changes else query, chunks)


def _type(reading: Reading) -> str:
    if reading.kind == "date":
        return "TIMESTAMPTZ" if reading.survey.zones - {""} else "TIMESTAMP"
    return _TYPES.get(reading.kind) or ("BIGINT" if reading.is_whole else "DOUBLE")


def _conversion(reading: Reading) -> str:
    """SQL for a column that DuckDB cannot read by its type alone."""
    sql = plain = sql_name(reading.name)
    for gap in sorted(reading.missing - {""}):
        sql = f"nullif({sql}, {_text(gap)})"
    if reading.kind == "date" and reading.date_format != ISO:
        return f"strptime(trim({sql}), {_text(reading.date_format)})"
    if reading.kind == "number":
        for old, new in reading.swaps:
            sql = f"replace({sql}, {_text(old)}, {_text(new)})"
    return "" if sql == plain else f"{sql}::{_type(reading)}"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
