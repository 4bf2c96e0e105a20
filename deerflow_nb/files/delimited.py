"""Plans the reading of CSV and its relatives."""

import contextlib
import csv
import dataclasses
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from deerflow_nb.data.wording import label
from deerflow_nb.errors import UsageError
from deerflow_nb.files import large
from deerflow_nb.files.calls import Call, Code, Plan, Remarks, evaluate, stream_of
from deerflow_nb.files.grid import ONE_STRETCH, Grid, as_batch, text_dtypes
from deerflow_nb.files.layout import HEAD_ROWS, Header, Row, column_names, filled, find_header
from deerflow_nb.files.opening import BLOCK, Source, encoding_of
from deerflow_nb.files.readings import Overrides, Reading, assignment, decide
from deerflow_nb.files.spellings import PLAIN, Style, is_number

_SEPARATORS = "\t;|,"  # of those that fit equally well, the one least likely to occur in cells
_LONG_CELL = re.compile(r'("[^"]{99})[^"]{99999,}(?=")|([^,;|\t"]{99})[^,;|\t"\r\n]+')
_HEAD_BYTES = 256 << 10
_BATCH_BYTES = 2 << 20
_LOADED_TO_DESCRIBE = 4 << 20


@dataclasses.dataclass
class _Shape:
    encoding: str
    separator: str
    is_spaced: bool  # a space follows each separator
    lines_to_body: int  # a row may span several lines
    header: Header
    names: list[str]
    is_regular: bool = True  # every row has a cell for each name


def plan(source: Source, overrides: Overrides, quoting: bool) -> Plan:
    head = source.head(_HEAD_BYTES)
    encoding = overrides.get("encoding") or encoding_of(head, source.path, len(head) < _HEAD_BYTES)
    try:
        return _plan(source, encoding, overrides, Remarks(quoting=quoting))
    except UnicodeDecodeError:
        if "encoding" not in overrides and (later := _later_encoding(source)) != encoding:
            return plan(source, overrides | {"encoding": later, "is_detected": True}, quoting)
        raise UsageError(
            f"{label(source.path)} is not all in {encoding}. Save it again as UTF-8, or name its encoding=."
        ) from None
    except (pd.errors.ParserError, csv.Error) as error:  # these give a line number and no cell
        cause = str(error).strip().rpartition("C error: ")[2]
        raise UsageError(
            f"{label(source.path)} is not a well-formed table: {cause}. Mend that line, or name the sep=."
        ) from None


def _later_encoding(source: Source) -> str:
    """For a file whose start is plain ASCII."""
    found = b""
    with source.open() as stream:
        lines = io.BufferedReader(stream)
        while len(found) < _HEAD_BYTES and (block := lines.read(BLOCK) + lines.readline(BLOCK)):
            if not block.isascii():
                found += b"".join(line for line in block.splitlines(True) if not line.isascii())
    return encoding_of(found, source.path)


def _plan(source: Source, encoding: str, overrides: Overrides, remarks: Remarks) -> Plan:
    shape = _shape(source, encoding, overrides, remarks)
    is_detected = "encoding" not in overrides or "is_detected" in overrides
    if is_detected and not encoding.startswith("utf"):
        remarks.doubts.append(
            f"The text is not Unicode, and looks like {encoding}. If letters are off: encoding=."
        )
    grid = None
    if len(shape.names) > 1 and shape.is_regular and not shape.is_spaced:
        try:
            grid = Grid(shape.names, _arrow_batches(source, shape), overrides, remarks)
        except pa.ArrowInvalid:
            shape.is_regular = False
    grid = grid or Grid(shape.names, _pandas_batches(source, shape), overrides, remarks)
    readings = decide(grid.surveys, overrides, remarks, None if shape.separator == ";" else ".")
    call = _call(source, shape, grid, readings)
    result = Plan(call, remarks, grid.rows, size=source.size)
    if source.size > _LOADED_TO_DESCRIBE and grid.rows:
        result.sample = lambda: _sample(call, shape, grid, readings)
    rows = grid.rows if grid.footer_rows else None
    result.in_parts = lambda: large.delimited_advice(
        source, call, readings, shape.lines_to_body, rows, bool(grid.blank_rows), shape.is_regular
    )
    return result


