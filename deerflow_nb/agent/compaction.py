"""Making a long conversation short. What must survive is copied from the log, not left to the summary."""

from collections.abc import Sequence

from deerflow_nb import events as ev
from deerflow_nb.agent.calling import consult
from deerflow_nb.agent.context import AgentContext, prompt
from deerflow_nb.agent.sizes import BYTES_PER_TOKEN, clip, size_of
from deerflow_nb.conversation import Entry, conversation
from deerflow_nb.models.protocol import Fault
from deerflow_nb.state import Step

# Shares of the model's context.
KEPT, REQUEST, FACTS, SUMMARY, SUMMARISED = 0.15, 0.2, 0.06, 0.08, 0.4


async def compact(agent: AgentContext, overflowed: bool = False, keep_latest: bool = True) -> bool:
    """Returns whether there was anything to shorten."""
    run = agent.run
    entries = conversation(run.state, run.history, agent.id)
    room = agent.models[0].context_window * BYTES_PER_TOKEN
    if not overflowed and not any(isinstance(entry, ev.Replied) for entry in entries):
        return False
    if overflowed:  # the real context is smaller than we believed, so go by what did not fit
        room = min(room, max(sum(map(size_of, entries)), 12_000))
    kept = _latest(entries, int(room * KEPT) if keep_latest else size_of(entries[-1]))
    older = entries[: len(entries) - kept]
    request = next(m.text for m in agent.state.messages if isinstance(m, ev.Told) and m.reason == "prompt")
    summary = ""
    if any(isinstance(entry, ev.Replied) for entry in older):
        summary = await _summarise(agent, transcript(older))
    sandbox = agent.interpreter.workspace.running
    variables = await sandbox.variables() if sandbox else {}
    earlier = run.history if agent.id == ev.LEAD else ()
    steps = [
        step for state in (*earlier, run.state) for step in state.steps.values() if step.agent == agent.id
    ]
    facts = {
        "variables": ", ".join(f"{name} ({about})" for name, about in variables.items()),
        "todos": "\n".join(f"- [{todo.status}] {todo.content}" for todo in run.state.todos),
        "steps": "\n".join(step_line(step) for step in steps if step.succeeded),
    }
    text = prompt(
        "compacted",
        request=clip(request, int(room * REQUEST)),
        summary=clip(summary, int(room * SUMMARY)) or "(none)",
        **{name: clip(value, int(room * FACTS)) or "(none)" for name, value in facts.items()},
    )
    run.emit(ev.Compacted(text, kept, tuple(state.id for state in run.history), agent=agent.id))
    return True


def step_line(step: Step) -> str:
    outcome = " ".join(step.end.result.split())[:80] if step.end else ""
    return f"- {step.call.name}: {step.label} -> {outcome}"


def transcript(entries: Sequence[Entry]) -> str:
    lines = []
    for entry in entries:
        if isinstance(entry, ev.Told):
            lines.append(f"User: {entry.text}")
        elif isinstance(entry, ev.Replied):
            calls = [f"{call.name}({ev.encode(call.arguments).decode()})" for call in entry.calls]
            lines.append(f"Assistant: {clip(' '.join([entry.text, *calls]), 4000)}")
        else:
            lines.append(f"Result: {clip(entry.result, 2000)}")
    return "\n".join(lines)


def _latest(entries: Sequence[Entry], room: int) -> int:
    """How many of the last entries fit, starting at a reply so that no result loses its call."""
    kept = 0
    for count, entry in enumerate(reversed(entries), 1):
        if (room := room - size_of(entry)) < 0:
            break
        if isinstance(entry, ev.Replied):
            kept = count
    return kept


async def _summarise(agent: AgentContext, text: str) -> str:
    [model, *_] = await agent.run.models_for("summary")
    room = min(int(model.context_window * BYTES_PER_TOKEN * SUMMARISED), len(text.encode()))
    for _ in range(3):
        try:
            return await consult(agent, "summary", prompt("summarise"), clip(text, room))
        except Fault as fault:
            if fault.remedy != "compact":
                break
            room //= 3
    agent.run.emit(
        ev.Noted("The history was shortened without a summary, as the model gave none.", "warning")
    )
    return ""
