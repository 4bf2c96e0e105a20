"""Where two runs part: their traces side by side, step for step, with the text that differs."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice
from typing import NamedTuple

from deerflow_nb.door.tracing import Row
from deerflow_nb.markup.bundles import NO_MATHS
from deerflow_nb.markup.prose import plain_html
from deerflow_nb.views import outline, pieces
from deerflow_nb.views.outline import Outline
from deerflow_nb.views.text import printable

MAX_SHOWN, OPENED, MAX_COUNTED = 20, 3, 1000
CONTEXT_CHARS, COMPARED_CHARS = 160, 3000
_WORD = re.compile(r"[A-Za-z0-9_]+|\s+|.", re.DOTALL)

Marked = list[tuple[bool, str]]  # pieces of a text, each with whether it differs


class Difference(NamedTuple):
    where: str
    what: str
    a: str
    b: str


def differences(a: Outline, b: Outline) -> Iterator[Difference]:
    """Causes come before their effects: a row's input, then the rows under it, then its output."""

    def compare(above_a: int | None, above_b: int | None) -> Iterator[Difference]:
        ours, theirs = _by_role(a.under.get(above_a, ())), _by_role(b.under.get(above_b, ()))
        for key in ours | theirs:
            one, other = ours.get(key), theirs.get(key)
            if one and other:
                yield from compare_rows(one, other)
            elif one:
                yield Difference(a.path(one), "only in A", _whole(one), "")
            elif other:
                yield Difference(b.path(other), "only in B", "", _whole(other))

    def compare_rows(one: Row, other: Row) -> Iterator[Difference]:
        def differing(what: str, first: str, second: str) -> list[Difference]:
            return [Difference(a.path(one), what, first, second)] if first != second else []

        if one.code and other.code:
            yield from differing("its code", one.code, other.code)
        yield from differing("the model", one.model or "", other.model or "")
        yield from (inputs := differing("its input", outline.input_text(one), outline.input_text(other)))
        if not {one.status, other.status} & {"cached", "replayed"}:  # or one has no rows under it
            yield from compare(one.id, other.id)
        if "failed" in (one.status, other.status):
            yield from differing("its status", one.status, other.status)
        what = "its reply to the same input" if one.kind == "model" and not inputs else "its output"
        yield from differing(what, outline.output_text(one), outline.output_text(other))

    yield from compare(None, None)
    if a.state.answer != b.state.answer and not a.state.start.nodes:
        yield Difference("the end", "the answer", a.state.answer, b.state.answer)


def _by_role(rows: Sequence[Row]) -> dict[object, Row]:
    """A request that failed and was made again is no step of its own."""
    seen: Counter[object] = Counter()
    found: dict[object, Row] = {}
    for row in rows:
        role = outline.role(row)
        found[role, seen[role]] = row
        seen[role] += not (row.kind == "model" and row.status == "failed")
    return found


def _whole(row: Row) -> str:
    return "\n\n".join(filter(None, [outline.input_text(row), outline.output_text(row)]))


def marked(a: str, b: str) -> tuple[Marked, Marked]:
    """From just before the first change, since a long prompt may differ in one word."""
    skipped = max(0, len(os.path.commonprefix([a, b])) - 2 * CONTEXT_CHARS)  # noqa: RUF071
    words = [_WORD.findall(text[skipped : skipped + COMPARED_CHARS]) for text in (a, b)]
    sides: tuple[Marked, Marked] = [(False, "…" * bool(skipped))], [(False, "…" * bool(skipped))]
    changes = difflib.SequenceMatcher(None, words[0], words[1]).get_opcodes()
    cut = [len(text) > skipped + COMPARED_CHARS for text in (a, b)]
    if all(cut) and len(changes) > 2 and changes[-1][0] != "equal":  # it may be only where the window ends
        changes.pop()
    for tag, *bounds in changes:
        for index, side in enumerate(sides):
            text = "".join(words[index][bounds[2 * index] : bounds[2 * index + 1]])
            if tag == "equal" and len(text) > 3 * CONTEXT_CHARS:
                text = f"{text[:CONTEXT_CHARS]} … {text[-CONTEXT_CHARS:]}"
            if tag == "equal" and bounds == list(changes[-1][1:]) and len(text) > CONTEXT_CHARS:
                text, cut[index] = text[:CONTEXT_CHARS], True  # nothing after it differs
            between = text == " " and side[-1][0] and bounds != list(changes[-1][1:])  # two changed words
            if side[-1][0] and (between or tag != "equal"):
                text = side.pop()[1] + text
            side.append((between or tag != "equal", text))
    for side, is_cut in zip(sides, cut, strict=True):
        side.append((False, "…" * is_cut))
    return sides


def _found(a: Outline, b: Outline) -> tuple[list[Difference], str]:
    found = list(islice(differences(a, b), MAX_COUNTED))
    if not found:
        return [], "These runs do not part: each step has the same input and output."
    count = f"{len(found) - 1:,}" + " or more" * (len(found) == MAX_COUNTED)
    later = (
        ""
        if len(found) == 1
        else " One difference follows."
        if len(found) == 2
        else f" {count} differences follow."
    )
    return found[:MAX_SHOWN], f"They part at `{found[0].where}`: {found[0].what}.{later}"


def html(a: Outline, b: Outline) -> str:
    found, verdict = _found(a, b)
    parts = []
    for index, item in enumerate(found):
        texts = "".join(
            f'<pre class="df-sent {NO_MATHS}">'
            + "".join(
                f"<{tag}>{escape(text)}</{tag}>" if differs else escape(text)
                for differs, text in side
                if text
            )
            + "</pre>"
            for side, tag in zip(marked(item.a, item.b), ("del", "ins"), strict=True)
        )
        parts.append(
            f'<details class="df-part"{" open" * (index < OPENED)}><summary><b>{plain_html(item.where)}</b>'
            f'<small>{item.what}</small></summary><div class="df-sides"><p class="df-label">A</p>'
            f'<p class="df-label">B</p>{texts}</div></details>'
        )
    heads = (pieces.head(tree.state.status, [name, *tree.facts()]) for name, tree in (("A", a), ("B", b)))
    card = pieces.boxed(
        *heads, pieces.note(verdict, "warning" if found else "info"), *parts, kind="df-card df-trace"
    )
    return pieces.style() + pieces.style("trace.css") + card


def plain(a: Outline, b: Outline) -> str:
    found, verdict = _found(a, b)
    lines = [f"A: {' · '.join(a.facts())}", f"B: {' · '.join(b.facts())}", verdict]
    for item in found[:OPENED]:
        lines.append(f"\n{item.where}: {item.what}")
        for side, name, marks in zip(marked(item.a, item.b), "AB", ("[-{}-]", "{{+{}+}}"), strict=True):
            text = "".join(marks.format(text) if differs and text else text for differs, text in side)
            lines += [f"  {name}| {line}" for line in text.splitlines()]
    lines += [""] * (len(found) > OPENED) + [f"{item.where}: {item.what}" for item in found[OPENED:]]
    return printable("\n".join(lines))
