"""A file as people save it gives the same frame as a clean one, and real ambiguity is stated."""

import bz2
import csv
import gzip
import io
import lzma
import random
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from files.reading import call_in, read
from pandas.testing import assert_frame_equal

from deerflow_nb.errors import UsageError
from deerflow_nb.files.tables import AmbiguityWarning, describe_table, read_table

pytestmark = pytest.mark.filterwarnings("error")
EUROPEAN = str.maketrans(".,", ",.")


def seeded(seed, rows=30):
    rng = random.Random(seed)
    frame = pd.DataFrame(
        {
            "code": [f"{rng.randrange(3000):05}" for _ in range(rows)],
            "day": pd.to_datetime([f"2024-{rng.randint(1, 12):02}-{28 - n % 28:02}" for n in range(rows)]),
            "who": [rng.choice(["Ann", 'Bo "B" Li', "Lee, Jo", "a;b", "two\nlines"]) for _ in range(rows)],
            "amount": [rng.randrange(-(10**8), 10**8) / 4 for _ in range(rows)],
            "units": [rng.randrange(10**6) for _ in range(rows)],
            "card": [str(rng.randrange(10**18, 10**20)) for _ in range(rows)],
            "paid": [rng.random() < 0.5 for _ in range(rows)],
        }
    )
    frame.loc[rng.randrange(1, rows), "amount"] = None
    return frame[rng.sample(list(frame), frame.shape[1])]


def saved(frame, sep=",", end="\n", number="{}".format, day="%Y-%m-%d", above=(), gap=(), below=(), extra=0):
    def spell(value):
        if isinstance(value, str | bool):
            return value
        if pd.isna(value):
            return ""
        return value.strftime(day) if isinstance(value, pd.Timestamp) else number(value)

    rows = [list(frame), *([*map(spell, row)] for row in frame.astype(object).itertuples(index=False))]
    rows = [[*row, *[""] * extra] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=sep, lineterminator=end).writerows(
        [*above, *rows[:3], *gap, *rows[3:], *below]
    )
    return text.getvalue()


NUMBERS = [
    "{}".format,
    "{:,}".format,
    lambda value: str(value).translate(EUROPEAN),
    lambda value: f"{value:,}".translate(EUROPEAN),
    lambda value: f"{value:,}".replace(",", "\u202f").replace(".", ",").replace("-", "\u2212"),
    lambda value: f"{value:,}".replace(",", "'"),
]
DAYS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%Y年%m月%d日"]


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_habits_gives_the_clean_frame(seed):
    rng, frame = random.Random(seed), seeded(seed)
    sep, extra = rng.choice(",;\t|"), rng.choice([0, 0, 2])
    blank = [""] * (7 + extra)
    text = saved(
        frame,
        sep,
        end=rng.choice(["\n", "\r\n"]),
        number=rng.choice(NUMBERS),
        day=rng.choice(DAYS),
        above=rng.choice([[], [["Sales, by day"], []], [["Two\nlines", *blank[1:]], blank]]),
        gap=rng.choice([[], [[]], [blank], [["  "]]]),
        below=rng.choice([[], [[], []], [blank, blank]]),
        extra=extra,
    )
    text = f"sep={sep}\n" * (rng.random() < 0.2) + text
    assert_frame_equal(read("t.csv", text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))), frame)


def test_a_clean_file_gets_the_plain_call():
    Path("t.csv").write_text("a,b\n1,x\n2.5,y\n")
    assert call_in(describe_table("t.csv")) == "pd.read_csv('t.csv')"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Zürich", "São Paulo", "Côte d’Azur"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("big5", ["臺北市", "高雄市", "臺中市"]),
        ("cp932", ["東京", "大阪", "さいたま"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 40_000])
def test_legacy_encodings_are_read_and_named(encoding, names, plain_rows):
    text = "city,n\n" + "Leeds,1\n" * plain_rows + "".join(f"{name},2\n" for name in names)
    with pytest.warns(AmbiguityWarning, match="encoding="):
        assert read("t.csv", text.encode(encoding))["city"].tolist()[-3:] == names
    assert read_table("t.csv", encoding=encoding)["city"].tolist()[-3:] == names


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._t", "resource fork")
        archive.writestr("t", content)
    return buffer.getvalue()


PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}
PACKERS["zst"] = lambda content: pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_forms(suffix):
    frame, pack = seeded(1), PACKERS[suffix]
    lines = frame.to_json(orient="records", lines=True, date_format="iso")
    assert_frame_equal(read(f"t.csv.{suffix}", pack(saved(frame, ";").encode("utf-16"))), frame)
    assert_frame_equal(read(f"t.jsonl.{suffix}", pack(lines.encode())), frame)
    assert_frame_equal(read(f"t.parquet.{suffix}", pack(frame.to_parquet())), frame)


@pytest.mark.parametrize(
    ("text", "as_text", "override", "settled"),
    [
        ("x,n\n01/02/2024,1\n03/04/2024,2\n", "01/02/2024", {"dayfirst": True}, pd.Timestamp("2024-02-01")),
        ("x,n\n01/02/2024,1\n03/04/2024,2\n", "01/02/2024", {"dayfirst": False}, pd.Timestamp("2024-01-02")),
        ('x,n\n"1,234",1\n"5,678",2\n', "1,234", {"decimal": ","}, 1.234),
        ('x,n\n"1,234",1\n"5,678",2\n', "1,234", {"decimal": "."}, 1234),
        ("x;n\n1.234;1\n5.678;2\n", "1.234", {"decimal": ","}, 1234),
        ('x,n\n"1,2",1.5\n"2,4",2.5\n', "1,2", {"decimal": ","}, 1.2),
        ("x,n\nNA,1\nZA,NA\nBW,3\n", "NA", {"keep_default_na": True}, None),
        ("x,n\nNone,1\nMild,2\n", "None", {"keep_default_na": True}, None),
        ("x,n\nlater,1\n2,2\n3,3\n4,4\n", "later", {"na_values": ["later"]}, None),
    ],
)
def test_ambiguity_is_stated_and_settled_by_the_named_override(text, as_text, override, settled):
    name = f"{next(iter(override))}="
    with pytest.warns(AmbiguityWarning, match=name):
        assert read("t.csv", text)["x"][0] == as_text
    assert "Unsettled: 'x'" in describe_table("t.csv")
    value = read_table("t.csv", **override)["x"][0]
    assert pd.isna(value) if settled is None else value == settled


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (
            "a,b\n01/02/2024,31/12/2024\n",
            {"a": [pd.Timestamp("2024-02-01")], "b": [pd.Timestamp("2024-12-31")]},
        ),
        ("a;b\n1,234;0,5\n", {"a": [1.234], "b": [0.5]}),
        ('a,b\n"1,234",0.5\n', {"a": [1234], "b": [0.5]}),
        ("a,b\nNA,NA\nsome words,2\n", {"a": [None, "some words"], "b": [None, 2]}),
        ("a,b\n-,-\nx,2\ny,#DIV/0!\n", {"a": ["-", "x", "y"], "b": [None, 2, None]}),
        ("price\n1,5\n2,25\n", {"price": [1.5, 2.25]}),
        ("name\nAnn\nLee, Jo\nBo\nCy\n", {"name": ["Ann", "Lee, Jo", "Bo", "Cy"]}),
        ('a, b\n1, x\n2, "y,z"\n', {"a": [1, 2], "b": ["x", "y,z"]}),
        ("a ,a,\n1,2,3\n", {"a": [1], "a.1": [2], "Unnamed: 2": [3]}),
        ("a,b\n1,2,\n3,4,\n", {"a": [1, 3], "b": [2, 4]}),
        ("a,b\nr1,1,2\nr2,3,4\n", {"Unnamed: 0": ["r1", "r2"], "a": [1, 3], "b": [2, 4]}),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {"a": [1, 4, 6], "b": [2, 5, 7], "c": [3, None, 8]}),
        ("land,2019,2020\nPeru,1,2\n", {"land": ["Peru"], "2019": [1], "2020": [2]}),
        ("a,b\nx,y\n\nz,w\nu,v\n", {"a": ["x", "z", "u"], "b": ["y", "w", "v"]}),
        ("a,v\n+4915112345678,1.2.10\n", {"a": ["+4915112345678"], "v": ["1.2.10"]}),
        ("a,b\r1,x\r2,y\r", {"a": [1, 2], "b": ["x", "y"]}),
        ("self,b\n1\u00a0234,x\n", {"self": [1234], "b": ["x"]}),
        (
            "t,n\n2024-01-01T01:00+01:00,1\n2024-07-01T02:00+02:00,2\n",
            {"t": [pd.Timestamp("2024-01-01", tz="UTC"), pd.Timestamp("2024-07-01", tz="UTC")], "n": [1, 2]},
        ),
    ],
)
def test_what_the_file_itself_settles(text, columns):
    frame = read("t.csv", text)
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == columns


