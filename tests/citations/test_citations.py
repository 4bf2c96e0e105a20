import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from evidence.runs import python, run, shows, tool

from deerflow_nb.citations import quotes
from deerflow_nb.citations.checking import NO_QUOTE, NOT_READ, _check_links, check_answer
from deerflow_nb.citations.links import find_links
from deerflow_nb.citations.references import Quote, bibtex, references
from deerflow_nb.events import Evidence

URL = "https://pages.test/tea_(drink)"
TEA = """Kenya’s tea exports rose 12.5% in 2023, to 523 million kg. The “long-awaited” inter-
national ﬁnance deal is not expected to help small farms. Sri Lanka earned 1,310 million dollars.
It is unsafe to store wet leaves. Frost came at -5 degrees in the hills. Growers, who met in Kericho, want a
new auction. The price was notable for weeks. 去年肯尼亚的茶叶出口增长了12.5%，但是没有达到政府的目标。"""
REPORT = "First page.\fYields fell in the dry sea-\fson of that year.\fYields fell in the dry months."
SOURCES = {URL: TEA, "uploads/my report.pdf": REPORT}
ROSE = f'[source]({URL} "tea exports rose 12.5% in 2023")'
EARNED = f'[source]({URL} "Sri Lanka earned 1,310 million dollars")'
FETCHED = tool("web_fetch", TEA, url=URL)


def check_citations(answer, sources):
    return _check_links(answer, find_links(answer), sources)


@pytest.mark.parametrize(
    "quote",
    [
        "Kenya's  tea exports\nrose 12.5 %",
        'the "long awaited" international finance deal',
        "The long-awaited inter-national finance",
        "Growers, who [...] want a new auction",
        "to 523 million kg. ... Sri Lanka earned",
        "... is not expected to help ...",
        "Frost came at −5 degrees",
        "肯尼亚的茶叶出口增长了 12.5%",
        "去年肯尼亚的……出口增长了12.5%",
    ],
)
def test_ordinary_differences_are_forgiven(quote):
    assert quotes.Quotable(TEA).find(quote) == 0


@pytest.mark.parametrize(
    ("quote", "reason"),
    [
        ("tea exports rose 125%", quotes.NOT_FOUND),
        ("tea exports rose 12", quotes.NOT_FOUND),
        ("5% in 2023, to 523 million", quotes.NOT_FOUND),
        ("310 million dollars", quotes.NOT_FOUND),
        ("Sri Lanka earned 1,310", quotes.NOT_FOUND),
        ("safe to store wet leaves", quotes.NOT_FOUND),
        ("Frost came at 5 degrees", quotes.NOT_FOUND),
        ("5 degrees in the hills", quotes.NOT_FOUND),
        ("The price was not able for weeks", quotes.NOT_FOUND),
        ("sri lanka earned 1,310 million", quotes.NOT_FOUND),
        ("want a new auction ... tea exports rose", quotes.NOT_FOUND),
        ("finance deal is ... expected to help", quotes.BAD_ELLIPSIS),
        ("tea exports rose ... 523 million kg", quotes.BAD_ELLIPSIS),
        ("help small ... Lanka earned", quotes.BAD_ELLIPSIS),
        ("增长了12.5%，但是…达到政府的目标", quotes.BAD_ELLIPSIS),
        ("tea exports", quotes.TOO_SHORT),
        ("It is unsafe", quotes.TOO_SHORT),
        ("tea ... exports ... rose", quotes.TOO_SHORT),
        ("茶叶出口", quotes.TOO_SHORT),
        ("tea " * 600, quotes.TOO_LONG),
    ],
)
def test_a_change_of_sense_is_not(quote, reason):
    assert quotes.Quotable(TEA).find(quote) == reason


