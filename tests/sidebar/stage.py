"""The wheel, installed in an environment of its own, and the sidebar as a user meets it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect
from support.lab import jupyterlab

ROOT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv"]
NOTEBOOK = "study/weather.ipynb"
SETUP = "%load_ext deerflow_nb\nfrom vega_datasets import local_data\nseattle = local_data.seattle_weather()"
HOSTILE = '<img src=x onerror="window.broken=1"><script>window.broken=1</script>'
JUPYTERS_OWN = (
    # JupyterLab shows any Markdown cell's picture once before it has resolved the address.
    r"^Failed to load resource.* attachment:",
    # Notebook 7 trips over its settings as they load, with this extension off too.
    r"\(reading 'schema'\).*/static/notebook/",
    # Any ipywidgets box does this if it is closed while still being drawn, as a very quick run's card is.
    r"(\(reading 'processLuminoMessage'\)|Could not add child view to box).*/jupyterlab-manager/",
)

# One worker runs them all (`--dist loadgroup`), and the first test's time includes the install.
MARKS = [pytest.mark.xdist_group("sidebar"), pytest.mark.timeout(600)]

expect.set_options(timeout=120_000)  # an export starts two sandboxes


def install_wheel(scratch):
    source, environment = scratch / "source", scratch / "environment"
    for name in ("deerflow_nb", "magics", "skills", "sidebar/bundle", "jupyter-config"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*UV, "build", "-q", "--wheel", "--python", sys.executable, source], check=True)
    [wheel] = (source / "dist").glob("*.whl")
    subprocess.run([*UV, "venv", "-q", "--python", sys.executable, environment], check=True)
    wanted = [f"{wheel}[lab,mcp]", "notebook>=7"]
    subprocess.run([*UV, "pip", "install", "-q", "--python", environment, *wanted], check=True)
    return environment / "bin/python"


@contextmanager
def installed_lab(scratch):
    """Under a base URL, as on JupyterHub, and with no model set up."""
    python = install_wheel(scratch)
    (root := scratch / "root").mkdir()
    (page_config := scratch / "jupyter-config/labconfig/page_config.json").parent.mkdir(parents=True)
    page_config.write_text('{"exposeAppInBrowser": true}')  # in Notebook 7 too
    foreign = ("OPENAI_", "DEERFLOW_", "JPY_", "KUBERNETES_", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)} | {
        "DEERFLOW_HOME": str(scratch / "home"),
        "XDG_CONFIG_HOME": str(scratch / "config"),
        "IPYTHONDIR": str(scratch / "ipython"),
        "DOCKER_HOST": f"unix://{scratch}/no.sock",
        "KUBECONFIG": str(scratch / "no-cluster"),
    }
    with jupyterlab(root, scratch, python, environment, base_url="/user/test/") as lab:
        lab.page.set_viewport_size({"width": 1280, "height": 860})
        yield lab


class Sidebar:
    def __init__(self, lab):
        self.lab, self.page, self.errors = lab, lab.page, []
        self.panel = self.page.locator("#deerflow-sidebar")
        self.top = self.panel.locator(".dfs-page:visible")
        self.question = self.top.get_by_role("combobox", name="Question")
        self.cells = self.page.locator(".jp-Notebook:visible .jp-Cell")
        self.page.on("pageerror", lambda error: self._note(f"{error} {error.stack}"))
        self.page.on(
            "console", lambda said: said.type == "error" and self._note(f"{said.text} {said.location['url']}")
        )

    def _note(self, error):
        if not any(re.search(pattern, error, re.DOTALL) for pattern in JUPYTERS_OWN):
            self.errors.append(error)

    def expect_refusal(self, route):
        """The browser logs every refused request as an error."""
        [refusal] = [error for error in self.errors if "status of 4" in error and f"/api/{route}" in error]
        self.errors.remove(refusal)

    def api(self, method, route, **body):
        headers = {"Authorization": f"token {self.lab.token}"}
        url = f"{self.lab.url}deerflow/api/{route}"
        response = self.page.request.fetch(url, method=method, headers=headers, data=body or None)
        assert response.ok, response.text()
        return response.json() if response.body() else None

    def start(self):
        self.page.goto(f"{self.lab.url}lab?reset&token={self.lab.token}")
        self.restored()

    def restored(self):
        self.page.wait_for_function("!!window.jupyterapp")
        self.page.evaluate("jupyterapp.restored")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def reload(self):
        """In the middle of a run."""
        self.lab.command("docmanager:save")
        self.page.reload()
        self.restored()
        expect(self.cells.last.locator(".df-live")).to_be_attached()

    def open_notebook(self):
        """The tests share it, and its kernel."""
        if new := not (path := self.lab.folder / NOTEBOOK).exists():
            path.parent.mkdir(exist_ok=True)
            kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
            cells = [nbformat.v4.new_code_cell(SETUP)]
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), path)
        self.lab.command("docmanager:open", path=NOTEBOOK)
        self.page.wait_for_function(f"jupyterapp.shell.currentWidget?.context?.path == '{NOTEBOOK}'")
        self.lab.ready()
        if new:
            self.lab.run(0)

    def add_cell(self, source, run=True, wait=True):
        index = self.page.evaluate(
            """source => {
                const notebook = jupyterapp.shell.currentWidget.content
                notebook.model.sharedModel.addCell({cell_type: 'code', source, metadata: {trusted: true}})
                return notebook.activeCellIndex = notebook.widgets.length - 1
            }""",
            source,
        )
        if run:
            self.lab.run(index, wait)
        return self.cells.nth(index)

    def sources(self):
        return self.page.evaluate(
            "jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.sharedModel.getSource())"
        )

    def kernel_is(self, status):
        kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        self.page.wait_for_function(f"{kernel}.status == '{status}'")

    def show(self, view):
        self.lab.command(f"deerflow:{view.lower()}")
        expect(self.panel.get_by_role("tab", name=view)).to_have_attribute("aria-selected", "true")

    def ask(self, text):
        self.show("Ask")
        self.question.fill(text)
        self.question.press("Shift+Enter")
        expect(self.question).to_have_value("")

    def button(self, name):
        return self.top.get_by_role("button", name=name, exact=True)

    def fill(self, label, text):
        self.top.get_by_label(label, exact=True).fill(text)

    def row(self, text):
        return self.top.locator(".dfs-list > li", has_text=text).first

    def open(self, text):
        self.row(text).locator(".dfs-row-main").first.click()

    def use_tool(self, text, name):
        self.row(text).locator(".dfs-row").first.hover()
        self.row(text).get_by_role("button", name=name, exact=True).click()

    def answer_dialog(self, button, text=None):
        dialog = self.page.locator(".jp-Dialog")
        if text is not None:
            dialog.get_by_role("textbox").fill(text)
        dialog.locator(".jp-Dialog-button", has_text=button).click()
        expect(dialog).to_have_count(0)

    def pick(self, button, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})

    def resize(self, pixels):
        handle = self.page.locator("#jp-main-split-panel > .lm-SplitPanel-handle").first.bounding_box()
        self.page.mouse.move(handle["x"] + handle["width"] / 2, 400)
        self.page.mouse.down()
        self.page.mouse.move(self.panel.bounding_box()["x"] + pixels, 400)
        self.page.mouse.up()

    def picture(self, name, themes=True):
        """Set SCREENSHOTS to a folder to keep pictures: dark and narrow, then light and wider."""
        if folder := os.environ.get("SCREENSHOTS"):
            for theme, width in (("Dark", 250), ("Light", 340)) if themes else [("Light", 0)]:
                if themes:
                    self.lab.theme(theme)
                    self.resize(width)
                self.page.screenshot(path=Path(folder, f"sidebar-{name}-{theme.lower()}.png"))
