"""Tables in files: a checked pandas call for each, and a description from which a model can work."""

import codecs
import functools
import json
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from deerflow_nb.data.profile import _LEGEND, _as_table, _Profiler, profile
from deerflow_nb.data.wording import cut, label
from deerflow_nb.errors import UsageError
from deerflow_nb.files import delimited, kinds, typed, workbooks
from deerflow_nb.files.calls import Plan
from deerflow_nb.files.opening import OLE_MAGIC, Source, physical_memory, refusing_damage, sources_in
from deerflow_nb.files.readings import Overrides, as_text

LARGE_BYTES = 1 << 30
_HEADROOM = 5  # a frame, the parser's buffers and a few working copies
_MIN_CHARS_A_TABLE, _AMPLE_CHARS_A_TABLE = 500, 2000
# Advice for `read_table`, which would do nothing in the pandas call that a model is shown.
_OUR_OVERRIDE = re.compile(r"(?<=\.) [^.]*\b(skipfooter|decimal|dayfirst)=.*")
_TINY_ROWS, _TINY_CHARS = 12, 600  # notes, rates and other look-up tables
_CHOICES = ("sheet_name", "table")
_OVERRIDES: dict[str, Any] = {
    **dict.fromkeys(_CHOICES, str | int),
    **dict.fromkeys(("sep", "encoding", "decimal", "thousands"), str),
    **dict.fromkeys(("skiprows", "skipfooter", "nrows"), int),
    **dict.fromkeys(("dayfirst", "keep_default_na"), bool),
    **{
        "header": int | list | None,
        "date_format": str | dict,
        "na_values": list,
        "usecols": list,
        "dtype": object,
    },
}


class AmbiguityWarning(UserWarning):
    """The file can be read in more than one way."""


