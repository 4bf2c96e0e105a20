"""Headers of two rows, in which an upper label stands over several columns."""

import warnings
import zipfile

import openpyxl
import pandas as pd
import pytest
from files.reading import read
from pandas.io.excel._calamine import CalamineReader

from deerflow_nb.errors import UsageError
from deerflow_nb.files.tables import AmbiguityWarning, describe_table, read_table

pytestmark = pytest.mark.filterwarnings("error::deerflow_nb.files.tables.AmbiguityWarning")

NAMES = ["Region", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"]
BODY = "North,1,2,3,4\nSouth,5,6,7,8\n"
VALUES = [["North", 1, 2, 3, 4], ["South", 5, 6, 7, 8]]


def sheet(text, *merged):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in line.split(",")])
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    return "t.xlsx"


@pytest.mark.parametrize("title", ["", "Sales,,,,\n", "Sales,,,,\n,,,,\n"])
@pytest.mark.parametrize(
    "header",
    [
        ",2023,,2024,\nRegion,Q1,Q2,Q1,Q2\n",
        "Region,2023,,2024,\n,Q1,Q2,Q1,Q2\n",
        "Region,2023,2023,2024,2024\nRegion,Q1,Q2,Q1,Q2\n",
        ",2023,2023,2024,2024\n,Q1,Q2,Q1,Q2\nRegion,,,,\n",
        ",2023,,2024\nRegion,Q1,Q2,Q1,Q2\n",
    ],
)
def test_groups_with_the_same_columns_are_joined(title, header):
    text = title + header + BODY
    for frame in (read("t.csv", text), read(sheet(text))):
        assert list(frame) == NAMES and frame.to_numpy().tolist() == VALUES


@pytest.mark.parametrize(
    ("header", "merged", "names"),
    [
        (",2023,,,\nRegion,Q1,Q2,Plan,Gap", ["B1:C1"], ["Region", "2023 Q1", "2023 Q2", "Plan", "Gap"]),
        (
            "Region,Staff,2023,,Total\n,,Q1,Q2,",
            ["A1:A2", "B1:B2", "C1:D1", "E1:E2"],
            ["Region", "Staff", "2023 Q1", "2023 Q2", "Total"],
        ),
        (
            "Region,Sales,,,Costs\n,2022,2023,2024,2024",
            ["A1:A2", "B1:D1"],
            ["Region", "Sales 2022", "Sales 2023", "Sales 2024", "Costs 2024"],
        ),
        ("Sales by region,,,,\nRegion,a,b,c,d", ["A1:E1"], ["Region", *"abcd"]),
    ],
)
def test_merged_cells_say_how_far_a_label_reaches(header, merged, names, monkeypatch):
    # As pandas will ask for a sheet once the library's default has changed.
    monkeypatch.setattr(
        CalamineReader,
        "get_sheet_by_name",
        lambda self, name: self.book.get_sheet_by_name(name, load_merged_cells=False),
    )
    with warnings.catch_warnings(action="error", category=DeprecationWarning):
        frame = read(sheet(f"{header}\n{BODY}", *merged))
    assert list(frame) == names and frame.to_numpy().tolist() == VALUES


def test_what_pandas_writes_comes_back():
    columns = pd.MultiIndex.from_product([[2023, 2024], ["Q1", "Q2"]])
    frame = pd.DataFrame([row[1:] for row in VALUES], pd.Index(["North", "South"], name="Region"), columns)
    frame.to_csv("t.csv")
    frame.to_excel("t.xlsx")
    for name in ("t.csv", "t.xlsx"):
        pd.testing.assert_frame_equal(read(name), pd.DataFrame(VALUES, columns=NAMES))


def test_groups_of_words_are_joined():
    frame = read("t.csv", "Name,Home,,Work,\n,City,Street,City,Street\nAnn,Leeds,High St,York,Mill Rd\n")
    assert list(frame) == ["Name", "Home City", "Home Street", "Work City", "Work Street"] and len(frame) == 1


