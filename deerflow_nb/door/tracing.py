"""The nodes and calls behind a run, exactly as they were made, rebuilt from its log."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from deerflow_nb import events as ev
from deerflow_nb.conversation import conversation
from deerflow_nb.errors import NotFoundError
from deerflow_nb.models.protocol import Header, Json
from deerflow_nb.models.wire import chat_messages, request_body
from deerflow_nb.state import RunState
from deerflow_nb.store.blobs import Blobs
from deerflow_nb.store.home import Store

if TYPE_CHECKING:
    import pandas as pd

    from deerflow_nb.client import DeerFlowClient


class Row(msgspec.Struct, kw_only=True, gc=False):
    id: int  # its place in the trace
    parent: int | None
    kind: Literal["node", "model", "tool", "run"]  # a run is an agent or a workflow that a node called
    name: str
    item: int | None = None  # of a mapped node
    agent: str
    run: str
    started: float
    ended: float | None = None
    seconds: float | None = None
    status: str = "unfinished"
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None  # of model calls only, so that the column adds up
    total_tokens: int = 0  # with all the rows under it
    total_cost: float | None = 0.0
    retries: int = 0
    input: Any = None
    output: Any = None
    error: str = ""
    code: str = ""  # a node's


def requests(state: RunState, history: Sequence[RunState], blobs: Blobs) -> Iterator[Json]:
    replayed, headers = RunState.fold(state.id, state.events[:1]), _headers(blobs)
    for event in state.events[1:]:
        if isinstance(event, ev.Requested):
            header = headers(event.header)
            yield request_body(
                header, chat_messages(header, conversation(replayed, history, event.agent), blobs.read)
            )
        replayed.apply(event)


def _headers(blobs: Blobs) -> Callable[[str], Header]:
    return functools.cache(lambda blob: msgspec.json.decode(blobs.read(blob), type=Header))


def stored(client: "DeerFlowClient", run_id: str) -> tuple[RunState, list[RunState]]:
    """A run, and the turns that it built on."""
    if client.store.logs.status(run_id) is None:
        raise NotFoundError(f"There is no run `{run_id[:80]}`. `threads` lists what is stored.")
    state = client.store.logs.load(run_id)
    return state, client.earlier_turns(state.start.history, state.start.memory_scope)


def rows(state: RunState, history: Sequence[RunState], store: Store, exact: bool = True) -> list[Row]:
    """Parents come before their children.

    Without `exact` all is JSON, and quick: a request is only what it added, and a table is a preview.
    """
    found: list[Row] = []
    _Reader(state, history, store, exact, found, None).read()
    for row in reversed(found):
        row.seconds = None if row.ended is None else row.ended - row.started
        if row.parent is not None:
            above = found[row.parent]
            above.total_tokens += row.total_tokens
            known = above.total_cost is not None and row.total_cost is not None
            above.total_cost = (above.total_cost or 0) + (row.total_cost or 0) if known else None
    return found


class _Reader:
    def __init__(
        self,
        state: RunState,
        history: Sequence[RunState],
        store: Store,
        exact: bool,
        rows: list[Row],
        top: int | None,
    ) -> None:
        self._state, self._store, self._exact, self._rows = state, store, exact, rows
        self._events = list(state.events)  # first, since it may still be going
        self._bodies, self._headers = requests(state, history, store.blobs), _headers(store.blobs)
        self._above: dict[str, int | None] = {ev.LEAD: top}  # for each agent, the row that its calls go under
        self._nodes: dict[str, Row] = {}
        self._steps: dict[str, Row] = {}
        self._calls: dict[str, Row] = {}  # by agent
        self._unsent: dict[str, list[str]] = {}
        self._answered: set[str] = set()

    def read(self) -> None:
        for event in self._events:
            self._read_call(event)
            self._read_node(event)

    def _begin(self, event: ev.Event, kind: Any, name: str, sent: object, under: Row | None = None) -> Row:
        parent = under.id if under else self._above[event.agent]
        place = {"id": len(self._rows), "parent": parent, "agent": event.agent, "run": self._state.id}
        self._rows.append(Row(kind=kind, name=name, started=event.at, input=sent, **place))  # type: ignore[arg-type]
        return self._rows[-1]

    def _read_call(self, event: ev.Event) -> None:
        match event:
            case ev.AgentQueued():
                owner = self._steps.get(event.call) or self._nodes.get(event.under)
                self._above[event.agent] = (
                    owner.id if owner else self._above.get(event.under, self._above[ev.LEAD])
                )
            case ev.Told(text=text) if text:
                self._unsent.setdefault(event.agent, []).append(f"[user]\n{text}")
            case ev.Requested():
                sent = next(self._bodies) if self._exact else self._added(event)
                self._calls[event.agent] = row = self._begin(event, "model", event.model, sent)
                row.model = event.model
            case ev.Replied() | ev.RequestFailed():
                self._end_call(event)
            case ev.StepStarted(call=call):
                if not ((open_row := self._steps.get(call.id)) and open_row.ended is None):  # else resumed
                    self._steps[call.id] = self._begin(event, "tool", call.name, call.arguments)
            case ev.StepFinished():
                row = self._steps[event.call]
                row.ended, row.output, row.status = event.at, event.result, "completed"
                if event.failure:
                    row.status, row.error = "failed", event.failure.message
                self._unsent.setdefault(event.agent, []).append(f"[result of {row.name}]\n{event.result}")

    def _added(self, event: ev.Requested) -> str:
        parts = self._unsent.get(event.agent, [])
        if event.agent not in self._answered:
            header = self._headers(event.header)
            tools = ", ".join(tool["function"]["name"] for tool in header.tools)
            parts = [f"[system]\n{header.system}", *parts, *[f"[tools] {tools}"] * bool(tools)]
        return "\n\n".join(parts)

    def _end_call(self, event: ev.Replied | ev.RequestFailed) -> None:
        name, usage = getattr(event, "model", ""), event.usage
        row = self._calls.pop(event.agent, None) or self._begin(event, "model", name, None)
        row.ended, row.model, row.total_tokens = event.at, row.name, usage.total_tokens
        row.input_tokens, row.output_tokens = usage.input_tokens, usage.output_tokens
        row.cached_tokens, row.cost, row.total_cost = usage.cached_tokens, usage.cost, usage.cost
        if isinstance(event, ev.Replied):
            calls = [{"name": call.name, "arguments": call.arguments} for call in event.calls]
            row.status, row.output = "completed", {"text": event.text, "calls": calls}
            self._unsent.pop(event.agent, None)
            self._answered.add(event.agent)
        else:
            row.status, row.output, row.error = "failed", event.error, event.error

    def _read_node(self, event: ev.Event) -> None:
        match event:
            case ev.NodeStarted():
                whole = self._nodes.get(event.parent)
                self._nodes[event.id] = row = self._begin(
                    event, "node", event.name, self._values(event.inputs), whole
                )
                row.item, row.code = event.item if whole else None, event.code
            case ev.NodeFinished():
                row = self._nodes[event.id]
                row.ended, row.status, row.output = event.at, event.status, self._values(event.outputs)
                row.error, row.retries = event.error, event.retries
            case ev.ChildStarted():
                self._read_child(event, self._begin(event, "run", "agent", None, self._nodes[event.node]))

    def _values(self, named: dict[str, ev.Logged]) -> dict[str, Any]:
        if not (self._exact and any(value.blob for value in named.values())):
            return {name: value.plain for name, value in named.items()}
        from deerflow_nb.workflow.values import exact

        return {name: exact(value, self._store.blobs) for name, value in named.items()}

    def _read_child(self, event: ev.ChildStarted, row: Row) -> None:
        logs, row.run = self._store.logs, event.run
        if logs.status(event.run) is None:
            row.status = "pruned"
            return
        child = logs.load(event.run)
        row.name = "workflow" if child.start.nodes else "agent"
        row.input, row.output = child.start.prompt, child.answer
        if event.replayed:  # its calls were made, and paid for, in another run
            row.status, row.ended = "replayed", event.at
            return
        row.started = child.start.at
        if child.end:
            row.status, row.ended, row.error = child.end.status, child.end.at, child.end.error
        history = logs.earlier(child.start.history) if self._exact else []
        _Reader(child, history, self._store, self._exact, self._rows, row.id).read()


def trace(state: RunState, history: Sequence[RunState], store: Store) -> "pd.DataFrame":
    import pandas as pd

    whole = dict.fromkeys(("parent", "item", "input_tokens", "output_tokens", "cached_tokens"), "Int64")
    real = dict.fromkeys(("started", "ended", "seconds", "cost", "total_cost"), float)
    found = map(msgspec.structs.astuple, rows(state, history, store))
    table = pd.DataFrame(found, columns=list(Row.__struct_fields__)).astype(whole | real)
    for column in ("started", "ended"):
        table[column] = pd.to_datetime(table[column], unit="s", utc=True)
    return table
