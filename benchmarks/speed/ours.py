"""One measurement of deerflow-nb on its defaults, isolated and durable. Prints seconds."""

import sys
import time

from deerflow_nb import DeerFlowClient

IDLE_SECONDS = 2  # as between loading the extension and typing a question


def note(number: int) -> str:
    """Note a number."""
    return f"noted {number}"


job, prompt = sys.argv[1:]
client = DeerFlowClient(tools=[note] if job == "tool" else [])
options = {"files": ["sales.csv"]} if job.startswith("csv") else {}
if job == "frame":
    from work import sales

    options = {"inputs": {"df": sales(1_000_000)}}
if job != "cold":
    client.prepare(wait=True)
    time.sleep(IDLE_SECONDS)
if job == "csv, no sandbox yet":
    options["thread_id"] = "not the one that was prepared"
if job not in ("cold", "plain"):
    len(b"." * 1_000_000_000)  # touches fresh memory; see hand_over.py
started = time.perf_counter()
run = client.run(prompt, **options)
seconds = time.perf_counter() - started
assert run.answer == "Done." and all(step.succeeded for step in run.state.steps.values()), run
print(seconds)
