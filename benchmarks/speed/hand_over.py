"""A 1 GB frame into the sandbox and back, beside Parquet. Prints seconds, as JSON."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from work import sales

from deerflow_nb import DeerFlowClient

kind, frame = sys.argv[1], sales(10_000_000)
times = {"gigabytes": frame.memory_usage(deep=True).sum() / 1e9}
write, read, rename = pd.DataFrame.to_parquet, pd.read_parquet, {"columns": {"day": "date"}}
if kind == "objects":  # like read_csv in pandas 2, which gives equal cells one object
    for column in ("region", "channel", "product"):
        codes, words = pd.factorize(frame[column])
        frame[column] = pd.Series(np.asarray(words, object)[codes], dtype=object)
elif kind == "polars":
    import polars as pl

    frame = pl.from_pandas(frame)
    write, read, rename = pl.DataFrame.write_parquet, pl.read_parquet, {"mapping": {"day": "date"}}
client = DeerFlowClient()
client.prepare(wait=True)
time.sleep(2)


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
    "round trip",
    lambda: client.run(f"Change `df`, of {kind}", {"df": frame}, ["changed"], thread_id=first.thread_id),
)
back = changing.variables["changed"]
# Back: from the end of the step that made it until it is a frame here.
times["back"] = time.time() - next(iter(changing.state.steps.values())).end.at
assert back.equals(frame.rename(**rename)) and list(back.dtypes) == list(frame.dtypes)
del back
timed("parquet", lambda: (write(frame, "frame.parquet"), read("frame.parquet")))
Path("frame.parquet").unlink()
print(json.dumps(times))
