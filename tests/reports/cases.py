"""Varied runs to export, and a Python without this package to run the reports in. The benchmark uses them too."""

import json
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from support.scripted import by_question, call, python, tasks

TOTALS = "totals = sales.groupby('region', observed=True)['revenue'].sum()\ntotals"
TOTAL = "print(sales['revenue'].sum())"
COSTS = "region,cost\nnorth,10\nsouth,20\neast,30\nwest,40\n"


def inputs():
    regions = pd.Categorical(["north", "south", "east", "west"] * 25)
    days = pd.date_range("2024-01-01", periods=100, tz="Europe/Paris")
    return {
        "sales": pd.DataFrame({"region": regions, "day": days, "revenue": np.arange(100) * 12.5}),
        "trips": pl.DataFrame({"city": ["Oslo", "Lima", "Oslo"], "km": [3.5, None, 8.0]}),
        "grid": np.arange(12.0).reshape(3, 4),
        "prices": pd.Series([3.0, 4.5, 4.0], pd.period_range("2024-01", periods=3, freq="M")),
        "mixed": pd.DataFrame({1: [1, "two", None], ("a", "b"): [0.5, 1.5, 2.5]}),
        "销量": pd.DataFrame({"地区": ["华北", "华南"], "件数": [120, 80]}),
    }


def with_tax(rate):
    return lambda amount: amount * (1 + rate)


def bash(command):
    return call("bash", command=command)


@dataclass
class Case:
    turns: list  # each is the lead's replies; a string is Python code
    has: str  # somewhere in the outputs of the report, once it has been run again
    lacks: tuple = ()  # nowhere in its method
    answer: str = "Done."
    helpers: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    given: dict = field(default_factory=dict)
    whole_thread: bool = False


CASES = {
    "table": Case([[TOTALS]], "15937.5"),
    "figure": Case(
        [["import matplotlib\nmatplotlib.use('Agg')\nplt.plot(sales.revenue)\nplt.show()"]],
        "image/png",
        ("Agg",),
    ),
    "error midway": Case([["sales['revenu'].sum()", TOTAL]], "61875.0", ("'revenu'",)),
    "syntax error": Case([["print(sales", TOTAL]], "61875.0", ("print(sales\n",)),
    "cell sent again": Case(
        [
            [
                "sales['k'] = sales.revenue / 1000\nprint(sales.kk.max())",
                "sales['k'] = sales.revenue / 1000\nprint(sales.k.max())",
            ]
        ],
        "1.2375",
        ("/ 1000\nUpdate", "kk"),
    ),
    "failed cell with side effects": Case(
        [["sales['revenue'] *= 2\nsales['nope']", TOTAL]], "123750.0", ("nope",)
    ),
    "failed twice with side effects": Case(
        [["sales['revenue'] *= 2\nsales['nope']", f"sales['revenue'] *= 2\n{TOTAL}"]], "247500.0", ("nope",)
    ),
    "loop that fails partway": Case(
        [["print('dead end')", "seen = []\nfor n in (4, 2, 0):\n    seen.append(8 // n)", "print(seen)"]],
        "[2, 4]",
        ("dead end",),
    ),
    "dead ends": Case(
        [["sales.head()", "guess = sales.revenue.median()\nprint(guess)", bash("ls"), TOTALS]],
        "15937.5",
        ("head", "guess", "%%bash"),
    ),
    "mutation in place": Case([["sales.drop(index=range(50), inplace=True)", TOTAL]], "46562.5"),
    "aliasing": Case(
        [["same = sales", "print(np.random.rand())", "same.loc[0, 'revenue'] = 125", TOTAL]],
        "62000.0",
        ("rand",),
    ),
    "array view": Case([["row = grid[0]", "row[:] = 100", "print(grid.sum())"]], "460.0"),
    "effect that the text does not show": Case(
        [["sales.sample(3)", "exec(\"sales['revenue'] += 1\")", TOTAL]], "61975.0", ("sample",)
    ),
    "function that changes its argument": Case(
        [["def halve(frame):\n    frame['revenue'] /= 2", "halve(sales)", TOTAL]], "30937.5"
    ),
    "functions that call functions": Case(
        [
            [
                "rate = 3",
                "def inner(x):\n    return x * rate",
                "def outer(x):\n    return inner(x) + 1",
                "print(outer(111))",
            ]
        ],
        "334",
    ),
    "class": Case([["class Box:\n    size = 4321", "box = Box()", "print(box.size)"]], "4321"),
    "seeded randomness": Case(
        [["rng = np.random.default_rng(1)", "first = rng.random()", "print(round(rng.random(), 4))"]],
        "0.9505",
    ),
    "import in a dead end": Case(
        [["import statistics as st\nprint('dead end')", "print(st.median(sales.revenue))"]],
        "618.75",
        ("dead end",),
    ),
    "crash": Case([["import os\nos._exit(3)", TOTAL]], "61875.0", ("_exit",)),
    "magics": Case([["%matplotlib inline\n!echo from a shell\nprint(6 * 7)"]], "from a shell"),
    "shell steps": Case(
        [
            [
                "sales.to_csv('workspace/s.csv')",
                bash("grep -c north workspace/s.csv > workspace/n"),
                "print('n', open('workspace/n').read())",
            ]
        ],
        "n 25",
    ),
    "shell step that fails": Case(
        [[bash("echo kept > workspace/a; exit 3"), "print(open('workspace/a').read())"]], "kept"
    ),
    "written and edited script": Case(
        [
            [
                call("write_file", path="helper.py", content='RATE = 11  # it\'s "big"\n'),
                call("str_replace", path="helper.py", old_str="11", new_str="7777"),
                "import helper\nprint(helper.RATE)",
            ]
        ],
        "7777",
    ),
    "attached file": Case(
        [["import os\nprint(os.listdir('uploads'))\npd.read_csv('uploads/costs.csv').cost.sum()"]],
        "['costs.csv']",
        files={"costs.csv": COSTS},
    ),
    "attached folder": Case(
        [[bash("cat uploads/raw/*.txt | wc -w")]],
        "5",
        files={"raw/a b.txt": "one two\n", "raw/c.txt": "3 4 5\n"},
    ),
    "deliverables": Case(
        [[TOTALS, "totals.to_csv('outputs/totals.csv')", "totals.to_excel('outputs/totals.xlsx')"]], "15937.5"
    ),
    "function and settings sent with -i": Case(
        [["print(taxed(settings['base']))"]],
        "1250.0",
        given={"taxed": with_tax(0.25), "settings": {"base": 1000}},
    ),
    "polars": Case(
        [["import polars as pl\ntrips.group_by('city').agg(pl.col('km').sum()).sort('city')"]], "11.5"
    ),
    "array": Case([["means = grid.mean(axis=0)\nmeans"]], "4., 5., 6., 7.", answer="See `means`."),
    "series of periods": Case([["prices.diff()"]], "2024-03"),
    "frame that parquet cannot hold": Case([["print(mixed[1].tolist())"]], "[1, 'two', None]"),
    "Chinese names": Case([["合计 = 销量['件数'].sum()\nprint('合计', 合计)"]], "合计 200"),
    "plain values returned": Case(
        [["facts = {'rows': len(sales)}", "print('stored')"]], "stored", answer="See `facts`."
    ),
    "plotly": Case([["import plotly.express as px\npx.bar(sales, x='region', y='revenue')"]], "plotly"),
    "altair": Case(
        [["import altair as alt\nalt.Chart(sales[['revenue']]).mark_tick().encode(x='revenue')"]], "vega"
    ),
    "sub-agents with clashing names": Case(
        [
            [
                "result = 1000",
                tasks("Low end", "High end"),
                "print(result, sorted([result_2, result_3]), len(sales))",
            ]
        ],
        "1000 [12.5, 1237.5] 100",
        helpers={
            "Low end": [python("sales = sales[1:]\nresult = float(sales.revenue.min())"), "See `result`."],
            "High end": [python("result = float(sales.revenue.max())"), "See `result`."],
        },
    ),
    "sub-agent that leaves a file": Case(
        [[tasks("Save it"), "print(len(pd.read_csv('workspace/all.csv')), 'rows')"]],
        "100 rows",
        helpers={"Save it": [python("1 / 0"), python("sales.to_csv('workspace/all.csv')"), "Saved."]},
    ),
    "follow-up": Case(
        [["print('aside')", TOTALS], ["print(totals.idxmax())"]],
        "west",
        ("aside", "totals.parquet"),
        "See `totals`.",
    ),
    "thread in which a turn overwrites an input": Case(
        [[f"sales = sales.head(3)\n{TOTAL}"], [TOTAL]], "61875.0", whole_thread=True
    ),
}


