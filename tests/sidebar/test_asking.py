"""The composer, and what the sidebar adds to cells."""

import random
import re
from ast import literal_eval

import yaml
from playwright.sync_api import expect
from support.scripted import KEY, everything, python

from .stage import MARKS, NOTEBOOK

pytestmark = MARKS

DROP = """(box, [name, text]) => {
    const dataTransfer = new DataTransfer()
    dataTransfer.items.add(new File([text], name))
    box.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true, cancelable: true}))
}"""
COPY_PICTURE = """async () => {
    const picture = await new Promise(resolve => document.createElement('canvas').toBlob(resolve))
    await navigator.clipboard.write([new ClipboardItem({'image/png': picture})])
}"""


def test_a_new_user_sets_up_a_model_and_asks_with_no_notebook_open(bare, model, settings):
    page, answers = bare.page, []
    bare.lab.command("docmanager:save-all")
    bare.start()
    page.on(
        "response", note := lambda got: re.search(r"/api/(models|setup)", got.url) and answers.append(got)
    )
    model.script(lambda body: "Hello from the model.")

    page.locator(".jp-SideBar [data-id=deerflow-sidebar]").click()
    bare.panel.get_by_role("tab", name="Ask").click()
    bare.fill("Base URL", model.url)
    bare.fill("Model name", "scripted")
    bare.fill("API key", "sk-not-the-right-key")
    bare.button("Test connection").click()
    expect(bare.top.get_by_role("alert")).to_contain_text("key")
    bare.fill("API key", KEY)
    bare.button("Test connection").click()
    expect(bare.top.locator(".dfs-success")).to_be_visible()
    bare.picture("setup")
    bare.button("Save").click()
    expect(bare.top.get_by_role("combobox", name="Model")).to_have_value("scripted")
    page.remove_listener("response", note)
    assert KEY in (settings / ".env").read_text() and (settings / ".env").stat().st_mode & 0o077 == 0
    assert answers and not any(KEY in answer.text() for answer in answers)

    expect(bare.top).to_contain_text("Starts a new notebook")
    bare.picture("empty")
    bare.ask("Say hello")
    expect(bare.cells.nth(1).locator(".df-card")).to_contain_text("Hello from the model.")
    assert bare.sources()[:2] == ["%load_ext deerflow_nb", "%%deerflow\nSay hello"]
    expect(bare.row("Say hello")).to_be_visible()


def test_the_shortcut_opens_a_new_pages_panel_ready_to_type_and_paste(sidebar):
    page = sidebar.page
    sidebar.lab.command("docmanager:save-all")
    sidebar.start()
    sidebar.open_notebook()
    sidebar.cells.first.get_by_role("textbox").click()
    page.keyboard.press("Alt+Shift+D")
    expect(sidebar.question).to_be_focused()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(COPY_PICTURE)
    page.keyboard.press("Control+V")
    sidebar.button("Remove image.png").click()


def test_the_composer_completes_and_attaches(sidebar, model):
    folder, box = (sidebar.lab.folder / NOTEBOOK).parent, sidebar.question
    awkward = 'it\'s "<b>" a [1] -x $HOME.csv'
    (folder / awkward).write_text("mine")
    (folder / "data").mkdir()
    (folder / "data/stations.csv").write_text("name\nSeaTac\n")
    model.script(
        python("import glob\nprint(sorted(open(p).read() for p in glob.glob('uploads/*.csv')), cutoff)"),
        "Read them.",
    )
    before = sidebar.add_cell("cutoff = 41\nlen(In), get_ipython().execution_count")
    expect(before.locator(".jp-OutputArea-output")).to_be_visible()
    counts = literal_eval(before.locator(".jp-OutputArea-output").inner_text())

    sidebar.show("Ask")
    expect(box).to_be_focused()
    for typed, offered, key in [
        ("/cha", "charts", "Enter"),
        ("Compare seat", "DataFrame 1,461 x 6", "Tab"),
        ("with @da", "data", "Enter"),
        ("sta", "stations.csv", "Enter"),
        ("above @cut", "cutoff", "Tab"),
    ]:
        box.press_sequentially(typed)
        expect(sidebar.top.get_by_role("listbox").get_by_role("option").first).to_contain_text(offered)
        box.press(key)
    expect(box).to_have_value("/charts Compare `seattle` with `stations.csv` above `cutoff` ")
    box.evaluate(DROP, [awkward, "rain\n7\n"])
    sidebar.pick("Attach files", "large.bin", large := random.Random(0).randbytes(5 * 2**20))
    sidebar.top.get_by_role("combobox", name="Model").select_option("second")
    expect(sidebar.top.get_by_role("list", name="Attachments")).to_contain_text(awkward)
    sidebar.picture("composer")
    sidebar.button("Send").click()

    expect(sidebar.cells.last.locator(".df-card")).to_contain_text("Read them.")
    assert sidebar.sources()[-1].startswith("%%deerflow -m second -i cutoff -f data/stations.csv -f 'it'")
    assert (folder / awkward).read_text() == "mine"
    assert (folder / awkward.replace(".csv", "-2.csv")).read_text() == "rain\n7\n"
    assert (folder / "large.bin").read_bytes() == large
    assert model.requests[-1]["model"] == "second"
    assert r"['name\nSeaTac\n', 'rain\n7\n'] 41" in everything(model.requests[-1])
    after = sidebar.add_cell("len(In), get_ipython().execution_count")
    expect(after.locator(".jp-OutputArea-output")).to_have_text(str(tuple(count + 2 for count in counts)))
    sidebar.top.get_by_role("combobox", name="Model").select_option("scripted")

    sidebar.add_cell("import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)", wait=False)
    sidebar.kernel_is("busy")
    box.press_sequentially("@seat")
    expect(sidebar.top.get_by_role("option", name="seattle")).to_be_visible()
    box.press("Escape")
    expect(sidebar.top.get_by_role("listbox")).to_be_hidden()
    box.fill("")
    (folder / "go").touch()
    sidebar.kernel_is("idle")


