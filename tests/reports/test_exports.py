"""Reports, checked in a real sandbox and run again by plain nbclient."""

import json

import numpy as np
import pytest
from reports import cases
from support.kernel import Kernel
from support.scripted import KEY, python

from deerflow_nb.errors import UsageError

TELLING = [
    "figure",
    "cell sent again",
    "failed twice with side effects",
    "loop that fails partway",
    "aliasing",
    "shell steps",
    "attached file",
    "function and settings sent with -i",
    "polars",
    "sub-agents with clashing names",
    "follow-up",
    "thread in which a turn overwrites an input",
]


@pytest.fixture(scope="module")
def plain_python(tmp_path_factory):
    return cases.python_without_us(tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("name", TELLING)
def test_a_report_verifies_and_runs_without_this_package(name, client, model, plain_python):
    case = cases.CASES[name]
    cases.check(case, client.export(cases.perform(case, client, model), "report.ipynb"), plain_python)


def test_findings_have_the_tables_shown_and_a_step_is_named_for_what_it_returns(client, model):
    code = "totals = pd.DataFrame({'sum': [17 * 23]})\nfor a in 'xy':\n    b = c = a\ntotals"
    model.script(python(code), "See `totals`.")
    run = client.run("Add it up")
    for name in ("report.ipynb", "report.html", "report.md"):
        findings, method = run.export(name).path.read_text().split("Findings")[1].split("Method")
        assert "391" in findings
    assert "Compute `totals`." in method


def test_what_comes_out_differently_is_named(client, model):
    model.script(
        python("pd.Series(np.random.rand(3))", description="Draw lots"),
        python("luck = {'n': np.random.rand()}\nnp.savetxt('outputs/luck.txt', np.random.rand(2))"),
        python("import time\nprint(time.time_ns())", description="Read the clock"),
        "See `luck`.",
    )
    report = client.run("Try your luck").export("report.ipynb")
    expected = [
        '"Draw lots" gave a different table',
        '"Read the clock" printed',
        "`luck` came",
        "luck.txt came",
    ]
    assert not report.verified and all(map(str.__contains__, report.differences, expected))
    assert len(report.differences) == 4 and "Not verified" in report.path.read_text()


FILES = """import sys, warnings
t = pd.DataFrame({{'k': {values}}})
t.to_excel('outputs/r.xlsx'); t.style.to_html('outputs/r.html'); t.to_csv('outputs/r.csv.gz')
t.plot(marker='o'); plt.savefig('outputs/r.svg'); plt.close()
open('outputs/r.bin', 'wb').write(bytes(1) + np.random.bytes(16))
warnings.warn(f'careful\\nof {{np.random.rand()}}')
print(f'\\r 50%|## | [{{np.random.rand()}}it/s]', file=sys.stderr)
print('score', t.k.sum(), file=sys.stderr)"""


def test_workbooks_pages_drawings_and_stderr_are_compared(client, model):
    model.script(python(FILES.format(values="[1.5, 2.5]")), "Done.")
    steady = client.run("Write them").export("steady.md")
    assert (steady.differences, steady.not_compared) == ([], ["outputs/r.bin"])
    assert "**Not compared:** outputs/r" in steady.path.read_text() and "r.bin" in repr(steady)
    model.script(python(FILES.format(values="np.random.rand(2)")), "Done.")
    lucky = client.run("Write them by chance").export("lucky.md")
    assert not lucky.verified and "printed 'score" in lucky.differences[0]
    assert sorted(lucky.differences[1:]) == [
        f"outputs/r.{kind} came out differently." for kind in ("csv.gz", "html", "svg", "xlsx")
    ]


def test_a_place_that_cannot_be_written_is_refused_beforehand(client, project, monkeypatch):
    (project / "n.ipynb").write_text("{}")
    (project / "r_data").write_text("")
    for name in ("n.ipynb/x.ipynb", "n.ipynb/deeper/x.md", "r.ipynb"):
        with pytest.raises(UsageError, match="is a file, not a folder"):
            client.check_export(project / name, "Go", "", False)
    assert client.check_export(project / "new/folder/x.md", "Go", "", False)
    monkeypatch.setattr("os.access", lambda path, mode: path != project)  # root may write anywhere
    with pytest.raises(UsageError, match="read-only"):
        client.check_export(project / "new/x.md", "Go", "", False)


def test_data_is_exported_as_the_run_saw_it_or_left_out(client, model, project):
    grid = np.arange(4.0)
    model.script(python("print(grid.sum(), len(token))"), "Done.", python("print(grid.sum())"), "Done.")
    secret = client.run("Add `grid`", {"grid": grid, "token": KEY}).export("secret.ipynb")
    assert [path.name for path in secret.data] == ["grid.npy"] and "holds a key" in secret.differences[0]
    run = client.run("Add `grid`", {"grid": grid})
    grid[:] = 0
    report = run.export("report.ipynb")
    assert report.verified and np.load(report.data[0]).sum() == 6 and "grid.npy" in repr(report)
    bare = run.export("report.ipynb", data=False)
    assert bare.verified and bare.data == [] and "left out" in bare.path.read_text()
    assert not [path for path in (project / "report_data").rglob("*") if path.is_file()]


def test_only_a_cells_own_unedited_export_is_replaced(client, model, project):
    model.script(lambda body: "An answer.")
    first, other, path = client.run("One"), client.run("Another"), project / "report.md"
    first.export(path), first.export(path)
    with pytest.raises(UsageError, match="exists"):
        other.export(path)
    path.write_text("My notes")
    with pytest.raises(UsageError, match="--overwrite"):
        first.export(path)
    assert path.read_text() == "My notes"
    assert "Another" in other.export(path, overwrite=True).path.read_text()
    book = json.loads((path := first.export("report.ipynb").path).read_text())
    path.write_text(json.dumps(book | {"metadata": {"saved": "on opening"}}))
    first.export(path)
    path.write_text(json.dumps(book | {"cells": book["cells"][1:]}))
    with pytest.raises(UsageError, match="exists"):
        first.export(path)
    with pytest.raises(UsageError, match=r"\.ipynb, \.html, \.md or \.bib"):
        first.export("report.docx")


def test_pages_stand_alone_and_hold_nothing_active(client, model, sales, project):
    answer = (
        r"The total is 61,875, from $\sum_i r_i$ and $\text{<script>x</script>}$ but not `\(code\)`. "
        "<img src=x onerror=alert(1)> ![x](https://example.com/x.png)"
    )
    code = "sales.revenue.plot()\nplt.show()\nprint(sales.revenue.sum(), '<script>')"
    model.script(python(code, "Let me add up the revenue:"), answer)
    run = client.run("Total of `sales`?", {"sales": sales})
    page, text = (run.export(name).path.read_text() for name in ("report.html", "report.md"))
    assert "<msub>" in page and r"<code>\(code\)</code>" in page and 'href="#step-' in page
    assert not [bad for bad in ("<script", "<img src=x", 'src="http') if bad in page]
    order = ["# Total of sales?", "## Question", "## Findings", "data:image/png", "## Method"]
    order += ["Add up the revenue.", "61875.0", "## Sources", "## Package versions", "matplotlib 3"]
    places = [text.index(part) for part in order]
    assert places == sorted(places) and "![x](https" not in text
    assert not (project / "report_data").exists()


def test_the_verbs_in_a_notebook(model, project):
    model.script(
        *(python("sales.head()"), python("sales = sales[:2]\nfew = len(sales)"), "Done."),
        *(python("print(few, len(sales))"), "Done.", "Nothing more."),
    )
    kernel = Kernel(project, "analysis.ipynb")
    try:
        kernel.run("import pandas as pd\nsales = pd.DataFrame({'revenue': range(9)})", "data")
        kernel.run("%%deerflow\nCut sales", "a")
        assert "verified by" in kernel.run("%%deerflow --export one.html\nCount both", "b").text
        [offer] = kernel.run("%deerflow code", "code").reply["payload"]
        assert not offer["replace"] and "head" not in offer["text"] and not kernel.value("'few' in dir()")
        assert kernel.run(offer["text"]).text == "2 9"
        assert "sales.parquet" in kernel.run("%deerflow export --thread", "export").text
        kernel.run("%%deerflow\nAnything else?", "c")
        assert kernel.run("%deerflow export --thread", "export").ok
    finally:
        kernel.close()
    assert "Question 3" in str(json.loads((project / "report.ipynb").read_text()))
