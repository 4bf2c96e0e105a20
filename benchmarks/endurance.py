"""SIGKILL at seeded points, many runs in one kernel, and eight kernels on one store.

python benchmarks/endurance.py [kills] [soak] [kernels]
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import psutil
from release import killing
from support.kernel import Kernel
from support.scripted import ScriptedModel, last, python

from deerflow_nb import DeerFlowClient

DATA = "import pandas as pd; sales = pd.DataFrame({'n': range(1000)})"


def answer(body):
    if body["messages"][-1]["role"] == "tool":
        return f"It is {last(body).split()[0]}; see `part`."
    return python(f"part = sales.head({last(body).partition('first ')[2].split()[0]}); print(len(part))")


def ask(number):
    return f"%%deerflow -r run\nCount the first {number} rows of `sales`."


def kills(model):
    model.script(killing.respond)
    outcomes = Counter(killing.kill_and_resume(seed) for seed in range(100))
    print("100 kills: the store opened, no finished step was lost, and each run ended with the right answer.")
    for (steps, ended), count in sorted(outcomes.items()):
        print(f"  {count} with {steps} steps finished" + ", and the run too" * ended)


def soak(model):
    """A new conversation every ten cells, so that sandboxes come and go as well."""
    model.script(answer)
    kernel = Kernel(Path.cwd(), "soak.ipynb")
    process = psutil.Process(kernel.manager.provisioner.pid)
    kernel.run(DATA)
    for number in range(1, 301):
        assert kernel.run(ask(number), id=f"cell-{number}").ok and kernel.value("len(part)") == number
        if number % 50 == 0:
            counts = f"{process.num_threads()} threads, {process.num_fds()} descriptors"
            children = len(process.children(recursive=True))
            print(
                f"After {number} runs: {process.memory_info().rss / 1e6:.0f} MB, {counts}, {children} processes"
            )
        if number % 10 == 0:
            kernel.run("%deerflow new")
    kernel.close()


def kernels(model):
    model.script(answer)
    started = [Kernel(Path.cwd(), f"{number}.ipynb") for number in range(8)]
    for kernel in started:
        kernel.send(DATA)
    cells = [
        (kernel, kernel.send(ask(10 * index + turn), id=f"{index}-{turn}"))
        for turn in range(1, 6)
        for index, kernel in enumerate(started)
    ]
    assert all(kernel.finish(cell).ok for kernel, cell in cells)
    client = DeerFlowClient()
    for index, kernel in enumerate(started):
        sizes = [len(run.variables["part"]) for run in client.thread(kernel.value("run.thread_id"))]
        assert sizes == [10 * index + turn for turn in range(1, 6)]
        kernel.close()
    print("Eight kernels at once, five cells each: all 40 runs completed, each in its own thread.")


def main():
    model, parts = ScriptedModel(), {part.__name__: part for part in (kills, soak, kernels)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            (settings := Path(folder, "settings.yaml")).write_text("memory: {enabled: false}")
            (project := Path(folder, "project")).mkdir()
            os.environ.update(
                model.environment(), DEERFLOW_HOME=f"{folder}/home", DEERFLOW_CONFIG=str(settings)
            )
            os.chdir(project)
            parts[name](model)
    assert model.violations == []


if __name__ == "__main__":
    main()