def test_an_uncertain_reach_is_stated():
    with pytest.warns(AmbiguityWarning, match=r"leaves open which columns.*header=\[0, 1\].*skiprows=1"):
        frame = read("t.csv", ",Sales,,Costs,\nRegion,Units,Value,Fixed,Other\n" + BODY)
    assert list(frame) == ["Region", "Sales Units", "Sales Value", "Costs Fixed", "Costs Other"]
    pd.testing.assert_frame_equal(read_table("t.csv", header=[0, 1]), frame)
    assert list(read_table("t.csv", skiprows=1)) == ["Region", "Units", "Value", "Fixed", "Other"]
    unsettled = [line for line in describe_table("t.csv", values=False).splitlines() if "Unsettled" in line]
    assert unsettled and "Costs" not in unsettled[0]


@pytest.mark.parametrize("header", [",2023,,,\nRegion,Q1,Q2,Q3,Q4\n", ",,2023,,2024\nRegion,Q1,Q2,Q1,Q2\n"])
def test_a_label_that_may_be_a_title_or_centred_is_not_joined(header):
    with pytest.warns(AmbiguityWarning) as caught:
        frame = read("t.csv", header + BODY)
    assert "may be one header" in str(caught[0].message) and "header=[0, 1]" in str(caught[0].message)
    assert list(frame)[:3] == ["Region", "Q1", "Q2"] and frame.to_numpy().tolist() == VALUES


@pytest.mark.parametrize(
    "text",
    [
        "name,address,,age\nAnn,High St,Flat 2,31\nBob,Mill Rd,,40\n",
        "name,address,,city\n,High St,Flat A,Leeds\nBob,Mill Rd,Flat B,York\n",
        "name,score,score\nAnn,n/a,-\nBob,1,2\n",
        ",year,year\na,2020,2021\nb,2021,2022\n",
        "id,amount,amount,note\n,unknown,unknown,x\n2,3,4,y\n",
        "Name,Mon,Mon,Tue,Tue\nAnn,Early,Late,Early,Late\nBob,Off,Off,Off,Off\n",
        "Q1,Q1,Q2,Q2\nyes,no,yes,no\nno,no,yes,yes\n",
        ",A,A,B,B\nx,hi,lo,hi,lo\ny,lo,lo,hi,hi\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_names(text):
    with warnings.catch_warnings(action="ignore", category=AmbiguityWarning):
        assert len(read("t.csv", text)) == 2


def test_merged_names_over_one_row_of_words_lose_no_row():
    text = "Name,Home,,Work,,Team\nAnn,Leeds,High St,Leeds,Mill Rd,Red\nBob,York,Low St,Hull,Quay,Blue"
    with pytest.warns(AmbiguityWarning, match="may be one header"):
        assert read(sheet(text, "B1:C1", "D1:E1"))["Name"].tolist() == ["Ann", "Bob"]


@pytest.mark.parametrize(
    "text", [",n,n\na,2000,1950\nb,15,30\n", "shop,in,in,out,out\na,2000,1900,2000,1900\nb,1,2,3,4\n"]
)
def test_figures_that_pass_for_years_are_not_joined_silently(text):
    with pytest.warns(AmbiguityWarning, match="If that row is data: skiprows=0"):
        read("t.csv", text)
    assert read_table("t.csv", skiprows=0).iloc[:, 0].tolist() == ["a", "b"]


def test_the_heading_of_a_first_section_stays_a_row():
    frame = read("t.csv", ",2023,,2024,\n,Q1,Q2,Q1,Q2\nUK,,,,\nNorth,1,2,3,4\nUS,,,,\nSouth,5,6,7,8\n")
    assert frame.iloc[:, 0].tolist() == ["UK", "North", "US", "South"]


def test_any_rows_can_be_named_as_the_header():
    name = sheet("Report\n,Sales,,,\n,2023,,2024,\nRegion,Q1,Q2,Q1,Q2\n" + BODY)
    frame = read_table(name, skiprows=1, header=[0, 1, 2])
    assert list(frame) == ["Region", *(f"Sales {each}" for each in NAMES[1:])]
    assert frame.to_numpy().tolist() == VALUES
    for header in ([], [0, 2], [-1, 0], ["a"], [5, 6], 9):
        with pytest.raises(UsageError, match="header="):
            read_table(name, header=header)


def test_an_opendocument_sheet_goes_by_the_pattern():
    """The reader gives no merged ranges for this format."""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"
        for line in (",2023,,2024,\nRegion,Q1,Q2,Q1,Q2\n" + BODY).splitlines()
    )
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Sales">{rows}</table:table>')
    frame = read("t.ods")
    assert list(frame) == NAMES and frame.to_numpy().tolist() == VALUES
