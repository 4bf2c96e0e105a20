"""A workflow as inline SVG, laid out left to right. Its colours need no style sheet and suit any theme."""

import functools
import time
import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

from deerflow_nb.events import LEAD, NodeShape
from deerflow_nb.state import NodeRun, RunState
from deerflow_nb.views import wording

MAX_NODES = 200
HEIGHT, LANE, GAP, ACROSS, MARGIN = 46, 4, 14, 44, 3
MIN_WIDTH, NAME_CHARS, CHAR_WIDTH = 132, 28, 8.3
GREY, BLUE, GREEN, AMBER, RED = "#8b93a1", "#2f81e6", "#2e9e5b", "#d98a00", "#e0524a"
_COLOURS = {"running": BLUE, "completed": GREEN, "cached": GREEN, "stopped": AMBER, "failed": RED}

Slot = str | tuple[str, int]  # a node, or where its edges pass through a column


class Look(NamedTuple):
    status: str = ""
    detail: str = ""
    fraction: float | None = None
    tip: str = ""


class Box(NamedTuple):
    x: float
    y: float  # of its middle
    width: float


def of_run(state: RunState) -> str:
    """Empty for an agent's run."""
    stages = {shape.name: state.stages.get((LEAD, shape.name)) for shape in state.start.nodes}
    shapes = [  # some edges are known only once their nodes have run
        NodeShape(s.name, tuple(dict.fromkeys(s.after + stage.start.after)), s.over, s.conditional)
        if (stage := stages[s.name])
        else s
        for s in state.start.nodes
    ]
    return drawing(shapes, {name: _look(stage, bool(state.end)) for name, stage in stages.items()})


def _look(stage: NodeRun | None, is_over: bool) -> Look:
    if stage is None:
        return Look("waiting", "not run" if is_over else "waiting")
    start, end = stage.start, stage.end
    status = end.status if end else "stopped" if is_over else "running"
    done = stage.items_ended - stage.items_failed
    if status == "running":
        if start.items:
            return Look(status, f"{done:,} of {start.items:,}", stage.items_ended / start.items)
        return Look(status, f"running · {wording.duration(time.time() - start.at)}")
    parts: list[str] = ["done" if status == "completed" else status]
    if start.items is not None and status in ("completed", "cached") and not stage.items_failed:
        parts = [wording.counted(start.items, "item"), *[status] * (status == "cached")]
    elif start.items and (stage.items_failed or status == "stopped"):
        parts = [
            f"{stage.items_failed:,} of {start.items:,} failed"
            if stage.items_failed
            else f"stopped at {done:,}"
        ]
        return Look("stopped" if status == "completed" else status, parts[0], tip=end.error if end else "")
    if end and status == "completed":
        parts.append(wording.fine_duration(end.at - start.at))
    return Look(status, " · ".join(parts), tip=end.error if end else "")


def drawing(shapes: Sequence[NodeShape], looks: Mapping[str, Look]) -> str:
    if not shapes:
        return ""
    if len(shapes) > MAX_NODES:
        return f'<p class="df-note">{len(shapes):,} nodes are too many to draw.</p>'
    boxes, links, width, height = _laid_out(tuple(shapes))
    parts = [_edge(boxes[source], boxes[target], isinstance(target, str)) for source, target in links]
    parts += [_node(shape, boxes[shape.name], looks.get(shape.name, Look())) for shape in shapes]
    spoken = escape("; ".join(f"{shape.name}: {looks.get(shape.name, Look()).detail}" for shape in shapes))
    return (
        f'<div class="df-graph"><svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{spoken}" '
        f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}" '
        f'style="min-width:{width * 0.75:.0f}px" font-family="system-ui,sans-serif">{"".join(parts)}</svg></div>'
    )


