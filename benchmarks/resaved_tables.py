"""Reads each CSV in a folder, saves it again as people do, and checks that every form gives the same frame.

    python benchmarks/resaved_tables.py FOLDER

The files must be UTF-8, with commas and one header row. The first check uses no code of the product: each
cell of the frame is compared with the text that Python's csv module finds in its place.
"""

import csv
import gzip
import io
import math
import re
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dateutil.parser
import openpyxl
import pandas as pd

from deerflow_nb.files.tables import describe_table, read_table

Rows = list[list[str]]
MISSING = {"", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "?", "-"}


class NotApplicable(Exception):
    """The table has nothing that this form would change, or cannot be written in it."""


def agrees(value: Any, text: str) -> bool:
    if pd.isna(value):
        return text.strip() in MISSING
    if isinstance(value, str):
        return value == text
    if isinstance(value, pd.Timestamp):
        return bool(value == dateutil.parser.parse(text))
    if isinstance(value, bool):
        return str(value).lower() == text.lower()
    return not re.fullmatch(r"0\d+", text) and math.isclose(
        value, float(text.replace(",", "")), rel_tol=1e-14
    )


def check_cells(frame: pd.DataFrame, rows: Rows) -> None:
    assert frame.shape == (len(rows) - 1, len(rows[0])), frame.shape
    for number, (name, column) in enumerate(frame.items()):
        assert name == (rows[0][number].strip() or f"Unnamed: {number}"), name
        texts = [row[number] for row in rows[1:]]
        for value, text in zip(column.tolist(), texts, strict=True):
            assert agrees(value, text), (name, value, text)
        present = [text for text in texts if text.strip() not in MISSING]
        if all(re.fullmatch(r"\s*-?(0|[1-9]\d{0,14})(\.\d*)?\s*", text) for text in present):
            assert column.dtype.kind in "if", f"{name} holds only numbers, and is {column.dtype}"


def text(rows: Rows, separator: str = ",", end: str = "\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=end).writerows(rows)
    return buffer.getvalue()


def respelled(rows: Rows, frame: pd.DataFrame, kinds: str, spell: Callable[[str, Any], str]) -> Rows:
    columns = [number for number, dtype in enumerate(frame.dtypes) if dtype.kind in kinds]
    changed = [list(row) for row in rows]
    for number in columns:
        for row, value in zip(changed[1:], frame.iloc[:, number].tolist(), strict=True):
            if not pd.isna(value):
                row[number] = spell(row[number].strip(), value)
    if not columns:
        raise NotApplicable
    return changed


def grouped(cell: str, _: Any) -> str:
    return re.sub(r"^-?\d{4,}", lambda whole: f"{int(whole[0]):,}", cell)


def european(cell: str, _: Any) -> str:
    return cell.translate(str.maketrans(".,", ",."))


def dates(form: str) -> Callable[[Rows, pd.DataFrame], bytes]:
    def save(rows: Rows, frame: pd.DataFrame) -> bytes:
        stamps = [column for _, column in frame.items() if column.dtype.kind == "M"]
        if any(column.dt.tz for column in stamps):
            raise NotApplicable
        clock = " %H:%M:%S" * any(
            (column.dropna() != column.dropna().dt.normalize()).any() for column in stamps
        )
        return text(respelled(rows, frame, "M", lambda _, value: value.strftime(form + clock))).encode()

    return save


def workbook(rows: Rows, frame: pd.DataFrame) -> bytes:
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["Quarterly export"], [], list(frame.columns)):
        sheet.append(row)
    for values in frame.astype(object).itertuples(index=False):
        sheet.append([None if pd.isna(v) else v.isoformat() if getattr(v, "tz", None) else v for v in values])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_column(rows: Rows, name: str, cells: list[str]) -> Rows:
    return [[*rows[0], name], *([*row, cells[n % len(cells)]] for n, row in enumerate(rows[1:]))]


