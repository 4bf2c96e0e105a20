"""Times a 300-page PDF, a 1M-row CSV and a 2 GB CSV, with peak memory.

    python benchmarks/files.py

Each job runs in a new process that has imported pandas, as a sandbox has. The files are made in a temporary
folder and removed.
"""

import contextlib
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd

ROWS, PAGES, LARGE_BYTES = 1_000_000, 300, 2_000_000_000


def make_pdf() -> None:
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    rng = random.Random(0)
    words = ["revenue", "the", "of", "northern", "rose", "by", "12.5%", "in", "quarter", "while", "costs"]
    with matplotlib.rc_context({"pdf.use14corefonts": True}), PdfPages("report.pdf") as pdf:
        for number in range(PAGES):
            lines = [f"Page {number + 1}", *(" ".join(rng.choices(words, k=14)) for _ in range(45))]
            figure = Figure((8.3, 11.7))
            figure.text(0.1, 0.1, "\n".join(lines))
            pdf.savefig(figure)


def make_tables() -> tuple[int, int]:
    """The rows and the sum of units in the large file."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, ROWS), "D"),
            "region": rng.choice(["North", "South", "East", "West"], ROWS),
            "product": rng.choice([f"Product {number}" for number in range(200)], ROWS),
            "customer": [f"Customer{number}" for number in rng.integers(0, 99_999, ROWS)],
            "units": rng.integers(1, 50, ROWS),
            "price": rng.uniform(1, 500, ROWS).round(2),
            "discount": rng.random(ROWS).round(3),
            "revenue": rng.random(ROWS) * 1e4,
        }
    )
    frame.to_csv("sales.csv", index=False)
    header, _, body = Path("sales.csv").read_bytes().partition(b"\n")
    copies = -(-LARGE_BYTES // len(body))
    with Path("large.csv").open("wb") as large:
        large.writelines([header + b"\n", *[body] * copies])
    return ROWS * copies, int(frame["units"].sum()) * copies


def extract_pdf() -> int:
    from deerflow_nb.files.documents import extract

    return len(extract("report.pdf")["text"].split("\f"))


def describe(path: str) -> str:
    from deerflow_nb.files.tables import describe_table

    return describe_table(path)


def count_rows(call: str) -> int:
    return len(eval(call, {"pd": pd}))


def sum_units(call: str) -> int:
    return int(eval(call, {}).query("t", "SELECT sum(units) FROM t").fetchall()[0][0])


def timed(job: Callable[..., object], *arguments: str) -> tuple[float, float, int, object]:
    start, cpu_start = time.perf_counter(), time.process_time()
    result = job(*arguments)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    # Unlike getrusage, this does not inherit the parent's peak.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return seconds, cpu, int(peak) >> 10, result


def measure(name: str, repeats: int, job: Callable[..., object], *arguments: str) -> str:
    runs = []
    for _ in range(repeats):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs.append(process.submit(timed, job, *arguments).result())
    seconds, cpu, peak = (statistics.median(run[column] for run in runs) for column in range(3))
    print(f"{name:40}{seconds:7.2f} s{cpu:7.2f} s CPU{peak:7.0f} MB peak   load {os.getloadavg()[0]:.1f}")
    return str(runs[0][3])


def call_in(description: str) -> str:
    return description.splitlines()[1].partition(" = ")[2]


def main() -> None:
    make_pdf()
    rows, units = make_tables()
    print({path.name: f"{path.stat().st_size / 1e6:,.1f} MB" for path in Path().iterdir()})
    measure("Nothing", 1, int)
    assert measure("Extract the 300-page PDF", 3, extract_pdf) == str(PAGES)
    description = measure("Describe the 1M-row CSV", 5, describe, "sales.csv")
    assert measure("  read it with the checked call", 5, count_rows, call_in(description)) == str(ROWS)
    measure("  read it with plain pd.read_csv", 5, count_rows, "pd.read_csv('sales.csv')")
    description = measure("Describe the 2 GB CSV", 1, describe, "large.csv")
    assert f"DataFrame {rows:,} x 9" in description
    assert measure("  sum a column with the DuckDB call", 1, sum_units, call_in(description)) == str(units)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
