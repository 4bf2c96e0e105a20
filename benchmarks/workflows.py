"""Whether branches run at once, and whether a map grows in step with its list.

python benchmarks/workflows.py [SIZE ...]
"""

import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time

import psutil

from deerflow_nb import Workflow, node

SIZES = (1_000, 10_000, 30_000)


def branches(count: int) -> float:
    def wait(seconds: float) -> None:
        time.sleep(seconds)

    flow = Workflow(node(wait, name=f"branch_{index}") for index in range(count))
    flow.run(seconds=0.0)
    times = []
    for _ in range(3):
        began = time.perf_counter()
        flow.run(seconds=1.0)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


@node(over="numbers")
def double(number: int) -> dict[str, int]:
    return {"doubled": 2 * number}


def mapped(size: int) -> None:
    """In a process of its own, so that its memory is its own."""
    flow, numbers, process = Workflow([double]), list(range(size)), psutil.Process()
    flow.run(numbers=numbers[:50])
    gc.collect()
    before, began = process.memory_info().rss, time.perf_counter()
    result = flow.run(numbers=numbers)
    seconds, grown = time.perf_counter() - began, process.memory_info().rss - before
    assert result["doubled"] == [2 * number for number in numbers]
    print(
        f"map over {size:>6,}: {seconds:5.2f} s, {seconds / size * 1000:.3f} ms an item; "
        f"{grown / 1e6:5.1f} MB, {grown / size / 1000:.1f} kB an item"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["DEERFLOW_HOME"] = home
        if len(sys.argv) == 2:
            return mapped(int(sys.argv[1]))
        one, five = branches(1), branches(5)
        print(f"one branch {one:.3f} s, five {five:.3f} s: {five / one:.3f} times", flush=True)
        for size in sys.argv[1:] or SIZES:
            subprocess.run([sys.executable, __file__, str(size)], check=True)


if __name__ == "__main__":
    main()
