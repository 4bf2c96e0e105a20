"""Times the tracing of a 5,000-word answer against 200 steps of 30 kB: python benchmarks/numbers/speed.py"""

import re
import time

import numpy as np
import pandas as pd

from deerflow_nb import events as ev
from deerflow_nb.evidence.tracing import trace_numbers
from deerflow_nb.options import Options
from deerflow_nb.outputs import Printed
from deerflow_nb.state import RunState

STEPS, ROWS, SENTENCES = 200, 590, 250


def main() -> None:
    rng = np.random.RandomState(0)
    events: list[ev.Event] = [ev.RunStarted(thread="t", prompt="Compare the stores.", options=Options())]
    frames = []
    for number in range(STEPS):
        frame = pd.DataFrame(
            {
                "store": [f"Store{each}" for each in rng.randint(0, 9999, ROWS)],
                "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.randint(0, 700, ROWS), unit="D"),
                "revenue": rng.uniform(1e3, 9e5, ROWS).round(2),
                "units": rng.randint(1, 500, ROWS),
                "share": rng.rand(ROWS).round(4),
            }
        )
        frames.append(frame)
        call = ev.ToolCall(f"call{number}", "python", {"code": f"print(df[df.week == {number}].to_string())"})
        printed = (Printed("stdout", frame.to_string()),)
        events += [ev.StepStarted(call=call), ev.StepFinished(call=call.id, result="", outputs=printed)]
    rows = [frames[rng.randint(STEPS)].iloc[rng.randint(ROWS)] for _ in range(SENTENCES)]
    answer = "\n\n".join(
        f"Over the whole period {row.store} took revenue of ${row.revenue:,.2f} from its customers,"
        f" and sold {row.units} units in the same week."
        for row in rows
    )
    state = RunState.fold("run", events)
    answers = {
        "no numbers": "Nothing changed. " * 2500,
        "first call, with imports": "It is 2024.",
        "all right": answer,
        "all wrong": re.sub(r"(?= from| units)", "7", answer),
    }
    for title, text in answers.items():
        started = time.process_time()
        claims = trace_numbers(text, state, ())
        seconds, traced = time.process_time() - started, sum(claim.supported for claim in claims)
        print(f"{title}: {len(text.split())} words, {traced} of {len(claims)} traced, {seconds:.3f} s of CPU")


if __name__ == "__main__":
    main()
