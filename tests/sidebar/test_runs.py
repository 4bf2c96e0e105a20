"""Following and steering runs while their kernel is busy."""

import threading

from playwright.sync_api import expect
from support.scripted import Reply, by_question, call, everything, python, tasks
from support.waiting import until

from .stage import HOSTILE, MARKS

pytestmark = MARKS

CHART = """yearly = seattle.groupby(seattle.date.dt.year)["precipitation"].sum().round()
yearly.plot.bar(figsize=(5, 2.4), rot=0, title="Precipitation by year", xlabel="", ylabel="mm")
plt.show()
yearly.to_csv("outputs/yearly.csv")
print(yearly.to_string())"""

WORKFLOW = """from deerflow_nb import Workflow, node
@node
def double(n: int):
    return {"twice": 2 * n}
Workflow([double], name="doubling").run(n=21);"""


def test_approve_a_plan_reload_mid_run_and_export(sidebar, model):
    page, top, working = sidebar.page, sidebar.top, threading.Event()
    todos = [
        {"content": "Check the data for gaps", "status": "completed"},
        {"content": "Study each year", "status": "in_progress"},
        {"content": "Chart the totals", "status": "pending"},
    ]
    scripts = {
        "Which year was wettest": ["1. Check the data for gaps\n2. Study each year\n3. Draw maps"],
        "3. Chart the totals": [
            call("write_todos", todos=todos),
            tasks("Study the years 2012 and 2013", "Study the years 2014 and 2015"),
            python(CHART, description="Total and chart each year"),
            call("write_todos", todos=[todo | {"status": "completed"} for todo in todos]),
            "**2014 was wettest**, with 1,233 mm. The driest was 2013, with 828 mm.",
        ],
        "Study the years": [Reply("No days are missing.", hold=working)],
    }
    model.script(by_question(scripts))
    sidebar.show("Ask")
    top.get_by_label("Plan first").check()
    sidebar.ask("Which year was wettest in `seattle`? Chart it.")

    top.get_by_label("Plan first").uncheck()
    page.evaluate("jupyterapp.shell.collapseLeft()")
    (tab := page.locator(".jp-SideBar .dfs-tab-waiting")).click()
    sidebar.show("Runs")
    plan = top.get_by_role("textbox", name="The plan")
    plan.fill(plan.input_value().replace("Draw maps", "Chart the totals"))
    sidebar.kernel_is("busy")
    sidebar.picture("plan")
    sidebar.button("Approve").click()
    lanes = top.get_by_role("list", name="Sub-agents").get_by_role("listitem")
    expect(lanes).to_have_count(2)
    expect(tab).to_have_count(0)
    assert "3. Chart the totals" in everything(model.requests[1])
    sidebar.picture("lanes")

    sidebar.reload()
    sidebar.show("Runs")
    expect(lanes).to_have_count(2)
    expect(top.get_by_role("list", name="To-do list")).to_contain_text("Study each year")
    expect(sidebar.row("Which year")).to_contain_text("tokens")
    sidebar.open("Which year")
    working.set()
    expect(top.locator(".dfs-answer")).to_contain_text("2014 was wettest")
    expect(top.locator(".dfs-answer img")).to_be_visible()
    expect(sidebar.cells.last.locator(".df-card")).to_contain_text("2014 was wettest")
    expect(sidebar.cells.last.locator(".jp-RenderedImage img")).to_be_visible()
    sidebar.button("Show in weather.ipynb").click()
    sidebar.picture("run")
    top.locator(".dfs-timeline summary", has_text="Total and chart each year").click()
    expect(top.locator(".dfs-timeline details[open]")).to_contain_text("yearly.plot.bar")
    with page.expect_download() as download:
        top.get_by_role("link", name="yearly.csv").click()
    assert "2014,1233" in download.value.path().read_text()
    sidebar.picture("timeline")

    count = len(sidebar.sources())
    sidebar.button("Insert code").click()
    expect(sidebar.cells).not_to_have_count(count)
    assert "yearly.plot.bar" in "".join(sidebar.sources()[count:])
    sidebar.lab.command("docmanager:save")

    sidebar.button("Export report").click()
    expect(top.locator(".dfs-success")).to_contain_text("verified by running it again")
    report = top.locator(".dfs-success code").inner_text()
    page.wait_for_function("path => jupyterapp.shell.currentWidget.context.path == path", arg=report)
    expect(page.locator(".jp-Notebook:visible")).to_contain_text("2014 was wettest")
    expect(page.locator(".jp-Notebook:visible .jp-MarkdownCell img[src^='data:']")).to_be_visible()
    sidebar.lab.ready()
    sidebar.picture("report")


def test_answer_a_question_after_a_reload_then_stop(sidebar, model):
    asking = call("ask_clarification", question="In which unit?", options=["Millimetres", "Inches"])
    model.script(asking, Reply("Converting", ending="stall"))
    sidebar.ask("Convert the rainfall")
    expect(sidebar.button("Inches")).to_be_visible()
    sidebar.picture("question")
    sidebar.reload()
    sidebar.show("Runs")
    sidebar.button("Inches").click()
    expect(sidebar.row("Convert the rainfall")).to_contain_text("Working")
    until(lambda: len(model.requests) == 2)
    sidebar.button("Stop").click()
    expect(sidebar.row("Convert the rainfall")).to_contain_text("Stopped")
    expect(sidebar.cells.last.locator(".df-card")).to_contain_text("Stopped")
    assert "Inches" in everything(model.requests[1])


def test_a_workflows_run_shows_its_nodes_and_offers_no_report(sidebar):
    sidebar.add_cell(WORKFLOW)
    sidebar.show("Runs")
    sidebar.open("doubling(n=21)")
    expect(sidebar.top.get_by_role("list", name="Nodes")).to_contain_text("double")
    expect(sidebar.top).to_contain_text("Done")
    expect(sidebar.button("Export report").or_(sidebar.button("Insert code"))).to_have_count(0)


def test_hostile_text_stays_text(sidebar, model):
    top, name = sidebar.top, "<img src=x onerror=window.broken=1> #?.html"
    model.script(
        call("write_todos", todos=[{"content": HOSTILE, "status": "in_progress"}]),
        call("ask_clarification", question=HOSTILE, options=[HOSTILE]),
        python(
            f"open({f'outputs/{name}'!r}, 'w').write({HOSTILE!r})\nprint({HOSTILE!r})", description=HOSTILE
        ),
        f"{HOSTILE} [a link](javascript:window.broken=1) ![](/user/test/api/status)",
    )
    sidebar.ask(f"Hostile {HOSTILE}")
    expect(top.get_by_role("list", name="To-do list")).to_have_text(HOSTILE)
    expect(top.locator(".dfs-question > p")).to_have_text(HOSTILE)
    sidebar.button(HOSTILE).click()
    sidebar.open("Hostile <img")
    expect(top.locator(".dfs-answer")).to_contain_text("a link")
    expect(top.locator(".dfs-asked")).to_contain_text(HOSTILE)
    top.locator(".dfs-timeline summary", has_text="python").last.click()
    expect(top.locator("details[open] .dfs-output")).to_contain_text(HOSTILE)
    assert sidebar.panel.locator("img[src=x], img[src*=status], script, [href^=javascript]").count() == 0

    with sidebar.page.expect_popup() as opened:
        top.get_by_role("link", name=name).click()
    expect(opened.value.locator("img[src=x]")).to_be_attached()
    opened.value.wait_for_load_state()
    assert not opened.value.evaluate("window.broken")
    opened.value.close()
