"""`schedule`: run a question or a notebook later, once or again and again."""

from datetime import datetime
from pathlib import Path
from typing import Any

from deerflow_nb.cli.options import add_question_options
from deerflow_nb.cli.parsing import Joined, Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.door.scheduled import terms
from deerflow_nb.door.scheduling import FiringInfo, ScheduleInfo, SchedulePreview
from deerflow_nb.errors import RunFailedError, UsageError
from deerflow_nb.views.text import printable, table

_NAMING = ("show", "pause", "resume", "run", "history", "delete")
_READING = ("list", "show", "history", "preview")
_OF_THE_JOB = ("name", "continuing", "budget", "reuse_code", "model", "web", "network", "deliver")


def schedule_arguments(parser: Parser) -> None:
    add, parser.intermixed = parser.add_argument, True
    add("action", nargs="?", choices=["list", "add", "preview", *_NAMING], default="list")
    add("words", nargs="*", help="the question to add, or a schedule's name")
    add("--notebook", nargs="?", const="", metavar="PATH", help="run a notebook: by default this one")
    add("--cron", help='minute, hour, day, month and weekday, in quotes: "0 9 * * MON"')
    add("--at", metavar="TIME", help='once: "2030-03-01 09:00"')
    add("--timezone", metavar="ZONE", help="such as Europe/Paris (default: this machine's)")
    add("--name", help="adding under the same name changes that schedule")
    add("--continue", action="store_true", dest="continuing", help="keep one thread across firings")
    add("--reuse-code", action="store_true", help="run the recorded code on new data, with no model")
    add("--budget", action=Joined, help="for each firing: 0.50usd, 50000tokens or 5min")
    add("--deliver", metavar="TARGET", help="send the result to a chat, such as slack:C0123")
    add_question_options(parser)
    add("-n", "--count", type=int, help="how many times to preview, or firings to show")


def schedule(surface: Surface, options: Any) -> None:
    """Run a question or a notebook later, once or on a cron expression."""
    client, action, text = surface.client, options.action, " ".join(options.words)
    if action in _NAMING and not (text := text or options.name):
        raise UsageError(f"Say which: schedule {action} NAME. `schedule list` shows them.")
    if terms() and action not in _READING:
        return print("This is a scheduled run, so schedules are left as they are.")
    count = {} if options.count is None else {"limit" if action == "history" else "count": options.count}
    match action:
        case "list":
            _list(client)
        case "preview":
            cron = options.cron or (None if options.at else text)
            _preview(client.preview_schedule(cron=cron, at=options.at, timezone=options.timezone, **count))
        case "add":
            _add(client, text, options)
        case "show":
            _show(client.get_schedule(text))
        case "pause":
            _show(client.pause_schedule(text))
        case "resume":
            _show(client.resume_schedule(text))
        case "run":
            _run(client, text)
        case "history":
            firings = client.schedule_history(text, **count)["firings"]
            print("\n".join(map(_firing, firings)) or "It has not fired yet.")
        case "delete":
            client.delete_schedule(text)
            print(printable(f"Deleted the schedule `{text}`. Its reports and threads are kept."))


def _add(client: DeerFlowClient, prompt: str, options: Any) -> None:
    notebook = Path(options.notebook).expanduser().absolute() if options.notebook else None
    if options.notebook == "" and not (notebook := client.notebook):
        raise UsageError("Say which notebook: --notebook PATH")
    if prompt.endswith(".ipynb") and not notebook and Path(prompt).expanduser().is_file():
        prompt, notebook = "", Path(prompt).expanduser().absolute()
    if options.deliver:
        from deerflow_nb.channels.service import check_target

        check_target(client.config, options.deliver)
    here, before = Path.cwd().resolve(), client.list_schedules()
    saved = client.create_schedule(
        prompt,
        notebook=notebook,
        cron=options.cron,
        at=options.at,
        timezone=options.timezone,
        files=[path if here == client.folder else here / Path(path).expanduser() for path in options.file],
        **{name: getattr(options, name) for name in _OF_THE_JOB},
    )
    if old := next((other for other in before["schedules"] if other["id"] == saved["id"]), None):
        changed = "Changed the schedule of this name. To have a second one, give it a --name."
        print("This is scheduled already." if old == saved else changed)
    _show(saved)
    if saved["cron"] and saved["next"]:
        times = client.preview_schedule(cron=saved["cron"], timezone=saved["timezone"], count=3)["times"]
        print("  Then:    " + "; ".join(_time(at) for at in times if at != saved["next"]))
    _warn_if_idle(before["scheduler_running"])


