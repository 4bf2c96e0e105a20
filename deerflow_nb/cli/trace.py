"""`trace`: one run as a timeline, or where two runs part."""

import sys
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.door import tracing
from deerflow_nb.errors import NotFoundError, UsageError
from deerflow_nb.run import Run
from deerflow_nb.state import RunState


def trace_arguments(parser: Parser) -> None:
    about = "a run's id, or a variable that holds a Run or a workflow's result; by default the latest"
    parser.add_argument("runs", nargs="*", metavar="RUN", help=about)
    parser.add_argument("--row", type=int, metavar="N", help="print that row's input and output in full")


def trace(surface: Surface, options: Any) -> None:
    """Show a run as a timeline, or where two runs part."""
    from deerflow_nb.views import difference, timeline
    from deerflow_nb.views.outline import Outline

    if len(options.runs) > (2 if options.row is None else 1):
        raise UsageError("Name one run to see it, or two to compare them. --row takes one.")
    states = [_named(surface, name) for name in options.runs] or [_latest(surface)]
    traces = [(state, tracing.rows(state, (), surface.client.store, exact=False)) for state in states]
    if options.row is not None:
        if not 0 <= options.row < (count := len(traces[0][1])):
            raise UsageError(f"There is no row {options.row}. This run has {count:,}, counted from 0.")
        return print(timeline.opened(*traces[0], options.row))
    view: Any = timeline if len(traces) == 1 else difference
    given = traces[0] if len(traces) == 1 else [Outline(*pair) for pair in traces]
    if not hasattr(sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None, "kernel"):
        return print(view.plain(*given))
    from IPython.display import display

    display({"text/html": view.html(*given), "text/plain": view.plain(*given)}, raw=True)


def _named(surface: Surface, name: str) -> RunState:
    if name in surface.variables:
        value = surface.variables[name]
        if isinstance(run := value if isinstance(value, Run) else getattr(value, "run", None), Run):
            return run.state
        if not isinstance(value, str):
            raise UsageError(f"`{name}` is a {type(value).__name__}, not a Run or a workflow's result.")
        name = value
    logs = surface.client.store.logs
    if logs.status(name) is None:
        raise NotFoundError(f"There is no run or variable `{name[:80]}`. `threads` lists what is stored.")
    return logs.load(name)


def _latest(surface: Surface) -> RunState:
    """A workflow is run by ordinary code, so the surface has not heard of it."""
    store, own = surface.client.store, surface.last_run
    turns = store.threads.turns(store.threads.latest_in(str(surface.client.folder)) or "")
    state = store.logs.load(max(turns, key=lambda turn: turn.at).run) if turns else None
    while state and state.start.parent and store.logs.status(state.start.parent):
        state = store.logs.load(state.start.parent)
    if own and not (state and state.start.nodes):
        return own.state
    if not state:
        raise NotFoundError("Nothing has been run here yet. Ask a question, or name a run: trace RUN")
    return state
