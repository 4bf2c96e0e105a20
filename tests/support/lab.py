"""Real JupyterLab, in Chromium."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager

import nbformat
from playwright.sync_api import sync_playwright

from support.waiting import until

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def browser_page(width=1100, height=900):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


class Lab:
    def __init__(self, page, url, token, folder):
        self.page, self.url, self.token, self.folder = page, url, token, folder

    def create(self, name, *sources):
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.folder / name)
        self.open(name)

    def open(self, name):
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self.token}")
        self.ready()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def ready(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.connectionStatus == 'connected'"
        )

    def command(self, name, wait=True, **arguments):
        call = f"jupyterapp.commands.execute({json.dumps(name)}, {json.dumps(arguments)})"
        self.page.evaluate(f"async () => {{ {'await' if wait else 'void'} {call} }}")

    def run(self, index, wait=True):
        self.page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {index}")
        self.command("notebook:run-cell", wait)
        return self.cell(index)

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        self.page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {name}']", state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")


@contextmanager
def jupyterlab(folder, scratch, python=sys.executable, environment=os.environ, base_url="/"):
    settings = scratch / "lab-settings/@jupyterlab"
    for name, content in {
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/notification": {"fetchNews": "false"},
    }.items():
        (path := settings / f"{name}.jupyterlab-settings").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    token, runtime = uuid.uuid4().hex, scratch / "runtime"
    places = {
        "JUPYTER_RUNTIME_DIR": runtime,
        "JUPYTER_DATA_DIR": scratch / "jupyter-data",
        "JUPYTER_CONFIG_DIR": scratch / "jupyter-config",
        "JUPYTERLAB_SETTINGS_DIR": settings.parent,
        "JUPYTERLAB_WORKSPACES_DIR": scratch / "workspaces",
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        *(
            f"--IdentityProvider.token={token}",
            f"--ServerApp.base_url={base_url}",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    environment = dict(environment) | {name: str(path) for name, path in places.items()}
    with (scratch / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [python, "-m", "jupyterlab", *options],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
        )
    try:
        info = until(lambda: [path for path in runtime.glob("jpserver-*.json") if path.stat().st_size], 120)
        port = json.loads(info[0].read_text())["port"]
        with browser_page() as page:
            yield Lab(page, f"http://127.0.0.1:{port}{base_url}", token, folder)
    finally:
        server.terminate()
        server.wait(60)