def _shape(source: Source, encoding: str, overrides: Overrides, remarks: Remarks) -> _Shape:
    with source.open() as stream:
        text = io.TextIOWrapper(stream, encoding, newline="")
        lines = list(
            islice(iter(lambda: text.readline(16 * BLOCK), ""), HEAD_ROWS + overrides.get("skiprows", 0))
        )
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    if not any(line.strip(_SEPARATORS + ' "\r\n') for line in lines):
        raise UsageError(f"{label(source.path)} has no table in it. Save or download it again.")
    if re.match(r"\s*<(!doctype|html|\?xml|table)", lines[0], re.IGNORECASE):
        raise UsageError(
            f"{label(source.path)} holds HTML or XML. Save it as CSV or .xlsx, or download it again."
        )
    if any("\0" in line for line in lines):
        remarks.doubts.append("Some cells hold a NUL character, and pandas may end them there.")
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\s*', lines[0], re.IGNORECASE)
    if declared:
        lines[0] = "\n"
    # The reader in the standard library refuses very long cells, and only the start of one matters here.
    lines = [
        _LONG_CELL.sub(lambda cell: cell[1] or cell[2], line) if len(line) > 99_999 else line
        for line in lines
    ]
    separator = overrides.get("sep") or (declared[1] if declared else _separator(lines))
    followers = re.findall(
        f"{re.escape(separator)}(.)", re.sub(r'"[^"]*"', '"', "".join(lines)).replace("\r", "\n")
    )
    is_spaced = set(followers) - {'"'} == {" "}
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced)
    rows: list[Row] = []
    ends = [0]
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    header = find_header(rows, overrides, remarks)
    body = [row for row in rows[max(header.end, header.above + 1) :] if filled(row)]
    width = first_width = len(header.cells or rows[header.above])
    if body and all(len(row) == width + 1 and row[-1] for row in body[:3]) and header.cells:
        # R leaves the column of row names out of the header.
        header, width = dataclasses.replace(header, cells=["", *header.cells]), width + 1
    elif body and not any(filled(row[width:]) for row in body):
        width = max(width, *map(len, body))
    elif long := [number for number in range(header.above, len(rows)) if filled(rows[number][width:])]:
        cells = len(rows[long[0]])
        raise csv.Error(f"Expected {width} fields in line {ends[long[0] + 1]}, saw {cells}")
    names = column_names(header.cells, width)
    return _Shape(encoding, separator, is_spaced, ends[header.end], header, names, first_width == width)


def _separator(lines: list[str]) -> str:
    """The one that splits most rows alike. csv.Sniffer is misled by titles and decimal commas."""
    used = [line for line in lines if line.strip()]

    def fit(separator: str) -> int:
        rows = csv.reader(used, delimiter=separator, skipinitialspace=True, strict=True)
        widths = Counter[int]()
        while rows.line_num < len(used):
            with contextlib.suppress(csv.Error):  # quotes that do not fit this separator
                widths[len(next(rows))] += 1
        # Short rows may be titles, or may have left out their last cells.
        del widths[1]
        return widths.total() + max(widths.values(), default=0)

    absent = [each for each in ",;\t|" if not fit(each)]
    best = max(_SEPARATORS, key=fit)
    is_figures = "," not in used[0] and all(is_number(line.strip()) for line in used[1:])
    is_list = best not in used[0] and sum(best in line for line in used) < len(used) / 3
    return absent[0] if absent and (is_figures or is_list or not fit(best)) else best


def _arrow_batches(source: Source, shape: _Shape) -> Iterator[Any]:
    names = [str(number) for number in range(len(shape.names))]
    options = {
        "read_options": pyarrow.csv.ReadOptions(
            column_names=names,
            skip_rows=shape.lines_to_body,
            encoding=shape.encoding,
            block_size=max(_BATCH_BYTES, len(names) << 14),
        ),
        "parse_options": pyarrow.csv.ParseOptions(delimiter=shape.separator, newlines_in_values=True),
        "convert_options": pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    }
    with source.open() as stream, pyarrow.csv.open_csv(stream, **options) as reader:
        last = None
        for last in reader:
            yield pa.Table.from_batches([last])
        # Arrow lets an open quote swallow the rest of the file, which pandas refuses.
        if last and any("\n" in column[-1].as_py() for column in last.columns):
            raise pa.ArrowInvalid("the last cell may lack its closing quote")


