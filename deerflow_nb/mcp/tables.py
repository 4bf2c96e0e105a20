"""Finding rows in JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, Any]]

MAX_DEPTH = 4
# Codes with a leading zero, and ids too long for a float, stay text.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")


def tables_in_json(value: Any, depth: int = 0) -> Iterator[Rows]:
    """Lists of records, and `columns` beside `rows` or `data`."""
    if isinstance(value, list) and value and all(isinstance(row, dict) and row for row in value):
        yield value
    elif isinstance(value, dict) and depth < MAX_DEPTH:
        columns, rows = value.get("columns"), value.get("rows", value.get("data"))
        if isinstance(columns, list) and isinstance(rows, list):
            names = [column.get("name") if isinstance(column, dict) else column for column in columns]
            yield from _records(names, rows) or tables_in_json(rows)
        else:
            for item in value.values():
                yield from tables_in_json(item, depth + 1)


def tables_in_text(text: str, mime: str = "") -> list[Rows]:
    text = text.lstrip("\ufeff").strip("\r\n")
    if text.lstrip().startswith(("[", "{")):
        try:
            return list(tables_in_json(json.loads(text)))
        except (ValueError, RecursionError):
            return []
    delimiter = "\t" if "\t" in text.partition("\n")[0] else ","
    try:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        header, *rows = filter(None, lines)
    except (csv.Error, ValueError):
        return []
    declared = mime.startswith(("text/csv", "text/tab-separated-values"))
    if not (declared or _looks_like_header(header)) or any(len(row) != len(header) for row in rows):
        return []
    columns = [_typed(column) for column in zip(*rows, strict=True)]
    return _records(header, [list(row) for row in zip(*columns, strict=True)])


def table_in_pieces(texts: list[str]) -> list[Rows]:
    """Python servers send a list as one block of text for each record."""
    try:
        rows = list(map(json.loads, texts)) if len(texts) > 1 else []
    except (ValueError, RecursionError):
        return []
    alike = all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows)
    return list(tables_in_json(rows)) if alike else []


def as_frame(rows: Rows) -> "pd.DataFrame":
    """Left to itself, pandas makes floats of integers beside a gap, and rounds the long ones."""
    import pandas as pd

    frame = pd.DataFrame(rows, dtype=object)
    for name in frame.columns:
        values = [row.get(name) for row in rows]
        whole = [value for value in values if type(value) is int]
        gaps = values.count(None)
        if whole and len(whole) + gaps == len(values) and min(whole) >= -(2**63) and max(whole) < 2**63:
            frame[name] = pd.Series(values, dtype="Int64" if gaps else "int64")
        elif any(abs(value) > 2**53 for value in whole):  # no type of number holds them all
            frame[name] = pd.Series([None if value is None else str(value) for value in values])
        else:
            frame[name] = pd.Series(values)
    return frame


def _looks_like_header(names: list[str]) -> bool:
    """Prose has commas too, but a space follows them."""
    return len(names) > 1 and all(re.fullmatch(r"[^\W\d][\w ./()%-]{0,59}", name) for name in names)


def _records(names: list[Any], rows: list[Any]) -> list[Rows]:
    if not rows or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return []
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return []
    return [[dict(zip(names, row, strict=True)) for row in rows]]


def _typed(column: tuple[str, ...]) -> list[Any]:
    if all(_NUMBER.fullmatch(cell) for cell in column if cell):
        return list(json.loads(f"[{','.join(cell or 'null' for cell in column)}]"))
    return list(column)