@functools.lru_cache(maxsize=8)
def _laid_out(shapes: tuple[NodeShape, ...]) -> tuple[dict[Slot, Box], list[tuple[Slot, Slot]], float, float]:
    after = {shape.name: shape.after for shape in shapes}
    depth = functools.cache(lambda name: max((depth(other) + 1 for other in after[name]), default=0))
    columns: list[dict[Slot, list[Slot]]] = [
        {} for _ in range(max(map(depth, after)) + 1)
    ]  # each with its sources
    for name, sources in after.items():
        columns[depth(name)].setdefault(name, [])
        for source in sources:  # a long edge gets a lane in each column, so that it crosses no node
            way: list[Slot] = [source, *((source, at) for at in range(depth(source) + 1, depth(name))), name]
            for at, (one, other) in enumerate(pairwise(way), depth(source) + 1):
                columns[at][other] = list(dict.fromkeys([*columns[at].get(other, ()), one]))
    height = max(sum(_height(slot) + GAP for slot in column) for column in columns) - GAP + 2 * MARGIN + 4
    boxes: dict[Slot, Box] = {}
    x: float = MARGIN
    for column in columns:
        names = (slot for slot in column if isinstance(slot, str))
        width = max(MIN_WIDTH, *(_columns_of(_short(name)) * CHAR_WIDTH + 38 for name in names))
        level = {
            slot: sum(boxes[s].y for s in sources) / (len(sources) or 1) for slot, sources in column.items()
        }
        y = (height - 4 - sum(_height(slot) + GAP for slot in column) + GAP) / 2
        for slot in sorted(column, key=level.__getitem__):
            boxes[slot] = Box(x, y + _height(slot) / 2, width)
            y += _height(slot) + GAP
        x += width + ACROSS
    links = [(source, slot) for column in columns for slot, sources in column.items() for source in sources]
    return boxes, links, x - ACROSS + MARGIN + 4, height


def _height(slot: Slot) -> int:
    return HEIGHT if isinstance(slot, str) else LANE


def _short(name: str) -> str:
    return name if len(name) <= NAME_CHARS else f"{name[: NAME_CHARS - 1]}…"


def _columns_of(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def _edge(source: Box, target: Box, arrives: bool) -> str:
    start, end = source.x + source.width, target.x - 7 * arrives
    middle = (start + end) / 2
    curve = f"M{start:.0f} {source.y:.0f}C{middle:.0f} {source.y:.0f} {middle:.0f} {target.y:.0f} "
    curve += f"{end:.0f} {target.y:.0f}" + f"h{target.width:.0f}" * (not arrives)
    line = f'<path d="{curve}" fill="none" stroke="{GREY}" stroke-width="1.3"/>'
    return line + f'<path d="M{end:.0f} {target.y - 3.5:.1f}l6.5 3.5l-6.5 3.5z" fill="{GREY}"/>' * arrives


def _node(shape: NodeShape, box: Box, look: Look) -> str:
    colour, width = _COLOURS.get(look.status, GREY), f"{box.width:.0f}"
    label, status = (
        escape(_short(shape.name)),
        f'data-node="{escape(shape.name)}" data-status="{look.status}"',
    )
    dashes = ' stroke-dasharray="5 3"' * shape.conditional
    faint = ' opacity=".6"' * (look.status in ("waiting", "skipped", "blocked"))
    behind = f"M11 {HEIGHT + 4}H{box.width - 5:.0f}q9 0 9-9V11"  # a second card, for a mapped node
    parts = [
        f"<title>{escape(': '.join(filter(None, [shape.name, look.tip])))}</title>",
        f'<path d="{behind}" fill="none" stroke="{colour}" opacity=".6"/>' * bool(shape.over),
        f'<rect width="{width}" height="{HEIGHT}" rx="8" fill="{colour}" fill-opacity=".1" '
        f'stroke="{colour}" stroke-width="{2 if look.status == "running" else 1.2}"{dashes}/>',
        f'<circle cx="15" cy="16" r="4" fill="{colour}"/>',
        f'<text x="26" y="20.5" font-size="13" font-weight="600" fill="currentColor">{label}</text>',
        f'<text x="11" y="36" font-size="11" fill="currentColor" opacity=".72">{escape(look.detail)}</text>',
    ]
    if look.fraction is not None:
        parts.append(
            f'<rect x="11" y="41" width="{(box.width - 22) * look.fraction:.0f}" height="2" fill="{colour}"/>'
        )
    place = f"translate({box.x:.0f} {box.y - HEIGHT / 2:.0f})"
    return f'<g transform="{place}" {status}{faint}>{"".join(parts)}</g>'