def test_every_form_of_link_is_found_with_its_place():
    links = [
        ROSE,
        f"[citation:Tea]({URL}#trade 'Growers, who met in Kericho')",
        "[by name][tea]",
        f'[wrapped]({URL}\r\n> "tea exports\r\n> rose 12.5%")',
        f"<{URL}>",
        URL,
        "www.other.test/x",
        "[citation:3]",
        f'[moved]({URL}?x=1 "tea exports rose 12.5%")',
        "[run](javascript:x)",
    ]
    answer = (
        "# Tea {}\r\n\r\n- Grown {}.\r\n\r\n| a |\r\n|---|\r\n| {} |\r\n\r\n"
        "> So {}\r\n\r\nSee {}, ({}), **{}**. {} {} {}"
    ).format(*links) + (
        f"\n\n`{URL}` ![chart]({URL}) [data](./outputs/a.csv) [up](#top) a[0]\n\n```\n{ROSE}\n```\n\n    {ROSE}"
        f'\n\n[tea]: {URL} "want a new auction"'
    )
    claims = check_citations(answer, SOURCES)
    assert [claim.text for claim in claims] == links
    assert all(answer.startswith(claim.text, claim.start) for claim in claims)
    assert [claim.reason for claim in claims] == [""] * 4 + [NO_QUOTE] * 2 + [NOT_READ] * 4
    assert claims[0].evidence == Evidence("source", "tea exports rose 12.5% in 2023", step=URL)


@pytest.mark.parametrize(
    ("target", "quote", "page"),
    [
        ("uploads/my%20report.pdf", "the dry season of that year", 2),
        ("<./uploads/my report.pdf#page=4>", "Yields fell in the dry", 4),
        ("/mnt/user-data/uploads/my%20report.pdf#page=1", "Yields fell in the dry", 2),
    ],
)
def test_a_document_is_cited_by_the_page_that_has_the_quote(target, quote, page):
    (claim,) = check_citations(f'[report]({target} "{quote}")', SOURCES)
    assert claim.evidence.step == f"uploads/my report.pdf#page={page}"


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        (f"Exports rose 12.5% in 2023 {ROSE}. Sri Lanka earned $1.31 billion {EARNED}.", []),
        (f"Exports rose 12.5%. {ROSE} Sri Lanka earned 1,310 million. {EARNED}", []),
        (f"出口增长了12.5%。{ROSE}", []),
        (f"In short, 12.5%.\n\nExports rose {ROSE}.", []),
        (f"Exports rose 12.5%, and our sales were 8,431.25 {ROSE}.", []),
        (f"| Country | Earned (million) | Source |\n|-|-|-|\n| Sri Lanka | 1,310 | {EARNED} |", []),
        (
            f'Exports rose [citation:Top 10 teas]({URL} "tea exports rose 12.5%") [2]({URL} "want a new auction")',
            [],
        ),
        (f"Exports were 523 million kg {ROSE}.", ["523 million", ROSE]),
        (f"Exports fell 12.5% {ROSE}.", ["12.5%", ROSE]),
        (f"Exports rose 45% {ROSE}.", ["45%", ROSE]),
        (f"Exports rose 12.5% {EARNED}. So it says {ROSE}.", ["12.5%", EARNED]),
        (f"U.S. exports rose 12.5%. {EARNED}\n\n{ROSE}", ["12.5%", EARNED]),
        (f"It came in version 3.9 {ROSE}.", ["3.9", ROSE]),
        ("Exports were 523 million kg.", ["523 million"]),
    ],
)
def test_numbers_need_a_quote_or_a_step(answer, marked):
    state = run(FETCHED, shows("sales 8431.25"), prompt="Did exports rise 45%?")
    claims = check_answer(answer, state, (), SOURCES)
    assert claims
    assert [claim.text for claim in claims if not claim.supported] == marked


def test_a_number_in_the_words_of_a_link_is_checked():
    answer = ROSE.replace("source", "Exports rose 15.2%")
    assert [claim.supported for claim in check_answer(answer, run(FETCHED), (), SOURCES)] == [False, False]


def test_a_number_in_one_link_leaves_the_links_beside_it_standing():
    wrong = ROSE.replace("source", "15.2%")
    claims = check_answer(f"| a | b |\n|-|-|\n| {wrong} | {EARNED} |", run(FETCHED), (), SOURCES)
    assert [claim.text for claim in claims if not claim.supported] == [wrong, "15.2%"]


