"""Surveys a whole grid of text, batch by batch in bounded memory, and turns the result into options."""

import functools
import re
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from deerflow_nb.data.cells import sample_positions
from deerflow_nb.data.facts import SAMPLE_SIZE
from deerflow_nb.files.calls import Code, Remarks, code
from deerflow_nb.files.layout import Row, filled, footer_length
from deerflow_nb.files.readings import Overrides, Reading
from deerflow_nb.files.spellings import PANDAS_MISSING
from deerflow_nb.files.survey import Survey

# pandas infers types a stretch at a time, and a stretch has at least this many cells.
ONE_STRETCH = 1 << 18
_EDGE_ROWS = 40
_MISSING = "|".join(map(re.escape, sorted(PANDAS_MISSING)))
_NOT_WORDS = rf"(?i)^(?:[-+.,\d\se]*|true|false|[-+]?inf(?:inity)?|{_MISSING})$"


class Grid:
    """Takes Arrow tables of strings without nulls, each with a column for every name."""

    def __init__(
        self, names: list[str], batches: Iterable[Any], overrides: Overrides, remarks: Remarks
    ) -> None:
        formats = overrides.get("date_format")
        self.surveys = {
            name: Survey(formats.get(name) if isinstance(formats, dict) else formats) for name in names
        }
        self.rows = self.blank_rows = self.footer_rows = 0
        self.declared_missing: list[str] = overrides.get("na_values", [])
        self._samples: list[Any] = []
        self._stride = 1
        self._wordless_runs: set[str] = set()
        self._ends_wordless: dict[str, bool] = {}
        head: list[Row] = []
        held = None
        # One batch is surveyed while the next is parsed. The last rows wait, as they may be a footer.
        with ThreadPoolExecutor(1) as pool:
            pending: Future[None] = pool.submit(lambda: None)
            for batch in batches:
                head = head or [row for row in _as_rows(batch[:_EDGE_ROWS]) if filled(row)]
                if held is not None and len(batch) < _EDGE_ROWS:
                    batch = pa.concat_tables([held, batch]).combine_chunks()
                elif held is not None:
                    pending.result()
                    pending = pool.submit(self._add, held)
                held = batch
            pending.result()
        if held is not None and len(held):
            if "skipfooter" in overrides:
                self.footer_rows = min(overrides["skipfooter"], len(held))
            else:
                self.footer_rows = footer_length(_as_rows(held[-_EDGE_ROWS:]), head, remarks)
            self._add(held[: len(held) - self.footer_rows])

    def _add(self, batch: Any) -> None:
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in batch]
        if len(batch) and pc.min(pc.binary_length(columns[0])).as_py() == 0:
            used = functools.reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
            self.blank_rows += used.false_count
            columns = [column.filter(used) for column in columns] if used.false_count else columns
        if not (rows := len(columns[0])):
            return
        self.rows += rows
        step = max(min(ONE_STRETCH // len(columns), rows) // 32, 1)
        probes = pa.array(range(rows - 1, -1, -step))
        for (name, survey), column in zip(self.surveys.items(), columns, strict=True):
            if self.declared_missing:
                column = pc.if_else(pc.is_in(column, pa.array(self.declared_missing)), "", column)
            survey.add(column)
            if survey.first is None or not survey.styles:
                self._probe(name, column.take(probes))
        positions = sample_positions(rows, max(rows // self._stride, 1))
        self._samples.append(pa.table(columns, names=list(self.surveys)).take(positions))
        while sum(map(len, self._samples)) > 2 * SAMPLE_SIZE:
            self._stride *= 2
            self._samples = [_spread(pa.concat_tables(self._samples), None)]

    def _probe(self, name: str, last_first: Any) -> None:
        marks = bytes(pc.match_substring_regex(last_first, _NOT_WORDS).to_pylist())
        if bytes([True] * 8) in marks:
            self._wordless_runs.add(name)
        self._ends_wordless[name] = bool(marks[0])

    def has_wordless_stretch(self, name: str) -> bool:
        """Whether pandas may meet a stretch of the column with no words in it, and take it for numbers."""
        return name in self._wordless_runs or self._ends_wordless.get(name, False)

    def sample(self) -> Any:
        """Rows from all over the grid."""
        return _spread(pa.concat_tables(self._samples), SAMPLE_SIZE)

    def missing_options(self, readings: list[Reading]) -> dict[str, object]:
        declared = set(self.declared_missing)
        if any(each.kept for each in readings):
            kept = {word for each in readings for word in each.kept}
            missing = {gap for each in readings for gap in each.missing} | declared | {""}
            if missing <= (PANDAS_MISSING | declared) - kept:
                return {"keep_default_na": False, "na_values": sorted(missing)}
            by_column = {each.name: sorted(each.missing | declared | {""}) for each in readings}
            return {"keep_default_na": False, "na_values": by_column}
        extra = {each.name: sorted((each.missing | declared) - PANDAS_MISSING) for each in readings}
        return (
            {"na_values": {name: gaps for name, gaps in extra.items() if gaps}} if any(extra.values()) else {}
        )

    def tidying(self, readings: list[Reading], header: Row | None) -> list[Code]:
        """Steps that remove blank rows, and columns that have neither a name nor a value."""
        steps = []
        named = {number for number, cell in enumerate(header or ()) if cell.strip()}
        used = [
            number
            for number, each in enumerate(readings)
            if number in named or each.survey.first is not None or filled(list(each.survey.gaps))
        ]
        if used and len(used) < len(readings):
            is_run = used[-1] - used[0] + 1 == len(used)
            steps.append(code(".iloc[:, {}]", code("{}:{}", used[0], used[-1] + 1) if is_run else used))
        if self.blank_rows:
            steps.append(Code(".dropna(how='all').reset_index(drop=True)"))
        return steps

    def restoring(self, readings: list[Reading]) -> list[Code]:
        """A blank row costs whole numbers and booleans their dtype."""
        dtypes = {each.name: each.dtype for each in readings if each.dtype in ("int64", "bool")}
        return [code(".astype({})", dtypes)] if self.blank_rows and dtypes else []


def text_dtypes(names: list[str], width: int) -> dict[str, object]:
    if not names:
        return {}
    return {"dtype": Code("str") if len(names) == width else dict.fromkeys(names, Code("str"))}


def as_batch(columns: Iterable[Any]) -> Any:
    arrays = [pa.array(column, from_pandas=True).cast(pa.string()).fill_null("") for column in columns]
    return pa.table(arrays, names=[str(number) for number in range(len(arrays))])


def _spread(table: Any, rows: int | None) -> Any:
    return table.take(sample_positions(len(table), min(rows or len(table) // 2, len(table))))


def _as_rows(batch: Any) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in batch), strict=True))