def read_table(path: str | os.PathLike[str], **overrides: Any) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, Feather, JSON, JSON Lines or SQLite file, compressed or not.

    What the file leaves open stays text, with a warning that names the override which settles it.
    Where the file holds several tables, choose one with `sheet_name=` or `table=`.

    Other overrides, named as in pandas: sep, encoding, decimal, thousands, skiprows, header, skipfooter,
    dayfirst, date_format, na_values, keep_default_na, dtype, usecols and nrows.
    `header=[0, 1]` joins those rows into names such as "2023 Q1".
    """
    _check(overrides)
    name = _local(os.path.expanduser(path))  # noqa: PTH111  (Path's own fails on a name such as ~draft.csv)
    largest = physical_memory() // 2
    with refusing_damage(name):
        plan = _chosen(name, _tables(name, overrides, True, largest), overrides)
        if plan.size > largest and plan.in_parts:
            raise UsageError(f"{label(name)} is too large for this machine's memory. {plan.in_parts()}")
        frame = _checked(plan)
    for doubt in plan.remarks.doubts:
        warnings.warn(f"{Path(name).name}: {doubt}", AmbiguityWarning, stacklevel=2)
    return _narrowed(frame, overrides)


def describe_table(
    path: str,
    *,
    values: bool = True,
    question: str = "",
    max_chars: int = 3000,
    chars_for_several: int = 0,
    memory_mb: int | None = None,
) -> str:
    """Each table's call, what stays open, and its profile. Without `values`, nothing comes from its cells.

    A call is never cut, so one that is longer than `max_chars` makes the description longer too.
    A file of several tables may take up to `chars_for_several`, and its tiny ones are then given whole.
    """
    name = _local(path)
    largest = min(LARGE_BYTES, (memory_mb << 20 if memory_mb else physical_memory() // 2) // _HEADROOM)
    with refusing_damage(name, values):
        tables = _tables(name, {}, values, largest)
        count = max(max_chars // _MIN_CHARS_A_TABLE - 1, 1)
        if roomy := len(tables) > 1 and chars_for_several > max_chars:
            max_chars = min(chars_for_several, max(max_chars, len(tables) * _AMPLE_CHARS_A_TABLE))
            count = max(count, max_chars * 2 // _AMPLE_CHARS_A_TABLE)
        order = sorted(tables, key=lambda table: table.casefold() not in question.casefold())
        parts = []
        if len(tables) > 1:
            parts.append(cut(f"{len(tables)} tables: {', '.join(map(label, tables))}", max_chars // 5))
        for number, table in enumerate(order[:count]):
            title = f"Table {label(table)}\n" * (len(tables) > 1)
            room = (max_chars - sum(len(part) + 1 for part in parts)) // (min(count, len(order)) - number)
            if number and room < _MIN_CHARS_A_TABLE // 2:
                break
            plan = tables[table]()
            if plan is None and len(tables) == 1:
                raise _no_table(name)
            text = (
                _described(plan, values, question, room - len(title), largest, roomy)
                if plan
                else "It is empty."
            )
            parts.append(title + text)
        return "\n".join(parts)


def load() -> None:
    """Calling this in a sandbox imports the readers there, ahead of need."""


def _local(path: str | Path) -> str:
    """pandas would take some names for a URL or a home folder."""
    name = str(path)
    return f"./{name}" if not Path(name).is_absolute() and (":" in name or name.startswith("~")) else name


def _check(overrides: Overrides) -> None:
    if isinstance(overrides.get("na_values"), str):
        overrides["na_values"] = [overrides["na_values"]]
    for name, value in overrides.items():
        if name not in _OVERRIDES:
            raise UsageError(f"read_table has no {name}=. It takes: {', '.join(_OVERRIDES)}.")
        is_mark = name in ("sep", "decimal", "thousands")
        is_valid = isinstance(value, _OVERRIDES[name]) and not (isinstance(value, int) and value < 0)
        if name == "header" and isinstance(value, list):  # rows that follow one another
            first = value[0] if value else None
            is_valid = isinstance(first, int) and first >= 0 and value == [*range(first, first + len(value))]
        if not is_valid or (is_mark and len(value) != 1) or (name == "decimal" and value not in ".,"):
            raise UsageError(f"read_table cannot use {name}={value!r}. See help(read_table).")
    if "na_values" in overrides:
        overrides["na_values"] = [str(value) for value in overrides["na_values"]]
    try:
        if "encoding" in overrides:
            overrides["encoding"] = codecs.lookup(overrides["encoding"]).name.removesuffix("-sig")
    except LookupError:
        raise UsageError(f"There is no encoding {overrides['encoding']!r}. Try 'cp1252' or 'gbk'.") from None


def _tables(path: str, overrides: Overrides, quoting: bool, largest: int) -> typed.Plans:
    sources = sources_in(path)
    if len(sources) > 1:
        sources = [source for source in sources if source.suffix in kinds.TABLES]
    tables = {}
    for source in sources:
        for name, plan in _tables_of(source, overrides, quoting, largest).items():
            tables["/".join(filter(None, [source.member if len(sources) > 1 else "", name]))] = plan
    if not tables:
        raise _no_table(path)
    return tables


def _tables_of(source: Source, overrides: Overrides, quoting: bool, largest: int) -> typed.Plans:
    start, suffix = source.head(16), source.suffix
    plan: Callable[[], Plan]
    if start.startswith(b"SQLite format 3"):
        return typed.sqlite(source, overrides, quoting, largest)
    if suffix in kinds.SQLITE:
        raise UsageError(f"{label(source.path)} is encrypted, damaged or not SQLite. Export it as CSV.")
    if suffix in kinds.JSON:
        return typed.json_tables(source, overrides, quoting, largest)
    if suffix in kinds.PARQUET:
        plan = functools.partial(typed.parquet, source)
    elif suffix in kinds.FEATHER:
        plan = functools.partial(typed.feather, source)
    elif kinds.kind_of(f"file{suffix}") in ("document", "image") and suffix != ".txt":
        raise _no_table(source.path)
    # Many programs export text under the name .xls, and people rename workbooks to .csv.
    elif start.startswith((b"PK\x03\x04", OLE_MAGIC)) or (suffix in kinds.WORKBOOKS and suffix != ".xls"):
        return workbooks.plans(source, overrides, quoting)
    else:
        plan = functools.partial(delimited.plan, source, overrides, quoting)
    return {"": plan}


def _no_table(path: str) -> UsageError:
    return UsageError(f"{label(path)} has no table in it. Save the table as CSV, Excel, Parquet or JSON.")


def _chosen(path: str, tables: typed.Plans, overrides: Overrides) -> Plan:
    names = list(tables)
    choice = next((overrides[key] for key in _CHOICES if key in overrides), None)
    if isinstance(choice, int) and choice < len(names):
        choice = names[choice]
    if choice is not None and choice not in tables:
        raise UsageError(f"{label(path)} has no table {choice!r}. It has: {_listed(names)}.")
    found = None
    for name in names if choice is None else [choice]:
        plan = tables[name]()
        if plan and found:
            key = "sheet_name" if plan.call.function == "pd.read_excel" else "table"
            raise UsageError(
                f"{label(path)} holds several tables: {_listed(names)}. Choose one, as in {key}={label(name)}."
            )
        found = found or plan
    if not found:
        raise _no_table(path)
    return found


def _listed(names: list[str]) -> str:
    return cut(", ".join(map(label, names)), 1000) if any(names) else "one table, with no name"


def _checked(plan: Plan) -> pd.DataFrame:
    frame = plan.load()
    # Dropping blank rows also drops any that hold only missing values.
    if plan.rows is not None and len(frame) != plan.rows and ".dropna(" not in "".join(plan.call.steps):
        raise ValueError(f"pandas reads {len(frame):,} rows where there seem to be {plan.rows:,}")
    return frame


def _narrowed(frame: pd.DataFrame, overrides: Overrides) -> pd.DataFrame:
    try:
        if "usecols" in overrides:
            frame = frame[[frame.columns[c] if isinstance(c, int) else c for c in overrides["usecols"]]]
        if "nrows" in overrides:
            frame = frame.head(overrides["nrows"])
        if (dtype := overrides.get("dtype")) is not None:
            dtypes: dict[Any, Any] = dtype if isinstance(dtype, dict) else dict.fromkeys(frame, dtype)
            for name, wanted in dtypes.items():
                column = frame[name]
                if not (as_text(name, overrides) and pd.api.types.infer_dtype(column) == "string"):
                    frame = frame.astype({name: wanted})
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(f"usecols= or dtype= does not fit the table: {cut(str(error), 200)}") from None
    return frame


def _whole(frame: pd.DataFrame, room: int) -> str:
    """A profile would cut a note short, and not say which rate goes with which currency."""
    rows = frame.to_json(
        orient="values", date_format="iso", force_ascii=False, double_precision=15, default_handler=repr
    )
    rows = json.dumps(json.loads(rows), ensure_ascii=False)  # with spaces, or 1,200 would read as one number
    text = f"{profile('df', frame, values=False, max_chars=room)}\nAll its rows: {rows}"
    return text * (len(rows) <= _TINY_CHARS and len(text) <= room)


def _described(plan: Plan, values: bool, question: str, room: int, largest: int, roomy: bool) -> str:
    frame = plan.sample() if plan.sample else _checked(plan)
    if plan.size > largest and plan.in_parts:
        text = f"Too large to load whole. {plan.in_parts()}"
    else:
        text = f"Read it with this checked call:\ndf = {plan.call}"
    remarks = [f"Unsettled: {_OUR_OVERRIDE.sub('', doubt)}" for doubt in plan.remarks.doubts]
    remarks += plan.remarks.notes
    if remarks:
        text += "\n" + cut("\n".join(remarks), max((room - len(text)) * 2 // 3, 0))
    room -= len(text) + 1
    if room <= 0:
        return text.rstrip()
    if roomy and values and not plan.sample and len(frame) <= _TINY_ROWS and (whole := _whole(frame, room)):
        return f"{text}\n{whole}"
    if not plan.sample or plan.rows is None:
        return f"{text}\n{profile('df', frame, values=values, question=question, max_chars=room)}"
    table = _as_table(frame, "DataFrame")
    assert table is not None
    table.rows = plan.rows  # more than it has cells for, so every figure is marked as sampled
    lines = [f"df: DataFrame {plan.rows:,} x {frame.shape[1]:,}"]
    lines += _Profiler(values, question)._column_lines(table, room - len(lines[0]) - len(_LEGEND) - 2)
    return f"{text}\n" + cut("\n".join(lines + [_LEGEND] * values), room)
