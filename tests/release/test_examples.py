"""The manual's examples that need no kernel. tests/packaging/test_docs.py has the client's and the settings."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.scripted import call, everything, python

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


def test_a_skill_and_the_mcp_servers_load(client, project):
    (project / "skills/custom").mkdir(parents=True)
    (project / "skills/custom/close.md").write_text(blocks("skills.md", "markdown")[0])
    assert client.get_skill("monthly-close")
    for example in blocks("mcp.md", "json"):
        entries = json.loads(example)["mcpServers"]
        servers, problems = mcp.parse(entries, dict.fromkeys(mcp.variables_named(entries), "set"))
        assert servers.keys() == entries.keys() and not problems


def commands():
    for page in sorted(DOCS.glob("*.md")):
        for example in blocks(page.name, "python|bash|sh|text"):
            yield from re.findall(
                r"(?:^ *|\| )(?:%deerflow|deerflow-nb) (\S.*?)(?: [|>] .*|  .*)?$", example, re.M
            )


@pytest.mark.parametrize("line", list(commands()))
def test_each_command_is_one_that_the_parser_takes(line, project):
    first, *rest = words = split(line)
    if first in VERBS:
        VERBS[first].arguments(parser := Parser(first))
        parser.read(rest)
    else:
        assert arguments.read(words).question
