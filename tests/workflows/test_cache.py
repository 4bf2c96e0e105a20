"""The cache is used when nothing changed, and never hides an edit."""

import importlib
import subprocess
import sys
import threading

import pandas as pd
import pytest
from support.scripted import KEY

from deerflow_nb import DeerFlowClient, Workflow, node

pytestmark = pytest.mark.usefixtures("project")

NOTEBOOK = """
import dataclasses, enum, functools, re, threading
import pandas as pd
import pydantic
from deerflow_nb import node

PROMPT = "Be brief about {}"
RATES = {"tax": [0.2], "kinds": {"a", "b"}}
TABLE = pd.DataFrame({"x": [1, 2]})
PATTERN = re.compile("a+")
LOCK = threading.Lock()
UNUSED = 1

class Mood(enum.Enum):
    GLAD = "glad"

class Point(pydantic.BaseModel):
    x: int = pydantic.Field(description="across")

@dataclasses.dataclass(frozen=True)
class Line:
    points: list[Point]
    mood: Mood = Mood.GLAD
    def length(self):
        return len(self.points) + 0

class Tool:
    def __init__(self, size):
        self.size = size

TOOL = Tool(3)

@functools.cache
def deepest(n=1):
    return n if n < 2 else deepest(n - 1)

def helper(text):
    return [PROMPT.format(text) for _ in range(deepest())]

def make(offset):
    return lambda: offset

shifted = make(10)

@node(cache=True)
def step(text):
    with LOCK, open("prompt.txt") as file:
        import own_helpers
        used = helper(text), RATES, TABLE.x.sum(), PATTERN.pattern, TOOL.size, shifted(), own_helpers.size()
        return {"line": Line([Point(x=1)]), "table": TABLE, "read": file.read() + str(len(used))}
"""


@pytest.fixture
def notebook(project, monkeypatch):
    (project / "prompt.txt").write_text("One")
    (project / "own_helpers.py").write_text("def size():\n    return 1\n")
    monkeypatch.syspath_prepend(project)

    def run(source=NOTEBOOK, **options):
        exec(source, space := {"__name__": "__main__"})
        result = Workflow([space["step"]], **options).run(text="x")
        assert result["line"] == space["Line"]([space["Point"](x=1)]) and result["table"].equals(
            space["TABLE"]
        )
        return result.run.trace.status[0]

    yield run
    sys.modules.pop("own_helpers", None)


def test_every_edit_that_a_node_could_see_is_a_miss(notebook, project):
    assert [notebook(), notebook(), notebook(cache=False)] == ["completed", "cached", "completed"]
    assert notebook("\n\n# A comment\n" + NOTEBOOK.replace("UNUSED = 1", "UNUSED = 2")) == "cached"
    edits = [
        *(("Be brief", "Be long"), ("[0.2]", "[0.3]"), ('"b"}', '"c"}'), ("[1, 2]", "[1, 3]"), ("a+", "a*")),
        *(('"glad"', '"happy"'), ("across", "along"), ("+ 0", "+ 1"), ("Tool(3)", "Tool(4)"), ("n=1", "n=0")),
        *(("n < 2", "n < 3"), ("make(10)", "make(11)"), ("len(used)", "used[1]")),
    ]
    assert [edit for edit in edits if notebook(NOTEBOOK.replace(*edit)) == "cached"] == []
    (project / "prompt.txt").write_text("Two")
    assert [notebook(), notebook()] == ["completed", "cached"]
    (project / "own_helpers.py").write_text("def size():\n    return 22\n")
    importlib.reload(sys.modules["own_helpers"])
    assert notebook() == "completed"


def test_it_lasts_from_one_process_to_the_next(notebook):
    script = NOTEBOOK + "from deerflow_nb import Workflow\nprint(Workflow([step]).fingerprint())"
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    exec(NOTEBOOK, space := {"__name__": "__main__"})
    assert printed.strip() == Workflow([space["step"]]).fingerprint()


def status(step, **inputs):
    return list(Workflow([step]).run(**inputs).run.trace.status)


def total(table):
    return {"total": table.revenue.sum()}


def test_inputs_the_model_and_age_count(model, sales):
    step, store = node(total, cache="1h"), DeerFlowClient().store
    assert status(step, table=sales) + status(step, table=sales.copy()) == ["completed", "cached"]
    sales.loc[50, "revenue"] = 1.0
    assert status(step, table=sales) + status(node(step, model="other"), table=sales) == ["completed"] * 2
    store.database.execute("UPDATE node_cache SET stored = stored - 1800")
    assert status(step, table=sales) + status(node(step, cache="10min"), table=sales) == [
        "cached",
        "completed",
    ]
    for (blob,) in store.database.execute("SELECT blob FROM node_cache"):
        store.blobs.path(blob).unlink(missing_ok=True)
    assert status(step, table=sales) == ["completed"]


def test_a_map_is_cached_by_item_and_a_failure_is_not():
    flow = Workflow([node(lambda n: 6 // n, name="share", over="numbers", outputs="shares", cache=True)])
    flow.with_options(raises=False).run(numbers=[1, 2, 0])
    result = flow.run(numbers=[2, 3, 1])
    assert list(result.run.trace.sort_values("item").status[:3]) == ["cached", "completed", "cached"]
    assert result["shares"] == [3, 2, 6]


@pytest.mark.parametrize(
    "value", [threading.Lock(), ValueError("an object"), KEY], ids=["lock", "object", "key"]
)
def test_what_cannot_be_kept_safely_runs_uncached_and_says_so(model, tmp_path, value):
    flow = Workflow([node(lambda given: given, name="echo", outputs="same", cache=True)])
    flow.run(given=value)
    result = flow.run(given=value)
    assert result["same"] is value and "is not cached" in result.run.state.notes[0].text
    assert not any(
        KEY.encode() in path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()
    )


def test_a_path_from_the_home_folder_stands_for_its_file(model, project, monkeypatch):
    monkeypatch.setenv("HOME", str(project))

    @node(cache=True)
    def read(path):
        return {"total": int(pd.read_csv(path)["a"].sum())}

    for total in (1, 2):
        (project / "data.csv").write_text(f"a\n{total}\n")
        assert Workflow([read]).run(path="~/data.csv")["total"] == total
