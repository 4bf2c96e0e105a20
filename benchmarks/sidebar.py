"""Times the sidebar's list of threads in Chromium, on the installed wheel.

    python benchmarks/sidebar.py [--threads 2000]

Each time runs from the click or keystroke to the frame that shows its result.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))  # first, or this file would hide tests/sidebar

from sidebar.stage import Sidebar, installed_lab

from deerflow_nb import events as ev
from deerflow_nb.options import Options
from deerflow_nb.state import RunState
from deerflow_nb.store.home import open_store

TOPICS = ["revenue by region", "churn after the price rise", "rainfall in spring", "delivery delays"]
REPEATS = 5

WATCH = """([event, first]) => {
    window.timing = new Promise(resolve => document.addEventListener(event, ({timeStamp}) => {
        const look = () => {
            const row = document.querySelector('.dfs-page:not([hidden]) ul[aria-label=Threads] .dfs-row-text > span')
            if (row?.textContent != first) requestAnimationFrame(look)
            else setTimeout(() => resolve(performance.now() - timeStamp))  // once it is painted
        }
        requestAnimationFrame(look)
    }, {once: true, capture: true}))
}"""


def title(number: int) -> str:
    return f"Study {number:05}: {TOPICS[number % len(TOPICS)]}"


def fill(home: Path, folder: Path, count: int) -> None:
    store = open_store(home)
    with store.database.transaction():
        for number in range(count):
            thread, run, prompt = f"thread{number}", f"run{number}", title(number)
            store.threads.ensure(thread, str(folder), str(folder / f"{number}.ipynb"))
            start = ev.RunStarted(thread, prompt, Options(), folder=str(folder))
            store.logs.add(RunState.fold(run, [start, ev.RunFinished("completed", prompt)]))
            store.threads.put_turn(thread, "cell", run, prompt)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--threads", type=int, default=2000)
    count = parser.parse_args().threads
    with tempfile.TemporaryDirectory() as scratch, installed_lab(Path(scratch)) as lab:
        fill(Path(scratch, "home").resolve(), lab.folder, count)
        sidebar, opening, searching = Sidebar(lab), [], []
        for repeat in range(REPEATS):
            sidebar.start()  # a new page, which has no list yet
            sidebar.show("Ask")
            sidebar.top.get_by_label("Base URL").wait_for()
            lab.page.evaluate(WATCH, ["click", title(count - 1)])
            sidebar.panel.get_by_role("tab", name="Threads").click()
            opening.append(lab.page.evaluate("window.timing"))

            wanted = repeat * (count - 1) // REPEATS
            lab.page.evaluate(WATCH, ["input", title(wanted)])
            sidebar.top.get_by_role("searchbox").fill(f"study {wanted:05}")
            searching.append(lab.page.evaluate("window.timing"))
    for name, times in {"open": opening, "search": searching}.items():
        print(
            f"{name} {count:,} threads: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
        )


if __name__ == "__main__":
    main()
