"""The manual's examples work, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
from deerflow_nb.magics.cell import PARSER
from support.scripted import everything, python

from deerflow_nb.cli.verbs import VERBS
from deerflow_nb.config.load import load_config

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_client_example_runs(model):
    model.script(
        python("by_region = sales.groupby('region').sum()"),
        "Done.",
        python("print(by_region.idxmax())"),
        "North.",
    )
    exec(blocks(ROOT / "docs/client.md", "python")[0], {})
    assert len(model.requests) == 4


def test_the_batch_and_evaluation_examples_run(model, capsys):
    model.script(lambda body: "391" if "17%" in everything(body) else "366")
    for example in blocks(ROOT / "docs/evaluation.md", "python"):
        exec(example, names := {})
    assert "['366', '366']" in capsys.readouterr().out and names["later"]["score"].all()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_examples_load_and_links_resolve(page, project, tmp_path):
    for example in blocks(page, "yaml"):
        (path := tmp_path / "example.yaml").write_text(example)
        load_config(project, path)
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_and_verb_is_in_the_manual():
    manual = (ROOT / "docs/notebook.md").read_text()
    names = [*VERBS, *(action.option_strings[0] for action in PARSER._actions[1:])]
    assert [name for name in names if not re.search(rf"`{name}[` ]", manual)] == []
