"""Plans the reading of Excel and OpenDocument sheets."""

import datetime as dt
import functools
import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from deerflow_nb.data.wording import label
from deerflow_nb.errors import UsageError
from deerflow_nb.files.calls import Call, Plan, Remarks, seekable
from deerflow_nb.files.grid import Grid, as_batch, text_dtypes
from deerflow_nb.files.groups import Cell
from deerflow_nb.files.layout import HEAD_ROWS, Row, column_names, filled, find_header
from deerflow_nb.files.opening import Source, locked, refuse_over, require, zip_members
from deerflow_nb.files.readings import Overrides, assignment, decide
from deerflow_nb.files.spellings import PLAIN

MAX_BYTES = 1 << 30  # unpacked
MAX_CELLS = 50_000_000
_FIX = "Save the sheet as CSV."


def plans(source: Source, overrides: Overrides, quoting: bool) -> dict[str, Callable[[], Plan | None]]:
    """A plan for each sheet, or None for an empty one."""
    calamine = require("python_calamine", "Reading a spreadsheet", "office")
    refuse_over(source.path, source.size, MAX_BYTES, _FIX)
    content = io.BytesIO(source.head(source.size))
    if zipfile.is_zipfile(content):
        _refuse_oversized(content, source.path)
    content.seek(0)
    try:
        book = calamine.load_workbook(content)
    except calamine.CalamineError as error:
        if (
            isinstance(error, calamine.PasswordError)
            or "EncryptedPackage".encode("utf-16-le") in content.getvalue()
        ):
            raise locked(source.path) from None
        raise
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    return {name: functools.partial(_plan, source, book, name, overrides, quoting) for name in names}


def _refuse_oversized(content: io.BytesIO, path: str) -> None:
    members = zip_members(content, path)
    refuse_over(path, sum(member.file_size for member in members), MAX_BYTES, _FIX)
    # The reader holds every cell up to the last one used, so one stray cell can ask for all memory.
    with zipfile.ZipFile(content) as archive:
        for member in (each for each in members if "worksheets/" in each.filename):
            with archive.open(member) as sheet:
                end = b""
                while block := sheet.read(1 << 20):
                    end = end[-20_000:] + block
            for letters, row in re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', end[-20_000:])[-1:]:
                column = functools.reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)
                if column * int(row) > MAX_CELLS:
                    raise UsageError(
                        f"A sheet of {label(path)} reaches to cell {letters.decode()}{int(row)}, over the "
                        f"limit of {MAX_CELLS:,} cells. Delete stray cells, or save the sheet as CSV."
                    )


def _plan(source: Source, book: Any, sheet: str, overrides: Overrides, quoting: bool) -> Plan | None:
    cells = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
    rows: list[Row] = [[_text(cell) for cell in row] for row in cells]
    first = next((number for number, row in enumerate(rows) if filled(row)), None)
    if first is None:
        return None
    remarks = Remarks(quoting=quoting)
    head = rows[: first + HEAD_ROWS + overrides.get("skiprows", 0)]
    found = find_header(head, overrides, remarks, functools.cache(lambda: _merges(book, sheet)))
    above, header, start = found.above, found.cells, found.end
    names = column_names(header, len(rows[0]))
    body = [as_batch(zip(*rows[start:], strict=True))] if rows[start:] else []
    grid = Grid(names, body, overrides, remarks)
    kept = cells[start : len(cells) - grid.footer_rows]
    # Cells that the sheet holds as numbers or dates leave nothing to decide.
    native = set()
    for number, (name, survey) in enumerate(grid.surveys.items()):
        if all(not isinstance(row[number], str) or row[number] in survey.gaps for row in kept):
            native.add(name)
            survey.styles, survey.grouped = [PLAIN] * bool(survey.styles), ""
    readings = decide(grid.surveys, overrides, remarks)
    converted = [each for each in readings if each.kind in ("number", "date") and each.name not in native]
    options: dict[str, object] = {"sheet_name": sheet, "engine": "calamine"}
    is_named = found.height == 1 and cells[above] == names
    if skipped := above if is_named else start:
        options["skiprows"] = skipped
    if not is_named:
        options |= {"header": None, "names": names}
    texts = [each.name for each in readings if each.kind == "text"] + [each.name for each in converted]
    options |= text_dtypes(texts, len(names)) | grid.missing_options(readings)
    if grid.footer_rows:
        options["nrows"] = len(kept)
    steps = [*grid.tidying(readings, header), *assignment(converted), *grid.restoring(readings)]
    return Plan(Call("pd.read_excel", [seekable(source)], options, steps), remarks, grid.rows)


def _merges(book: Any, sheet: str) -> list[tuple[Cell, Cell]]:
    from python_calamine import MergedCellsNotSupported

    try:
        return list(book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges)
    except MergedCellsNotSupported:  # OpenDocument
        return []


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.17e}"  # the sheet has lost the last digits already, so this is no identifier
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell)
