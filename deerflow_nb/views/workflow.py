"""A workflow in a notebook: its picture, and the card of its run."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython

from deerflow_nb.errors import UsageError
from deerflow_nb.run import Run
from deerflow_nb.views import graph, pieces, wording
from deerflow_nb.views.cell import NotebookOutput
from deerflow_nb.views.tap import tap_of

if TYPE_CHECKING:
    from deerflow_nb.door.workflows import Result, Workflow

DETAIL_CHARS = 19


def drawn(workflow: "Workflow") -> str:
    try:
        wiring = workflow.wiring
    except UsageError as mistake:
        return pieces.style() + pieces.boxed(pieces.note(str(mistake), "error"))
    looks = {}
    for name, node in wiring.nodes.items():
        gives = f"→ {'…' if node.outputs is None else ', '.join(node.outputs)}" * (node.outputs != {})
        short = gives if len(gives) <= DETAIL_CHARS else f"{gives[: DETAIL_CHARS - 1]}…"
        looks[name] = graph.Look(detail=short, tip=f"{', '.join(node.needs)} {gives}")
    facts = [workflow.name, wording.counted(len(looks), "node")]
    facts += [f"takes {', '.join(workflow.inputs)}"] * bool(workflow.inputs)
    picture = graph.drawing(wiring.shapes, looks)
    return pieces.style() + pieces.boxed(pieces.head("queued", facts), picture, kind="df-card")


def in_a_cell() -> bool:
    return threading.current_thread() is threading.main_thread() and hasattr(get_ipython(), "kernel")


def _output() -> NotebookOutput:
    shell: Any = get_ipython()
    return NotebookOutput(shell, tap_of(shell.kernel))


def follow(begin: Callable[[bool], "Result"]) -> "Result":
    output = _output()
    try:
        result = begin(output.attended)
    except BaseException:
        output.replace(None)
        raise
    run = result.run
    try:
        output.follow(run)
    except KeyboardInterrupt:
        run.stop()
        raise
    finally:
        output.finish(run) if run.done.done() else output.follow_in_background(run)
    return result


def follow_in_background(run: Run) -> None:
    _output().follow_in_background(run)
