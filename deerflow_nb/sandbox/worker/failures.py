"""Turns an exception into a few lines that a model can act on."""

import difflib
import itertools
import linecache
import re
import traceback
from collections.abc import Iterable
from types import FrameType
from typing import Any

from deerflow_nb.sandbox.worker.bundles import is_a

CELL_PREFIX = "<ipython-input-"
MAX_CAUSE_CHARACTERS = 800
MAX_LINE_CHARACTERS = 200
MAX_COLUMNS_LISTED = 20
MAX_COLUMNS_SEARCHED = 10_000


def describe(error: BaseException, namespace: dict[str, Any]) -> str:
    stack = list(traceback.walk_tb(error.__traceback__))
    own = [(frame, line) for frame, line in stack if frame.f_code.co_filename.startswith(CELL_PREFIX)]
    # The line in the cell, then the deepest line in the user's own functions.
    lines = list(dict.fromkeys(_place(frame, line) for frame, line in own[:1] + own[-1:]))
    if isinstance(error, SyntaxError) and not own:
        lines.append(f"Line {error.lineno}: {(error.text or '').strip()[:MAX_LINE_CHARACTERS]}")
    lines.append(_cause(error))
    try:
        lines.append(_hint(error, [frame for frame, _ in stack], own[-1][0] if own else None, namespace))
    except Exception:  # hints look at arbitrary objects
        lines.append("")
    return "\n".join(filter(None, lines))


def cell_line(error: BaseException, code: str) -> int:
    """The line of the cell's top-level code that was running, or zero."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename.startswith(CELL_PREFIX):
            # IPython drops blank lines at the top, and runs a cell magic's body as a cell of its own.
            blank = sum(1 for _ in itertools.takewhile(lambda text: not text.strip(), code.splitlines()))
            is_plain = frame.f_code.co_name == "<module>" and not code.lstrip().startswith("%%")
            return line + blank if is_plain else 0
    return 0


def _place(frame: FrameType, line: int) -> str:
    code = frame.f_code
    within = "" if code.co_name.startswith("<") else f", in {code.co_name}"
    return f"Line {line}{within}: {linecache.getline(code.co_filename, line).strip()[:MAX_LINE_CHARACTERS]}"


def _cause(error: BaseException) -> str:
    try:
        text = (error.msg if isinstance(error, SyntaxError) else str(error)).strip()
    except Exception:
        text = ""
    text = text.partition("\n\nResolved plan until failure")[0]  # polars appends its whole query plan
    if len(text) > MAX_CAUSE_CHARACTERS:
        text = f"{text[: MAX_CAUSE_CHARACTERS - 200]} ... {text[-200:]}"
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _hint(error: BaseException, stack: list[FrameType], own: FrameType | None, names: dict[str, Any]) -> str:
    scope = {**names, **(own.f_locals if own else {})}
    if isinstance(error, NameError):
        return _suggest([error.name or ""], (name for name in scope if not name.startswith("_")))
    if isinstance(error, PermissionError) and "multiprocessing" in stack[-1].f_code.co_filename:
        return "Process pools do not work in this sandbox. Use threads."
    if isinstance(error, AttributeError):
        wanted = [error.name] if error.name else _quoted(error)[-1:]
        return _suggest(wanted, _columns(error.obj)) or _suggest(wanted, dir(error.obj))
    if isinstance(error, KeyError) or type(error).__name__ == "ColumnNotFoundError":
        return _column_hint(error, _tables_involved(stack, own, scope))
    return ""


def _tables_involved(stack: list[FrameType], own: FrameType | None, scope: dict[str, Any]) -> list[Any]:
    """The table whose method failed, or else those that the failing code mentions."""
    for frame in stack:
        owner = frame.f_locals.get("self")
        for candidate in (owner, *(getattr(owner, "__dict__", {}).get(name) for name in ("obj", "df"))):
            if _columns(candidate):
                return [candidate]
    mentioned = (*own.f_code.co_names, *own.f_code.co_varnames) if own else ()
    return [scope[name] for name in mentioned if _columns(scope.get(name))]


def _column_hint(error: BaseException, tables: list[Any]) -> str:
    columns = list(dict.fromkeys(column for table in tables for column in _columns(table)))
    if not columns:
        return ""
    text = str(error.args[0]) if error.args else ""
    named = [*_quoted(error), text.removeprefix("Column not found: ")]
    if suggestion := _suggest([name for name in named if name not in columns], columns):
        return suggestion
    if "valid columns" in text:
        return ""
    more = len(columns) - MAX_COLUMNS_LISTED
    listed = ", ".join(repr(column[:40]) for column in columns[:MAX_COLUMNS_LISTED])
    return f"Columns: {listed}" + (f" and {more:,} more" if more > 0 else "")


def _columns(value: Any) -> list[str]:
    if is_a(value, "pandas", "DataFrame") or is_a(value, "polars", "DataFrame"):
        return [str(column) for column in itertools.islice(value.columns, MAX_COLUMNS_SEARCHED)]
    return []


def _quoted(error: BaseException) -> list[str]:
    text = str(error.args[0]) if error.args else ""
    return [match[1] for match in re.findall(r"""(['"])(.+?)\1""", text[:1000])[:10]]


def _suggest(wanted: list[str], known: Iterable[str]) -> str:
    by_folded = {name.casefold().strip(): name for name in known}
    matches: list[str] = []
    for folded in (name.casefold().strip() for name in wanted):
        near = difflib.get_close_matches(folded, by_folded, n=3, cutoff=0.7)
        near += [name for name in by_folded if len(folded) > 2 and folded in name]
        matches += [by_folded[name] for name in near[:3]]
    return f"Did you mean {' or '.join(map(repr, list(dict.fromkeys(matches))[:5]))}?" if matches else ""
