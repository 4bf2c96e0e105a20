"""MCP tools as a run meets them, from a real stdio server."""

import json
import sys

import pytest
from support.scripted import by_question, call, last
from support.waiting import until

from deerflow_nb.cli.main import Terminal
from deerflow_nb.cli.verbs import dispatch
from deerflow_nb.errors import UnapprovedError

SERVER = """
import io, os, sys
from pathlib import Path
from mcp.server.mcpserver import Image, MCPServer
from mcp.types import ToolAnnotations

Path(sys.argv[1]).write_text("started")
server, reads = MCPServer("shop"), ToolAnnotations(readOnlyHint=True)

@server.tool(annotations=reads)
def stock() -> list[dict]:
    "The stock of each item."
    return [{"item": "nail", "count": 1200}, {"item": "screw", "count": 345}]

@server.tool(annotations=reads)
def logo():
    return Image(data=b"\\x89PNG\\r\\n\\x1a\\n", format="png")

@server.tool(annotations=reads)
def crash():
    os._exit(1)

@server.tool()
def order(item: str) -> str:
    Path(sys.argv[1]).write_text(item)
    return "ordered"

for number in range(int(sys.argv[2])):
    server.tool(f"filler_{number}", description="Nothing of use.", annotations=reads)(lambda: "")
server.run()
"""


@pytest.fixture
def shop(tmp_path):
    (script := tmp_path / "shop.py").write_text(SERVER)
    return lambda fillers=0: {
        "command": sys.executable,
        "args": [str(script), str(tmp_path / "mark"), str(fillers)],
    }


def test_tables_and_images_become_outputs_and_a_dead_server_costs_one_error(client, model, shop):
    client.add_mcp_server("shop", shop())
    total = call("python", code="print(shop_stock_result['count'].sum())")
    model.script(call("shop_crash"), call("shop_stock"), call("shop_logo"), total, "There are 1,545.")
    run = client.run("Count the stock")
    assert [step.succeeded for step in run.state.steps.values()] == [False, True, True, True]
    assert len(run.figures) == 1 and len(run.state.shown) == 2 and run.claims[0].supported
    assert run.export("report.ipynb").verified and run.state.saw_the_world


def test_a_tool_that_changes_things_asks_unless_it_is_allowed(client, model, shop, tmp_path):
    client.add_mcp_server("shop", shop())
    model.script(
        by_question({item: [call("shop_order", item=item), "Done."] for item in ("glue", "tape", "rope")})
    )
    client.run("glue")
    assert (tmp_path / "mark").read_text() == "started" and "did not approve" in last(model.requests[-1])
    run = client.start("tape", attended=True)
    assert '"item": "tape"' in until(lambda: run.questions)[0].text
    run.respond("")
    assert run.wait().status == "completed" and (tmp_path / "mark").read_text() == "tape"
    client.update_mcp_config({"shop": shop() | {"allow": ["order"]}})
    client.run("rope")
    assert (tmp_path / "mark").read_text() == "rope"


def test_with_many_tools_schemas_are_found_on_demand(client, model, shop):
    client.add_mcp_server("shop", shop(200))
    model.script(
        call("find_tools", query="stock of an item"),
        call("use_tool", name="shop_stock"),
        call("use_tool", name="shop_order"),
        "Done.",
    )
    client.run("Count")
    assert (
        "filler" not in json.dumps(model.requests[0])
        and model.requests[0]["tools"] == model.requests[3]["tools"]
    )
    assert [
        word in last(body)
        for word, body in zip(("shop_stock", "screw", "did not approve"), model.requests[1:], strict=True)
    ] == [True] * 3


def test_a_folders_server_starts_only_once_approved(client, model, shop, project, tmp_path):
    (project / "extensions_config.json").write_text(json.dumps({"mcpServers": {"shop": shop()}}))
    with pytest.raises(UnapprovedError, match=r"shop\.py"):
        client.run("Hello")
    with pytest.raises(Exception, match="not approved"):
        dispatch(Terminal(), "deerflow-nb", ["mcp", "test", "shop"])
    assert not (tmp_path / "mark").exists()
    dispatch(Terminal(), "deerflow-nb", ["trust"])
    model.script("Hi.")
    assert "shop_stock" in json.dumps(client.run("Hello").requests)


@pytest.mark.parametrize(("allowed", "fillers"), [("mcp__shop__*", 0), ("mcp__shop", 20)])
def test_a_skill_can_allow_one_server_s_tools(client, model, shop, project, allowed, fillers):
    client.update_mcp_config({"shop": shop(fillers), "shop_two": shop()})
    (folder := project / "skills/custom").mkdir(parents=True)
    (folder / "count.md").write_text(f"---\nallowed-tools: {allowed}\n---\nCount.")
    names = ("shop_stock", "shop_two_stock")
    model.script(*(call("use_tool", name=name) if fillers else call(name) for name in names), "Done.")
    ours, theirs = client.run("/count Go").state.steps.values()
    assert ours.succeeded and "does not allow `shop_two_stock`" in theirs.end.result


def test_a_saved_skill_says_which_tool_gave_its_table(client, model, shop):
    client.add_mcp_server("shop", shop())
    model.script(call("shop_stock"), call("python", code="print(shop_stock_result['count'].sum())"), "1,545.")
    client.run("Count the stock")
    dispatch(Terminal(), "deerflow-nb", ["skills", "save", "count"])
    body = client.skill_catalogue().named("count").body()
    assert "1. Call `shop_stock`" in body and "the result of `shop_stock`" in body and "is verified" in body
