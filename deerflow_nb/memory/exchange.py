"""DeerFlow's exchange shape, and its two layouts on disk."""

import json
import re
import time
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from deerflow_nb.errors import UsageError
from deerflow_nb.memory import dates
from deerflow_nb.memory import facts as fa
from deerflow_nb.memory.shelf import View
from deerflow_nb.store.threads import one_line

Json = dict[str, Any]

LARGEST_FILE = 50 * 2**20
MOST_FACTS = 50_000
DEFAULT_AGENT = "__default__"
SECTIONS = {
    "user": ("workContext", "personalContext", "topOfMind"),
    "history": ("recentMonths", "earlierContext", "longTermBackground"),
}


class _Summary(Struct, rename="camel"):
    summary: str | None = None
    updated_at: Any = None


class _Fact(Struct, rename="camel"):
    content: str
    id: Any = None
    category: str | None = None
    confidence: float | None = None
    created_at: Any = None
    updated_at: Any = None
    expires_at: Any = None
    source: Any = None
    status: str | None = None
    cues: tuple[str, ...] = ()
    project_only: bool = False


class _Document(Struct):
    version: str | float = "1.0"
    user: dict[str, _Summary | None] | None = None
    history: dict[str, _Summary | None] | None = None
    facts: list[_Fact] | None = None


def exported(view: View) -> Json:
    def summary(name: str) -> Json:
        found = view.summaries.get(name)
        return {
            "summary": found.text if found else "",
            "updatedAt": dates.written(found.updated) if found else "",
        }

    now = time.time()
    facts = sorted((fact for fact in view.facts if not fact.expired(now)), key=lambda fact: fact.created)
    times = [fact.updated for fact in facts] + [found.updated for found in view.summaries.values()]
    return {
        "version": "1.0",
        "revision": view.state.revision,
        "lastUpdated": dates.written(max(times)) if times else "",
        **{section: {name: summary(name) for name in names} for section, names in SECTIONS.items()},
        "facts": list(map(_exported_fact, facts)),
    }


def _exported_fact(fact: fa.Fact) -> Json:
    created, updated = dates.written(fact.created), dates.written(fact.updated)
    ours = {
        "updatedAt": updated != created and updated,
        "expiresAt": fact.expires and dates.written(fact.expires),
        "cues": list(fact.cues),
        "projectOnly": bool(fact.project),
    }
    return {
        "id": fact.id,
        "content": fact.content,
        "category": fact.category,
        "confidence": fact.confidence,
        "createdAt": created,
        "source": fact.source,
    } | {key: value for key, value in ours.items() if value}


def imported(
    data: object, project: str, project_only: bool = False
) -> tuple[list[fa.Fact], list[fa.Summary]]:
    try:
        document = msgspec.convert(data, _Document, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"This is not DeerFlow's memory format: {error}. Correct that entry.") from None
    if document.facts is None and document.user is None and document.history is None:
        raise UsageError(
            "This has no `facts`, `user` or `history`. Give DeerFlow's memory.json, or an export."
        )
    if str(document.version).partition(".")[0] not in ("1", "2"):
        raise UsageError(f"Memory of version {document.version} cannot be read. Export it as version 1.0.")
    if len(document.facts or ()) > MOST_FACTS:
        raise UsageError(f"At most {MOST_FACTS:,} facts can be imported at once. Split the file.")
    facts = []
    for number, raw in enumerate(document.facts or (), 1):
        try:
            if raw.status in (None, "active"):
                facts.append(_imported_fact(raw, project if project_only or raw.project_only else fa.USER))
        except UsageError as error:
            raise UsageError(f"Fact {number} ({one_line(raw.content)[:30]!r}): {error}") from None
    summaries = [
        fa.Summary(name, fa.scope_of_summary(name, project), text, _time(raw.updated_at))
        for name, raw in ((document.user or {}) | (document.history or {})).items()
        if name in fa.SUMMARIES and raw and (text := one_line(raw.summary or ""))
    ]
    return facts, [summary for summary in summaries if summary.project or not project_only]


def _imported_fact(raw: _Fact, project: str) -> fa.Fact:
    source = (
        raw.source.get("threadId") or raw.source.get("type") if isinstance(raw.source, dict) else raw.source
    )
    created = _time(raw.created_at)
    fact = fa.Fact(
        one_line(raw.content),
        fa.known_category(raw.category or "context"),
        0.5 if raw.confidence is None else raw.confidence,
        project=project,
        source=one_line(str(source or "import"))[:100],
        cues=tuple(one_line(cue)[:60] for cue in raw.cues[: fa.MOST_CUES]),
        expires=dates.read(raw.expires_at, end_of_day=True) if raw.expires_at else None,
        created=created,
        updated=_time(raw.updated_at) if raw.updated_at else created,
    )
    return fa.checked(
        replace(fact, id=str(raw.id)) if re.fullmatch(r"fact_[\w-]{1,64}", str(raw.id)) else fact
    )


def _time(value: object) -> float:
    return min(dates.read(value), time.time()) if value else time.time()


def read_path(path: Path) -> Json:
    """An export or a memory.json, one user's folder, or DeerFlow's home if that has one user."""
    if path.is_dir():
        users = [user for user in sorted(path.glob("users/*")) if user.is_dir()]
        if len(users) > 1:
            raise UsageError(f"{path} holds the memory of {len(users)} users. Name one, such as {users[0]}.")
        path = (users[0] if users else path) / "memory.json"
    agents = sorted(path.parent.glob("agents/*")) if path.name == "memory.json" else []
    document = _read_json(path) if path.exists() or not agents else {}
    for agent in agents:
        found = [_read_markdown(file) for file in sorted(agent.glob("facts/*/*.md"))]
        if (agent / "memory.json").is_file():
            found += _read_json(agent / "memory.json").get("facts") or []
        # What one named agent knew does not become known everywhere.
        scoped = [fact | {"projectOnly": agent.name != DEFAULT_AGENT} for fact in found]
        document["facts"] = [*(document.get("facts") or []), *scoped]
    return document


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Give DeerFlow's memory.json, its folder, or an export.")
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(f"{path} is larger than {LARGEST_FILE // 2**20} MB. Split it.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


def _read_json(path: Path) -> Json:
    try:
        document = msgspec.convert(json.loads(_read_bytes(path)), Json)
        msgspec.convert(document.get("facts"), list[Json] | None)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path} is not memory in JSON: {error}. Correct it, or export it again.") from None
    return document


def _read_markdown(path: Path) -> Json:
    try:
        text = "\n".join(_read_bytes(path).decode("utf-8-sig").splitlines())
        if not (parts := re.fullmatch(r"\s*---[ \t]*\n(.*?)\n---\s*(?:# ([^\n]*))?(.*)", text, re.DOTALL)):
            raise ValueError("it has no front matter")
        front = msgspec.convert(yaml.safe_load(parts[1]), Json)
    except (ValueError, RecursionError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise UsageError(f"Cannot read the fact {path}: {error}. Correct it, or move it away.") from None
    return front | {"content": parts[3].strip() or parts[2] or ""}
