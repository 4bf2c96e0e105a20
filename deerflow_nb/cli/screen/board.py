"""A run on a terminal: finished steps scroll up, and what is going on is redrawn beneath them."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.segment import SegmentLines
from rich.table import Table
from rich.text import Text

from deerflow_nb import events as ev
from deerflow_nb.cli.screen.markdown import THEME, Prose
from deerflow_nb.run import Run
from deerflow_nb.state import Agent, RunState, Step
from deerflow_nb.views import text, wording

DRAFT_CHARS, PRINTED_LINES, MAX_ROWS = 6000, 4, 8
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_SIGNS = {
    "queued": ("·", "dim"),
    "completed": ("✓", "green"),
    "failed": ("✗", "red"),
    "limit": ("■", "yellow"),
    "stopped": ("■", "yellow"),
}
_TICKS = {"pending": ("☐", ""), "in_progress": ("▸", "bold"), "completed": ("☑", "dim")}
_SHOWN_ELSEWHERE = ("task", "write_todos", "ask_clarification")


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, theme=THEME, markup=False, emoji=False, highlight=False)


def tell(line: str, style: str) -> None:
    # A path is left to the terminal to wrap, so that it can be copied whole.
    has_path = bool(re.search(r"\w[/\\]\w", line))
    console(stderr=True).print(Text(text.printable(line), style), soft_wrap=has_path)


def show_answer(run: Run) -> None:
    out = console()
    printed = Text(text.printable(text.printed_again(run)))
    parts: list[RenderableType] = [Prose(run.answer, run.claims) if run.answer else printed]
    parts.append(Text(text.references(run), "dim"))
    for _, output in run.state.shown:
        plain = text.as_text(output)
        prose = "text/markdown" in output.data
        parts.append(Prose(plain) if prose else Text(plain, no_wrap=bool(output.digest), overflow="ellipsis"))
    for part in filter(None, parts):
        out.line()
        out.print(Group(part))  # bare text would lose its `no_wrap`
    out.line()


class Board:
    def __init__(self, hide: Callable[[str], str]) -> None:
        self._console, self._hide = console(stderr=True), hide
        self._live: Live | None = None
        self._left: set[object] = set()  # what has scrolled up
        self._draft: tuple[object, SegmentLines] = (None, SegmentLines([]))

    @contextmanager
    def shown(self) -> Iterator[None]:
        live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
        with _no_echo(), live as self._live:
            self._live.update(_row("running", "Starting"), refresh=True)
            yield

    def draw(self, run: Run) -> None:
        assert self._live
        state, going = run.state, []
        ended = run.done.done()
        rows = [
            *((step.number, bool(step.end), _step(step, state)) for step in _own_steps(state)),
            *((agent.id, bool(agent.ended), self._lane(agent, state)) for agent in state.subagents),
        ]
        over = []
        for key, finished, row in () if run.replayed else rows:
            if not (finished or ended):
                going.append(row)
            elif key not in self._left:
                self._left.add(key)
                over.append(row)
        over += _todos(state) if ended and not run.replayed else []
        self._live.update(Group() if ended else self._present(run, going), refresh=not over)
        if over:
            self._console.print(Group(*over))

    def _present(self, run: Run, going: list[RenderableType]) -> RenderableType:
        state = run.state
        more = [Text(f"  and {len(going) - MAX_ROWS} more", "dim")] * (len(going) > MAX_ROWS)
        step = state.lead.step
        printed = self._hide(step.live_text).splitlines() if step and not step.end else []
        above = [
            *going[:MAX_ROWS],
            *more,
            *(_clipped(f"    {line}", "dim") for line in printed[-PRINTED_LINES:]),
            *_todos(state),
        ]
        if now := state.progress:
            above.append(_row("running", now.label, f"{now.fraction:.0%}" if now.fraction else ""))
        status, model, *spent = wording.facts(run)
        facts = " · ".join([status, *spent, model, "Ctrl-C stops"])
        room = max(1, self._console.height - 3)
        above = above[-room:]
        draft = self._tail(self._hide(state.lead.draft), room - len(above) - 1)
        return Group(*above, draft, Text(), _clipped(f"{_spinner()} {text.one_line(facts)}", "cyan"))

    def _tail(self, draft: str, height: int) -> SegmentLines:
        """The end of the reply so far: a terminal cannot redraw what has left the screen."""
        if (key := (draft, height, self._console.width)) != self._draft[0]:
            fence = "```\n" * (draft[:-DRAFT_CHARS].count("```") % 2)
            lines = self._console.render_lines(Padding(Prose(fence + draft[-DRAFT_CHARS:]), (1, 0, 0, 0)))
            self._draft = key, SegmentLines(lines[-height:] if draft and height > 0 else [], new_lines=True)
        return self._draft[1]

    def _lane(self, agent: Agent, state: RunState) -> RenderableType:
        status = "stopped" if state.end and not agent.ended else agent.status
        doing = agent.result if agent.ended else agent.draft[-60:] or (agent.step.label if agent.step else "")
        until = agent.ended or (state.end.at if state.end else time.time())
        spent = [wording.duration(until - agent.started)] if agent.started else [status]
        spent += [wording.tokens(agent.usage)] * (self._console.width >= 70 and bool(agent.started))
        return _row(status, f"{agent.kind}: {agent.label}", " · ".join(spent), self._hide(doing)[:200])


def _own_steps(state: RunState) -> Iterator[Step]:
    steps = list(state.steps.values())
    return (step for step in steps if step.agent == ev.LEAD and step.call.name not in _SHOWN_ELSEWHERE)


def _step(step: Step, state: RunState) -> RenderableType:
    what = step.call.name + f": {step.label}" * bool(step.label)
    if not step.end:
        return _row("stopped" if state.end else "running", what)
    if step.end.failure:
        return _row("failed", what, step.end.failure.name[:24])
    return _row("completed", what, f"{step.end.at - step.started:.1f} s")


def _todos(state: RunState) -> list[RenderableType]:
    first = next((index for index, todo in enumerate(state.todos) if todo.status != "completed"), 0)
    near = state.todos[max(0, min(first - 1, len(state.todos) - MAX_ROWS)) :][:MAX_ROWS]
    return [
        _clipped(f"  {_TICKS[todo.status][0]} {text.one_line(todo.content)}", _TICKS[todo.status][1])
        for todo in near
    ]


def _row(status: str, what: str, facts: str = "", aside: str = "") -> RenderableType:
    """One line at any width: the words give way, and the facts stay."""
    sign, style = _SIGNS.get(status, (_spinner(), "cyan"))
    words = Text.assemble((sign, style), " ", text.one_line(what), (f"  {text.one_line(aside)}", "dim"))
    words.rstrip()
    row = Table.grid(expand=True)
    row.add_column(ratio=1, no_wrap=True)
    row.add_column(no_wrap=True)
    row.add_row(words, Text(f"  {text.one_line(facts)}", "dim"))
    return row


def _clipped(line: str, style: str) -> Text:
    return Text(text.printable(line), style, no_wrap=True, overflow="ellipsis")


def _spinner() -> str:
    return _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)]


@contextmanager
def _no_echo() -> Iterator[None]:
    """Keys typed meanwhile would push the cursor about. They wait for the next prompt instead."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios

    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