@pytest.mark.parametrize(
    ("above", "row", "right", "wrong"),
    [
        ("Measure | 2023 | 2024", "Revenue (EUR million) | 455 | 512", "€512 million", "€512 billion"),
        ("", "Revenue, €m | 455 | 1,512", "€1.5 billion", "€1.5 million"),
        ("(in thousands), to December 31, 2024\nCosts 7 9", "Net sales 455 512", "$512,000", "$512 million"),
        ("单位：亿元", "营业收入 | 9.8 | 12.4", "1.24 billion", "12.4 billion"),
        ("Revenue (EUR million) | 455 | 512", "Staff employed | 51 | 63", "63", "63 million"),
        ("(in millions)\f", "Staff employed | 51 | 63", "63", "63 million"),
        ("Results in millions", "We have 63 shops in all", "63", "63 million"),
        ("", "Height (m) | 51 | 63", "63", "63 million"),
    ],
)
def test_a_quoted_row_has_the_scale_of_its_label_or_heading(above, row, right, wrong):
    def passes(amount):
        claims = check_answer(f'It was {amount} [a]({URL} "{row}").', run(), (), {URL: f"{above}\n{row}"})
        return [claim.supported for claim in claims]

    assert (passes(right), passes(wrong)) == ([True, True], [False, False])


def test_snippets_and_retyped_figures_are_no_evidence():
    searched = run(tool("web_search", "Exports were 523 million kg", query="tea"))
    assert not check_answer("Exports were 523 million kg.", searched, (), {})[0].supported
    retyped = run(FETCHED, python("print('kg', 523)", "kg 523"))
    assert not check_answer(f"It was 523 kg {ROSE}.", retyped, (), SOURCES)[0].supported
    assert check_answer("Sales were 8,431.25.", run(shows("sales 8431.25")), (), {})[0].supported


def test_references_and_bibtex():
    report = '[r](uploads/my%20report.pdf "Yields fell in the dry months")'
    claims = check_citations(f'{ROSE} {report} {EARNED} {ROSE} [x](https://no.test "a b c")', SOURCES)
    tea, paper = references(claims, [SimpleNamespace(url=URL, title="Thé & 5% {of\n\\x_y", read_at=86400.0)])
    assert (tea.number, tea.date_read, len(tea.quotes), len(tea.starts)) == (1, "1970-01-02", 2, 3)
    assert (paper.number, paper.quotes) == (2, (Quote("Yields fell in the dry months", 4),))
    text = bibtex([tea, paper])
    assert text.startswith("@misc{the-of-x-1,\n")
    assert r"title = {{Thé \& 5\% \textbraceleft{}of \textbackslash{}x\_y}}," in text
    assert f"url = {{{URL}}}," in text
    assert "howpublished = {Attached file uploads/my report.pdf}" in text


def test_any_text_gives_claims_that_stand_where_they_say():
    rng = random.Random(3)
    bits = [
        ROSE,
        URL,
        *'[]()<>`"!|.#*\\\0\r\f',
        "\n",
        "\n\n",
        "> ",
        "- ",
        " ",
        "12",
        "茶",
        "[a]: ",
        "[a]",
        "|-|\n",
    ]
    for _ in range(500):
        answer = "".join(rng.choices(bits, k=rng.randrange(30)))
        for claim in check_answer(answer, run(), (), SOURCES):
            assert claim.text and answer.startswith(claim.text, claim.start)
        assert all(link.sentence[0] <= link.start < link.sentence[1] for link in find_links(answer))


def test_planted_citations():
    from pydoc_data.topics import topics  # real prose that comes with Python

    planting = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "citations.py"))
    sources = {
        f"https://docs.test/{name}.html": "\n".join(" ".join(part.split()) for part in text.split("\n\n"))
        for name, text in topics.items()
    }
    results = {True: [], False: []}
    for is_good, _, answer in planting["plant"](sources, seed=1, each=14):
        results[is_good].append(planting["passes"](answer, sources))
    assert min(map(len, results.values())) >= 100
    assert not any(results[False])
    assert sum(results[True]) >= 0.98 * len(results[True])
