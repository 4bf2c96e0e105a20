"""Times listing and searching stored threads over HTTP: python benchmarks/threads.py [COUNT ...]"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.server import jupyter_server

from deerflow_nb import events as ev
from deerflow_nb.options import Options
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store, open_store
from deerflow_nb.store.projects import of_folder

TURNS, REPEATS = 3, 20
WORDS = ["revenue", "region", "quarter", "churn", "cohort", "forecast", "survey", "chart", "by", "of", "the"]


def fill(store: Store, root: Path, numbers: range) -> None:
    chance = random.Random(numbers.start)
    with store.database.transaction():
        for number in numbers:
            thread, folder = f"thread{number}", str(root / f"work{number % 20}")
            store.threads.ensure(thread, folder, f"{folder}/{number}.ipynb")
            for turn in range(TURNS):
                prompt, run = " ".join(chance.choices(WORDS, k=30)), f"run{number}-{turn}"
                start = ev.RunStarted(thread, prompt, Options(), folder=folder)
                store.logs.add(RunState.fold(run, [start, ev.RunFinished("completed", prompt)]))
                store.threads.put_turn(thread, f"cell of {run}", run, prompt)


def main(counts: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch, jupyter_server(Path(scratch)) as server:
        store, filled = open_store(Path(scratch).resolve() / "home"), 0
        requests = {
            "list": "threads",
            "search, common words": "threads?query=churn+cohort",
            "search, no match": "threads?query=zebra",
            "one project": f"threads?project={of_folder(str(server.root / 'work3')).id}",
            "runs": "runs",
        }
        server.api.get("threads").raise_for_status()
        for count in sorted(counts):
            fill(store, server.root, range(filled, count))
            filled = count
            print(f"{count:,} threads of {TURNS} turns")
            for name, path in requests.items():
                times = []
                for _ in range(REPEATS):
                    began = time.perf_counter()
                    server.api.get(path).raise_for_status()
                    times.append((time.perf_counter() - began) * 1000)
                print(f"  {name:22} median {statistics.median(times):6.1f} ms, slowest {max(times):6.1f} ms")


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [2000, 20_000])
