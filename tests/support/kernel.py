"""A real kernel, driven the way JupyterLab drives it."""

import json
import os
import queue
import sys
from dataclasses import dataclass, field

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec


@dataclass
class Cell:
    """What a front end would show and save."""

    request: str
    outputs: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    reply: dict | None = None
    idle: bool = False

    @property
    def ok(self):
        return self.reply["status"] == "ok"

    def shown(self, kind):
        return "\n".join(str(out["data"][kind]) for out in self.outputs if kind in out.get("data", {}))

    @property
    def html(self):
        return self.shown("text/html")

    @property
    def text(self):
        parts = (out.get("text") or out.get("data", {}).get("text/plain") or "" for out in self.outputs)
        return "\n".join(filter(None, [*parts, self.error])).strip()

    @property
    def error(self):
        return "\n".join(line for out in self.outputs for line in out.get("traceback", ()))


class Kernel:
    def __init__(self, folder, notebook=None, python=sys.executable, environment=None, load=True):
        """With a notebook's name, cells run with an id are saved in that file, as Lab's autosave would."""
        self.folder, self.path = folder, notebook and folder / notebook
        self._python, self._environment = str(python), environment or {}
        self._cells, self._displays, self._deleted = {}, {}, []
        self.widgets, self._load = {}, load
        self.ids = []
        if self.path and self.path.exists():
            self.ids = [cell["id"] for cell in json.loads(self.path.read_text())["cells"]]
        self.start()

    def start(self):
        self.manager = KernelManager()
        argv = [self._python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.manager._kernel_spec = KernelSpec(argv=argv, language="python", display_name="test")
        named = {"JPY_SESSION_NAME": str(self.path)} if self.path else {}
        self.manager.start_kernel(cwd=str(self.folder), env=os.environ | named | self._environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        assert not self._load or self.run("%load_ext deerflow_nb", id="load" if self.path else None).ok

    def restart(self):
        self.close()
        self.start()

    def close(self):
        """By SIGKILL."""
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def delete(self, id):
        self.ids.remove(id)
        self._deleted.append(id)

    def save(self):
        cells = [
            {"id": id, "cell_type": "code", "source": "", "metadata": {}, "outputs": []} for id in self.ids
        ]
        self.path.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))

    def send(self, source, id=None, attended=True):
        if id and id not in self.ids:
            self.ids.append(id)
            if self.path:
                self.save()
        content = {"code": source, "silent": False, "store_history": True, "allow_stdin": attended}
        message = self.client.session.msg(
            "execute_request", content | {"user_expressions": {}, "stop_on_error": False}
        )
        if id:
            message["metadata"], self._deleted = {"cellId": id, "deletedCells": self._deleted}, []
        self.client.shell_channel.send(message)
        self._cells[message["msg_id"]] = cell = Cell(message["msg_id"])
        return cell

    def run(self, source, id=None, attended=True):
        return self.finish(self.send(source, id, attended))

    def finish(self, cell):
        self.until(lambda: cell.idle and cell.reply)
        return cell

    def value(self, expression):
        """A JSON-like value from the kernel."""
        cell = self.run(f"print(__import__('json').dumps({expression}))")
        assert cell.ok, cell.error
        return json.loads(cell.text)

    def until(self, condition):
        for _ in range(6_000):
            if found := condition():
                return found
            while self.client.shell_channel.msg_ready():
                reply = self.client.get_shell_msg()
                if cell := self._cells.get(reply["parent_header"].get("msg_id")):
                    cell.reply = reply["content"]
            try:
                self._hear(self.client.get_iopub_msg(timeout=0.01))
                while self.client.iopub_channel.msg_ready():
                    self._hear(self.client.get_iopub_msg())
            except queue.Empty:
                pass
        raise AssertionError("it never happened")

    def _hear(self, message):
        kind, content = message["msg_type"], message["content"]
        cell = self._cells.get(message["parent_header"].get("msg_id")) or Cell("")
        cell.messages.append(message)
        if kind == "status":
            cell.idle = content["execution_state"] == "idle"
        elif kind == "update_display_data":
            self._displays[content["transient"]["display_id"]]["data"] = content["data"]
        elif kind in ("display_data", "execute_result", "stream", "error"):
            cell.outputs.append(output := dict(content))
            self._displays[content.get("transient", {}).get("display_id")] = output
        elif kind in ("comm_open", "comm_msg"):
            self.widgets.setdefault(content["comm_id"], {}).update(content["data"].get("state", {}))
        elif kind == "comm_close":
            self.widgets.pop(content["comm_id"], None)

    def live_html(self):
        return "".join(
            str(state.get("value"))
            for state in self.widgets.values()
            if state.get("_model_name", "").startswith("HTML")
        )

    def _on_screen(self):
        """Newest first. The kernel announces a widget before it listens to it or puts it in a card."""
        shown = [id for id, state in self.widgets.items() if "df-live" in state.get("_dom_classes", ())]
        for id in shown:
            children = self.widgets.get(id, {}).get("children", ())
            shown += [child.removeprefix("IPY_MODEL_") for child in children]
        return [id for id in reversed(self.widgets) if id in shown]

    def widget(self, **wanted):
        def find():
            return next((id for id in self._on_screen() if wanted.items() <= self.widgets[id].items()), None)

        return self.until(find)

    def _tell(self, comm, data):
        self.client.shell_channel.send(self.client.session.msg("comm_msg", {"comm_id": comm, "data": data}))

    def click(self, label):
        self._tell(self.widget(description=label), {"method": "custom", "content": {"event": "click"}})

    def type(self, text):
        self._tell(
            self.widget(_model_name="TextareaModel"),
            {"method": "update", "state": {"value": text}, "buffer_paths": []},
        )