def test_rows_that_are_left_out_are_named_and_can_be_kept():
    text = "Exported:,today\n\nitem,n\nA,1\nB,2\nTotal,3\n\nSource: the shop\n"
    with pytest.warns(AmbiguityWarning) as caught:
        assert read("t.csv", text).to_dict("list") == {"item": ["A", "B"], "n": [1, 2]}
    said = " ".join(str(each.message) for each in caught)
    assert all(words in said for words in ("Exported", "skiprows=", "Total 3", "skipfooter=0"))
    assert read_table("t.csv", skiprows=2, skipfooter=0)["item"].tolist()[2:] == ["Total", "Source: the shop"]


def test_a_model_is_told_of_a_doubt_but_not_of_an_override_that_its_call_lacks():
    Path("t.csv").write_text('item;n\nA;"40,000"\nB;"12,500"\nTotal;52500\n')
    said = describe_table("t.csv", values=False)
    assert "are left out.\n" in said and "kept as text.\n" in said
    assert "skipfooter" not in said and "decimal=" not in said


def test_a_markdown_fence_around_a_table_is_no_row():
    with pytest.warns(AmbiguityWarning):
        frame = read("t.csv", "```csv\nitem,n\nA,1\nB,2\n```\n")
    assert frame.to_dict("list") == {"item": ["A", "B"], "n": [1, 2]}


def test_a_file_without_a_header_loses_no_row():
    with pytest.warns(AmbiguityWarning, match="header=0"):
        assert read("t.csv", "5.1,a\n4.9,b\n").to_dict("list") == {
            "column_1": [5.1, 4.9],
            "column_2": ["a", "b"],
        }
    assert list(read_table("t.csv", header=0)) == ["5.1", "a"]


def test_other_overrides():
    Path("t.csv").write_text("a,b,c\n1.50,20240131,x\n2,20240201,y\n")
    frame = read_table("t.csv", dtype={"a": str}, date_format={"b": "%Y%m%d"}, usecols=["a", "b"], nrows=1)
    assert frame.to_dict("records") == [{"a": "1.50", "b": pd.Timestamp("2024-01-31")}]
    for wrong in ({"engine": "c"}, {"sep": ";;"}, {"encoding": "none"}, {"usecols": ["z"]}, {"skiprows": 9}):
        with pytest.raises(UsageError) as caught:
            read_table("t.csv", **wrong)
        assert "damaged" not in str(caught.value)


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "t.csv"
    rows = [f"{n},{n},{n},2024-01-02,01/02/2024,US,{n}" for n in range(150_000)]
    rows[140_000] = "007,pending,,unknown,13/02/2024,NA,0.5"
    path.write_text("\n".join(["zip,qty,gap,day,sent,land,price", *rows]))
    return path


