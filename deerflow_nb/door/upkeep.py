"""The client's work on stored runs and threads."""

import asyncio
import importlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deerflow_nb import events as ev
from deerflow_nb.config.models import resolve
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.loading import collect_once
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.options import Options
from deerflow_nb.replay.sharing import SUFFIX, runs_in, write_recordings
from deerflow_nb.run import Run
from deerflow_nb.state import RunState
from deerflow_nb.store.logs import question_key
from deerflow_nb.store.threads import new_id

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient
    from deerflow_nb.report.destination import Destination
    from deerflow_nb.report.exporting import Material


# A first run would stop for each of these.
_IMPORTED_LATE = (
    "anyio._backends._asyncio",
    "langchain_core.tracers.context",
    "langchain_core.tracers.stdout",
    "deerflow_nb.agent.reuse",
    "deerflow_nb.door.launch",
    "deerflow_nb.memory.stripping",
    "deerflow_nb.citations.checking",
    "deerflow_nb.citations.numbers",
)


async def warm(client: "DeerFlowClient", thread_id: str) -> None:
    """Whatever is wrong here, the first run will say."""
    with suppress(DeerFlowError):
        config = await asyncio.to_thread(lambda: client.config)
        config.require_approval()
        model = resolve(config)
        private = workspaces.private_folders(client.folder, client.store)
        workspace = await workspaces.take(client.store, thread_id, config.settings.sandbox, private)
        starting = workspace.warm() if workspace.lasting else None
        await workspaces.give_back(workspace)

        def load() -> None:
            from deerflow_nb.agent.runner import load_agent
            from deerflow_nb.models.registry import open_model

            load_agent()
            open_model(model, config.settings.thinking).cost(ev.Usage(1, 1))
            client.team(config)
            for name in _IMPORTED_LATE:
                with suppress(ImportError):
                    importlib.import_module(name)

        await asyncio.to_thread(load)
        if starting:  # the first file would otherwise wait for its reader to load
            await (await starting).call("deerflow_nb.files.tables:load")
        collect_once()


def refused(client: "DeerFlowClient", prompt: object, reason: str, status: ev.Ending = "failed") -> Run:
    """The Run of a request that could not even begin."""
    events: list[ev.Event] = [
        ev.RunStarted("", str(prompt), Options()),
        ev.RunFinished(status, error=reason),
    ]
    run = Run(client, RunState.fold(new_id(), events), [], Inputs({}, {}, "", client.store.inputs), "")
    run._finish()
    return run


def stored(client: "DeerFlowClient", run_id: str, inputs: Mapping[str, Any]) -> Run:
    """A first turn that has ended, with its files delivered again if they are gone."""
    state = client.store.logs.load(run_id)
    run = Run(client, state, [], Inputs(inputs, {}, "", client.store.inputs), state.start.thread)
    run._finish()
    return run


def runs_of(client: "DeerFlowClient", thread_id: str, namespace: Mapping[str, Any]) -> list[Run]:
    store = client.store
    states, inputs = client.history(thread_id), Inputs({}, namespace, "", store.inputs)
    cells = {turn.run: turn.cell for turn in store.threads.turns(thread_id)}
    known = {state.id: state for state in states}
    replaced = list({turn for state in states for turn in state.start.history} - known.keys())
    known |= zip(replaced, client.earlier_turns(replaced), strict=True)
    runs = []
    for state in states:
        history = [known[turn] for turn in state.start.history]
        runs.append(Run(client, state, history, inputs, thread_id, cells[state.id]))
        runs[-1].done.set_result(None)
    return runs


def destination(
    client: "DeerFlowClient", prompt: str, cell: str, path: Path, overwrite: bool
) -> "Destination":
    from deerflow_nb.report.destination import Destination

    owners = (question_key(prompt), question_key(cell or prompt))
    return Destination(client.store, path.expanduser().absolute(), owners, overwrite)


def export_recordings(client: "DeerFlowClient", runs: Sequence[Run], path: Path, overwrite: bool) -> Path:
    path = (path if path.suffix == SUFFIX else path.with_name(path.name + SUFFIX)).expanduser().absolute()
    threads: dict[str, dict[str, RunState]] = {}
    for run in runs:
        if run.status == "completed":  # no other replays, and its error may name an endpoint
            threads.setdefault(run.thread_id, {})[run.cell] = run.state
    if not (wanted := {state.id for turns in threads.values() for state in turns.values()}):
        raise UsageError("No run here completed, so there is no recording to share.")
    with suppress(DeerFlowError):
        if path.is_file() and not overwrite and set(runs_in(client.store, path)) == wanted:
            return path  # as when a colleague's Run All reaches the cell that wrote it
    target = destination(client, SUFFIX, "", path, overwrite)
    try:
        write_recordings(client.store, list(threads.values()), path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    target.remember(path)
    return path


def material(client: "DeerFlowClient", runs: Sequence[Run]) -> "Material":
    from deerflow_nb.report.exporting import Material

    if unfinished := [run for run in runs if not run.state.end]:
        raise UsageError(f"Run {unfinished[0].id} is still going. Call run.wait() first.")
    if any(run.state.start.nodes for run in runs):
        raise UsageError(
            "A workflow's steps are your own code, which no report could run again. Share that code."
        )
    last, store = runs[-1], client.store
    for file in (file for run in runs for file in run._attachments):  # its stored copy may be gone
        with suppress(OSError):
            store.uploads.copy_in(file.source, file.digest)
    turns = list({state.id: state for state in (*last.history, *(run.state for run in runs))}.values())
    return Material(
        store,
        client.config,
        client.folder,
        last.thread_id,
        last._inputs.renewed(),
        turns,
        [run.state for run in runs],
    )


async def compact(client: "DeerFlowClient", thread_id: str) -> tuple[int, int]:
    from deerflow_nb.agent.context import AgentContext, RunContext
    from deerflow_nb.agent.interpreter import Interpreter
    from deerflow_nb.agent.runner import load_agent
    from deerflow_nb.agent.sizes import BYTES_PER_TOKEN, size_of
    from deerflow_nb.conversation import conversation

    await asyncio.to_thread(load_agent)
    from deerflow_nb.agent import compaction

    config, store = client.config, client.store
    config.require_approval()
    if not (turns := client.history(thread_id)):
        raise UsageError("This thread has no conversation to compact yet.")
    log = store.logs.reopen(turns[-1].id, Secrets.of(config))
    history = turns[:-1]
    run = RunContext(
        config, store, log, history, Inputs({}, {}, "", store.inputs), client.team(config), False
    )
    workspace = await workspaces.take(
        store, thread_id, config.settings.sandbox, workspaces.private_folders(client.folder, store)
    )

    def size() -> int:
        return sum(map(size_of, conversation(log.state, history, ev.LEAD))) // BYTES_PER_TOKEN

    try:
        run.lead = AgentContext(
            run, ev.LEAD, await run.models_for(ev.LEAD), "", Interpreter(run, workspace, ev.LEAD)
        )
        before = size()
        await compaction.compact(run.lead, keep_latest=False)
        return before, size()
    finally:
        await workspaces.give_back(workspace)
