"""An agent's conversation, from the logs of its run and of the thread's earlier turns."""

from collections.abc import Iterator, Sequence

from deerflow_nb import events as ev
from deerflow_nb.state import Message, RunState

Entry = ev.Told | ev.Replied | ev.StepFinished

SUMMARY = "summary"
MEMORY_OFF = "memory off"  # the reason of an empty message that withdraws the recalls before it
_CLOSING_CHARS = 4000


def conversation(state: RunState, history: Sequence[RunState], agent_id: str) -> list[Entry]:
    agent, lead = state.agents[agent_id], state.lead.messages
    if agent_id == ev.LEAD:
        return _compacted([*_earlier(history), *_own(state, tuple(turn.id for turn in history))])
    inherited = [*_earlier(history), *lead[: agent.inherits]] if agent.inherits else []
    return _compacted([*inherited, *agent.messages])


def is_recall(entry: Entry) -> bool:
    return isinstance(entry, ev.Told) and entry.reason == ev.MEMORY


def _earlier(history: Sequence[RunState]) -> Iterator[Message]:
    turns = tuple(turn.id for turn in history)
    for index, state in enumerate(history):
        yield from _own(state, turns, index)
        last = next((m for m in reversed(state.lead.messages) if not isinstance(m, ev.Compacted)), None)
        if state.status != "completed" or not isinstance(last, ev.Replied):
            results = [step.end.result for step in state.steps.values() if step.end and not state.turns]
            closing = "\n".join([f"(This turn ended: {state.status}.)", state.answer, *results])
            if isinstance(last, ev.Replied) and not last.calls:
                yield ev.Told(closing[:_CLOSING_CHARS], at=state.start.at)
            else:
                yield ev.Replied("", closing[:_CLOSING_CHARS], at=state.start.at)


def _own(state: RunState, turns: tuple[str, ...], before: int | None = None) -> Sequence[Message]:
    # Once a turn has been replaced, a summary that covers it would bring the old one back.
    return [m for m in state.lead.messages if not isinstance(m, ev.Compacted) or m.covers == turns[:before]]


def _compacted(messages: Sequence[Message]) -> list[Entry]:
    entries: list[Entry] = []
    for message in messages:
        if isinstance(message, ev.Compacted):
            entries = [
                ev.Told(message.summary, SUMMARY, at=message.at),
                *entries[len(entries) - message.kept :],
            ]
        elif isinstance(message, ev.Told) and message.reason == MEMORY_OFF:
            entries = [entry for entry in entries if not is_recall(entry)]
        else:
            entries.append(message)
    return entries
