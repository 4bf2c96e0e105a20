"""Threads, projects, capabilities and schedules."""

import io
import shlex
import sys
import zipfile

import yaml
from playwright.sync_api import expect
from support.scripted import call, everything

from .stage import HOSTILE, MARKS, NOTEBOOK

pytestmark = MARKS


def test_threads_are_searched_renamed_archived_restored_and_deleted(sidebar):
    top = sidebar.top
    for number in range(55):
        sidebar.api("POST", "threads", title=f"Survey of district {number}")
    sidebar.show("Threads")
    rows = top.get_by_role("list", name="Threads").get_by_role("listitem")
    expect(rows).to_have_count(50)
    sidebar.picture("threads")
    sidebar.button("Show more").click()
    expect(sidebar.row("Survey of district 0")).to_be_visible()

    top.get_by_role("searchbox").fill("district 42")
    expect(rows).to_have_count(1)
    sidebar.use_tool("district 42", "Rename")
    sidebar.answer_dialog("Rename", f"district 42 {HOSTILE}")
    expect(rows).to_contain_text(HOSTILE)
    sidebar.use_tool("district 42", "Archive")
    expect(top).to_contain_text("No thread matches")
    top.get_by_label("Archived").check()
    sidebar.use_tool("district 42", "Restore")
    expect(rows).to_have_count(0)
    top.get_by_label("Archived").uncheck()

    sidebar.use_tool("district 42", "Delete")
    expect(sidebar.page.locator(".jp-Dialog")).to_contain_text(HOSTILE)
    sidebar.answer_dialog("Cancel")
    sidebar.open("district 42")
    expect(top).to_contain_text("This thread has no runs")
    sidebar.button("Delete").click()
    sidebar.answer_dialog("Delete")
    expect(top).to_contain_text("No thread matches")
    assert sidebar.api("GET", "threads?query=onerror district")["threads"] == []
    top.get_by_role("searchbox").fill("")


def test_a_run_uses_its_projects_instructions_and_shelf(sidebar, model):
    top = sidebar.top
    sidebar.show("Threads")
    sidebar.button("New project").click()
    sidebar.answer_dialog("Create", "Climate review")
    sidebar.fill("Standing instructions", "Give rainfall in millimetres.")
    sidebar.button("Save").click()
    expect(sidebar.button("Save")).to_be_hidden()
    sidebar.pick("Add documents", "table.parquet", b"PAR1")
    expect(top.get_by_role("alert")).to_contain_text("A shelf takes")
    sidebar.expect_refusal("projects")
    sidebar.pick("Add documents", "gauges.md", b"# Gauges\n\nThe airport gauge was replaced in March 2013.\n")
    expect(sidebar.row("gauges.md")).to_be_visible()
    sidebar.button("Add weather.ipynb").click()
    expect(top.get_by_role("list", name="Notebooks")).to_contain_text("study/weather.ipynb")
    sidebar.picture("project")

    cited = 'In [March 2013](shelf/gauges.md "The airport gauge was replaced in March 2013").'
    model.script(call("search_sources", query="gauge replaced"), cited)
    sidebar.ask("When was the gauge replaced?")
    sidebar.open("When was the gauge")
    expect(top.locator(".dfs-answer")).to_contain_text("March 2013")
    expect(top.get_by_role("list", name="Sources")).to_contain_text("gauges.md")
    assert "Give rainfall in millimetres." in everything(model.requests[0])
    assert "airport gauge was replaced" in everything(model.requests[1])

    sidebar.show("Threads")
    sidebar.open("Climate review")
    sidebar.use_tool("gauges.md", "Remove")
    sidebar.answer_dialog("Remove")
    expect(top.get_by_role("list", name="Documents").get_by_role("listitem")).to_have_count(0)
    sidebar.use_tool("study/weather.ipynb", "Take out of the project")
    expect(sidebar.button("Add weather.ipynb")).to_be_visible()
    sidebar.button("Delete project").click()
    expect(sidebar.page.locator(".jp-Dialog")).to_contain_text("instructions, shelf and memory")
    sidebar.answer_dialog("Delete")
    expect(top.get_by_role("list", name="Projects")).not_to_contain_text("Climate review")


