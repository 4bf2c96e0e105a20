import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from data.awkward import COLUMNS, INDEXES, OTHERS, objects, random_frame

from deerflow_nb.data.packet import encode
from deerflow_nb.data.profile import profile


def line(text, name):
    return next(each for each in text.splitlines() if each.startswith(f"- {name!r}"))


def test_a_small_frame_in_full():
    sales = pd.DataFrame(
        {
            "region ": objects("North", "South", "North", None),
            "revenue": [10.5, np.nan, 1 / 3, 99.0],
            "units": objects("1,200", "7", "n/a", "15"),
            "day": objects("2024-01-31", "2024-02-01", "2024-01-31", "2024-01-31"),
        }
    ).set_axis(pd.Index([7, 8, 9, 10], name="id"))
    assert profile("sales", sales).splitlines() == [
        "sales: DataFrame 4 x 4",
        "index 'id' int64; 7 to 10",
        "- 'region ' object; 1 null; 2 distinct: 'North' (2), 'South' (1)",
        "- 'revenue' float64; 1 null; ~0.333333 to 99.0",
        "- 'units' object; 4 distinct: '1,200' (1), '15' (1), '7' (1), 'n/a' (1); "
        "numbers held as text, but also 'n/a'",
        "- 'day' object; 2 distinct: '2024-01-31' (3), '2024-02-01' (1); dates held as text",
        "(~ marks an approximate figure: sampled or rounded)",
    ]


@pytest.mark.parametrize("library", [pd, pl])
def test_in_a_large_frame_figures_are_exact_or_marked(library):
    numbers = np.arange(200_000.0)
    numbers[[5, 77_777]] = -3, 1e6
    frame = library.DataFrame({"x": numbers, "kind": ["a", "b", "b", "b"] * 50_000})
    text = profile("big", frame)
    assert line(text, "x").endswith("; -3.0 to 1000000.0")
    assert re.search(r"~2 or more distinct: 'a' \(~2\d%\), 'b' \(~7\d%\)", line(text, "kind"))
    assert text == profile("big", frame)


def test_a_billion_rows_are_sampled_and_say_so():
    column = np.broadcast_to(np.float64(2.5), 10**9)
    for value in (column, pd.DataFrame(column[:, None], copy=False)):
        assert "no nulls in a sample; ~2.5 to ~2.5" in profile("huge", value)


def test_wide_frames_put_asked_columns_first_and_count_the_rest():
    frame = pd.DataFrame(np.ones((3, 5000))).add_prefix("gene_").astype({"gene_4321": int})
    text = profile("wide", frame, question="Is Gene 4321 related to `gene_4999`?")
    listed = re.findall(r"^- '(\w+)'", text, re.MULTILINE)
    assert listed[:3] == ["gene_4321", "gene_4999", "gene_0"]
    assert line(text, "gene_4321").endswith("int64; 1 to 1")
    left = f"{5000 - len(listed):,}"
    assert text.endswith(f"{left} more columns are left out: {left} float64")


def test_all_names_come_before_any_facts():
    frame = pd.DataFrame(np.random.default_rng(0).random((5, 120))).add_prefix("c")
    assert len(re.findall(r"^- 'c\d+' float64", profile("df", frame), re.MULTILINE)) == 120


def test_without_values_nothing_comes_from_cells():
    def frames(word, number):
        index = pd.date_range(f"20{number}", periods=1, freq=f"{number}D")
        columns = {
            "c": pd.Categorical([word]),
            "t": [word],
            "s": pd.arrays.SparseArray([number], fill_value=number),
        }
        return [
            pd.DataFrame(columns, index),
            pd.Series([number], pd.RangeIndex(number, number + 1)),
            pd.Series([number], pd.MultiIndex.from_tuples([(word, number)])),
            pl.DataFrame({"e": pl.Series([[word]], dtype=pl.List(pl.Enum([word])))}),
            np.array([number]),
            {word: number},
            word,
            lambda key=word: key,
        ]

    for one, other in zip(frames("secret", 41), frames("hidden", 52), strict=True):
        assert profile("v", one, values=False) == profile("v", other, values=False)
        assert profile("v", one) != profile("v", other)


def test_cell_text_cannot_break_the_layout_or_forge_a_number():
    frame = pd.DataFrame({"a\nb": ["x\n- 'fake' int64\u2028" * 500, "y" * 35 + "123456789"]})
    text = profile("df", frame)
    assert len(text.splitlines()) == 2
    assert len(text) < 200
    assert "123" not in text


@pytest.mark.filterwarnings("error")
def test_every_awkward_column_and_index_gets_facts():
    for name, column in COLUMNS.items():
        assert ";" in profile("s", column), name
    for index in INDEXES[1:]:
        assert ";" in profile("s", pd.Series(1, index)).splitlines()[1]
    assert all(";" in each for each in profile("df", OTHERS["polars"]).splitlines()[1:])


def test_sampling_works_for_every_awkward_column():
    for name, column in COLUMNS.items():
        assert ";" in profile("s", column.iloc[np.arange(21_000) % 4].reset_index(drop=True)), name


def test_any_value_is_bounded_and_left_unchanged():
    for value in (*OTHERS.values(), *map(random_frame, range(20))):
        before = encode(value, allow_pickle=False).digest
        for limit in (20, 300, 3000):
            text = profile("v", value, max_chars=limit)
            assert text.startswith("v: ")
            assert len(text) <= limit
        assert encode(value, allow_pickle=False).digest == before


def test_other_kinds_of_input():
    def tax(amount: float, rate=0.2):
        """Add sales tax.

        More detail.
        """

    class Model:
        def __repr__(self):
            raise AssertionError

    assert profile("tax", tax) == "tax: function (amount: float, rate=0.2); 'Add sales tax.'"
    assert profile("m", Model()) == "m: Model"
    assert profile("d", {"a": [1, (2,)], "m": Model()}) == "d: dict of 2 = {'a': [1, (…)], 'm': <Model>}"
    assert profile("n", list(range(10**5))) == "n: list of 100,000 = [0, 1, 2, 3, 4, 5, 6, 7, …]"
    assert profile("a", np.eye(2, dtype="i1")) == "a: array 2 x 2, int8; 0 to 1"
