"""Setting a run going on the background loop, and seeing that its handle always finishes."""

import asyncio
from contextlib import suppress

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.agent.context import RunContext
from deerflow_nb.agent.runner import Work, execute
from deerflow_nb.agent.team import Team
from deerflow_nb.config.load import Config
from deerflow_nb.door import control
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.run import Run
from deerflow_nb.store.logs import RunLog
from deerflow_nb.store.pruning import prune_when_due

_active: set["asyncio.Task[None]"] = set()


def launch(
    run: Run,
    log: RunLog,
    config: Config,
    team: Team,
    work: Work,
    attended: bool,
    resumed: ev.RunResumed | None = None,
    within: RunContext | None = None,
) -> None:
    store = run._store
    if not (claim := store.claim(f"run {run.id}")):
        raise UsageError(
            f"Run {run.id} is still going, here or in another kernel. Wait for it, or stop it there."
        )
    was_limited = log.state.status == "limit"
    if resumed:
        store.commands.take([run.id])  # they were meant for the process that ended
        log.emit(resumed)
    run.attended, run.unisolated = attended, config.settings.sandbox.backend == "unsafe-host"
    context = RunContext(config, store, log, run.history, run._inputs, team, attended, was_limited, within)

    async def supervise() -> None:
        try:
            await execute(context, run._attachments, work)
        except (
            Exception,
            asyncio.CancelledError,
        ) as error:  # before the agent began, or the store itself failed
            stopped = isinstance(error, asyncio.CancelledError)
            if not context.state.end:
                ending = ev.RunFinished("stopped" if stopped else "failed", error=str(error) or "Stopped.")
                try:
                    context.emit(ending)
                except DeerFlowError:
                    context.log.show(ending)
        run._stop = lambda: None
        _active.discard(asyncio.current_task())
        claim.release()
        await asyncio.to_thread(finish, not _active)

    def finish(alone: bool) -> None:
        with suppress(DeerFlowError, OSError):
            if alone:  # another run may be about to use a copy
                context.store.trim_copies(context.settings.storage.inputs_mb * 1_000_000)
                context.store.database.settle()
            prune_when_due(context.store, context.settings.storage)
        run._finish()

    def begin() -> None:
        _active.add(task := asyncio.ensure_future(supervise()))
        run._respond = context.respond
        control.listen(store, run)
        # Scheduled, so that the task has started and can record its own end.
        run._stop = lambda: task.cancelling() or task.get_loop().call_soon(task.cancel)

    background.call(begin)
