"""Stopping and answering a run from any process, as the sidebar does while the run's kernel is busy."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from deerflow_nb import background
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.store.commands import STOP, Command
from deerflow_nb.store.home import Store

if TYPE_CHECKING:
    from deerflow_nb.run import Run

POLL_SECONDS = 0.15
MAX_REPLY_CHARS = 100_000

_listening: dict[Store, dict[str, "Run"]] = {}
_polling: set["asyncio.Task[None]"] = set()


def is_live(store: Store, run_id: str) -> bool:
    """False for a run that has ended, or whose process was killed."""
    return store.logs.status(run_id) == "running" and store.is_claimed(f"run {run_id}")


def stop(store: Store, run_id: str) -> None:
    if is_live(store, run_id):
        store.commands.send(Command(run_id))


def respond(store: Store, run_id: str, reply: str | None, question_id: str | None = None) -> None:
    """Text answers the question or edits the plan, "" approves, and None refuses."""
    questions = store.logs.load(run_id).questions
    question_id = question_id or next(iter(questions), None)
    if question_id not in questions or not is_live(store, run_id):
        raise UsageError("This run is not waiting for that answer. It may have been given already.")
    if len(reply or "") > MAX_REPLY_CHARS:
        raise UsageError(f"An answer has at most {MAX_REPLY_CHARS:,} characters. Shorten it.")
    store.commands.send(Command(run_id, question_id, reply))


def set_going(
    run: "Run",
    respond: Callable[[str, str | None], None],
    supervise: Callable[[], Coroutine[Any, Any, None]],
    active: set["asyncio.Task[None]"],
) -> None:
    """Start a run's task on the background loop, where it can be stopped and answered. It joins `active`."""

    def begin() -> None:
        active.add(task := asyncio.ensure_future(supervise()))
        run._respond = respond
        listen(run._store, run)
        # Scheduled, so that the task has started and can record its own end.
        run._stop = lambda: task.cancelling() or task.get_loop().call_soon(task.cancel)

    background.call(begin)


def listen(store: Store, run: "Run") -> None:
    """Call on the background loop. One task serves all of a store's runs, and ends with the last."""
    if store not in _listening:
        _listening[store] = {}
        _polling.add(task := asyncio.ensure_future(_poll(store)))
        task.add_done_callback(_polling.discard)
    _listening[store][run.id] = run


async def _poll(store: Store) -> None:
    runs = _listening[store]
    while True:
        await asyncio.sleep(POLL_SECONDS)
        # The run's own next write will report a store that is down. An exiting process starts no threads.
        with suppress(DeerFlowError, RuntimeError):
            for command in await asyncio.to_thread(store.commands.take, set(runs)):
                if command.question == STOP:
                    runs[command.run].stop(wait=False)
                else:
                    runs[command.run].respond(command.reply, command.question)
        for run in [run for run in runs.values() if run.done.done()]:
            del runs[run.id]
        if not runs:
            del _listening[store]
            return
