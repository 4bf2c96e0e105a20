"""A conversation's figures as files in the sandbox, for slides and pages."""

import base64
from contextlib import suppress

from deerflow_nb import events as ev
from deerflow_nb.agent import reading
from deerflow_nb.agent.context import RunContext

FOLDER = "uploads/figures"


def _numbered(run: RunContext) -> dict[str, tuple[ev.StepFinished, str]]:
    """In the order in which their steps ended, so that a slower sub-agent never takes over a name."""
    found = []
    for state in (*run.history, run.state):
        ended = {e.call: at for at, e in enumerate(state.events) if isinstance(e, ev.StepFinished)}
        for step, shown in sorted(state.shown, key=lambda pair: ended[pair[0].call.id]):
            if step.end and isinstance(picture := shown.data.get("image/png"), str):
                found.append((step.end, picture))
    return {f"figures/figure-{number}.png": figure for number, figure in enumerate(found, 1)}


def paths_of(run: RunContext, agent: str) -> list[str]:
    """Those that one agent drew in this run."""
    own = {id(message) for message in run.state.agents[agent].messages}
    return [f"uploads/{name}" for name, (end, _) in _numbered(run).items() if id(end) in own]


async def attach(run: RunContext) -> None:
    for name, (_, picture) in _numbered(run).items():
        if name not in run.state.attachments:
            with suppress(ValueError):
                await reading.add_file(run, name, base64.b64decode(picture), "made")
