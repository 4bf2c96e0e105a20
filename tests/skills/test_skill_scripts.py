"""The skills' own examples and scripts, in a real sandbox."""

import io
import re

import pytest
from pptx import Presentation

from deerflow_nb import background
from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.start import start_sandbox
from deerflow_nb.skills.catalogue import load_catalogue

DATA = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd
totals = pd.Series({"<img src=x>": 30000.0, "南方": 15000.0, "R&D": 5000.0}).rename_axis("region")
a, b = np.arange(30.0), np.arange(30.0) + 2
fig, ax = plt.subplots()
awkward = pd.DataFrame({
    "year": range(2000, 2030), "rate": [0.00042, None] * 15, "mixed": [1, "a", None] * 10,
    "day": pd.date_range("2024-01-01", periods=30), "kind": pd.Categorical(["x", "y"] * 15),
    "count": pd.array([1, None] * 15, dtype="Int64"), "flag": [True, False] * 15,
    "mean": [19.9, 18.0] * 15,
})
"""


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    spec = SandboxSpec(SandboxConfig(), tmp_path_factory.mktemp("thread"))
    box = background.wait_for(start_sandbox(spec))
    assert background.wait_for(box.python(DATA)).failure is None
    yield box
    background.wait_for(box.close())


@pytest.fixture
def follow(box, project, tmp_path):
    """Attaches a skill and runs the example in its instructions, then any more code."""

    def run(name, more="", language="python"):
        skill = load_catalogue(project).usable(name)
        for number, (path, content) in enumerate(skill.files().items()):
            (copy := tmp_path / f"{name}-{number}").write_bytes(content)
            background.wait_for(box.attach(copy, f"skills/{name}/{path}"))
        [example] = re.findall(rf"```{language}\n(.*?)```", skill.body(), re.DOTALL)
        execution = background.wait_for(getattr(box, language)(example + more))
        assert execution.failure is None, execution.failure
        return execution.outputs

    return run


def read(box, path):
    return background.wait_for(box.read_file(path, 10**7))


def test_slides_are_editable(follow, box):
    more = """
fig.savefig("workspace/figure.png")
deck.figure("From a file", "workspace/figure.png")
deck.chart("Gaps", awkward.set_index("day")[["rate", "count"]], "line")
deck.table("Long", awkward)
deck.save("outputs/revenue.pptx")
"""
    follow("slides", more)
    deck = Presentation(io.BytesIO(read(box, "outputs/revenue.pptx")))
    shapes = [shape for slide in deck.slides for shape in slide.shapes]
    assert deck.slides[2].shapes.title.text == "<img src=x> brings in 60% of revenue"
    assert deck.slides[6].notes_slide.notes_text_frame.text == "What the speaker says."
    bars, lines = (shape.chart.plots[0] for shape in shapes if getattr(shape, "has_chart", False))
    assert bars.series[0].values == (30000, 15000, 5000) and lines.series[0].values[:2] == (0.00042, None)
    assert sum(hasattr(shape, "image") for shape in shapes) == 2
    tables = [shape.table for shape in shapes if getattr(shape, "has_table", False)]
    rows = [[cell.text for cell in row.cells] for table in tables for row in list(table.rows)[1:]]
    assert len(rows) == 33 and rows[1] == ["南方", "15,000"]
    assert rows[3] == ["2000", "0.00042", "1", "2024-01-01", "x", "1", "True", "19.9"]
    assert all(s.left + s.width <= deck.slide_width and s.top + s.height <= deck.slide_height for s in shapes)
    assert all(shape.text for shape in shapes if shape.is_placeholder)
    assert all(len({s.shape_id for s in slide.shapes}) == len(slide.shapes) for slide in deck.slides)
    failure = background.wait_for(box.python("deck.bullets('Crowded', ['word ' * 40] * 9)")).failure
    assert "Too much text" in repr(failure)


def test_cards_are_sized_apart_and_the_axis_takes_the_number_format(follow, box):
    more = """
deck.numbers("Cards", {"a": 42, "b": "Northern district clinic", "c": "7%", "d": 1})
deck.chart("Shares", totals / totals.sum(), number_format="0%")
deck.save("outputs/cards.pptx")
"""
    follow("slides", more)
    *_, cards, chart = Presentation(io.BytesIO(read(box, "outputs/cards.pptx"))).slides
    values = [shape.text_frame.paragraphs[0].runs[0] for shape in cards.shapes if not shape.is_placeholder]
    assert [value.font.size.pt for value in values] == [54, 18, 54, 54]
    [labels] = (shape.chart.value_axis.tick_labels for shape in chart.shapes if shape.has_chart)
    assert (labels.number_format, labels.number_format_is_linked) == ("0%", False)
    crowded = "deck.numbers('Crowded', {'a': 'word ' * 40, 'b': 1})"
    assert "Too long for a card" in repr(background.wait_for(box.python(crowded)).failure)


def test_a_page_is_self_contained_and_text_stays_text(follow, box):
    more = """
page.text("<script>x</script> ![a](https://example.org/a.png) [b](javascript:x)")
page.table(awkward)
page.table(awkward.pivot_table(index="kind", columns="flag", values=["year", "count"], observed=True))
page.save("outputs/revenue.html")
"""
    follow("web-page", more)
    html = read(box, "outputs/revenue.html").decode()
    assert re.findall(r'<img[^>]* src="?(.{14})', html) == ["data:image/png"]
    assert html.count("<script") == 1 and 'href="javascript' not in html
    assert all(text in html for text in ("<h1>&lt;img src=x&gt; leads", ">R&amp;D<", ">15,000<", ">0.00042<"))
    assert ">19.9<" in html and ">18.0<" in html


def test_the_other_examples_run(follow, box):
    assert any(getattr(output, "is_figure", False) for output in follow("charts"))
    assert follow("statistics")[0].text.startswith("-2.0 [")
    follow("report")
    assert "30,000 USD, 60% of the total" in read(box, "outputs/report.md").decode()


def test_a_skill_written_for_deerflow_runs_unchanged(follow, box, write_skill):
    command = "python /mnt/skills/public/count/scripts/go.py /mnt/user-data/outputs/count.txt"
    folder = write_skill("count", body=f"```bash\n{command}\n```")
    (folder / "words.txt").write_text("a b c")
    (folder / "scripts").mkdir()
    (folder / "scripts/go.py").write_text(
        "import sys\nwords = open('/mnt/skills/public/count/words.txt').read().split()\n"
        "open(sys.argv[1], 'w').write(str(len(words)))"
    )
    follow("count", language="bash")
    assert read(box, "outputs/count.txt") == b"3"
