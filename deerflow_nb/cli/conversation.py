"""Verbs for threads."""

import datetime
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from deerflow_nb.cli.parsing import Joined, Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.events import Compacted
from deerflow_nb.run import Run
from deerflow_nb.views.text import printable, table

MAX_GOAL_CHARS = 4000


def new(surface: Surface, options: Any) -> None:
    """Start a new conversation, with an empty sandbox."""
    print(f"Started thread {surface.new_thread()}.")


def threads_arguments(parser: Parser) -> None:
    parser.add_argument("--limit", type=int, default=20)


def threads(surface: Surface, options: Any) -> None:
    """List the latest conversations."""
    stored, current = surface.client.store.threads, surface.thread_id()
    rows = [
        (
            thread.id + " *" * (thread.id == current),
            datetime.datetime.fromtimestamp(thread.updated).strftime("%Y-%m-%d %H:%M"),
            len(stored.turns(thread.id)),
            thread.title,
            thread.notebook or thread.folder,
        )
        for thread in stored.recent(options.limit)
    ]
    print(
        table(rows, ["thread", "updated", "turns", "first question", "where"])
        if rows
        else "No conversations yet."
    )


def resume_arguments(parser: Parser) -> None:
    parser.add_argument("run_id", nargs="?", metavar="RUN", help="default: the latest unfinished run here")
    parser.add_argument("--budget", action=Joined, help="a new limit of this kind, for the whole run")
    parser.add_argument("-r", "--run", metavar="NAME", help="bind the Run to this name")


def resume(surface: Surface, options: Any) -> None:
    """Go on with a run that was killed, stopped or limited."""
    client = surface.client
    turns = client.store.threads.turns(surface.thread_id())
    unfinished = [turn for turn in turns if client.store.logs.status(turn.run) != "completed"]
    unfinished = [turn for turn in unfinished if not client.store.is_claimed(f"run {turn.run}")]
    own = max(unfinished, key=lambda turn: turn.at).run if unfinished else None
    if turns and not own and not options.run_id:  # another notebook's run is not what was meant
        raise UsageError("This conversation has no unfinished run to resume.")

    def begin(attended: bool) -> Run:
        start = client.store.logs.load(run_id).start if (run_id := options.run_id or own) else None
        with _goal_of_one_run(surface, start.thread if start else "", start.goal if start else "") as until:
            run = until(
                client.resume(run_id, budget=options.budget, namespace=surface.variables, attended=attended)
            )
        surface.adopt_thread(run.thread_id)
        return run

    surface.perform(begin, bind=options.run)


@contextmanager
def _goal_of_one_run(surface: Surface, thread_id: str, condition: str) -> Iterator[Callable[[Run], Run]]:
    """A goal left standing would have every later cell work, and pay, towards it."""

    def clear(run: Run | None = None) -> None:
        if condition:
            surface.client.clear_goal(thread_id)

    def until(run: Run) -> Run:
        run.when_finished(clear)
        return run

    if condition:
        surface.client.set_goal(thread_id, condition)
    try:
        yield until
    except BaseException:
        clear()
        raise


def goal_arguments(parser: Parser) -> None:
    parser.add_argument("condition", nargs="*", help='what must become true; "clear" removes the goal')
    parser.add_argument("--budget", action=Joined)
    parser.add_argument("-r", "--run", metavar="NAME", help="bind the Run to this name")


def goal(surface: Surface, options: Any) -> None:
    """Keep working until a judge model finds a condition met."""
    client, thread_id, condition = surface.client, surface.thread_id(), " ".join(options.condition)
    if not condition:
        print(printable(client.get_goal(thread_id) or "This thread has no goal."))
    elif condition in ("clear", "reset", "off"):
        client.clear_goal(thread_id)
        print("This thread has no goal now.")
    elif len(condition) > MAX_GOAL_CHARS:
        raise UsageError(f"A goal can have at most {MAX_GOAL_CHARS:,} characters. Shorten it.")
    else:
        prompt = f"Work until this is true: {condition}"

        def begin(attended: bool) -> Run:
            where: dict[str, Any] = {
                "thread_id": thread_id,
                "namespace": surface.variables,
                "cell": surface.cell_key(prompt),
            }
            with _goal_of_one_run(surface, thread_id, condition) as until:
                return until(
                    client.start(
                        prompt, budget=options.budget, attended=attended, replay=True, detached=False, **where
                    )
                )

        surface.perform(begin, bind=options.run)


def compact(surface: Surface, options: Any) -> None:
    """Summarise the conversation so far, to make later requests smaller."""
    turns = surface.client.history(surface.thread_id())
    last = (
        surface.last_run.state
        if surface.last_run and surface.last_run.replayed
        else next(reversed(turns), None)
    )
    if last and isinstance(next(reversed(last.lead.messages), None), Compacted):  # so Run All pays nothing
        return print("The conversation is compacted already.")
    before, after = surface.client.compact(surface.thread_id())
    print(f"The conversation went from about {before:,} tokens to {after:,}.")
