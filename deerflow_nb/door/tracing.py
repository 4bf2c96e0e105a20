"""The calls behind a run, exactly as they were made, rebuilt from its log."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from deerflow_nb import events as ev
from deerflow_nb.conversation import conversation
from deerflow_nb.models.protocol import Header, Json
from deerflow_nb.models.wire import chat_messages, request_body
from deerflow_nb.state import RunState
from deerflow_nb.store.blobs import Blobs

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = [
    *("kind", "name", "agent", "parent", "started", "ended", "seconds", "status"),
    *("model", "input_tokens", "output_tokens", "cached_tokens", "cost", "input", "output"),
]


def requests(state: RunState, history: Sequence[RunState], blobs: Blobs) -> Iterator[Json]:
    replayed = RunState.fold(state.id, state.events[:1])
    for event in state.events[1:]:
        if isinstance(event, ev.Requested):
            header = msgspec.json.decode(blobs.read(event.header), type=Header)
            yield request_body(
                header, chat_messages(header, conversation(replayed, history, event.agent), blobs.read)
            )
        replayed.apply(event)


def trace(state: RunState, history: Sequence[RunState], blobs: Blobs) -> "pd.DataFrame":
    import pandas as pd

    rows: list[dict[str, Any]] = []
    waiting: dict[str, dict[str, Any]] = {}
    bodies = requests(state, history, blobs)

    def begin(event: ev.Event, kind: str, name: str, sent: object) -> dict[str, Any]:
        agent = state.agents[event.agent]
        parent = None if agent.id == ev.LEAD else ev.LEAD
        rows.append({"kind": kind, "name": name, "agent": agent.id, "parent": parent, "input": sent})
        rows[-1] |= {"started": event.at, "status": "unfinished"}
        return rows[-1]

    for event in list(state.events):
        if isinstance(event, ev.Requested):
            waiting[event.agent] = begin(event, "model", event.model, next(bodies))
        elif isinstance(event, ev.Replied | ev.RequestFailed):
            row = waiting.pop(event.agent, None) or begin(event, "model", getattr(event, "model", ""), None)
            row |= msgspec.structs.asdict(event.usage) | {"ended": event.at, "model": row["name"]}
            if isinstance(event, ev.Replied):
                calls = [{"name": call.name, "arguments": call.arguments} for call in event.calls]
                row |= {"status": "completed", "output": {"text": event.text, "calls": calls}}
            else:
                row |= {"status": "failed", "output": event.error}
        elif isinstance(event, ev.StepStarted):
            waiting[f"call {event.call.id}"] = begin(event, "tool", event.call.name, event.call.arguments)
        elif isinstance(event, ev.StepFinished):
            status = "failed" if event.failure else "completed"
            waiting.pop(f"call {event.call}").update(ended=event.at, status=status, output=event.result)
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"started": float, "ended": float, "cost": float})
    table["seconds"] = table["ended"] - table["started"]
    for column in ("started", "ended"):
        table[column] = pd.to_datetime(table[column], unit="s", utc=True)
    return table.astype(dict.fromkeys(("input_tokens", "output_tokens", "cached_tokens"), "Int64"))
