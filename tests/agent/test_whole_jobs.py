"""What the model is told, and what the reader gets, in jobs with workbooks, documents and sub-agents."""

import re

import docx
import pandas as pd
import pptx
from support.scripted import by_question, call, everything, last, python, tasks

from deerflow_nb.files.tables import describe_table
from deerflow_nb.markup.prose import plain_markdown, prose_html

NOTE = "Amounts are in local currency. Cancelled orders do not count as revenue."


def workbook(path):
    orders = pd.DataFrame({f"measure {number}": range(50) for number in range(8)} | {"region": "north"})
    sheets = {"Notes": pd.DataFrame({"Read me": [NOTE, "See the rates."]})}
    sheets |= {f"Q{number}": orders for number in range(1, 5)}
    sheets["Rates"] = pd.DataFrame({"currency": ["EUR", "GBP"], "rate": [1, 1.17]})
    with pd.ExcelWriter(path) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return str(path)


def bid(path):
    document = docx.Document()
    for line in [
        "The price is 48,500 euros.",
        *["Visits are logged."] * 300,
        "The warranty runs for 7 years.",
    ]:
        document.add_paragraph(line)
    document.save(path)
    return str(path)


def test_every_sheet_is_described_and_tiny_ones_are_given_whole(client, model, project):
    model.script("Seen.")
    client.run("Clean it", files=[workbook(project / "orders.xlsx")])
    told = last(model.requests[0])
    assert told.count("checked call") == 6 and told.count("'region' str; 1 distinct") == 4
    assert NOTE in told and '["GBP", 1.17]' in told


def test_tiny_sheets_stay_private_when_only_names_are_sent(tmp_path):
    told = describe_table(workbook(tmp_path / "orders.xlsx"), values=False, chars_for_several=12_000)
    assert "'rate'" in told and "GBP" not in told and "Cancelled" not in told


def test_documents_can_be_read_whole_and_one_bad_quote_is_one_complaint(client, model, project):
    path = bid(project / "the bid.docx")
    row = '[48,500]({0} "The price is 48,500 euros") buys [7 years]({0} "The warranty {1} for 7 years").'
    url = "uploads/the bid.docx"
    model.script(call("read_file", path=url), row.format(url, "lasts"), row.format(url, "runs"))
    run = client.run("What does it cost?", files=[path])
    first, read, repair = map(last, model.requests)
    assert "part=2" not in first and "These are excerpts" in first
    assert "<untrusted>" in read and "The warranty runs for 7 years." in read
    assert repair.count("\n- ") == 1 and "lasts" in repair and "Compute and print" not in repair
    assert len(run.claims) == 4 and all(claim.supported for claim in run.claims)
    assert run.export("report.md").path.read_text().count("**uploads/the bid.docx**, read") == 1


def test_a_repair_says_which_of_two_equal_numbers_is_meant(client, model):
    model.script(
        python("print('North', 2 + 2)\nprint('South', 2 + 3)"), "North has 4.\n\nSouth has 4.", "Done."
    )
    client.run("Count them")
    assert 'output: 4 (in "South has 4"). ' in last(model.requests[2])


def test_a_document_read_from_the_shelf_counts_only_once_quoted(client, model, project):
    client.add_documents([bid(project / "bid.docx")])
    answer = 'It lasts [7 years](shelf/bid.docx "The warranty runs for 7 years"). It costs 48,500.'
    model.script(call("read_file", path="shelf/bid.docx"), answer, answer)
    run = client.run("How long is the warranty?")
    assert "Cite each fact" in last(model.requests[1])
    assert [claim.text for claim in run.claims if not claim.supported] == ["48,500"]


def test_a_deck_gets_each_sub_agents_figure_and_its_report_verifies(client, model, sales):
    def building(body):
        """With the file that each task's result named, and a path that only the running code knows."""
        numbers = re.findall(r"is drawn\.\s+Its figures.*figure-(\d)\.png", everything(body))
        return python(
            "import runpy\ndeck = runpy.run_path('uploads/skills/slides/scripts/deck.py')['Deck']('Sales')\n"
            f"for n in {numbers}: deck.figure('Revenue', f'uploads/figures/figure-{{n}}.png')\n"
            "print(deck.save('outputs/the deck.pptx'))"
        )

    script = by_question(
        {
            "Present it": [tasks("Chart north", "Chart south"), None, "[3 slides](outputs/the deck.pptx)."],
            "Chart north": [python("sales.plot(y='revenue', title='North');"), "North is drawn."],
            "Chart south": [python("sales.plot(y='revenue', title='South');"), "South is drawn."],
        }
    )
    model.script(lambda body: script(body) or building(body))
    run = client.run("/slides Present it", {"sales": sales})  # so the skill loads before any figure exists
    slides = pptx.Presentation(run.files[0]).slides
    pictures = [shape.image.blob for slide in slides for shape in slide.shapes if hasattr(shape, "image")]
    drawn = {re.search("North|South", figure.code)[0]: figure.png for figure in run.figures}
    assert pictures == [drawn["North"], drawn["South"]]
    assert [claim.supported for claim in run.claims] == [True]
    assert 'href="outputs/the%20deck.pptx"' in prose_html(run.answer, run.claims)
    report = run.export("report.html")
    page = report.path.read_text()
    assert report.verified, report.differences
    assert "Task: Chart north" in page and "Putting it together" in page and 'href="outputs' not in page
    assert "Make <code>outputs/the deck.pptx" in page and "(part of a skill)" in page


def test_brackets_in_plain_text_are_no_formula():
    assert prose_html(plain_markdown("[Errno 2] in a[0]")) == "<p>[Errno 2] in a[0]</p>\n"


def test_a_file_link_in_code_is_left_as_written():
    assert "[a](outputs/a b.csv)" in prose_html("`[a](outputs/a b.csv)`")
