"""Notebooks in real kernels."""

import json
import shutil

import pytest
from support.kernel import Kernel
from support.scripted import by_question, everything, last, python

NO_KEY = {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": "", "DEERFLOW_MODEL": ""}
DATA = """import pandas as pd
sales = pd.DataFrame({'region': pd.Categorical(list('nsew') * 5), 'revenue': range(20)})
def bump(values):
    return values + 1"""
WORDS = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
RESULTS = """[[r.id, r.answer, [hash(tuple(f.png)) for f in r.figures], [p.read_text() for p in r.files],
    {name: globals()[name].to_csv() + str(globals()[name].dtypes) for name in r.variables}] for r in ({runs})]"""


@pytest.fixture
def start(model, project):
    kernels = []

    def kernel(notebook="analysis.ipynb", folder=project, **environment):
        kernels.append(Kernel(folder, notebook, environment=environment))
        return kernels[-1]

    yield kernel
    for started in kernels:
        if started.manager.has_kernel:
            started.close()


def run_all(kernel, cells, ids=True, attended=True):
    done = {id: kernel.run(source, id if ids else None, attended) for id, source in cells.items()}
    assert [cell.error for cell in done.values() if not cell.ok] == []
    return done


def asked(model):
    """The questions in the latest request's conversation."""
    users = [message["content"] for message in model.requests[-1]["messages"] if message["role"] == "user"]
    return [text.partition("\n\nCall `python`")[0].rpartition("\n")[2] for text in users]


def test_ten_chained_cells_replay_with_no_key_wherever_the_notebook_goes(start, model, project, tmp_path):
    cells, scripts = {"data": DATA}, {}
    for number, word in enumerate(WORDS):
        before = f"t{number - 1}" if number else "sales"
        code = f"t{number} = {before}.assign(revenue=bump({before}.revenue))\nhidden = {number}"
        code += {2: "\nt2.plot()\nplt.show()", 5: "\nt5.to_csv('outputs/t5.csv')"}.get(number, "")
        scripts[f"Step {word}"] = [python(code), f"See `t{number}`."]
        # The word t9 names nothing at first, and a later cell's result on a second Run All.
        cells[word] = f"%%deerflow -r r{number} -i bump\nOn the way to t9: Step {word}"
    model.script(by_question(scripts | {"Look": [python("print(hidden, t9.revenue.sum())"), "Done."]}))
    results = RESULTS.replace("{runs}", ", ".join(f"r{number}" for number in range(10)))
    kernel = start()
    run_all(kernel, cells)
    expected, requests = kernel.value(results), len(model.requests)
    assert requests == 20 and expected[2][2] and expected[5][3]

    def replays(kernel, **how):
        shown = run_all(kernel, cells, **how)
        assert all("Replayed" in shown[word].html and "recorded 2" in shown[word].html for word in WORDS)
        assert kernel.value(results) == expected and len(model.requests) == requests

    replays(kernel)
    assert "10 recordings" in kernel.run("%deerflow export --recordings", "share").text
    kernel.close()
    shutil.rmtree(project / "deerflow_outputs")
    (theirs := tmp_path / "theirs").mkdir()
    for name in ("analysis.ipynb", "analysis.deerflow"):
        shutil.copy(project / name, theirs)
    shutil.copy(project / "analysis.ipynb", project / "copy.ipynb")
    replays(start(**NO_KEY))
    replays(start("copy.ipynb", **NO_KEY))
    replays(start(None, **NO_KEY), ids=False, attended=False)
    replays(colleague := start(folder=theirs, DEERFLOW_HOME=str(tmp_path / "their-home"), **NO_KEY))
    assert colleague.run("%deerflow export --recordings", "share").ok
    replays(kernel := start(None), ids=False)
    assert kernel.run("%%deerflow\nLook").ok and last(model.requests[-1]) == "9 390"


def test_edited_deleted_and_out_of_order_cells(start, model, project, tmp_path):
    scripts = {name: [python(f"{name.lower()} = 1"), "Done."] for name in ("Ann", "Bob", "Cat", "Dan")}
    look = python("print([name for name in ('ann', 'bob', 'cat', 'dan') if name in globals()])")
    model.script(by_question(scripts | {"Look": [look, "Done."]}))
    kernel, cells = start(), {id: f"%%deerflow\n{name}" for id, name in zip("abc", scripts, strict=False)}
    run_all(kernel, {id: cells[id] for id in "acb"})

    requests = len(model.requests)
    assert kernel.run("%deerflow export --recordings", "share").ok
    (theirs := tmp_path / "theirs").mkdir()
    for name in ("analysis.ipynb", "analysis.deerflow"):
        shutil.copy(project / name, theirs)
    shutil.copy(project / "analysis.ipynb", project / "copy.ipynb")
    for each in (
        kernel,
        start("copy.ipynb"),
        start(folder=theirs, DEERFLOW_HOME=str(tmp_path / "their-home")),
    ):
        run_all(each, cells)
    assert len(model.requests) == requests

    assert "the question changed" in kernel.run("%%deerflow\nDan", "c").text
    assert asked(model) == ["Ann", "Dan"]
    assert "an earlier turn changed" in kernel.run(cells["b"], "b").text
    kernel.delete("a")
    kernel.run("%%deerflow\nLook", "look")
    assert asked(model) == ["Dan", "Bob", "Look"] and last(model.requests[-1]) == "['bob', 'dan']"
    kernel.run("# %%deerflow\n# Bob", "b")
    kernel.ids.remove("c")  # deleted while no kernel was there to hear of it
    cells = [{"id": id, "source": ["# %%deerflow\n", "# Bob"] * (id == "b")} for id in kernel.ids]
    kernel.path.write_text(json.dumps({"cells": cells}))
    kernel.restart()
    kernel.run("%%deerflow\nLook", "look")
    assert asked(model) == ["Look"] and last(model.requests[-1]) == "[]"


def test_an_inserted_cell_follows_only_the_cells_above_it(start, model):
    model.script(lambda body: "Done.")
    cells = {"data": DATA, "a": "%%deerflow -i sales\nAnn", "f": "%%deerflow\nFay", "b": "%%deerflow\nBob"}
    run_all(kernel := start(), {id: cells[id] for id in ("data", "a", "b")})
    kernel.ids.insert(kernel.ids.index("b"), "f")
    kernel.save()
    kernel.run(cells["f"], "f")
    assert asked(model) == ["Ann", "Fay"]
    cells["data"] = DATA.replace("range(20)", "range(1, 21)")
    run_all(kernel, cells)
    assert asked(model) == ["Ann", "Fay", "Bob"] and len(model.requests) == 6
    run_all(kernel, cells)
    kernel.path = kernel.path.rename(kernel.path.with_name("renamed.ipynb"))
    run_all(kernel, cells)
    assert len(model.requests) == 6


@pytest.mark.parametrize("ids", [True, False])
def test_cells_around_a_new_conversation(start, model, project, tmp_path, ids):
    model.script(lambda body: f"Answer {'I' * len(model.requests)}.")
    sources = [
        "%%deerflow\nAnn",
        "%%deerflow\nGo on",
        "%deerflow new",
        "%%deerflow\nCat",
        "%%deerflow\nGo on",
    ]
    cells, notebook = dict(zip("abncd", sources, strict=True)), "analysis.ipynb" if ids else None
    run_all(kernel := start(notebook), cells, ids)
    assert asked(model) == ["Cat", "Go on"]
    kernel.restart()
    run_all(kernel, cells, ids)
    assert "4 recordings" in kernel.run("%deerflow export --recordings").text
    run_all(start(notebook, DEERFLOW_HOME=str(tmp_path / "their-home")), cells, ids)
    assert len(model.requests) == 4
    if ids:
        assert "Replayed" not in kernel.run("%%deerflow --fresh\nGo on", "b").html
        assert asked(model) == ["Ann", "Go on"]
        assert "Answer IIIII." in kernel.run(cells["b"], "b").text
        assert "Answer IIII." in kernel.run(cells["d"], "d").text and len(model.requests) == 5


def test_the_same_question_twice_is_two_turns_in_a_batch_run(start, model):
    model.script("Done.", "First.", "Second.")
    cells = {"a": "%%deerflow\nAnn", "b": "%%deerflow\nGo on", "c": "%%deerflow\nGo on"}
    assert "Second." in run_all(start(None), cells, ids=False, attended=False)["c"].text


def test_a_new_notebook_under_a_renamed_ones_name_is_a_stranger(start, model, project):
    model.script(lambda body: "Done.")
    (old := start("Untitled.ipynb")).run("%%deerflow\nAnn", "a")
    old.path = old.path.rename(project / "named.ipynb")
    (project / "Untitled.ipynb").write_text('{"cells": [{"id": "fresh"}]}')
    new = Kernel.__new__(Kernel)
    new.run = lambda source, id=None: Kernel.run(new, source, "fresh" if id == "load" else id)
    new.__init__(project, "Untitled.ipynb")
    try:
        new.run("%%deerflow\nBob", "b")
        assert "Ann" not in everything(model.requests[-1])
    finally:
        new.close()
    old.run("%%deerflow\nCat", "c")
    assert asked(model) == ["Ann", "Cat"]
