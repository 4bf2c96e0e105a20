"""Excel, Parquet, JSON and SQLite, and files that cannot be read."""

import datetime as dt
import gzip
import json
import random
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from files.reading import call_in, read
from pandas.testing import assert_frame_equal

from deerflow_nb.errors import UsageError
from deerflow_nb.files import opening
from deerflow_nb.files.kinds import kind_of
from deerflow_nb.files.tables import AmbiguityWarning, describe_table, read_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")
FRAME = pd.DataFrame(
    {
        "code": ["007", "12"],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01"]),
        "n": [1, 2],
        "x": [0.1, None],
    }
)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        [list(FRAME), ["007", dt.date(2024, 1, 31), 1, 0.1], [12, dt.date(2024, 2, 1), 2]],
        [list(FRAME), ["007", "31.01.2024", "1", "0,1"], ["12", "01.02.2024", 2, "-"]],
        [
            *([], [None, "Title"], [], [None, "code ", "day", "n", "x"]),
            *([None, "007", dt.date(2024, 1, 31), 1, 0.1], [], [None, "12", dt.date(2024, 2, 1), 2, "n.a."]),
        ],
    ],
)
def test_sheets_as_people_fill_them(rows):
    assert_frame_equal(read(workbook(Empty=[], Data=rows)), FRAME)


def test_a_sheet_with_years_for_names_and_a_total():
    with pytest.warns(AmbiguityWarning, match="Total"):
        frame = read(workbook(S=[["land", 2019], ["Peru", 1.234], ["Chad", 2], [], ["Total", 3.234]]))
    assert frame.to_dict("list") == {"land": ["Peru", "Chad"], "2019": [1.234, 2]}


def several_sheets():
    return workbook(first=[["a"], [1]], second=[["b"], [2]]), "sheet_name", "second"


def several_tables():
    with closing(sqlite3.connect("t ?.db")) as connection:
        connection.executescript(
            """PRAGMA journal_mode = WAL; CREATE TABLE first(a); INSERT INTO first VALUES (1);
            CREATE TABLE "x""; --"(b); INSERT INTO "x""; --" VALUES (2);"""
        )
    return "t ?.db", "table", 'x"; --'


def several_lists():
    Path("t.json").write_text('{"first": [{"a": 1}], "page": {"rows": [{"b": 2}], "tags": ["x"]}}')
    return "t.json", "table", "page.rows"


def several_members():
    with zipfile.ZipFile("t.zip", "w") as archive:
        for name, text in {"first.csv": "a\n1\n", "in/second.csv": "b\n2\n", "README.md": "Hello"}.items():
            archive.writestr(name, text)
    return "t.zip", "table", "in/second.csv"


@pytest.mark.parametrize("make", [several_sheets, several_tables, several_lists, several_members])
def test_one_of_several_tables_is_never_taken_silently(make):
    path, key, name = make()
    with pytest.raises(UsageError, match=f"several tables.*first.*{key}="):
        read_table(path)
    with pytest.raises(UsageError, match=r"no table 'third'.*first"):
        read_table(path, **{key: "third"})
    assert read_table(path, **{key: name}).to_dict("list") == {"b": [2]}
    calls = [line[5:] for line in describe_table(path).splitlines() if line.startswith("df = ")]
    assert [eval(call, {"pd": pd}).to_dict("list") for call in calls] == [{"a": [1]}, {"b": [2]}]


def test_of_many_sheets_the_one_asked_about_is_described():
    path = workbook(**{f"region {letter}": [["a"], [1]] for letter in "abcdefghijklmnopqrst"})
    description = describe_table(path, question="Sum Region S")
    assert len(description) <= 3000 and "sheet_name='region s'" in description and "'region t'" in description


@pytest.mark.parametrize("orient", ["records", "columns", "split", "lines"])
def test_json_shapes(orient):
    options = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    assert_frame_equal(read("t.json", FRAME.to_json(date_format="iso", **options).encode("utf-8-sig")), FRAME)


def test_nested_json_is_flattened():
    text = json.dumps({"count": 1, "items": [{"user": {"name": "a\u2028b"}, "n": 1}]}, ensure_ascii=False)
    assert read("t.json", text).to_dict("list") == {"n": [1], "user.name": ["a\u2028b"]}


