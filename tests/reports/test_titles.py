import pytest

from deerflow_nb.report.layout import title_of

LONG = "Compare the yearly revenue of every region in the sales workbook with the targets that the board set"


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("/slides Which region in `sales` fell most? Chart it.", "Which region in sales fell most?"),
        (
            "Compare U.S. and U.K. sales, e.g. Tea vs. Coffee. Chart it.",
            "Compare U.S. and U.K. sales, e.g. Tea vs. Coffee",
        ),
        (
            "Which region's revenue fell\nmost last quarter?\nChart it.",
            "Which region's revenue fell most last quarter?",
        ),
        ("Clean these sheets:\n- orders\n- returns", "Clean these sheets"),
        ("Total the orders. `sales` has them.", "Total the orders"),
        ("哪个地区的收入下降最多？画图。", "哪个地区的收入下降最多？"),
        (f"{LONG}.", LONG),
        (f"{LONG}, and then chart the three that missed by most.", LONG),
        (f"{LONG} (they are on the second sheet of that workbook).", LONG),
        (f"{LONG} at its meeting in January of the year before", f"{LONG} at its meeting in…"),
    ],
)
def test_a_title_ends_where_a_sentence_or_a_clause_does(prompt, title):
    assert title_of(prompt) == title