def _run(client: DeerFlowClient, name: str) -> None:
    from deerflow_nb.schedules.scheduler import Scheduler

    queued = client.run_schedule_now(name)
    Scheduler(client).see_through(queued["id"])
    history = client.schedule_history(queued["schedule_id"], 1000)["firings"]
    firing = next((firing for firing in history if firing["id"] == queued["id"]), queued)
    print(_firing(firing))
    if firing["status"] != "completed":
        raise RunFailedError(f"The firing ended as `{firing['status']}`.")


def _time(written: str | None) -> str:
    return f"{datetime.fromisoformat(written):%a %Y-%m-%d %H:%M %z}" if written else "never"


def _warn_if_idle(running: bool) -> None:
    if not running:
        print("No scheduler is running. Schedules fire while Jupyter or `deerflow-nb serve` runs.")


def _preview(preview: SchedulePreview) -> None:
    print(f"{preview['when']} ({preview['timezone']})", *map(_time, preview["times"]), sep="\n  ")


def _list(client: DeerFlowClient) -> None:
    listed = client.list_schedules()
    if not listed["schedules"]:
        return print('Nothing is scheduled. Try: schedule add "QUESTION" --cron "0 9 * * MON"')
    rows = [
        (
            item["name"],
            item["id"],
            item["cron"] or "once",
            _time(item["next"]) if item["next"] else item["status"],
            item["last"]["status"] if item["last"] else "",
            item["folder"],
        )
        for item in listed["schedules"]
    ]
    print(table(rows, ["schedule", "id", "when", "next", "last", "folder"]))
    _warn_if_idle(listed["scheduler_running"])


def _show(item: ScheduleInfo) -> None:
    ways = ["one continuing thread"] * item["continuing"] + ["reused code"] * item["reuse_code"]
    facts = {
        "Paused": item["paused_because"],
        "Runs": item["notebook"] or " ".join((item["prompt"] or "").split())[:200],
        "With": ", ".join([*item["files"], *ways]),
        "Budget": item["budget"],
        "Reports": item["reports"],
        "Sent to": item["deliver"],
        "When": f"{item['when']} ({item['timezone']})",
        "Next": item["next"] and _time(item["next"]),
    }
    lines = [f"  {label + ':':<9}{value}" for label, value in facts.items() if value]
    print(printable("\n".join([f"Schedule {item['name']} is {item['status']}.", *lines])))


def _firing(firing: FiringInfo) -> str:
    facts = [_time(firing["due"]), firing["status"], *[firing["cause"]] * (firing["cause"] != "schedule")]
    if firing["ended"]:
        cost = "price unknown" if firing["cost"] is None else f"${firing['cost']:.4f}"
        facts += [f"{firing['tokens']:,} tokens", cost]
    verdict = "verified" if firing["verified"] else "NOT verified"
    details = [
        firing["error"],
        firing["report"] and f"Report, {verdict}: {firing['report']}",
        firing["executed"] and f"Executed copy: {firing['executed']}",
        ", ".join(firing["run_ids"]) and f"Runs: {', '.join(firing['run_ids'])}",
        *firing["notes"],
    ]
    return printable("\n  ".join([" · ".join(facts), *filter(None, details)]))