def test_the_call_is_right_for_a_cell_far_down(long_file):
    with pytest.warns(AmbiguityWarning):
        frame = read(long_file)
    assert frame.loc[140_000, ["zip", "qty", "day", "land", "price"]].tolist() == [
        "007",
        "pending",
        "unknown",
        "NA",
        0.5,
    ]
    assert frame.loc[1].tolist() == ["1", "1", 1.0, "2024-01-02", pd.Timestamp("2024-02-01"), "US", 1.0]
    description = describe_table(str(long_file))
    assert "DataFrame 150,000 x 7" in description
    for name, dtype in frame.dtypes.items():
        assert f"- '{name}' {dtype}" in description
    low, _, high = description.partition("- 'price'")[2].splitlines()[0].split()[-3:]
    assert low.startswith("~") and float(high.removeprefix("~")) > 149_000


@pytest.mark.parametrize("middle", ["12", "", "true"])
def test_words_far_apart_keep_a_column_text(middle):
    rows = [f"{'word' if n < 50 or n == 8999 else middle},plain{',1' * 200}" for n in range(9000)]
    frame = read("t.csv", "\n".join([",".join(f"c{n}" for n in range(202)), *rows]))
    assert set(frame["c0"].dropna()) == {"word", middle} - {""}
    assert call_in(describe_table("t.csv")) == "pd.read_csv('t.csv', dtype={'c0': str})"


@pytest.mark.parametrize("cell", ["x y " * 50_000, "x, y " * 50_000], ids=["bare", "quoted"])
def test_a_very_long_cell(cell):
    frame = pd.DataFrame({"a": [1, 2], "b": [cell, "z"]})
    assert_frame_equal(read("t.csv", frame.to_csv(index=False)), frame)


@pytest.mark.parametrize("seed", range(8))
def test_a_file_too_large_for_memory_gets_a_duckdb_call_that_reads_the_same(seed):
    frame = seeded(seed, 4000)
    blank = [""] * 7
    text = saved(
        frame, ";", number=NUMBERS[seed % 6], day=DAYS[seed], above=[["Title"], []], gap=[blank] * (seed % 2)
    )
    Path("it's [1].csv").write_text(text + "Source: the shop;;;;;;\n" * (frame.columns[0] != "who"))
    description = describe_table("it's [1].csv", memory_mb=1)
    assert "Too large to load whole" in description
    result = eval(call_in(description, "rel"), {}).df()
    assert_frame_equal(result, frame, check_dtype=False)


def test_a_large_file_that_duckdb_cannot_read_goes_in_chunks():
    frame = seeded(3, 2500)
    Path("t.csv").write_text(saved(frame, number=NUMBERS[4]), encoding="utf-16")
    chunks = describe_table("t.csv", memory_mb=1).splitlines()[1]
    assert_frame_equal(pd.concat(eval(chunks, {"pd": pd})), frame)


def test_without_values_no_cell_is_shown():
    Path("t.csv").write_text(
        "Secret title\n\nname,day,n\nAlice,01/02/2024,71\nBob,03/04/2024,82\nTotal,,153\n"
    )
    description = describe_table("t.csv", values=False)
    assert "- 'n' int64" in description and "Unsettled: 'day'" in description
    assert not any(cell in description for cell in ("Secret", "Alice", "2024", "71", "153"))


@pytest.mark.parametrize("max_chars", [300, 1000, 3000])
def test_a_wide_table_fits_the_room(max_chars):
    pd.DataFrame([range(400)] * 3, columns=[f"measure_{n}" for n in range(400)]).to_csv("t.csv", index=False)
    description = describe_table("t.csv", question="mean of measure_377", max_chars=max_chars)
    assert len(description) <= max_chars and "measure_377" in description


@pytest.mark.parametrize(
    "text", ["'+open('ran','w').name+'", '"); open("ran","w") #', "{0}\\", "a\nb=1", "~x:y"]
)
def test_names_and_cells_never_become_code(text):
    frame = pd.DataFrame({text: ["1\u00a0234", "5"], f"{text}2": ["01", "NA"], "c": [text, text]})
    result = read(f"{text}.csv", frame.to_csv(index=False))
    assert result[text].tolist() == [1234, 5] and result["c"][0] == text
    assert not Path("ran").exists()
