"""A 1 GB frame into the sandbox and back, beside Parquet. Prints seconds, as JSON."""

import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
from work import sales

from deerflow_nb import DeerFlowClient

frame = sales(10_000_000)
client = DeerFlowClient()
client.prepare(wait=True)
time.sleep(2)
times = {"gigabytes": frame.memory_usage(deep=True).sum() / 1e9}


def timed(name, action):
    # A virtual machine hands idle memory back to its host, and touching it again costs about a second a
    # gigabyte. Whichever side happened to follow a pause would pay that, so neither does.
    np.ones(400_000_000)
    started = time.perf_counter()
    result = action()
    times[name] = time.perf_counter() - started
    return result


def stored():
    return sum(path.stat().st_size for path in client.store.home.glob("*/*") if path.is_file())


# In: a whole run, with its profile, fingerprint, two model requests and the step itself.
first = timed("in", lambda: client.run("Count `df`", inputs={"df": frame}))
assert first.state.steps and all(step.succeeded for step in first.state.steps.values()), first
before = stored()
same = timed("unchanged", lambda: client.run("Count `df`", {"df": frame}, ["df"], thread_id=first.thread_id))
assert same.variables["df"] is frame
times["copied when unchanged"] = stored() - before
changing = timed(
    "round trip", lambda: client.run("Change `df`", {"df": frame}, ["changed"], thread_id=first.thread_id)
)
back = changing.variables["changed"]
# Back: from the end of the step that made it until it is a frame here.
times["back"] = time.time() - next(iter(changing.state.steps.values())).end.at
pd.testing.assert_frame_equal(back, frame.rename(columns={"day": "date"}))
del back
timed("parquet", lambda: (frame.to_parquet("frame.parquet"), pd.read_parquet("frame.parquet")))
Path("frame.parquet").unlink()
print(json.dumps(times))
