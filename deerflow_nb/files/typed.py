"""Plans the reading of formats that carry their own types: Parquet, Feather, JSON and SQLite."""

import contextlib
import dataclasses
import functools
import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import pyarrow as pa

from deerflow_nb.data.facts import SAMPLE_SIZE
from deerflow_nb.data.wording import label
from deerflow_nb.errors import UsageError
from deerflow_nb.files import large
from deerflow_nb.files.calls import Call, Code, Plan, Remarks, bytes_of, code, evaluate, seekable
from deerflow_nb.files.opening import BLOCK, Source, encoding_of, locked, refuse_over
from deerflow_nb.files.readings import Overrides, assignment, decide
from deerflow_nb.files.spellings import date_formats
from deerflow_nb.files.survey import EXACT_DIGITS, Survey

Plans = dict[str, Callable[[], Plan | None]]
MAX_WHOLE_BYTES = 512 << 20  # for what can only be parsed in one piece
_LOADED_TO_DESCRIBE = 64 << 20
_JSON_GROWTH = 3  # as Python objects it takes about this many times what a CSV's frame does


def parquet(source: Source) -> Plan:
    import pyarrow.parquet

    if source.head(4) == b"PARE":
        raise locked(source.path)
    if source.compression:
        refuse_over(source.path, source.size, MAX_WHOLE_BYTES, "Unpack it first.")
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(source.head(source.size)) if source.compression else source.path
    )
    rows, groups = file.metadata.num_rows, range(file.num_row_groups)
    call = Call("pd.read_parquet", [seekable(source)])
    integers = [column.path for column in file.schema if column.physical_type == "INT64"]
    facts = [file.metadata.row_group(n).column(c) for n in groups for c in range(len(file.schema))]
    counted = [each.statistics for each in facts if each.path_in_schema in integers and each.statistics]
    is_long = any(
        each.has_min_max and isinstance(each.max, int) and each.max >= 10**EXACT_DIGITS for each in counted
    )
    if is_long and any(each.null_count for each in counted):  # floats would lose digits
        call.options["dtype_backend"] = "numpy_nullable"
    size = max(sum(each.total_uncompressed_size for each in facts), rows * len(file.schema) * 8)
    plan = Plan(call, Remarks(), rows, size=size)

    def sample() -> pd.DataFrame:
        chosen = [n for n in groups if file.metadata.row_group(n).num_rows][:: len(groups) // 10 + 1]
        parts = [next(file.iter_batches(SAMPLE_SIZE // len(chosen), row_groups=[n])) for n in chosen]
        frame: pd.DataFrame = pa.Table.from_batches(parts).to_pandas()
        return frame

    plan.sample = sample if size > _LOADED_TO_DESCRIBE and rows else None
    chunks = f"pd.read_parquet({code('{}', seekable(source))}, columns=[...], filters=[...])"
    query = None if source.compression else f"FROM read_parquet({large.sql_path(source)})"
    plan.in_parts = lambda: large.advice(source, query, chunks)
    return plan


def feather(source: Source) -> Plan:
    refuse_over(source.path, source.size, 4 * MAX_WHOLE_BYTES, "Save it as Parquet.")
    return Plan(Call("pd.read_feather", [seekable(source)]), Remarks())


def sqlite(source: Source, overrides: Overrides, quoting: bool, largest: int) -> Plans:
    if source.compression:
        raise UsageError(f"SQLite cannot read {label(source.path)} while it is compressed. Unpack it first.")
    # In a read-only folder, a database in WAL mode opens only as immutable, which would skip a live log.
    mode = "mode=ro" if Path(f"{source.path}-wal").exists() else "immutable=1"
    connect = code("__import__('sqlite3').connect({}, uri=True)", f"file:{quote(source.path)}?{mode}")

    def ask(query: str) -> list[Any]:
        connection: sqlite3.Connection = evaluate(connect)
        with contextlib.closing(connection):
            return connection.execute(query).fetchall()

    def plan(table: str) -> Plan:
        name = large.sql_name(table)
        columns = [large.sql_name(row[1]) for row in ask(f"PRAGMA table_xinfo({name})") if row[6] != 1]
        tests = [
            f"max(typeof({c}) = 'integer' AND {c} NOT BETWEEN -1e{EXACT_DIGITS} AND 1e{EXACT_DIGITS})"
            for c in columns
        ]
        rows, *is_long = ask(f"SELECT count(*), {', '.join(tests)} FROM {name}")[0]
        chosen = [
            f"CAST({c} AS TEXT) AS {c}" if long else c for c, long in zip(columns, is_long, strict=True)
        ]
        query = f"SELECT {', '.join(chosen) if any(is_long) else '*'} FROM {name}"
        call = Call("pd.read_sql_query", [query, connect])
        result = Plan(
            call, Remarks(quoting=quoting), rows, size=min(rows * len(columns) * 50, source.size * 5)
        )
        if result.size <= largest:
            return _with_dates(result, overrides)
        result.sample = Plan(Call(call.function, [f"{query} LIMIT {SAMPLE_SIZE}", connect]), Remarks()).load
        result.remarks.notes.append("The dtypes and figures come from the first rows.")
        result.in_parts = lambda: f"Aggregate or filter in the SQL of this call:\n{call}"
        return result

    # Views are left out: a view is a program, and may never end.
    names = ask("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'")
    return {name: functools.partial(plan, name) for (name,) in names}


def json_tables(source: Source, overrides: Overrides, quoting: bool, largest: int) -> Plans:
    size = source.size * _JSON_GROWTH
    if source.suffix != ".json" and size > largest:
        return {"": lambda: _large_lines(source, size)}
    refuse_over(source.path, source.size, min(MAX_WHOLE_BYTES, largest), "Save it as JSON Lines or Parquet.")
    content = source.head(source.size)
    encoding = overrides.get("encoding") or encoding_of(content, source.path)
    encoding += "-sig" * (encoding == "utf-8" and content.startswith(b"\xef\xbb\xbf"))
    text, text_code = content.decode(encoding), code("{}.decode({})", bytes_of(source), encoding)
    longs: list[str] = []

    def integer(digits: str) -> int | str:
        longs.extend([digits] * (len(digits) > EXACT_DIGITS))
        return digits if len(digits) > EXACT_DIGITS else int(digits)

    decode = json.JSONDecoder(parse_int=integer).decode
    is_lines = source.suffix != ".json" and not text.lstrip().startswith("[")
    try:
        value = None if is_lines else decode(text)
    except json.JSONDecodeError as error:
        if not (is_lines := error.msg == "Extra data"):
            raise
    if is_lines:
        value = [_line(decode, line, n, source) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    loads = "__import__('json').loads({}" + (
        f", parse_int=lambda s: s if len(s) > {EXACT_DIGITS} else int(s))" if longs else ")"
    )
    whole = code(loads, text_code)
    if is_lines:
        whole = code("[{} for line in {}.split('\\n') if line.strip()]", code(loads, Code("line")), text_code)

    def plan(template: str, part: Any, place: Code) -> Plan:
        frame = evaluate(code(template, Code("part")), part=part)
        call = Call("", [code(template, place)])
        mixed = [name for name in frame if longs and frame[name].dtype == object and _mixes(frame[name])]
        for name in mixed:  # short identifiers among long ones
            step = code(".pipe(lambda d: d.assign(**{{{0}: d[{0}].map(str, na_action='ignore')}}))", name)
            call.steps.append(step)
            frame = evaluate(f"frame{step}", frame=frame)
        return _with_dates(Plan(call, Remarks(quoting=quoting), len(frame), frame), overrides)

    return {name: functools.partial(plan, *found) for name, found in _tables_in(value, whole).items()}


def _line(decode: Callable[[str], Any], line: str, number: int, source: Source) -> Any:
    try:
        return decode(line)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"Line {number} of {label(source.path)} is not JSON ({error.msg}). Mend it."
        ) from None


def _mixes(column: "pd.Series[Any]") -> bool:
    return set(map(type, column.dropna())) == {int, str}


def _tables_in(value: Any, place: Code, name: str = "", depth: int = 3) -> dict[str, tuple[str, Any, Code]]:
    """Each table by its dotted path, with the template that makes a frame of it."""
    if isinstance(value, list):
        if not all(isinstance(item, dict) for item in value):
            return {} if name else {name: ("pd.DataFrame({})", value, place)}
        is_nested = any(isinstance(cell, dict) for item in value for cell in item.values())
        return (
            {name: ("pd.json_normalize({})" if is_nested else "pd.DataFrame({})", value, place)}
            if value
            else {}
        )
    if not isinstance(value, dict) or not value or not depth:
        return {}
    if {"columns", "data"} <= set(value) <= {"columns", "data", "index"}:
        return {name: ("pd.DataFrame(**{})", value, place)}
    found: dict[str, tuple[str, Any, Code]] = {}
    for key, item in value.items():
        found |= _tables_in(item, code("{}[{}]", place, key), f"{name}.{key}" if name else key, depth - 1)
    if found or name:
        return found
    items = list(value.values())
    if all(isinstance(item, list) and len(item) == len(items[0]) for item in items):
        return {name: ("pd.DataFrame({})", value, place)}
    if all(isinstance(item, dict) for item in items):
        if all(key.isdigit() for item in items for key in item):  # as DataFrame.to_json writes
            return {name: ("pd.DataFrame({}).reset_index(drop=True)", value, place)}
        return {name: ("pd.DataFrame.from_dict({}, orient='index')", value, place)}
    return {name: ("pd.json_normalize({})", value, place)}


def _large_lines(source: Source, size: int) -> Plan:
    options: dict[str, object] = {"lines": True, "dtype": False, "precise_float": True}
    call = Call("pd.read_json", [source.path], options)
    with source.open() as stream:
        rows = sum(block.count(b"\n") for block in iter(lambda: stream.read(BLOCK), b""))
    remarks = Remarks(
        ["The dtypes and figures come from the first rows, and the row count is that of line ends."]
    )
    plan = Plan(call, remarks, rows, sample=Plan(call.head(SAMPLE_SIZE), remarks).load, size=size)
    query = f"FROM read_ndjson({large.sql_path(source)})"
    plan.in_parts = lambda: large.advice(source, query, call.in_chunks(large.CHUNK_ROWS))
    return plan


def _with_dates(plan: Plan, overrides: Overrides) -> Plan:
    """These formats hold dates as text."""
    frame, surveys = plan.load(), {}
    formats = overrides.get("date_format")
    for name, column in frame.items():
        if not isinstance(name, str) or pd.api.types.infer_dtype(column) != "string":
            continue
        texts, form = column.dropna(), formats.get(name) if isinstance(formats, dict) else formats
        if len(texts) and (form or date_formats(texts.iloc[0])):
            survey = Survey(form)
            survey.add(pa.array(texts.tolist(), pa.string()))
            if survey.formats and survey.gaps <= {""}:
                surveys[name] = survey
    steps = assignment([each for each in decide(surveys, overrides, plan.remarks) if each.kind == "date"])
    plan.call = dataclasses.replace(plan.call, steps=plan.call.steps + steps)
    plan.frame = evaluate("frame" + "".join(steps), frame=frame)
    return plan