def perform(case, client, model):
    """Its runs, asked as a notebook would: what one turn returns is there for the next."""
    namespace, runs = inputs(), []
    for name, text in case.files.items():
        (path := client.folder / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
    files = {client.folder / Path(name).parts[0] for name in case.files}
    for number, replies in enumerate(case.turns):
        question = f"Question {'ABC'[number]}"
        script = [python(reply) if isinstance(reply, str) else reply for reply in replies]
        model.script(by_question({question: [*script, case.answer], **case.helpers}))
        thread = runs[0].thread_id if runs else None
        runs.append(client.run(question, case.given, files=files, thread_id=thread, namespace=namespace))
        assert runs[-1].status == "completed", runs[-1].error
        namespace |= runs[-1].variables
    return runs if case.whole_thread else runs[-1:]


def python_without_us(folder):
    """A virtual environment with links to every installed package but this one."""
    venv.create(folder, symlinks=True)
    target = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "deerflow" not in entry.name and entry.name != "__pycache__":
            (target / entry.name).symlink_to(entry)
    return folder / "bin" / Path(sys.executable).name


_RUN = """
import importlib.util, sys, nbclient, nbformat
assert not importlib.util.find_spec("deerflow_nb")
book = nbformat.read(sys.argv[1], 4)
nbclient.execute(book)
print(nbformat.writes(book))
"""


def run_plainly(interpreter, report):
    """The code cells of the report, after nbclient has run it with no key and no settings."""
    environment = {"PATH": f"{interpreter.parent}:/usr/bin:/bin", "HOME": str(interpreter.parent.parent)}
    done = subprocess.run(
        [interpreter, "-c", _RUN, report.name],
        cwd=report.parent,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return code_cells(done.stdout)


def code_cells(text):
    return [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]


def printed(cells):
    return "".join(
        "".join(out["text"]) for cell in cells for out in cell["outputs"] if out.get("name") == "stdout"
    )


def check(case, report, interpreter):
    assert report.verified, report.differences
    text = report.path.read_text()
    written, again = code_cells(text), run_plainly(interpreter, report.path)
    method = json.loads(text)["cells"][3:]
    source = "\n".join("".join(cell["source"]) for cell in method)
    assert not [word for word in (*case.lacks, "deerflow") if word in source], source
    assert case.has in json.dumps([cell["outputs"] for cell in again], ensure_ascii=False)
    assert printed(again).split() == printed(written).split()
