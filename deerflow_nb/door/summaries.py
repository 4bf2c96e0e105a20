"""A run's state in the client's shapes, kept up to date at the cost of its new events only."""

import json
import threading
import time
from collections.abc import Sequence

from deerflow_nb import events as ev
from deerflow_nb.door import results
from deerflow_nb.door.shapes import Lane, Moment, Note, RunStatus, RunSummary, SourceInfo, Spent
from deerflow_nb.errors import NotFoundError
from deerflow_nb.state import Agent, NodeRun, RunState
from deerflow_nb.store import following
from deerflow_nb.store.following import RunRow
from deerflow_nb.store.home import Store
from deerflow_nb.store.threads import notebook_file, one_line

STARTING_SECONDS = 3  # a run is stored a moment before its process claims it
KILLED, RESUMABLE = "Its process ended before it did.", " `%deerflow resume` goes on with it."
SHOWN_CHARS, KEPT_SUMMARIES = 6000, 2000

_lock = threading.Lock()
_folding: dict[tuple[Store, str], RunState] = {}  # of live runs
_summaries: dict[tuple[Store, str], RunSummary] = {}  # of the others, without the weight of their logs
_dead: set[tuple[Store, str, int]] = set()


def is_killed(store: Store, row: RunRow) -> bool:
    if row.status != "running":
        return False
    if (store, row.id, row.events) in _dead:  # to resume it adds an event
        return True
    last = following.events(store.database, row.id, row.events - 1, row.events)
    if (last and 0 <= time.time() - last[0].at < STARTING_SECONDS) or store.is_claimed(f"run {row.id}"):
        return False
    if following.row_of(store.database, row.id)[:3] != row[:3]:  # it has ended since the row was read
        return False
    _dead.add((store, row.id, row.events))
    return True


def state_of(store: Store, row: RunRow) -> RunState:
    if events := following.events(store.database, row.id, 0, row.events):
        return RunState.fold(row.id, events)
    raise NotFoundError(f"Run {row.id} has just been deleted.")


def current(store: Store, row: RunRow, killed: bool) -> RunSummary:
    key, live = (store, row.id), row.status == "running" and not killed
    with _lock:
        if not live and (known := _summaries.get(key)) and known["events"] == row.events:
            return {**known, "notebook": notebook_file(row.notebook), "cell": row.cell}
        state = _folding.pop(key, None) or state_of(store, row)
        for event in following.events(store.database, row.id, len(state.events), row.events):
            state.apply(event)
        found = summary(state, row, killed)
        if live:
            _folding[key] = state
        else:
            _summaries[key] = found
            if len(_summaries) > KEPT_SUMMARIES:
                del _summaries[next(iter(_summaries))]
        return found


def keep_folding(store: Store, run_ids: set[str]) -> None:
    with _lock:
        for key in [key for key in _folding if key[0] is store and key[1] not in run_ids]:
            del _folding[key]


def summary(state: RunState, row: RunRow, killed: bool) -> RunSummary:
    start, over = state.start, killed or bool(state.end)
    status: RunStatus = "killed" if killed else state.status
    return {
        "id": state.id,
        "thread_id": start.thread,
        "title": one_line(start.prompt[:1000])[:200],
        "status": status,
        "model": start.model,
        "origin": start.origin,
        "folder": start.folder,
        "notebook": notebook_file(row.notebook),
        "cell": row.cell,
        "started": start.at,
        "ended": (state.end or state.events[-1]).at if over else None,
        "doing": "" if over else _doing(state.lead),
        "error": KILLED + RESUMABLE * start.resumable if killed else state.end.error if state.end else "",
        "usage": _spent(state.usage),
        "lanes": [_node_lane(node, over) for (agent, _), node in state.stages.items() if agent == ev.LEAD]
        + [_lane(agent, over) for agent in state.subagents],
        "todos": [{"content": todo.content, "status": todo.status} for todo in state.todos],
        "questions": [
            {"id": asked.id, "kind": asked.kind, "text": asked.text, "choices": list(asked.choices)}
            for asked in state.questions.values()
            if not over
        ],
        "events": len(state.events),
    }


def _doing(agent: Agent) -> str:
    return agent.step.label or agent.step.call.name if agent.step and not agent.step.end else ""


def _spent(usage: ev.Usage) -> Spent:
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cost": usage.cost,
        "estimated": usage.estimated,
    }


def _lane(agent: Agent, over: bool) -> Lane:
    return {
        "id": agent.id,
        "kind": agent.kind,
        "label": agent.label,
        "status": "stopped" if over and not agent.ended else agent.status,
        "doing": agent.result[:120] if agent.ended else _doing(agent),
        "started": agent.started,
        "ended": agent.ended,
        "usage": _spent(agent.usage),
    }


def _node_lane(node: NodeRun, over: bool) -> Lane:
    start, end = node.start, node.end
    lane = _lane(Agent(start.id, "node", start.name, started=start.at, ended=end.at if end else None), over)
    lane["usage"] = _spent(node.usage)
    if end:
        lane["status"] = (
            "failed"
            if end.status == "failed"
            else "stopped"
            if end.status in ("stopped", "blocked")
            else "completed"
        )
        lane["doing"] = end.error[:120] or end.status
    elif start.items is not None:
        lane["doing"] = f"{node.items_ended:,} of {start.items:,}"
    return lane


def timeline(state: RunState, over: bool) -> list[Moment]:
    moments: list[Moment] = []
    waiting: dict[tuple[str, str], Moment] = {}

    def begin(event: ev.Event, key: str, name: str, label: str, given: str) -> None:
        waiting[event.agent, key] = moment = Moment(
            kind="tool" if key else "model",
            agent=event.agent,
            name=name,
            label=label,
            status="unfinished" if over else "running",
            started=event.at,
            ended=None,
            input=given[:SHOWN_CHARS],
            output="",
        )
        moments.append(moment)

    def end(event: ev.Event, key: str, failed: bool, output: str) -> None:
        if moment := waiting.pop((event.agent, key), None):
            moment["status"] = "failed" if failed else "completed"
            moment["ended"], moment["output"] = event.at, output[:SHOWN_CHARS]

    for event in state.events:
        match event:
            case ev.Requested():
                begin(event, "", event.model, "", "")
            case ev.Replied():
                end(event, "", False, event.text)
            case ev.RequestFailed():
                end(event, "", True, event.error)
            case ev.StepStarted(call=call):
                step = state.steps[call.id]
                given = step.code or json.dumps(call.arguments, ensure_ascii=False, indent=1)
                begin(event, f"call {call.id}", call.name, step.label, given)
            case ev.StepFinished():
                end(event, f"call {event.call}", bool(event.failure), event.result)
    return moments


def notes(state: RunState) -> list[Note]:
    found = [Note(text=note.text, level=note.level) for note in state.notes]
    found += [Note(text=file.note, level="warning") for file in state.files.values() if file.note]
    if state.isolation == "none":
        found.insert(
            0, Note(text="No isolation: the model's code ran with your own rights.", level="warning")
        )
    return found


def sources(state: RunState, history: Sequence[RunState]) -> list[SourceInfo]:
    from deerflow_nb.markup.citations import address

    return [
        {"title": source.title, "url": source.url, "link": address(source.url)}
        for source in results.sources_of(state, history)
    ]
