"""The measurements. Each yields lines of the table."""

import json
import re
import shlex
import statistics
import sys
import time
from itertools import pairwise
from pathlib import Path

from support.kernel import Kernel
from support.scripted import Reply, by_question, call, python
from table import Line, duration, faster, within
from work import READ, STEPS, sales


def analysis(bench):
    sales(1_000_000).to_csv(bench.folder / "sales.csv", index=False)
    read = READ.format(path="sales.csv")
    shell = [call("execute", command=shlex.join([sys.executable, "-c", f"{read}\n{step}"])) for step in STEPS]
    first = python(f"{READ.format(path='uploads/sales.csv')}\n{STEPS[0]}")
    steps = [python(step) for step in STEPS]
    bench.model.script(
        by_question(
            {"Shell": [*shell, "Done."], "File": [first, *steps[1:], "Done."], "Frame": [*steps, "Done."]}
        )
    )
    peer, floor, warm, cold, frame = bench.medians(
        lambda: bench.peer("shell", "Shell"),
        lambda: bench.wall([sys.executable, "-c", "\n".join([read, *STEPS])]),
        lambda: bench.ours("csv", "File"),
        lambda: bench.ours("csv, no sandbox yet", "File"),
        lambda: bench.ours("frame", "Frame"),
    )
    yield faster("**Analysis**: ten pandas steps on a 1M-row CSV", warm, peer, "deepagents", 4)
    yield within("The same", warm, floor, "one bare process", 1.2)
    yield within("The same, if the sandbox has yet to start", cold, floor, "one bare process")
    yield faster("The same on a DataFrame, with profile and hand-over", frame, peer, "deepagents", 6)


def hand_over(bench):
    scripts = {
        "Count": "print(len(df), df['revenue'].sum())",
        "Change": "changed = df.rename(columns={'day': 'date'})",
        "of polars": "changed = df.rename({'day': 'date'})",
    }
    bench.model.script(by_question({key: [python(code), "Done."] for key, code in scripts.items()}))

    def measured(kind):
        runs = [json.loads(bench.script(sys.executable, "hand_over.py", kind)) for _ in range(bench.repeats)]
        return {name: statistics.median(run[name] for run in runs) for name in runs[0]}

    def both_ways(work, times):
        for label, way in ((work, "in"), ("One back", "back")):
            yield faster(label, times[way], times["parquet"], "Parquet, written and read,", 4)

    times = measured("arrow")
    yield from both_ways(f"**Hand-over**: a {times['gigabytes']:.1f} GB frame into the sandbox", times)
    copied = times["copied when unchanged"]
    ours = f"{duration(times['unchanged'])}, {copied:,.0f} bytes stored"
    yield Line("An unchanged one, in and back", ours, target="No copy", met=copied < 1e5)
    yield from both_ways("The same frame in, with its text as Python strings", measured("objects"))
    yield from both_ways("The same frame in, in polars", measured("polars"))


def start(bench):
    bench.model.script(lambda body: "Done.")

    def to_request(action):
        count, began = len(bench.model.arrivals), time.time()
        action()
        return bench.model.arrivals[count] - began

    def in_a_kernel():
        kernel = Kernel(bench.folder, environment=bench.environment(), load=False)
        try:
            kernel.run("from work import sales; df = sales(1_000_000)")
            loading = _seconds(kernel, "%load_ext deerflow_nb")
            time.sleep(6)
            asking = to_request(lambda: kernel.run("%%deerflow\nSum `df`", "ask"))
            kernel.close()
            kernel.start()
            kernel.run("from work import sales; df = sales(1_000_000)")
            count = len(bench.model.requests)
            replaying = _seconds(kernel, "%load_ext deerflow_nb") + _seconds(
                kernel, "%%deerflow\nSum `df`", "ask"
            )
            assert len(bench.model.requests) == count, "the replay called the model"
            return loading, asking, replaying
        finally:
            kernel.close()

    peer, cold = bench.medians(
        lambda: to_request(lambda: bench.peer("plain", "Hi")),
        lambda: to_request(lambda: bench.ours("cold", "Hi")),
    )
    theirs, ours = bench.model.sizes[-2:]
    bench.model.script(
        by_question(
            {
                "Sum": [
                    python("total = df.groupby('region').revenue.sum()\ntotal.plot.bar(); total"),
                    "See `total`.",
                ]
            }
        )
    )
    loading, asking, replaying = map(
        statistics.median, zip(*(in_a_kernel() for _ in range(bench.repeats)), strict=True)
    )
    its_start = peer, "deepagents' start"
    yield faster("**Start**: `%load_ext`", loading, *its_start, 10)
    yield faster("A cell's first request, on 1M rows", asking, *its_start, 10)
    yield faster("The first request of a new process", cold, *its_start, 1)
    yield faster("**Replay** on 1M rows after a restart, with `%load_ext`", replaying, *its_start, 5)
    sizes = f"{ours:,} bytes", f"deepagents {theirs:,} bytes"
    yield Line("**Prompt**: the first request", *sizes, target="5,200 bytes", met=ours <= 5200)


