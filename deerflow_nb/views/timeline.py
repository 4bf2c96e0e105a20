"""A trace as a timeline, for a notebook or a terminal. However large the trace, it is of bounded size."""

import time
from collections.abc import Sequence

from deerflow_nb.door.tracing import Row
from deerflow_nb.markup.bundles import preformatted
from deerflow_nb.markup.prose import plain_html
from deerflow_nb.state import RunState
from deerflow_nb.views import outline, pieces, wording
from deerflow_nb.views.outline import Outline
from deerflow_nb.views.text import printable, table

SHOWN_CHARS, BAR_CHARS = 2400, 20
_TAG_STYLES = {"failed": "df-bad", "slowest": "", "dearest": ""}


def html(state: RunState, rows: Sequence[Row]) -> str:
    tree = Outline(state, rows)
    heads = "".join(f"<span>{name}</span>" for name in ("", "", "time", "tokens", "cost"))
    listed = "".join(
        f'<p class="df-more" style="padding-left:{depth * 14 + 17}px">… {row:,} more</p>'
        if isinstance(row, int)
        else _row(tree, row, depth)
        for depth, row in tree.shown()
    )
    card = pieces.boxed(
        pieces.head(state.status, tree.facts()),
        f'<p class="df-label">{plain_html(" ".join(state.start.prompt[:300].split()))}</p>',
        *(
            pieces.note(line, "info" if line.startswith(("Slow", "Dear")) else "error")
            for line in tree.findings()
        ),
        f'<div class="df-rows"><details class="df-row df-columns"><summary>{heads}</summary></details>{listed}</div>'
        if rows
        else pieces.note("This run made no calls."),
        kind="df-card df-trace",
    )
    return pieces.style() + pieces.style("trace.css") + card


def _span(state: RunState, row: Row) -> tuple[float, float]:
    """Where it starts and how long it is, as shares of the run."""
    now = max(state.events[-1].at, state.end.at) if state.end else time.time()
    whole = max(now - state.start.at, 1e-6)
    start = min(max(0.0, (row.started - state.start.at) / whole), 0.99)
    return start, max(0.0, min(((row.ended or now) - row.started) / whole, 1 - start))


def _figures(row: Row) -> list[str]:
    seconds = "" if row.seconds is None else wording.fine_duration(row.seconds)
    return [seconds, f"{row.total_tokens:,}" if row.total_tokens else "", outline.price(row)]


def _row(tree: Outline, row: Row, depth: int) -> str:
    start, length = _span(tree.state, row)
    tags = "".join(
        f'<span class="df-tag {_TAG_STYLES.get(tag, "df-quiet")}">{plain_html(tag)}</span>'
        for tag in tree.tags(row)
    )
    colour = "failed" if row.status == "failed" else row.kind
    bar = f'<i class="df-k-{colour}" style="margin-left:{start:.1%};width:{length:.1%}"></i>'
    summary = (
        f'<span style="padding-left:{depth * 14}px"><b>{plain_html(outline.title(row))}</b>{tags}'
        f"<small>{plain_html(outline.gist(row))}</small></span>"
        f'<span class="df-track">{bar}</span>'
    ) + "".join(f"<span>{figure}</span>" for figure in _figures(row))
    body = "".join(
        f'<p class="df-label">{label}</p>{preformatted(_clipped(text, row), "df-sent")}'
        for label, text in _sections(row)
    )
    return f'<details class="df-row"><summary>{summary}</summary><div>{body}</div></details>'


def _sections(row: Row) -> list[tuple[str, str]]:
    sent = "Input (what this request added to the conversation)" if row.kind == "model" else "Input"
    sections = [(sent, outline.input_text(row)), ("Output", outline.output_text(row)), ("Code", row.code)]
    return [(label, text) for label, text in sections if text]


def _clipped(text: str, row: Row) -> str:
    if len(text) <= SHOWN_CHARS:
        return text
    gap = f"[{len(text) - SHOWN_CHARS:,} characters left out. All are in run.trace.loc[{row.id}]]"
    return f"{text[: SHOWN_CHARS // 2]}\n{gap}\n{text[-SHOWN_CHARS // 2 :]}"


def plain(state: RunState, rows: Sequence[Row]) -> str:
    tree, lines = Outline(state, rows), []
    for depth, row in tree.shown():
        if isinstance(row, int):
            lines.append(["", f"{'· ' * depth}… {row:,} more"])
            continue
        start, length = _span(state, row)
        bar = ("·" * int(start * BAR_CHARS) + "█" * max(1, round(length * BAR_CHARS))).ljust(BAR_CHARS, "·")
        name = "· " * depth + " ".join(outline.title(row).split())[:40]
        lines.append([str(row.id), name, bar[:BAR_CHARS], *_figures(row), ", ".join(tree.tags(row))])
    listed = (
        table(lines, ["row", "", "", "time", "tokens", "cost", ""]) if rows else "This run made no calls."
    )
    hint = [f"To open a row: trace {state.id} --row N"] * bool(rows)
    return printable("\n".join([" · ".join(tree.facts()), *tree.findings(), "", listed, *hint]))


def opened(state: RunState, rows: Sequence[Row], number: int) -> str:
    tree, row = Outline(state, rows), rows[number]
    head = " · ".join(filter(None, [tree.path(row), row.status, *_figures(row)]))
    return printable("\n\n".join([head, *(f"{label}:\n{text}" for label, text in _sections(row))]))
