"""Times each feature through each interface at three sizes: python benchmarks/scale.py [ROW ...]

Prints a Markdown table. docs/scale.md has the method. Peak memory is read from /proc, so it needs Linux.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.kernel import Kernel
from support.scripted import ScriptedModel, by_question, call, python
from support.server import jupyter_server, places

from deerflow_nb import DeerFlowClient
from deerflow_nb import events as ev
from deerflow_nb.config.load import FILE_NAME
from deerflow_nb.config.paths import config_home
from deerflow_nb.memory.facts import Fact
from deerflow_nb.options import Options
from deerflow_nb.state import RunState
from deerflow_nb.store.projects import Document
from deerflow_nb.store.threads import new_id

INTERFACES = ("magic", "client", "HTTP", "command")
WORDS = ["".join(parts) for parts in itertools.product(*["bdgklm", "ao"] * 4)]
QUESTION = " ".join(WORDS[::5000])
COMMAND = """
import sys
from deerflow_nb.cli.main import main
status = main()
print(open("/proc/self/status").read(), file=sys.stderr)
sys.exit(status)
"""
chance = random.Random(0)


def prose(words):
    return " ".join(chance.choices(WORDS, k=words))


def megabytes(status, field):
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1000


def cpu(process):
    """Of the process and of each of its sandboxes, since an idle one may end between two readings."""
    seconds = {}
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds[each.pid] = sum(each.cpu_times()[:2])
    return seconds


class Bench:
    """One store, one kernel for the magic and the client, and one server."""

    def __init__(self, model, server, kernel, interfaces):
        self.model, self.server, self.kernel, self.interfaces = model, server, kernel, interfaces
        self.client, self.folder = DeerFlowClient(folder=server.root), server.root
        self.client.memory.switch(False)
        self.threads = {}
        self.cell("import pandas as pd; from deerflow_nb import DeerFlowClient; client = DeerFlowClient()")

    def cell(self, source):
        cell = self.kernel.run(source, new_id())
        assert cell.ok, cell.error

    def http(self, method, path, **more):
        return self.server.api.request(method, path, **more).raise_for_status().json()

    def new_threads(self):
        self.threads = {interface: self.client.create_thread()["id"] for interface in self.interfaces}

    def measure(self, interface, action):
        """For the command line, `action` is its arguments."""
        began = time.perf_counter()
        if interface == "command":
            before, command = sum(os.times()[2:4]), [sys.executable, "-c", COMMAND, *action]
            done = subprocess.run(command, cwd=self.folder, input="", capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            used, memory = sum(os.times()[2:4]) - before, megabytes(done.stderr, "VmHWM")
        else:
            name = "jupyter_server" if interface == "HTTP" else "ipykernel_launcher"
            process = next(child for child in psutil.Process().children() if name in child.cmdline())
            status = Path(f"/proc/{process.pid}/status")
            status.with_name("clear_refs").write_text("5")  # the peak starts again from here
            held, before, began = megabytes(status.read_text(), "VmRSS"), cpu(process), time.perf_counter()
            action()
            used = sum(seconds - before.get(pid, 0) for pid, seconds in cpu(process).items())
            memory = max(0, megabytes(status.read_text(), "VmHWM") - held)
        return f"{time.perf_counter() - began:.2f} s ({used:.2f}), {memory:.0f} MB"

    def question(self, interface, prompt, inputs, files):
        thread, prompt = self.threads[interface], f"{prompt} {QUESTION}, {new_id()}"  # so that none replays

        def over_http():
            run = self.http("POST", f"threads/{thread}/runs", json={"prompt": prompt, "files": files})
            self.server.api.get(f"runs/{run['id']}/stream").raise_for_status()
            assert self.http("GET", f"runs/{run['id']}")["answer"] == "Done."

        if interface == "magic":
            self.cell(f"get_ipython().deerflow_magics.notebook.adopt_thread({thread!r})")
        asking = f"run = client.run({prompt!r}, {inputs}, thread_id={thread!r})"
        return {
            "magic": lambda: self.cell(f"%%deerflow\n{prompt}"),
            "client": lambda: self.cell(f"{asking}\nassert run.answer == 'Done.', run"),
            "HTTP": over_http,
            "command": [prompt, "--thread", thread, *(f"--file={file}" for file in files)],
        }[interface]

    def ask(self, prompt, inputs="{}", file="", before="", only=INTERFACES):
        """A follow-up. Except on the command line, an earlier question has loaded the agent and its sandbox."""
        found = {}
        for interface in (name for name in self.interfaces if name in only):
            if interface != "command":
                self.question(interface, "Compute", "{}", [])()
            if before and interface in ("magic", "client"):
                self.cell(before)
            action = self.question(interface, prompt, inputs, [file] * bool(file))
            found[interface] = self.measure(interface, action)
            steps = self.client.history(self.threads[interface])[-1].steps.values()
            assert steps and all(step.succeeded for step in steps), [step.end for step in steps]
        return found

    def ask_about(self, frame):
        """As a variable in the kernel, and as a Parquet file elsewhere."""
        frame.to_parquet(self.folder / "table.parquet")
        frame.to_pickle(self.folder / "table.pickle")
        # Each interface gets data that the store has not seen.
        before = "df = pd.read_pickle('table.pickle'); df['new'] = len(In)"
        found = self.ask("Count `df`", "{'df': df}", before=before, only=INTERFACES[:2])
        self.cell("globals().pop('df', None); run = None")
        return found | self.ask("Open the file", file="table.parquet", only=INTERFACES[2:])

    def put_turn(self, thread, history):
        prompt, answer, run = prose(30), prose(60), new_id()
        step = ev.ToolCall(f"call_{run}", "python", {"code": f"total = {len(history)} + 1\nprint(total)"})
        events = [
            ev.RunStarted(thread, prompt, Options(), history, "scripted", str(self.folder)),
            ev.Told(prompt),
            *[ev.Compacted(prose(300), 1, history)] * (len(history) % 40 == 39),  # as a full context would be
            ev.Replied("scripted", "", (step,)),
            ev.StepStarted(step),
            ev.StepFinished(step.id, str(len(history) + 1), ran_code=True),
            ev.Replied("scripted", answer),
            ev.RunFinished("completed", answer),
        ]
        self.client.store.logs.add(RunState.fold(run, events))
        self.client.store.threads.put_turn(thread, run, run, prompt)
        return run


def columns(bench, size):
    """Columns of 1,000 numbers"""
    return bench.ask_about(pd.DataFrame(np.random.default_rng(0).random((1000, size))).add_prefix("c"))


def strings(bench, size):
    """Characters in each of 1,000 strings"""
    text = prose(size // 9 + 1000)
    return bench.ask_about(pd.DataFrame({"text": [text[at : at + size] for at in range(1000)]}))


def objects(bench, size):
    """Rows of two object columns"""
    labels = np.array([*WORDS[:500], None], object)[np.random.default_rng(0).integers(501, size=size)]
    names = [f"customer {number}" for number in range(size)]
    return bench.ask_about(pd.DataFrame({"label": labels, "name": names}, dtype=object))


def variables(bench, size):
    """Frames in the notebook"""
    bench.cell(f"many = {{f'table{{n}}': pd.DataFrame({{'a': range(n, n + 100)}}) for n in range({size})}}")
    bench.cell("globals().update(many)")
    found = bench.ask("Compute", "{}, namespace=many", only=INTERFACES[:2])
    bench.cell("for name in many: del globals()[name]")
    return found


def turns(bench, size):
    """Earlier turns"""
    bench.new_threads()
    with bench.client.store.database.transaction():
        for thread in bench.threads.values():
            history = ()
            for _ in range(size):
                history += (bench.put_turn(thread, history),)
    return bench.ask("Compute")


def skills(bench, size):
    """Skills"""
    for number in range(size):
        (place := bench.folder / f"skills/custom/skill-{number}").mkdir(parents=True)
        text = f"---\nname: {place.name}\ndescription: {prose(20)}\n---\n{prose(300)}"
        (place / "SKILL.md").write_text(text)
    found = bench.ask("Compute")
    shutil.rmtree(bench.folder / "skills")
    return found


def facts(bench, size):
    """Remembered facts"""
    memory = bench.client.memory
    memory.switch(True)
    with memory._shelf.changing() as change:
        for _ in range(size):
            change.put(Fact(prose(12), source="a thread"))
    found = bench.ask("Compute")
    memory.switch(False)
    memory.clear()
    return found


def shelf(bench, size):
    """Documents of 20 KB, searched"""
    store, project = bench.client.store, bench.client.project
    for number in range(size):
        blob = store.blobs.put(text := prose(2200).encode())
        store.projects.shelve(
            project.id, Document(f"{number}.md", prose(5), "", len(text), blob, time.time())
        )
    found = bench.ask("Search")
    store.projects.delete(project.id)
    return found


def threads(bench, size):
    """Threads, searched"""
    store = bench.client.store
    with store.database.transaction():
        [(stored,)] = store.database.execute("SELECT count(*) FROM threads")
        for _ in range(size - stored):
            store.threads.ensure(thread := new_id(), str(bench.folder))
            bench.put_turn(thread, ())
    actions = {
        "magic": lambda: bench.cell(f"%deerflow threads search {WORDS[7]}"),
        "client": lambda: bench.cell(f"client.search_threads({WORDS[7]!r});"),
        "HTTP": lambda: bench.http("GET", f"threads?query={WORDS[7]}"),
        "command": ["threads", "search", WORDS[7]],
    }
    return {interface: bench.measure(interface, actions[interface]) for interface in bench.interfaces}


ROWS = {
    columns: (20, 1000, 10_000),
    strings: (100, 10_000, 100_000),
    objects: (1000, 300_000, 3_000_000),
    variables: (10, 300, 3000),
    skills: (10, 200, 2000),
    facts: (10, 1000, 10_000),
    shelf: (10, 100, 1000),
    turns: (10, 100, 1000),
    threads: (100, 2000, 20_000),
}
SCRIPTS = {
    "Compute": [python("print(1 + 1)"), "Done."],
    "Count `df`": [python("print(len(df))"), "Done."],
    "Open the file": [python("import pandas as pd\nlen(pd.read_parquet('uploads/table.parquet'))"), "Done."],
    "Search": [call("search_sources", query=QUESTION), "Done."],
}


def main():
    parser, known = argparse.ArgumentParser(description=__doc__), {row.__name__: row for row in ROWS}
    parser.add_argument("rows", nargs="*", help=f"any of: {', '.join(known)}")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--sizes", nargs="+", type=int, help="in place of each row's own")
    options = parser.parse_args()
    if unknown := set(options.rows) - known.keys():
        parser.error(f"there is no row {', '.join(unknown)}")
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "DEERFLOW_", "JPY_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as temporary, closing(ScriptedModel()) as model:
        scratch = Path(temporary).resolve()
        model.script(by_question(SCRIPTS))
        os.environ.update(places(scratch), IPYTHONDIR=str(scratch / "ipython"))
        # Learning new facts would ask the model at moments of its own choosing.
        settings = {
            "models": [model.entry("scripted")],
            "memory": {"quiet_seconds": 3600, "max_wait_seconds": 3600},
        }
        (path := config_home() / FILE_NAME).parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
        with jupyter_server(scratch) as server, closing(Kernel(server.root)) as kernel:
            bench = Bench(model, server, kernel, options.through)
            print(
                f"| What | Size | {' | '.join(bench.interfaces)} |\n|{'---|' * (len(bench.interfaces) + 2)}"
            )
            for row in [known[name] for name in options.rows] or ROWS:
                bench.new_threads()
                for size in options.sizes or ROWS[row]:
                    found = row(bench, size)
                    cells = " | ".join(found.get(interface, "") for interface in bench.interfaces)
                    print(f"| {row.__doc__} | {size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