def _seconds(kernel, source, id=None):
    """From the kernel's own clock, so that the test driver's polling is left out."""
    cell = kernel.run(source, id)
    assert cell.ok, cell.error
    busy, *_, idle = (
        message["header"]["date"] for message in cell.messages if message["msg_type"] == "status"
    )
    return (idle - busy).total_seconds()


def steps(bench):
    scripts = {
        "Note": [call("note", number=n) for n in range(200)],
        "Code": [python(f"x = {n}") for n in range(200)],
    }
    bench.model.script(by_question({name: [*script, "Done."] for name, script in scripts.items()}))
    peer, ours = bench.medians(
        lambda: bench.peer("tool", "Note") / 200, lambda: bench.ours("warm", "Code") / 200
    )
    requests = bench.model.requests[-201:]
    appending = sum(
        later["messages"][: len(earlier["messages"])] == earlier["messages"]
        and later["tools"] == earlier["tools"]
        for earlier, later in pairwise(requests)
    )
    stored = sum(path.stat().st_size for path in bench.home.rglob("*") if path.is_file())
    yield faster("**Step**, over 200 trivial calls (ours in the sandbox)", ours, peer, "deepagents", 2)
    share = f"{appending / 200:.0%}"
    yield Line("**Cache**: those requests that only append", share, target="95%", met=appending >= 190)
    yield Line("**Storage** after those steps", f"{stored / 1e6:.2f} MB", target="1 MB", met=stored <= 1e6)


def fan_out(bench):
    def slow(*calls):
        return [*(Reply(calls=[made], delay=1) for made in calls), Reply("Finished.", delay=1)]

    def lead(count, argument, work):
        arguments = {argument: work, "subagent_type": "general-purpose"}
        return [Reply(calls=[("task", arguments)] * count), "Done."]

    bench.model.script(
        by_question(
            {
                "Theirs": lead(8, "description", "Noting"),
                **{f"Ours {count}.": lead(count, "prompt", "Noting") for count in (8, 64)},
                "Ours coding.": lead(8, "prompt", "Coding"),
                "Noting": slow(("note", {"number": 1}), ("note", {"number": 2})),
                "Coding": slow(("python", {"code": "x = 1"}), ("python", {"code": "x = 2"})),
            }
        )
    )
    (wide := bench.folder / "wide.yaml").write_text("subagents: {width: 64}")
    peer, eight, many, coding = bench.medians(
        lambda: bench.peer("async", "Theirs"),
        lambda: bench.ours("tool", "Ours 8."),
        lambda: bench.ours("tool", "Ours 64.", DEERFLOW_CONFIG=str(wide)),
        lambda: bench.ours("warm", "Ours coding."),
    )
    floor = 3.0, "the floor"
    work = f"**Fan-out**: 8 sub-agents of three 1 s model calls (deepagents {duration(peer)})"
    yield within(work, eight, *floor, 1.05)
    yield within("64 at once", many, *floor, 1.5)
    yield within("8 that each start a sandbox", coding, *floor)


def accuracy(bench):
    settings = {
        "DEERFLOW_CONFIG": str(Path(__file__).with_name("small_model.yaml")),
        "DEERFLOW_MODEL": "small",
    }
    said = bench.script(sys.executable, "../dabench.py", bench.dabench, "--level", "easy", **settings)
    print(said)
    right, asked = map(int, re.search(r"Right: (\d+) of (\d+)", said).groups())
    unmarked = int(re.search(r"yet unmarked: (\d+)", said)[1])
    work, share = "**Accuracy**: easy DABench questions on SmolLM2-1.7B", right / asked
    yield Line(work, f"{right} of {asked} ({share:.0%})", target="40%", met=share >= 0.4)
    yield Line("Their numbers with no step and no mark", str(unmarked), target="0", met=not unmarked)


ROWS = {row.__name__: row for row in (analysis, hand_over, start, steps, fan_out, accuracy)}