def test_long_identifiers_beside_nulls_keep_their_digits():
    ids = [9007199254740993, None, 5]
    pd.DataFrame({"id": pd.array(ids, "Int64")}).to_parquet("t.parquet")
    with closing(sqlite3.connect("t.sqlite")) as connection, connection:
        connection.execute("CREATE TABLE t(id INTEGER)")
        connection.executemany("INSERT INTO t VALUES (?)", [(each,) for each in ids])
    Path("t.jsonl").write_text("".join(json.dumps({"id": each}) + "\n" for each in ids))
    for path in ("t.parquet", "t.sqlite", "t.jsonl"):
        assert [str(each) for each in read(path)["id"].dropna()] == ["9007199254740993", "5"], path


def test_feather_and_sqlite_give_the_frame():
    FRAME.to_feather("t.feather")
    with closing(sqlite3.connect("t.db")) as connection:
        FRAME.to_sql("t", connection, index=False)
    assert_frame_equal(read("t.feather"), FRAME)
    assert_frame_equal(read("t.db"), FRAME)


def test_large_files_of_other_formats_are_queried(monkeypatch):
    frame = pd.DataFrame({"n": range(60_000), "x": 0.5})
    frame.to_parquet("t.parquet", row_group_size=7000)
    frame.to_json("t.jsonl", orient="records", lines=True)
    with closing(sqlite3.connect("t.db")) as connection:
        frame.to_sql("t", connection, index=False)
    monkeypatch.setattr("deerflow_nb.files.typed._LOADED_TO_DESCRIBE", 0)
    for path in ("t.parquet", "t.jsonl", "t.db"):
        description = describe_table(path, memory_mb=1)
        assert "Too large" in description and "60,000 x 2" in description and "~0.5 to ~0.5" in description
        if path != "t.db":
            assert_frame_equal(eval(call_in(description, "rel"), {}).df(), frame)


NOISE = random.Random(0).randbytes(5000)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", b"\n,,\n", "no table"),
        ("t.csv", NOISE, "not text"),
        ("t.csv", b"a,b\n1,2\n3,4,5\n6,7\n", "line 3"),
        ("t.csv", b"a,b\n" + b"1,2\n" * 500 + b"3,4,5\n", "line 502"),
        ("t.csv", b'a,b\n1,"open\n3,4\n', "inside string"),
        ("t.xls", b"<html><table>", "holds HTML"),
        ("t.csv.gz", gzip.compress(NOISE)[:-50], "damaged"),
        ("t.xlsx", NOISE, "damaged"),
        ("t.xlsx", opening.OLE_MAGIC + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("t.parquet", FRAME.to_parquet()[:-20], "damaged"),
        ("t.parquet", b"PARE" + NOISE + b"PARE", "encrypted"),
        ("t.db", NOISE, "encrypted"),
        ("t.json", b'[{"a": 1}, {', "damaged"),
        ("t.json", b"[" * 100_000, "damaged"),
        ("t.json", b"3", "no table"),
        ("t.jsonl", b'{"a": 1}\n{"a"\n', "Line 2"),
        ("t.pdf", b"%PDF-1.4", "no table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_say_why(name, content, words):
    Path(name).write_bytes(content)
    for function in (read_table, describe_table):
        with pytest.raises(UsageError, match=words):
            function(name)


def test_bombs_and_stray_cells_are_refused(monkeypatch):
    monkeypatch.setattr(opening, "ALWAYS_UNPACKED", 1 << 20)
    Path("t.csv.gz").write_bytes(gzip.compress(b"0" * (64 << 20)))
    for name in ("t.csv.zip", "b.xlsx"):
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("t.csv", b"0" * (8 << 20))
    for name in ("t.csv.gz", "t.csv.zip", "b.xlsx"):
        with pytest.raises(UsageError, match="zip bomb"):
            describe_table(name)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ100000"] = "a", 1
    book.save("t.xlsx")
    with pytest.raises(UsageError, match="ZZ100000"):
        read_table("t.xlsx")


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    path = workbook(S=[["a"], [1]])
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(UsageError, match=r"pip install 'deerflow-nb\[office\]'"):
        read_table(path)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    Path("t.csv").write_text("a,b\n" + "1,2\n" * 60_000)
    description = describe_table("t.csv", memory_mb=1)
    assert "deerflow-nb[duckdb]" in description and "chunksize=" in description


def test_kind_of():
    names = ["a.CSV", "a.jsonl.gz", "a.xlsx", "b.pdf", "b.md", "c.PNG", "d.py", "d.tar.gz", "d.pdf.gz", "csv"]
    assert [kind_of(name) for name in names] == [*["table"] * 3, *["document"] * 2, "image", *[None] * 4]
