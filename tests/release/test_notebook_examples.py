"""The manual's cells and the example notebooks, in real kernels. Only the model is scripted."""

import re
from pathlib import Path

import nbformat
import pytest
from matplotlib.figure import Figure
from pptx import Presentation
from support.kernel import Kernel
from support.scripted import by_question, call, everything, last, python, tasks

ROOT = Path(__file__).parents[2]
SALES = "import pandas as pd\nsales = pd.DataFrame({'region': list('nsns'), 'revenue': [9, 5, 2, 4]})"
BY_REGION = """by_region = sales.groupby("region").revenue.agg(lambda quarters: quarters.diff().iloc[-1])
by_region.plot.bar()
print(by_region)"""
DECK = """import runpy
deck = runpy.run_path("uploads/skills/slides/scripts/deck.py")["Deck"]("Revenue")
deck.chart("The north fell most", by_region, "bar")
print(deck.save("outputs/revenue.pptx"))"""
SHARE = """yearly = power.pivot(index="year", columns="source", values="net_generation")
share = (100 * yearly.Renewables / yearly.sum(axis=1)).round(1)
share.plot()
print(share.iloc[-1])"""
COSTS = """costs = pd.Series({"alder": 40 * 18, "birch": 40 * 11 + 15 * 9, "cedar": 40 * 6 + 15 * 25})
costs.plot.bar()
print(costs)"""


@pytest.fixture
def kernel(model, project):
    started = Kernel(project, "analysis.ipynb", load=False)
    yield started
    started.close()


def cells_of(page):
    found = re.findall(r"^```(?:python|text)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [cell for cell in found if cell.startswith("%")]


def run_all(kernel, name, sources):
    cells = [kernel.run(source, f"{name}-{number}") for number, source in enumerate(sources)]
    assert cells and [cell.error for cell in cells if not cell.ok] == []
    return cells


def run_notebook(kernel, name):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    return run_all(kernel, name, [cell.source for cell in notebook.cells if cell.cell_type == "code"])


def test_the_cells_in_the_manual(kernel, model, project):
    def run_page(page):
        run_all(kernel, Path(page).stem, cells_of(page))

    scripts = {
        "Chart it.": [python(BY_REGION), "The north fell most, by 7."],
        "Turn this analysis": [python(DECK), "The deck is ready."],
    }
    model.script(by_question(scripts))
    kernel.run(SALES, "data")

    run_page("README.md")
    assert kernel.value("by_region.to_dict()") == {"n": -7, "s": -1}
    assert "**Verified:**" in (project / "report.ipynb").read_text()
    run_page("docs/notebook.md")
    assert kernel.value("[run.answer, len(run.figures)]") == ["The north fell most, by 7.", 1]
    run_page("docs/skills.md")
    [deck] = project.glob("deerflow_outputs/**/revenue.pptx")
    assert Presentation(deck).slides[1].shapes.title.text == "The north fell most"
    run_page("docs/replay.md")
    assert (project / "analysis.deerflow").exists()

    (project / "contracts").mkdir()
    (project / "contracts/lease.txt").write_text("The lease ends in May.")
    (policy := Figure()).text(0.1, 0.5, "Discounts above ten percent need approval in writing.")
    policy.savefig(project / "policy.pdf")
    run_page("docs/projects.md")
    shown = kernel.run("%deerflow projects show").text
    assert all(words in shown for words in ("Pricing", "Report in euros.", "lease.txt", "policy.pdf"))


def test_checking_an_answer(kernel, model):
    model.script(python(SHARE), "Renewables gave 17.9% in the latest year.")
    cells = run_notebook(kernel, "checking")
    assert re.match(r"17\.9% <- .*17\.9", cells[2].text) and "share.plot()" in cells[3].text
    assert kernel.value("[share.iloc[-1], len(share), update.usage.total_tokens]") == [38.8, 17, 0]
    assert kernel.value("report.verified")
    kernel.restart()
    run_notebook(kernel, "checking")
    assert kernel.value("[run.replayed, share.iloc[-1]]") == [True, 38.8] and len(model.requests) == 2


def test_a_cited_comparison(kernel, model, project):
    def quote_the_notice(body):
        path = re.search(r"Read (\S+)", everything(body))[1]
        notice = re.search(r"(?:Either side|The contract)[^.]+", last(body))[0]
        return f'| {Path(path).stem} | [{notice}]({path} "{notice}") |'

    def conclude(body):
        rows = re.findall(r"\| \w+ \| \[.*\) \|", everything(body))
        return "\n".join(["Birch is cheapest, at 575 a month.\n", "| Offer | Leaving |", "|---|---|", *rows])

    paths = [f"uploads/offers/{name}.txt" for name in ("alder", "birch", "cedar")]
    scripts = {f"Read {path}": [call("read_file", path=path), quote_the_notice] for path in paths}
    scripts["Give each offer"] = [tasks(*scripts, kind="researcher"), python(COSTS), conclude]
    model.script(by_question(scripts))
    cells = run_notebook(kernel, "comparison")
    assert kernel.value("costs.to_dict()") == {"alder": 720, "birch": 575, "cedar": 615}
    assert kernel.value("[reference.url for reference in run.references]") == paths
    assert "cannot be ended early" in cells[3].text and cells[3].text.endswith("Not supported: []")
    assert cells[4].html.count("<b>task</b>") == 3
    assert (
        kernel.value("report.verified")
        and "90 days of notice" in (project / "report-offers.html").read_text()
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_an_example_is_valid_and_has_no_outputs(path):
    nbformat.validate(notebook := nbformat.read(path, 4))
    assert not any(cell.get("outputs") for cell in notebook.cells)