# Forms that add a column give its name and the cells to repeat down it.
ADDED = {
    "Windows-1252.csv": ("Straße", ["Zürich", "São Paulo", "Côte d’Azur"], "cp1252"),
    "GBK.csv": ("城市", ["北京", "上海", "广州"], "gbk"),
    "Big5.csv": ("城市", ["臺北市", "高雄市", "臺中市"], "big5"),
    "leading zeros.csv": ("code", ["1234", "00042", "07"], "utf-8"),
    "long identifiers.csv": ("code", ["9007199254740993", "12345678901234567891"], "utf-8"),
}
FORMS: dict[str, Callable[[Rows, pd.DataFrame], bytes]] = {
    "semicolons, decimal commas.csv": lambda r, f: text(respelled(r, f, "if", european), ";").encode(),
    "thousands commas.csv": lambda r, f: text(respelled(r, f, "if", grouped)).encode(),
    "thousands points.csv": lambda r, f: text(
        respelled(r, f, "if", lambda cell, value: european(grouped(cell, value), value)), ";"
    ).encode(),
    "tabs.tsv": lambda r, f: text(r, "\t").encode(),
    "BOM, CRLF.csv": lambda r, f: text(r, end="\r\n").encode("utf-8-sig"),
    "UTF-16.csv": lambda r, f: text(r, "\t", "\r\n").encode("utf-16"),
    "sep line.csv": lambda r, f: ("sep=;\n" + text(r, ";")).encode(),
    "title rows.csv": lambda r, f: text([["Quarterly export"], ["Made on", "2024-03-01"], [], *r]).encode(),
    "padded title.csv": lambda r, f: text(
        [["Export", *[""] * (len(r[0]) - 1)], [""] * len(r[0]), *r]
    ).encode(),
    "blank rows.csv": lambda r, f: text(
        [*r[:3], [], [""] * len(r[0]), *r[3:], [""] * len(r[0]), []]
    ).encode(),
    "empty columns.csv": lambda r, f: text([[*row, "", ""] for row in r]).encode(),
    "dates 31.01.2024.csv": dates("%d.%m.%Y"),
    "dates 01-31-2024.csv": dates("%m/%d/%Y"),
    "dates 31 Jan 2024.csv": dates("%d %b %Y"),
    "dates in Chinese.csv": dates("%Y年%m月%d日"),
    "gzip.csv.gz": lambda r, f: gzip.compress(text(r).encode()),
    "Excel with a title.xlsx": workbook,
    "Parquet.parquet": lambda r, f: f.to_parquet(),
}


def read(path: Path, **overrides: Any) -> tuple[pd.DataFrame, str]:
    """The frame and its warnings. The call shown to the model must give that very frame."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = read_table(path, **overrides)
    if not overrides:
        call = describe_table(str(path)).splitlines()[1].removeprefix("df = ")
        pd.testing.assert_frame_equal(eval(call, {"pd": pd}), frame, check_exact=True)
    return frame, " ".join(str(each.message) for each in caught)


def check_form(form: str, rows: Rows, clean: pd.DataFrame, folder: Path) -> str:
    path = folder / form
    if form in ADDED:
        name, cells, encoding = ADDED[form]
        rows = with_column(rows, name, cells)
        clean = clean.assign(**{name: [row[-1] for row in rows[1:]]})
        try:
            path.write_bytes(text(rows).encode(encoding))
        except UnicodeEncodeError:
            raise NotApplicable from None
    else:
        path.write_bytes(FORMS[form](rows, clean))
    frame, said = read(path)
    outcome = "same"
    if "dayfirst=" in said:
        frame, outcome = read(path, dayfirst="31.01" in form)[0], "same once asked"
    elif "decimal=" in said:
        frame, outcome = (
            read(path, decimal="." if form.startswith("thousands c") else ",")[0],
            "same once asked",
        )
    # A sheet does not tell 4.0 from 4.
    pd.testing.assert_frame_equal(frame, clean, rtol=1e-14, atol=0, check_dtype=not form.endswith("xlsx"))
    return outcome


def main(folder: Path) -> int:
    tally: dict[str, Counter[str]] = {form: Counter() for form in ["as it is", *FORMS, *ADDED]}
    with tempfile.TemporaryDirectory() as scratch:
        for path in sorted(folder.rglob("*.csv")):
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = [row for row in csv.reader(file) if row]
            clean, said = read(path)
            if said:
                print(f"warned: {said}")
            for form, outcomes in tally.items():
                try:
                    if form == "as it is":
                        check_cells(clean, rows)
                        outcomes["same"] += 1
                    else:
                        outcomes[check_form(form, rows, clean, Path(scratch))] += 1
                except NotApplicable:
                    outcomes["does not apply"] += 1
                except Exception as error:
                    outcomes["WRONG"] += 1
                    print(f"WRONG: {path.name}, {form}: {' '.join(repr(error).split())[:300]}")
    total = sum(tally.values(), Counter[str]())
    for form, outcomes in {**tally, "total": total}.items():
        print(f"{form:32}", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int(bool(total["WRONG"]) or not total)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
