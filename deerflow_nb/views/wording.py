"""A run's facts in a few words, for every kind of display."""

import datetime
import time

from deerflow_nb import events as ev
from deerflow_nb.run import Run
from deerflow_nb.state import RunState

STATUS = {
    "running": "Working",
    "waiting": "Waiting for you",
    "completed": "Done",
    "stopped": "Stopped",
    "limit": "Stopped at a limit",
    "failed": "Failed",
}
UNSAFE = "No isolation: with `backend: unsafe-host`, the model's code runs with your own rights."
SETUP = """**No model is set up yet.** Choose one, then run this cell again. Nothing has been downloaded.

- **OpenAI, or any compatible endpoint:** `%deerflow models use MODEL`, adding `--base-url URL` for another \
provider. It asks for the key without showing it. `DEERFLOW_MODEL`, `OPENAI_API_KEY` and `OPENAI_BASE_URL` work too.
- **On this machine, with no key:** `%deerflow models use local`. It downloads a small open model of a few GB."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    whole = int(seconds)
    if whole < 60:
        return f"{whole} s"
    return (
        f"{whole // 60}:{whole % 60:02}"
        if whole < 3600
        else f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"
    )


def fine_duration(seconds: float) -> str:
    return (
        f"{seconds * 1000:.0f} ms"
        if seconds < 1
        else f"{seconds:.1f} s"
        if seconds < 60
        else duration(seconds)
    )


def tokens(usage: ev.Usage) -> str:
    return "about " * usage.estimated + counted(usage.total_tokens, "token")


def cost(usage: ev.Usage) -> str:
    if usage.cost is None:
        return "cost unknown"
    return f"{usage.cost:.2f} USD" if usage.cost >= 0.1 else f"{usage.cost:.4f} USD" if usage.cost else "free"


def elapsed(state: RunState) -> float:
    began = next((e.at for e in reversed(state.events) if isinstance(e, ev.RunResumed)), state.start.at)
    return (state.end.at if state.end else time.time()) - began


def facts(run: Run) -> list[str]:
    state = run.state
    if run.replayed:
        when = datetime.datetime.fromtimestamp(state.start.at).strftime("%Y-%m-%d %H:%M")
        whose = " from a shared file" * (not state.start.folder)
        return ["Replayed", f"recorded {when}{whose}", "no model call", "--fresh runs it anew"]
    if state.reused:
        return [
            STATUS[state.status],
            "recorded code on today's data",
            "no model call",
            duration(elapsed(state)),
        ]
    spent = [tokens(state.usage), *[cost(state.usage)] * bool(state.usage.total_tokens)]
    if state.start.nodes:
        spent *= bool(state.usage.total_tokens)
        return [
            STATUS[state.status],
            state.start.prompt.partition("(")[0],
            duration(elapsed(state)),
            *spent,
            f"run {state.id}",
        ]
    return [STATUS[state.status], state.start.model, duration(elapsed(state)), *spent]


def notes(run: Run) -> list[ev.Noted]:
    state = run.state
    found = [ev.Noted(UNSAFE, "warning")] * run.unisolated
    age = datetime.timedelta(seconds=int(time.time() - state.start.at))
    if run.replayed and state.saw_the_world:
        old = counted(age.days, "day") if age.days else counted(age.seconds // 3600, "hour")
        found.append(
            ev.Noted(f"This used outside sources and is {old} old. `--fresh` asks again.", "warning")
        )
    found += [*run.remarks, *state.notes]
    found += [ev.Noted(file.note, "warning") for file in list(state.files.values()) if file.note]
    failed = [claim.kind for claim in run.claims if not claim.supported]
    if count := failed.count("number"):
        found.append(
            ev.Noted(
                f"{counted(count, 'marked number')} could not be traced to a step, a profile or a source.",
                "warning",
            )
        )
    if count := failed.count("citation"):
        found.append(
            ev.Noted(
                f"{counted(count, 'marked citation')} could not be verified: no source that was read has the "
                "quote, or the quote lacks a number that it is cited for.",
                "warning",
            )
        )
    if state.recalled and not run.replayed and (upkeep := state.recalled.upkeep).total_tokens:
        found.append(
            ev.Noted(f"Keeping memory has used {tokens(upkeep)} ({cost(upkeep)}) since the last run.")
        )
    return found