def _pandas_batches(source: Source, shape: _Shape) -> Iterator[Any]:
    """Slower than Arrow, but it takes uneven rows, and says where a file goes wrong."""
    options: dict[str, Any] = _shape_options(shape) | {"dtype": str, "na_filter": False}
    rows = max(ONE_STRETCH * 4 // len(shape.names), 100)
    with source.open() as stream, pd.read_csv(stream, chunksize=rows, **options) as reader:
        for chunk in reader:
            yield as_batch(column for _, column in chunk.items())


def _shape_options(shape: _Shape) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if shape.separator != ",":
        options["sep"] = shape.separator
    if shape.encoding != "utf-8":
        options["encoding"] = shape.encoding
    if shape.is_spaced:
        options["skipinitialspace"] = True
    as_pandas = [cell or f"Unnamed: {number}" for number, cell in enumerate(shape.header.cells or ())]
    is_named = as_pandas == shape.names and shape.is_regular and shape.header.height == 1
    if skipped := shape.header.above if is_named else shape.header.end:
        options["skiprows"] = skipped
    return options if is_named else options | {"names": shape.names}


def _call(source: Source, shape: _Shape, grid: Grid, readings: list[Reading]) -> Call:
    options = _shape_options(shape)
    numbers = [each for each in readings if each.kind == "number"]
    style = _shared_style(numbers)
    if style.decimal != ".":
        options["decimal"] = style.decimal
    if style.thousands:
        options["thousands"] = style.thousands
    converted = [each for each in numbers if not _is_read_by(style, each)]
    dates = [each for each in readings if each.kind == "date"]
    converted += [each for each in dates if each.survey.is_padded or len(each.survey.zones) > 1]
    by_steps = {each.name for each in converted}
    is_long = grid.rows * len(readings) > ONE_STRETCH

    def could_pass_for_numbers(each: Reading) -> bool:
        first = each.survey.first or ""
        starts_so = each.survey.is_typed or is_number(first) or first.lower() in ("true", "false")
        return starts_so or bool(style.thousands) or (is_long and grid.has_wordless_stretch(each.name))

    # Naming a column's dtype halves the speed at which pandas reads it, so words are left to inference.
    texts = [
        each.name
        for each in readings
        if each.name in by_steps or (each.kind == "text" and could_pass_for_numbers(each))
    ]
    options |= text_dtypes(texts, len(readings))
    if formats := {each.name: each.date_format for each in dates if each.name not in by_steps}:
        options["parse_dates"] = list(formats)
        options["date_format"] = next(iter(formats.values())) if len(set(formats.values())) == 1 else formats
    options |= grid.missing_options(readings)
    if grid.footer_rows:
        options["nrows"] = grid.rows + grid.blank_rows
    steps = [*grid.tidying(readings, shape.header.cells), *assignment(converted), *grid.restoring(readings)]
    return Call("pd.read_csv", [source.path if source.member is None else stream_of(source)], options, steps)


def _shared_style(numbers: list[Reading]) -> Style:
    """The style that `decimal=` and `thousands=` can express, and that serves most columns."""
    styles = (PLAIN, Style(","), Style(".", ","), Style(",", "."))
    return max(styles, key=lambda style: sum(_is_read_by(style, each) for each in numbers))


def _is_read_by(style: Style, reading: Reading) -> bool:
    own, survey = reading.style, reading.survey
    if survey.has_odd_signs or own.thousands not in ("", style.thousands):
        return False
    return own.decimal == style.decimal or not survey.grouped


def _sample(call: Call, shape: _Shape, grid: Grid, readings: list[Reading]) -> pd.DataFrame:
    """Makes the call on the start of the file, and then on rows from all over it."""
    evaluate(str(call.head(min(grid.rows, 100))))
    rows = io.BytesIO()
    pyarrow.csv.write_csv(
        grid.sample(), rows, pyarrow.csv.WriteOptions(include_header=False, delimiter=shape.separator)
    )
    rows.seek(0)
    options = {name: value for name, value in call.options.items() if name not in ("skiprows", "encoding")}
    on_sample = Call(call.function, [Code("rows")], options | {"names": shape.names}, call.steps)
    frame: pd.DataFrame = evaluate(str(on_sample), rows=rows)
    return frame.astype({each.name: each.dtype for each in readings if each.dtype and each.name in frame})
