"""The verb that shows and changes what is remembered."""

import json
import time
from pathlib import Path
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.memory import dates
from deerflow_nb.memory.facts import CATEGORIES, USER, Fact
from deerflow_nb.memory.methods import MemoryMethods
from deerflow_nb.views import wording
from deerflow_nb.views.text import printable, table

LISTED = 50


def memory_arguments(parser: Parser) -> None:
    parser.set_defaults(action="list", words=[], category=None, expires=None, project=False, all=False)
    actions = parser.add_subparsers()
    for name, (_, words, flags) in _ACTIONS.items():
        action = actions.add_parser(name, help=words)
        action.set_defaults(action=name)
        if words:
            action.add_argument("words", nargs="*", help=words)
        for flag in flags.split():
            action.add_argument(flag, **_FLAGS[flag])


def memory(surface: Surface, options: Any) -> None:
    """Show or change what is remembered: memory [list|add "text"|edit|forget|export|import|off|on]."""
    client: Any = surface.client
    print(printable(_ACTIONS[options.action][0](client, options)))


def _list(client: MemoryMethods, options: Any) -> str:
    view, now = client.memory.view(client.memory_project), time.time()
    newest = sorted(view.facts, key=lambda fact: -fact.updated)
    found = view.index.search(" ".join(options.words)) if options.words else newest
    facts = [fact for fact in found if not fact.expired(now) and (fact.project or not options.project)]
    shown = facts if options.all else facts[:LISTED]
    headers = ["id", "category", "scope", "confidence", "date", "source", "fact"]
    parts = [table(list(map(_row, shown)), headers) if facts else "No facts."]
    if len(shown) < len(facts):
        parts.append(f"{len(facts) - len(shown):,} more: add --all, or words to look for.")
    if not options.words:
        parts.append("\n".join(f"{name}: {summary.text}" for name, summary in view.summaries.items()))
    return "\n\n".join(filter(None, [*parts, _status(client)]))


def _row(fact: Fact) -> list[str]:
    until = f" (until {dates.day(fact.expires)})" if fact.expires else ""
    scope, day = "project" if fact.project else "user", dates.day(fact.updated)
    return [
        fact.id,
        fact.category,
        scope,
        f"{fact.confidence:.2f}",
        day,
        fact.source[:12],
        fact.content + until,
    ]


def _status(client: MemoryMethods) -> str:
    memory, lines = client.memory, []
    if not memory.config.enabled:
        lines.append("Memory is off, because the settings say `memory: {enabled: false}`.")
    elif not memory.is_on():
        lines.append("Memory is off: nothing is recalled or learnt until `memory on`.")
    if entries := memory.backlog.entries():
        lines.append(f"Queued for extraction: {wording.counted(len(entries), 'exchange')}.")
    if failed := [entry for entry in entries if entry.error or entry.given_up]:
        lines.append(f"Extraction failed for {len(failed)} (`memory on` tries again): {failed[-1].error}")
    if (spent := memory.spending.read()).requests:
        figures = [
            wording.counted(spent.requests, "request"),
            wording.tokens(spent.total),
            wording.cost(spent.total),
        ]
        lines.append(f"Extraction so far: {' · '.join(filter(None, figures))}")
    return "\n".join(lines)


def _fields(client: MemoryMethods, options: Any, words: list[str]) -> dict[str, Any]:
    given = {"content": " ".join(words), "category": options.category}
    fields = {name: value for name, value in given.items() if value}
    if options.project:
        fields["project"] = client.memory_project
    if options.expires:
        fields["expires"] = (
            None if options.expires == "never" else dates.read(options.expires, end_of_day=True)
        )
        if fields["expires"] and fields["expires"] < time.time():
            raise UsageError(f"{options.expires} is in the past. Give a later day, or use `memory forget`.")
    return fields


def _add(client: MemoryMethods, options: Any) -> str:
    from deerflow_nb.memory.recall import crowded_out

    fields = _fields(client, options, options.words)
    [fact] = client.memory.add([Fact(fields.pop("content", ""), **fields)])
    where = "every project" if fact.project == USER else "this project"
    said = f"Remembered as {fact.id}, for {where}."
    if options.project and fact.project == USER:
        said = f"Already known as {fact.id}, for every project, and left as it is. `memory edit` changes it."
    if left_out := crowded_out(client.memory.view(client.memory_project), client.memory.config):
        said += (
            f" The facts you added no longer all fit in a prompt: at least {left_out:,} will be left out."
            " Forget some, or raise `memory.max_tokens`."
        )
    return said + " Memory is off for now." * (not client.memory.is_on())


def _edit(client: MemoryMethods, options: Any) -> str:
    if not (fields := _fields(client, options, options.words[1:])) or not options.words:
        raise UsageError('Say which fact and what changes: memory edit ID "new text"')
    fact = client.memory.edit(options.words[0], client.memory_project, **fields)
    return f"{fact.id} is now: {fact.content}"


def _forget(client: MemoryMethods, options: Any) -> str:
    if bool(options.words) == options.all:
        raise UsageError("Say what to forget: memory forget ID..., or memory forget --all [--project]")
    if options.all:
        client.memory.clear(client.memory_project if options.project else None)
        return f"Forgot everything{' about this project' * options.project}."
    names = " ".join(options.words).replace(",", " ").split()
    client.memory.forget(names, client.memory_project)
    return f"Forgot {', '.join(names)}."


def _export(client: MemoryMethods, options: Any) -> str:
    text = json.dumps(client.export_memory(), ensure_ascii=False, indent=2)
    if not options.words:
        return text
    path = client.folder / Path(" ".join(options.words)).expanduser()
    try:
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
    return f"Wrote {path}, readable only by you."


def _import(client: MemoryMethods, options: Any) -> str:
    if not options.words:
        raise UsageError("Say what to import: memory import PATH")
    before = len(client.get_memory()["facts"])
    after = len(client.import_memory(" ".join(options.words), project_only=options.project)["facts"])
    return f"Imported {wording.counted(after - before, 'new fact')}; there are now {after:,}."


def _switch(client: MemoryMethods, options: Any) -> str:
    client.memory.switch(options.action == "on")
    return "Memory is on." if client.memory.is_on() else _status(client)


_FLAGS: dict[str, dict[str, Any]] = {
    "--category": {"choices": CATEGORIES},
    "--expires": {"metavar": "YYYY-MM-DD", "help": "its last day, or `never`"},
    "--project": {"action": "store_true", "help": "for this project only"},
    "--all": {"action": "store_true"},
}
_ACTIONS = {
    "list": (_list, "words to look for", "--project --all"),
    "add": (_add, "the fact", "--category --expires --project"),
    "edit": (_edit, "an id, then the new text", "--category --expires --project"),
    "forget": (_forget, "ids of facts, or names of summaries", "--project --all"),
    "export": (_export, "a new file; without one it is printed", ""),
    "import": (_import, "an export, or DeerFlow's memory.json or folder", "--project"),
    "off": (_switch, "", ""),
    "on": (_switch, "", ""),
}
