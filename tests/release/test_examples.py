"""The manual's examples that need no kernel.

test_notebook_examples.py has the cells, and tests/packaging/test_docs.py the client's examples and the settings.
"""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from deerflow_nb.magics.cell import PARSER
from support.scripted import call, everything, python
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.cli import arguments
from deerflow_nb.cli.parsing import Parser, split
from deerflow_nb.cli.verbs import VERBS
from deerflow_nb.config import mcp

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language="python"):
    text = (DOCS / page).read_text()
    return re.findall(rf"^ *```(?:{language})\n(.*?)^ *```", text, re.DOTALL | re.MULTILINE)


def run_page(page, **names):
    for example in blocks(page):
        exec(example, names)
    return names


def test_workflows(model, configure):
    configure(models=[model.entry("scripted", pricing={"input": 1, "output": 1})])
    model.script(lambda body: '["Why?", "How?"]' if "Split into" in everything(body) else "Pumps move heat.")
    names = run_page("workflows.md")
    assert names["result"]["final"] == "Pumps move heat." and len(names["result"]["findings"]) == 2


def test_traces_then_traced_numbers_then_reports(model, capsys):
    model.script(python("print(6 * 7)"), "It is 42.")
    run = run_page("traces.md")["run"]
    run_page("traced-numbers.md", run=run)
    assert re.search(r"^42 .*42", capsys.readouterr().out, re.MULTILINE)
    assert run_page("reports.md", run=run)["report"].verified


def test_files(project, sales):
    sales[["revenue"]].to_csv("sales.csv", index=False)
    pd.DataFrame({"item": ["tea"], "cost": [3]}).to_excel("budget.xlsx", sheet_name="2024", index=False)
    names = run_page("files.md")
    assert names["sales"].revenue.equals(sales.revenue) and list(names["budget"].cost) == [3]


def test_coming_from_deerflow(model, capsys):
    Path("config.yaml").write_text("config_version: 1")
    Path("sales.csv").write_text("region,revenue\nnorth,9\n")
    model.script("North.")
    run_page("from-deerflow.md", DeerFlowClient=DeerFlowClient)
    assert capsys.readouterr().out == "North.\n" and "sales.csv" in everything(model.requests[0])


def test_your_own_tool(model):
    from langgraph.graph import MessagesState, StateGraph

    builder = StateGraph(MessagesState).add_node("sort", lambda state: {}).set_entry_point("sort")
    names = run_page("sub-agents.md", DeerFlowClient=DeerFlowClient, builder=builder, rates={"EUR": 1.25})
    model.script(call("exchange_rate", currency="EUR"), "Done.")
    names["client"].run("What is a euro worth?")
    assert "1.25" in everything(model.requests[-1])


def test_a_plan_is_approved(client, model, sales, capsys):
    model.script("1. Drop the empty rows", "Nothing was empty.")
    before, condition, after = re.split(r"# once (.*):\n", *blocks("long-runs.md"))
    exec(before, names := {"client": client, "sales": sales})
    until(lambda: eval(condition, names))
    exec(after, names)
    (run := names["run"]).wait()
    assert "Drop the empty rows" in capsys.readouterr().out
    assert (run.status, run.answer) == ("completed", "Nothing was empty.")


def test_a_skill_and_the_mcp_servers_load(client, project):
    (project / "skills/custom").mkdir(parents=True)
    (project / "skills/custom/close.md").write_text(blocks("skills.md", "markdown")[0])
    assert client.get_skill("monthly-close")
    for example in blocks("mcp.md", "json"):
        entries = json.loads(example)["mcpServers"]
        servers, problems = mcp.parse(entries, dict.fromkeys(mcp.variables_named(entries), "set"))
        assert servers.keys() == entries.keys() and not problems


def commands():
    """From blocks and from prose, less those with a part to be filled in."""
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]:
        shown = "\n".join(blocks(page, "python|bash|sh|text"))
        quoted = "\n".join(re.findall(r"`([^`\n]+)`", page.read_text())).replace("\\|", "|")
        for program, line in re.findall(
            r"(?:^ *|\| )(%?%deerflow|deerflow-nb) (\S.*?)(?: [|>] .*|  .*)?$", f"{shown}\n{quoted}", re.M
        ):
            if not re.match(r"VERB|.* \.\.\.$", line):
                yield program, line


@pytest.mark.parametrize(("program", "line"), list(dict.fromkeys(commands())))
def test_each_command_is_one_that_the_parser_takes(program, line, project):
    first, *rest = words = split(line)
    if program == "%%deerflow":
        PARSER.read(words)
    elif program == "%deerflow" or first in VERBS:
        VERBS[first].arguments(parser := Parser(first))
        parser.read(rest)
    else:
        assert arguments.read(words).question
