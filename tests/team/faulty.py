"""Seeded runs against a strict server that fails a share of its requests in every way that providers do."""

import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from support.scripted import Error, Reply, call, everything, python, tasks, text_of

HANG_SECONDS = 200
ANSWER = "The total is 4950, and both parts were checked and found in order. See `total`."


def _broken_call(name, arguments):
    return Reply(
        calls=[{"id": "call_0", "type": "function", "function": {"name": name, "arguments": arguments}}]
    )


def _cut_by_length(good):
    if good.calls:
        return Reply(calls=_broken_call(good.calls[0][0], '{"code": "tot').calls, finish="length")
    return Reply(good.text[: len(good.text) // 2 + 1], finish="length")


FAULTS = {
    "429 with Retry-After": lambda good: Error(429, "Rate limit reached", {"retry-after": "0.2"}),
    "5xx": lambda good: Error(503, "The server is overloaded"),
    "stream cut": lambda good: Reply(good.text, good.calls, ending="cut"),
    "stream stalled": lambda good: Reply(good.text, good.calls, ending="stall"),
    "malformed tool call": lambda good: _broken_call("python", "{'code': oops"),
    "nameless tool call": lambda good: _broken_call("", '{"what": 1}'),
    "empty reply": lambda good: Reply(""),
    "reply cut by length": _cut_by_length,
    "context overflow": lambda good: Error(400, "Reduce the length", code="context_length_exceeded"),
}


def look_up(part: str) -> str:
    """Look a part up."""
    return f"{part} is in order"


def _rest_of(answer, body):
    """What is left to write, after any pieces that the length limit cut."""
    written = ""
    for message in reversed(body["messages"]):
        if message.get("tool_calls"):
            break
        written = text_of(message) + written if message["role"] == "assistant" else written
    return Reply(answer.removeprefix(written) or " .")


def _intended(body):
    """The agent, and its next reply. It goes only by what the request shows, so lost work is done again."""
    seen, tools = everything(body), [tool["function"]["name"] for tool in body.get("tools", ())]
    if not tools:
        return "summary", Reply("Work is under way.")
    job = re.search(r"job \d+", seen)[0]
    if "task" not in tools:
        part = re.search(r"Check (\w+) of job", seen)[1]
        found = f"{part} is in order" in seen
        return part, _rest_of(f"Finished with the {part} part.", body) if found else call(
            "look_up", part=part
        )
    if "sum is 4950" not in seen:
        return "lead", python("total = numbers[['n']].sum().to_frame()\nprint('sum is', total.iloc[0, 0])")
    if left := [part for part in ("north", "south") if f"with the {part} part" not in seen]:
        return "lead", tasks(*(f"Check {part} of {job}" for part in left))
    return "lead", _rest_of(ANSWER, body)


def tally(client, server, seeds, rate=0.3, at_once=4):
    """Counts of how the runs ended and of the faults served, and the errors of the runs that did not complete."""
    served, asked = Counter(), Counter()

    def respond(body):
        agent, good = _intended(body)
        key = (*re.findall(r"job \d+", everything(body))[:1], agent)
        asked[key] += 1
        dice = random.Random(f"{key} {asked[key]}")
        fault = dice.choice(list(FAULTS)) if dice.random() < rate else None
        served[fault] += 1
        return FAULTS[fault](good) if fault else good

    def one(seed):
        run = client.start(f"Do job {seed} on `numbers`.", {"numbers": pd.DataFrame({"n": range(100)})})
        try:
            run.wait(HANG_SECONDS)
        except TimeoutError:
            run.stop()
            return "hung", f"seed {seed}"
        if run.status != "completed":
            return run.status, f"seed {seed}: {run.error}"
        right = run.answer == ANSWER and run.variables["total"].iloc[0, 0] == 4950
        return ("completed", "") if right else ("wrong", f"seed {seed}: {run.answer}")

    client.add_tool(look_up)
    server.script(respond)
    with ThreadPoolExecutor(at_once) as pool:
        results = list(pool.map(one, seeds))
    return Counter(status for status, _ in results), served, [error for _, error in results if error]
