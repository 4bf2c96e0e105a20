"""Setting a run going on the background loop, and seeing that its handle always finishes."""

import asyncio
from contextlib import suppress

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
        except (Exception, asyncio.CancelledError) as error:
            end_early(error)  # before the agent began, or the store itself failed
        finally:
            run._stop = lambda: None
            _active.discard(asyncio.current_task())
            await asyncio.to_thread(finish, not _active)

    def end_early(error: BaseException) -> None:
        stopped = isinstance(error, asyncio.CancelledError)
        reason = log.secrets.hide(str(error)) or "Stopped."
        ending = ev.RunFinished("stopped" if stopped else "failed", error=reason)
        for record in (log.emit, log.show):  # if it cannot be stored, the user still has to see it
            with suppress(Exception):
                if not log.state.end:
                    record(ending)

    def finish(alone: bool) -> None:
        try:
            claim.release()
            with suppress(DeerFlowError, OSError):
                if alone:  # another run may be about to use a copy
                    store.trim_copies(config.settings.storage.inputs_mb * 1_000_000)
                    store.database.settle()
                prune_when_due(store, config.settings.storage)
        finally:
            run._finish()

    control.set_going(run, context.respond, supervise, _active)
