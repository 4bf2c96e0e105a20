"""Making a long conversation short. What must survive is copied from the log, not left to the summary."""

from collections.abc import Sequence

from deerflow_nb import events as ev
from deerflow_nb.agent.calling import consult, header_for
from deerflow_nb.agent.context import AgentContext, prompt
from deerflow_nb.agent.sizes import BYTES_PER_TOKEN, clip, header_size, size_of
from deerflow_nb.conversation import SUMMARY as EARLIER_SUMMARY
from deerflow_nb.conversation import Entry, conversation
from deerflow_nb.errors import DeerFlowError
from deerflow_nb.method.script import script_of
from deerflow_nb.models.protocol import Fault
from deerflow_nb.state import RunState, Step

# Shares of the room that the model's context leaves for the conversation.
KEPT, BRIEFING, QUESTION, FACTS, SUMMARY = 0.15, 0.15, 0.4, 0.05, 0.1
FIRST_ROOM, TOO_SMALL = 12_000, 3000  # bytes: the least room assumed at first; what is not worth shortening
# No tokenizer makes more than a token of a byte, so a piece of this many bytes per token of context fits.
PIECE, MAX_PIECES = 0.7, 4


async def compact(agent: AgentContext, overflowed: bool = False, keep_latest: bool = True) -> bool:
    """Returns whether there was anything to shorten."""
    run, model = agent.run, agent.models[0]
    entries = conversation(run.state, run.history, agent.id)
    replies = [index for index, entry in enumerate(entries) if isinstance(entry, ev.Replied)]
    size, again = sum(map(size_of, entries)), isinstance(agent.state.messages[-1], ev.Compacted)
    if not (overflowed or replies) or (overflowed and size < TOO_SMALL and (again or not replies)):
        return False
    room = max(1000, model.context_window * BYTES_PER_TOKEN - header_size(header_for(agent, model)))
    if overflowed:  # the real context is smaller than we believed, so go by what did not fit
        room = min(room, size if again else max(size, FIRST_ROOM))
    kept = _latest(entries, int(room * KEPT) if keep_latest else size_of(entries[-1]))
    older = entries[: len(entries) - kept]
    summary = ""
    if (replies and replies[0] < len(older)) or getattr(older[0], "reason", "") == EARLIER_SUMMARY:
        summary = await _summarise(agent, transcript(older))
    states = [*(run.history if agent.id == ev.LEAD else ()), run.state]
    todos = next((state.todos for state in reversed(states) if state.todos), ()) * (agent.id == ev.LEAD)
    steps = [step for state in states for step in state.steps.values() if step.agent == agent.id]
    facts = {
        "variables": await _variables(agent, states),
        "todos": "\n".join(f"- [{todo.status}] {todo.content}" for todo in todos),
        "steps": "\n".join(step_line(step) for step in steps if step.succeeded),
    }
    text = prompt(
        "compacted",
        request=_request(agent, room),
        summary=clip(summary, int(room * SUMMARY)) or "(none)",
        **{name: clip(value, int(room * FACTS)) or "(none)" for name, value in facts.items()},
    )
    if not kept and agent.state.turns and replies:  # too large to keep whole, but it is what to act on
        text += "\n\nThe last exchange:\n" + clip(transcript(entries[replies[-1] :]), int(room * KEPT))
    run.emit(ev.Compacted(text, kept, tuple(state.id for state in run.history), agent=agent.id))
    return True


def _request(agent: AgentContext, room: int) -> str:
    """The user's own words have room of their own, so that a long profile of the data cannot crowd them out."""
    whole = agent.state.told("prompt")[0].text
    if agent.id != ev.LEAD:
        return clip(whole, int(room * QUESTION))
    before, question, after = whole.rpartition(agent.run.state.start.prompt)
    if approved := agent.state.told("plan approved"):  # or it would be asked for a plan again
        after = after.replace(prompt("plan"), approved[-1].text)
    if (shortened := clip(question, int(room * QUESTION))) != question:
        agent.run.warn(
            "The question is too long for this model, so its middle was left out. Attach it as a file."
        )
    return clip(before, max(0, int(room * BRIEFING) - len(question) // 2)) + shortened + after


async def _variables(agent: AgentContext, states: Sequence[RunState]) -> str:
    sandbox = agent.interpreter.workspace.running
    about = await sandbox.variables() if sandbox else {}
    if not agent.interpreter.ready:  # the sandbox may be yet to be rebuilt
        cells = script_of(states, agent.id)
        about = {
            name: "" for cell in cells for name in sorted(cell.names.binds - cell.names.imports.keys())
        } | about
    return ", ".join(f"{name} ({words})" if words else name for name, words in about.items())


def step_line(step: Step) -> str:
    outcome = " ".join(step.end.result.split())[:80] if step.end else ""
    return f"- {step.call.name}: {step.label} -> {outcome}"


def transcript(entries: Sequence[Entry]) -> str:
    lines = []
    for entry in entries:
        if isinstance(entry, ev.Told):
            lines += [f"User: {entry.text}"] * (entry.reason != ev.MEMORY)  # or it would outlast `forget`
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
    try:
        [model, *_] = await agent.run.models_for("summary")
        size = max(500, int(model.context_window * PIECE) - len(prompt("summarise")))
        whole = clip(text, size * MAX_PIECES - 100).encode(errors="replace")
        pieces = [whole[at : at + size].decode(errors="ignore") for at in range(0, len(whole), size)]
        return "\n\n".join([await _summarise_piece(agent, piece) for piece in pieces])
    except DeerFlowError as error:
        agent.run.warn(f"The history was shortened without a summary. {error}")
        return ""


async def _summarise_piece(agent: AgentContext, text: str, tries: int = 4) -> str:
    try:
        return await consult(agent, "summary", prompt("summarise"), text)
    except Fault as fault:
        if fault.remedy != "compact" or tries == 1:
            raise
    # Its context is smaller than we believed.
    return await _summarise_piece(agent, clip(text, len(text.encode(errors="replace")) // 3), tries - 1)
