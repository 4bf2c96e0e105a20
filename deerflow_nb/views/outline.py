"""A trace as a tree: what each row is called, what it holds as text, and which rows are worth the room."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

from deerflow_nb.door.tracing import Row
from deerflow_nb.events import Usage
from deerflow_nb.state import RunState
from deerflow_nb.views import wording

MAX_ROWS, MAX_SIBLINGS, MAX_ITEMS, MAX_FAILURES = 200, 100, 8, 5


class Outline:
    def __init__(self, state: RunState, rows: Sequence[Row]) -> None:
        self.state, self.rows = state, rows
        self.under: dict[int | None, list[Row]] = defaultdict(list)
        for row in rows:
            self.under[row.parent].append(row)
        leaves = [row for row in rows if row.id not in self.under]
        self.slowest = max(
            (row for row in leaves if row.seconds), key=lambda row: row.seconds or 0, default=None
        )
        spent = (row for row in leaves if row.total_tokens)
        self.dearest = max(spent, key=lambda row: (row.cost or 0, row.total_tokens), default=None)
        self.failures = [row for row in leaves if row.status == "failed"]

    def line(self, row: Row) -> list[Row]:
        """From the top down to it."""
        return [row] if row.parent is None else [*self.line(self.rows[row.parent]), row]

    def path(self, row: Row) -> str:
        line = self.line(row)
        whole = {step.parent for step in line if step.item is not None}
        return " › ".join(self._numbered(step) for step in line if step.id not in whole)

    def _numbered(self, row: Row) -> str:
        if row.kind == "node":
            return title(row)
        like = [other.id for other in self.under[row.parent] if role(other) == role(row)]
        return ("model call" if row.kind == "model" else row.name) + f" {like.index(row.id) + 1}" * (
            len(like) > 1
        )

    def shown(self) -> Iterator[tuple[int, Row | int]]:
        """Each with its depth. A number stands for that many rows that are left out."""
        notable = [self.slowest, self.dearest, *self.failures[:MAX_FAILURES], *self.under[None][-1:]]
        kept = {step.id for row in notable if row for step in self.line(row)}
        waiting: deque[int | None] = deque([None])
        while waiting:
            rows = self.under.get(waiting.popleft(), [])
            for row in rows[: MAX_ITEMS if rows and rows[0].item is not None else MAX_SIBLINGS]:
                if len(kept) < MAX_ROWS:
                    kept.add(row.id)
            waiting += [row.id for row in rows if row.id in kept]
        return self._walk(None, 0, kept)

    def _walk(self, parent: int | None, depth: int, kept: set[int]) -> Iterator[tuple[int, Row | int]]:
        passed = 0
        for row in self.under.get(parent, ()):
            if row.id not in kept:
                passed += 1
                continue
            if passed:
                yield depth, passed
            passed = 0
            yield depth, row
            yield from self._walk(row.id, depth + 1, kept)
        if passed:
            yield depth, passed

    def facts(self) -> list[str]:
        state = self.state
        spent = [wording.tokens(state.usage), wording.cost(state.usage)] * bool(state.usage.total_tokens)
        return [
            wording.STATUS[state.status],
            f"run {state.id}",
            wording.fine_duration(wording.elapsed(state)),
            *spent,
        ]

    def findings(self) -> list[str]:
        found = []
        if row := next(iter(self.failures), None):
            which = f"First of {len(self.failures):,} failures" if len(self.failures) > 1 else "Failed"
            found.append(f"{which}: `{self.path(row)}`. {' '.join(row.error.split())[:200]}")
        if row := self.slowest:
            found.append(f"Slowest: `{self.path(row)}`, {wording.fine_duration(row.seconds or 0)}.")
        if row := self.dearest:
            spent = ", ".join(filter(None, [wording.counted(row.total_tokens, "token"), price(row)]))
            found.append(f"Dearest: `{self.path(row)}`, {spent}.")
        return found

    def tags(self, row: Row) -> list[str]:
        tags = [row.status] * (row.status != "completed") + [f"{row.retries + 1} tries"] * bool(row.retries)
        return tags + ["slowest"] * (row is self.slowest) + ["dearest"] * (row is self.dearest)


def role(row: Row) -> tuple[object, ...]:
    """What makes two rows the same step, whichever model took it."""
    return (row.kind,) if row.kind == "model" else (row.kind, row.name, row.item)


def title(row: Row) -> str:
    return row.name if row.item is None else f"{row.name}[{row.item}]"


def price(row: Row) -> str:
    return wording.cost(Usage(cost=row.total_cost)) if row.total_cost else ""


def gist(row: Row) -> str:
    """A few words to tell it from its neighbours."""
    given = row.output if row.kind == "model" else row.input
    if isinstance(given, dict):
        if row.kind == "model":
            given = given["text"] or "→ " + ", ".join(call["name"] for call in given["calls"])
        elif row.kind == "tool" or row.item is not None:
            given = given.get("description") or next(iter(given.values()), "")
        else:
            given = ""
    return " ".join(str("" if given is None else given)[:200].split())[:80]


def input_text(row: Row) -> str:
    return _text(row.input)


def output_text(row: Row) -> str:
    if row.kind == "model" and isinstance(row.output, dict):
        calls = (f"[calls {call['name']}]\n{_text(call['arguments'])}" for call in row.output["calls"])
        return "\n\n".join(filter(None, [row.output["text"], *calls]))
    text = _text(row.output)
    return text if row.error in text else f"{text}\n{row.error}".strip()


def _text(value: Any) -> str:
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    texts = {
        name: item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, indent=1)
        for name, item in value.items()
    }
    return "\n".join(
        f"{name}:\n{text}" if "\n" in text else f"{name}: {text}" for name, text in texts.items()
    )