def test_a_file_is_dragged_in_from_the_file_browser(sidebar):
    page = sidebar.page
    (sidebar.lab.folder / "notes.txt").touch()
    move = "jupyterapp.shell.add([...jupyterapp.shell.widgets('left')].find(w => w.id == 'filebrowser'), 'right')"
    page.evaluate(move)
    sidebar.lab.command("filebrowser:go-to-path", path="/")
    sidebar.show("Ask")
    page.locator(".jp-DirListing-item", has_text="notes.txt").hover()
    page.mouse.down()
    box = sidebar.question.bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 20, steps=5)
    page.mouse.up()
    sidebar.button("Remove notes.txt").click()
    expect(sidebar.top.get_by_role("list", name="Attachments")).to_be_hidden()
    page.evaluate("jupyterapp.shell.collapseRight()")


def test_a_folders_settings_wait_for_approval(sidebar, model):
    found = (sidebar.lab.folder / NOTEBOOK).with_name("deerflow.yaml")
    found.write_text(yaml.safe_dump({"models": [model.entry("cloned", api_key="none")]}))
    try:
        sidebar.show("Ask")
        expect(sidebar.top.locator(".dfs-question")).to_contain_text(model.url)
        sidebar.picture("trust")
        sidebar.button("Approve settings").click()
        expect(sidebar.top.get_by_role("combobox", name="Model")).to_contain_text("cloned")
    finally:
        found.unlink()


def test_a_failed_cell_offers_a_fix(sidebar, model):
    model.script("The column is called precipitation.")
    offer = sidebar.page.get_by_role("button", name="Fix with DeerFlow")
    expect(sidebar.add_cell("%%deerflow --no-such-option\nHello")).to_contain_text("Unknown option")
    failed = sidebar.add_cell(source := "seattle.rainfall.mean()  # ```")
    expect(failed.locator(offer)).to_be_visible()
    expect(offer).to_have_count(1)
    offer.click()

    expect(sidebar.cells.last.locator(".df-card")).to_contain_text("called precipitation")
    sidebar.picture("fix")
    sent = everything(model.requests[0])
    assert f"````python\n{source}\n````" in sent and "has no attribute 'rainfall'" in sent
    assert "\x1b" not in sent and "[0m" not in sent and "[39m" not in sent
    failed.get_by_role("textbox").fill("seattle.precipitation.mean()")
    failed.get_by_role("textbox").press("Control+Enter")
    expect(offer).to_have_count(0)


def test_tab_completes_options_and_variables_in_a_cell(sidebar):
    editor, keys = sidebar.add_cell("", run=False).get_by_role("textbox"), sidebar.page.keyboard
    editor.click()
    for typed, whole in [("%%deerflow --pl", "--plan"), ("\nDescribe seat", "seattle")]:
        keys.type(typed)
        keys.press("Tab")
        expect(
            sidebar.page.locator(".jp-Completer-item:visible").or_(editor.get_by_text(whole)).first
        ).to_be_visible()
        if sidebar.page.locator(".jp-Completer:visible").count():
            keys.press("Enter")
        expect(editor).to_contain_text(whole)
    assert sidebar.sources()[-1] == "%%deerflow --plan\nDescribe seattle"


def test_it_works_in_notebook_7(sidebar, model):
    model.script("Hello from Notebook.")
    sidebar.lab.command("docmanager:save-all")
    sidebar.page.goto(f"{sidebar.lab.url}notebooks/{NOTEBOOK}")
    sidebar.lab.ready()
    sidebar.restored()
    sidebar.page.get_by_role("menuitem", name="View").click()
    for item in ("Left Sidebar", "Show DeerFlow"):
        sidebar.page.locator(".lm-Menu-item", has_text=item).click()
    expect(sidebar.panel).to_be_visible()
    sidebar.ask("Greet me in Notebook 7")
    expect(sidebar.page.locator(".df-card", has_text="Hello from Notebook.")).to_be_visible()
    sidebar.open("Greet me")
    expect(sidebar.top.locator(".dfs-answer")).to_have_text("Hello from Notebook.")
    sidebar.picture("notebook-7", themes=False)
    sidebar.lab.command("docmanager:save")
    sidebar.start()
