"""The card in real JupyterLab. Set SCREENSHOTS to a folder to keep pictures of it."""

import json
import os
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.lab import jupyterlab
from support.scripted import Reply, by_question, call, everything, python, tasks

SETUP = "%load_ext deerflow_nb\nfrom vega_datasets import local_data\nseattle = local_data.seattle_weather()"
MONTHLY = """monthly = seattle.groupby(seattle.date.dt.month)["precipitation"].mean().round(2)
monthly.plot.bar(figsize=(7, 2.4), rot=0, title="Mean daily precipitation", xlabel="Month", ylabel="mm")
plt.show()
print(monthly.to_string())"""

expect.set_options(timeout=60_000)


@pytest.fixture
def lab(model, project, tmp_path):
    with jupyterlab(project, tmp_path) as opened:
        yield opened


def picture(lab, name, locator):
    if folder := os.environ.get("SCREENSHOTS"):
        for theme in ("Dark", "Light"):
            lab.theme(theme)
            locator.screenshot(path=Path(folder, f"{name}-{theme.lower()}.png"))


def test_a_run_streams_ends_static_and_survives_reopening(lab, model, project):
    writing = threading.Event()
    answer = "**November is wettest**, at 5.35 mm a day. Not 9.99, $0 or $1. By $\\bar{x}$, see `monthly`."
    model.script(python(MONTHLY, description="Average by month"), Reply(answer, hold=writing), answer)
    lab.create("weather.ipynb", SETUP, "%%deerflow\nWhich month is wettest in `seattle`? Chart it.")
    lab.run(0)
    cell = lab.run(1, wait=False)
    expect(cell.locator(".df-live")).to_contain_text("November is wettest")
    expect(cell.locator(".df-live")).to_contain_text("Average by month")
    expect(cell.get_by_role("button", name="Stop")).to_be_visible()
    picture(lab, "live", cell)
    writing.set()

    expect(cell.locator(".df-card")).to_contain_text("Done")
    expect(cell.locator(".df-live")).to_have_count(0)
    expect(cell.locator("mark.df-untraced").first).to_contain_text("9.99")
    expect(cell.locator(".df-answer mjx-container")).to_have_count(1)
    expect(cell.locator(".jp-RenderedImage img")).to_be_visible()
    assert not cell.locator("pre.df-code").evaluate("code => code.checkVisibility()")
    picture(lab, "done", cell)
    cell.locator("a.df-traced", has_text="5.35").click()
    assert cell.locator("pre.df-code").evaluate("code => code.checkVisibility()")

    lab.command("docmanager:save")
    assert "widget-view" not in json.dumps(json.loads((project / "weather.ipynb").read_text())["cells"])
    lab.open("weather.ipynb")
    expect(lab.cell(1)).to_contain_text("November is wettest")
    expect(lab.cell(1).locator(".jp-RenderedImage img")).to_be_visible()


def test_plan_lanes_stop_and_background(lab, model):
    lanes, later = threading.Event(), threading.Event()
    years = [f"Study the year {year}" for year in range(2012, 2016)]
    todos = [
        {"content": "Study each year", "status": "in_progress"},
        {"content": "Compare them", "status": "pending"},
    ]
    model.script(
        by_question(
            {
                "Compare the years": ["1. Study each year\n2. Draw maps"],
                "Compare them": [call("write_todos", todos=todos), tasks(*years), "They are much alike."],
                "Study the year": [python("print(len(seattle))"), Reply("Reading the rainfall", hold=lanes)],
                "Think forever": [Reply("Hmm, well", ending="stall")],
                "Take your time": [
                    Reply(calls=[("python", {"code": "n = len(seattle)"})], hold=later),
                    "See `n`.",
                ],
            }
        )
    )
    cells = ["%%deerflow --plan\nCompare the years in `seattle`", "%%deerflow\nThink forever"]
    lab.create(
        "team.ipynb", SETUP, *cells, "%%deerflow --background\nTake your time", "print('free')", "print(n)"
    )
    lab.run(0)

    cell = lab.run(1, wait=False)
    cell.locator(".df-live textarea").fill("1. Study each year\n2. ")
    cell.locator(".df-live textarea").press_sequentially("Compare them", delay=20)
    picture(lab, "plan", cell)
    cell.get_by_role("button", name="Approve").click()
    expect(cell.locator(".df-lane", has_text="Reading the rainfall")).to_have_count(4)
    assert "2. Compare them" in everything(model.requests[1])
    picture(lab, "lanes", cell)
    lanes.set()
    expect(cell.locator(".df-card")).to_contain_text("They are much alike.")

    cell = lab.run(2, wait=False)
    expect(cell.locator(".df-live")).to_contain_text("Hmm, well")
    cell.get_by_role("button", name="Stop").click()
    expect(cell.locator(".df-card")).to_contain_text("Stopped")

    cell = lab.run(3)
    expect(lab.run(4).locator(".jp-OutputArea")).to_contain_text("free")
    expect(cell.locator(".df-live")).to_contain_text("Working")
    later.set()
    expect(cell.locator(".df-card")).to_contain_text("Done")
    expect(lab.run(5).locator(".jp-OutputArea")).to_contain_text("1461")
