"""What a model writes stays text, and marks survive any layout."""

import io
import random
import re

import pytest
from rich.console import Console

from deerflow_nb.cli.screen.markdown import THEME, Prose
from deerflow_nb.events import Claim

PIECES = [
    *(
        "\x1b[2J",
        "\x1b]8;;http://x.test\x1b\\",
        "\x9b",
        "\r",
        "\u202e",
        "&#27;[H",
        "&#13;",
        "&#x202e;",
        "&#155;",
    ),
    *("[a](http://x.test)", "<http://x.test>", "![a](b)", "[link=http://x.test]", "[/]", ":smile:", "<kbd>"),
    *(
        "\n",
        "\n\n",
        "```",
        "`",
        "**",
        "# ",
        "> ",
        "- ",
        "| a | b |\n|-|-|\n",
        "|",
        " ",
        "\ue000",
        "word",
        "[",
        "]",
    ),
]


def rendered(text, claims=(), width=80):
    console = Console(file=io.StringIO(), force_terminal=True, width=width, theme=THEME)
    console.print(Prose(text, claims))
    return re.sub(r"\x1b\[[\d;]*m", "", console.file.getvalue())


def test_nothing_but_colour_reaches_the_terminal():
    chance = random.Random(7)
    for _ in range(300):
        text = "".join(chance.choices(PIECES, k=12))
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\ue000]", rendered(text)), repr(text)


def test_html_and_library_markup_are_shown_as_written():
    assert rendered(text := "<b>x</b> [bold]y[/bold] :smile:").strip() == text


@pytest.mark.parametrize(
    "text",
    [
        "It is 4711(about).",
        "`4711`",
        "```\n4711\n```",
        "# 4711",
        "[4711](http://x.test)",
        "4711\n\n[not traced]: x",
    ],
)
def test_an_unsupported_number_is_marked_wherever_it_stands(text):
    assert "4711 [not traced]" in rendered(text, [Claim("number", "4711", text.index("4711"), False)])


def test_a_narrow_table_cuts_no_digits():
    shown = rendered("| a | b | c |\n|-|-|-|\n| 111111111111 | 222222222222 | 333333333333 |", width=24)
    assert [shown.count(digit) for digit in "123"] == [12, 12, 12]
