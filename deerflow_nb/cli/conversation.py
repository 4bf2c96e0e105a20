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


def new(surface: Surface, options: Any) -> None:
    """Start a new conversation, with an empty sandbox."""
    print(f"Started thread {surface.new_thread()}.")


def threads_arguments(parser: Parser) -> None:
    parser.intermixed = True
    actions = ["list", "search", "rename", "archive", "restore", "delete"]
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument("words", nargs="*", help="search WORD ...; rename THREAD TITLE; otherwise THREAD ...")
    parser.add_argument("--limit", type=int, default=20)
    parser.add_argument("--project", help="only this project's")
    parser.add_argument("--archived", action="store_true", help="list or search the archived ones")
    parser.add_argument("--stop", action="store_true", help="with `delete`: stop its runs first")


def threads(surface: Surface, options: Any) -> None:
    """List conversations, or: threads search WORDS | rename ID TITLE | archive ID | restore ID | delete ID."""
    client, action, words = surface.client, options.action, options.words
    if action != "list" and len(words) < (2 if action == "rename" else 1):
        wanted = {"search": "WORDS", "rename": "THREAD TITLE"}.get(action, "THREAD")
        raise UsageError(f"Write it as: threads {action} {wanted}")
    if action in ("list", "search"):
        print(_listed_threads(surface, " ".join(words), options))
    elif action == "rename":
        print(printable(f"Renamed to: {client.update_thread(words[0], title=' '.join(words[1:]))['title']}"))
    else:
        for thread in [client.get_thread(word) for word in dict.fromkeys(words)]:  # a typo changes nothing
            if action == "delete":
                client.delete_thread(thread["id"], stop=options.stop)
            else:
                client.update_thread(thread["id"], archived=action == "archive")
            print(printable(f"{action.title()}d {thread['id']}: {thread['title']}"))


def _listed_threads(surface: Surface, query: str, options: Any) -> str:
    found = surface.client.search_threads(query, options.project, options.archived, options.limit)
    current = surface.thread_id()
    rows = [
        (
            thread["id"] + " *" * (thread["id"] == current),
            datetime.datetime.fromtimestamp(thread["updated"]).strftime("%Y-%m-%d %H:%M"),
            thread["turns"],
            thread["title"],
            thread["notebook"] or thread["folder"],
        )
        for thread in found["threads"]
    ]
    if not rows:
        return (
            "No conversation matches."
            if query or options.project or options.archived
            else "No conversations yet."
        )
    more = "\nThere are more: search, or raise --limit." * found["more"]
    return table(rows, ["thread", "updated", "turns", "title", "where"]) + more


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
