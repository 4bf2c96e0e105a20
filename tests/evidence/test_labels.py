import numpy as np
import pandas as pd
import pytest
from evidence.runs import marked, run, shows

from deerflow_nb.evidence.tracing import trace_numbers

TOWNS = pd.DataFrame(
    {"revenue": [812.5, 640.25, 377.75], "cost": [590.5, 455.5, 301.25]},
    index=pd.Index(["Leeds", "New York", "Perth"], name="town"),
)


@pytest.mark.parametrize(
    "printed",
    [
        TOWNS.to_string(),
        TOWNS.reset_index().to_string(),
        TOWNS.reset_index().to_string(index=False),
        TOWNS.T.to_string(),
        TOWNS.stack().to_string(),
        TOWNS.to_markdown(),
        TOWNS.to_csv(),
        "\n".join(f"{town}: revenue={row.revenue} cost={row.cost}" for town, row in TOWNS.iterrows()),
    ],
)
def test_a_real_number_under_another_row_or_column_is_marked(printed):
    assert marked("Revenue in New York was 640.25, and its cost 455.5.", shows(printed)) == []
    assert marked("Revenue in New York was 812.5.", shows(printed)) == ["812.5"]
    assert marked("The cost in New York was 640.25.", shows(printed)) == ["640.25"]
    table = "| Town | Cost |\n|---|---|\n| Leeds | 455.5 |\n| Perth | 301.25 |"
    assert marked(table, shows(printed)) == ["455.5"]


@pytest.mark.parametrize(
    "answer",
    [
        "Leeds, New York and Perth had revenue of 812.5, 640.25 and 377.75.",
        "Leeds made 812.5, and the runner-up 640.25.",
        "Leeds beat Perth with 812.5.",
        "最高的是812.5。",
    ],
)
def test_other_names_in_the_sentence_do_not_mark_a_right_number(answer):
    assert marked(answer, shows(TOWNS.to_string())) == []


def test_the_reason_gives_the_number_that_the_label_has():
    (claim,) = trace_numbers("Revenue in Perth was 812.5.", run(shows(TOWNS.to_string())), ())
    assert "377.75" in claim.reason


def test_a_row_number_is_not_a_result():
    printed = pd.DataFrame({"price": np.arange(50) + 1000.25}).to_string()
    assert marked("There are 37 stores.", shows(printed)) == ["37"]
    assert marked("See row 37.", shows(printed)) == []


def test_a_short_number_in_a_large_output_needs_its_row_named():
    names = [f"Store{number}" for number in range(400)]
    frame = pd.DataFrame({"units": np.random.RandomState(0).randint(10, 99, 400)}, index=names)
    units = frame.units["Store250"]
    assert marked(f"Store250 sold {units} units.", shows(frame.to_string())) == []
    assert marked(f"There were {units} refunds.", shows(frame.to_string())) == [str(units)]


def test_a_long_number_in_a_large_output_needs_no_label():
    values = np.random.RandomState(0).uniform(1000, 900000, 2000).round(2)
    assert marked(f"One was {values[900]:,.2f}.", shows(pd.Series(values).to_string())) == []


def test_a_blank_outer_level_still_names_its_rows():
    printed = "城市  品类\n上海  家电    21\n    食品    13\n北京  家电    20\n    食品    23\ndtype: int64"
    assert marked("北京的食品有23笔。", shows(printed)) == []
    assert marked("北京的食品有13笔。", shows(printed)) == ["13"]


def test_the_rows_of_describe_are_known_by_their_usual_names():
    step = shows(repr(pd.Series([410, 455, 470, 530, 890]).describe()))
    assert marked("The median is 470, the average 551 and the 75th percentile 530.", step) == []
    assert marked("The median is 551.", step) == ["551"]
    assert marked("75% were late.", step) == ["75%"]