def test_skills_memory_and_models(sidebar):
    top = sidebar.top
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        text = f"---\nname: house-style\ndescription: Charts in our colours\n---\nUse teal. {HOSTILE}\n"
        packed.writestr("house-style/SKILL.md", text)
    sidebar.show("Capabilities")
    sidebar.pick("Import a skill", "house-style.skill", archive.getvalue())
    expect(top.get_by_role("list", name="Custom skills")).to_contain_text("Charts in our colours")
    expect(top.get_by_role("list", name="Built in skills")).not_to_contain_text("house-style")
    sidebar.open("house-style")
    expect(top).to_contain_text(f"Use teal. {HOSTILE}")
    sidebar.picture("skill")
    sidebar.button("Back").click()
    expect(sidebar.row("house-style").locator(".dfs-row-main")).to_be_focused()
    top.get_by_role("switch", name="Use house-style").click()
    expect(top.get_by_role("switch", name="Use house-style")).not_to_be_checked()
    assert not sidebar.api("GET", "skills/house-style")["enabled"]

    sidebar.button("Add a memory").click()
    sidebar.fill("Remember that", "I report in inches")
    sidebar.button("Save").click()
    sidebar.use_tool("I report in inches", "Edit")
    top.get_by_role("textbox", name="Remember that").fill("I report in millimetres")
    sidebar.button("Save").click()
    expect(sidebar.button("Save")).to_be_hidden()
    assert [fact["content"] for fact in sidebar.api("GET", "memory")["facts"]] == ["I report in millimetres"]
    sidebar.picture("capabilities")
    sidebar.use_tool("I report in millimetres", "Forget")
    sidebar.answer_dialog("Forget")
    expect(top).to_contain_text("Nothing is remembered yet")

    for only_here in (True, False):
        sidebar.api(
            "POST", f"memory/facts?notebook={NOTEBOOK}", content=f"Fact {only_here}", project_only=only_here
        )
    sidebar.show("Runs")
    sidebar.show("Capabilities")
    expect(top.get_by_role("list", name="Memories").get_by_role("listitem")).to_have_count(2)
    sidebar.button("Forget everything").click()
    sidebar.answer_dialog("Forget")
    expect(top).to_contain_text("Nothing is remembered yet")

    sidebar.use_tool("second", "Make default")
    expect(sidebar.row("second")).to_contain_text("Default")

    sidebar.panel.get_by_role("tab", name="Capabilities").press("ArrowRight")
    expect(sidebar.panel.get_by_role("tab", name="Ask", selected=True)).to_be_focused()
    expect(top.get_by_role("combobox", name="Model")).to_have_value("second")


def test_an_mcp_server_is_added_tested_switched_and_removed(sidebar, settings):
    top, command = sidebar.top, shlex.join([sys.executable, "-m", "mcp_server_time"])
    with (settings / "deerflow.yaml").open("a") as file:
        file.write(yaml.safe_dump({"server": {"mcp_commands": [command]}}))
    sidebar.show("Capabilities")
    sidebar.button("Add an MCP server").click()
    sidebar.fill("Name", "clock")
    top.get_by_label("Connection").select_option("stdio")
    sidebar.fill("Command", "true")
    sidebar.button("Add").click()
    expect(top.get_by_role("alert")).to_contain_text("mcp_commands")
    sidebar.expect_refusal("mcp")
    sidebar.fill("Command", command)
    sidebar.button("Add").click()
    sidebar.use_tool("clock", "Test")
    expect(top.get_by_role("list", name="Tools of clock")).to_contain_text("get_current_time")
    top.get_by_role("switch", name="Use clock").click()
    expect(top.get_by_role("switch", name="Use clock")).not_to_be_checked()
    sidebar.picture("mcp")
    sidebar.use_tool("clock", "Remove")
    sidebar.answer_dialog("Remove")
    expect(top.get_by_role("switch", name="Use clock")).to_have_count(0)


def test_a_schedule_is_previewed_made_paused_run_and_deleted(sidebar, model):
    top = sidebar.top
    model.script("Nothing has changed this week.")
    sidebar.show("Schedules")
    expect(top).to_contain_text("No schedules yet")
    sidebar.button("New schedule").click()
    sidebar.fill("Name", "Yearly rainfall")
    top.get_by_role("textbox", name="Question").fill("Summarise the rainfall.")
    top.get_by_label("Time zone").select_option("Asia/Tokyo")
    times = top.get_by_role("list", name="Next times").get_by_role("listitem")
    expect(times.first).to_contain_text("Mon")
    top.get_by_label("Repeat").select_option("cron")
    sidebar.fill("Cron expression", "30 7 29 2 *")
    expect(times).to_contain_text(["Feb 29"] * 5)
    expect(times.first).to_contain_text("07:30")
    assert sidebar.api("GET", "schedules")["schedules"] == []
    sidebar.picture("new-schedule")
    sidebar.button("Create").click()

    expect(top).to_contain_text("It has not run yet")
    expect(top).to_contain_text("1,000,000 tokens")
    top.get_by_role("switch").click()
    expect(top).to_contain_text("Paused")
    top.get_by_role("switch").click()
    expect(top).to_contain_text("Next ")
    sidebar.button("Run now").click()
    expect(top.get_by_role("list", name="History")).to_contain_text("Done")
    sidebar.picture("schedule")
    sidebar.button("Open report").click()
    expect(sidebar.page.locator(".jp-Notebook:visible")).to_contain_text("Nothing has changed this week.")
    sidebar.lab.ready()
    sidebar.button("Back").click()
    expect(sidebar.row("Yearly rainfall")).to_contain_text("Feb 29")
    sidebar.picture("schedules")
    sidebar.open("Yearly rainfall")
    sidebar.button("Delete schedule").click()
    sidebar.answer_dialog("Delete")
    expect(top).to_contain_text("No schedules yet")
