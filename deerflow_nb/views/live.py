"""The live card. It is redrawn on a clock from the run's state, so busy runs send no more than quiet ones."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import ipywidgets as w

from deerflow_nb import events as ev
from deerflow_nb.markup.bundles import preformatted
from deerflow_nb.markup.prose import prose_html
from deerflow_nb.run import Run
from deerflow_nb.views import graph, pieces, wording
from deerflow_nb.views.tap import Tap

W = TypeVar("W")

STEPS_SHOWN = 8
DRAFT_CHARS = 6000
TYPING_SECONDS = 0.4
_SHOWN_ELSEWHERE = ("task", "write_todos")


class LiveCard:
    def __init__(self, tap: Tap) -> None:
        self._tap = tap
        self._made: list[Any] = []
        self._question: str | None = None
        self._step_keys: list[object] = []
        self._draft_text = ""
        self.run: Run | None = None
        self.stop_wanted = False
        self._head = self._own(
            w.HTML(pieces.boxed(pieces.head("running", ["Starting"])), layout={"flex": "1"})
        )
        self._stop = self._button("Stop", self._on_stop)
        # Apart, so that a ticking clock does not fold up what the user has opened.
        self._status, self._steps, self._drawn_on, self._sent = (self._own(w.HTML()) for _ in range(4))
        self._draft = self._own(w.HTMLMath())
        self._asking = self._own(w.VBox())
        top = self._own(w.HBox([self._head, self._stop], layout={"align_items": "center"}))
        style = self._own(w.HTML(pieces.style(), layout={"display": "none"}))
        self.widget = self._own(
            w.VBox(
                [style, top, self._status, self._steps, self._drawn_on, self._sent, self._draft, self._asking]
            )
        )
        self.widget.add_class("df-live")

    def _own(self, widget: W) -> W:
        self._made.append(widget)
        self._tap.listen(widget)
        return widget

    def _button(self, label: str, action: Callable[[], None], primary: bool = False) -> Any:
        button = self._own(w.Button(description=label, tooltip=label, button_style="primary" * primary))
        button.on_click(lambda _: action())
        return button

    def _on_stop(self) -> None:
        self.stop_wanted = True
        if self.run:
            self.run.stop(wait=False)

    def draw(self, run: Run) -> None:
        self.run, state = run, run.state
        self._head.value = pieces.boxed(pieces.head(state.status, wording.facts(run)))
        self._status.value = pieces.boxed(
            pieces.notes(run), pieces.progress(state.progress), pieces.todos(state.todos), pieces.lanes(state)
        )
        if state.start.nodes:
            self._steps.value = pieces.boxed(graph.of_run(state))
        steps = [
            step
            for step in list(state.steps.values())
            if step.agent == ev.LEAD and step.call.name not in _SHOWN_ELSEWHERE
        ]
        keys: list[object] = [(step.number, bool(step.end)) for step in steps[-STEPS_SHOWN:]]
        if keys != self._step_keys:
            self._step_keys, earlier = keys, len(steps) - len(keys)
            before = pieces.note(wording.counted(earlier, "earlier step")) if earlier else ""
            self._steps.value = pieces.boxed(before, *map(pieces.step, steps[-STEPS_SHOWN:]))
        self._drawn_on.value = pieces.boxed(pieces.background(run))
        unsent = not (self._sent.value or state.start.nodes)
        if unsent and any(isinstance(event, ev.Requested) for event in list(state.events)):
            self._sent.value = pieces.boxed(pieces.sent(run.first_request))
        self._draw_draft(
            state.lead.draft[-DRAFT_CHARS:], steps[-1].live_text if steps and not steps[-1].end else ""
        )
        question = next(iter(run.questions), None)
        if self._tap.available and (question and question.id) != self._question:
            self.ask(question, lambda reply: run.respond(reply, question.id if question else None))

    def _draw_draft(self, draft: str, printing: str) -> None:
        if (text := draft or printing) != self._draft_text:
            self._draft_text = text
            tail = preformatted("\n".join(printing.splitlines()[-6:])) if printing else ""
            self._draft.value = pieces.boxed(
                f'<div class="df-answer">{prose_html(draft)}</div>' if draft else tail
            )

    def ask(self, question: ev.Asked | None, respond: Callable[[str | None], None]) -> None:
        self._question = question.id if question else None
        if question is None:
            self._asking.children = ()
            return
        wide = {"width": "auto", "margin": "4px 0"}
        title = "**The plan.** Edit it if you like." if question.kind == "plan" else question.text
        parts = [self._own(w.HTML(pieces.boxed(f'<div class="df-answer">{prose_html(title)}</div>')))]
        if question.kind == "plan":
            rows = min(16, question.text.count("\n") + 2)
            parts.append(field := self._own(w.Textarea(question.text, rows=rows, layout=wide)))
            actions = {
                "Approve": _after_typing(lambda: respond(field.value.strip() or None)),
                "Reject": lambda: respond(None),
            }
        elif question.kind == "question":
            parts.append(field := self._own(w.Textarea(placeholder="Your answer", rows=2, layout=wide)))
            actions = {"Send": _after_typing(lambda: respond(field.value or None))}
            actions |= {choice: _fixed(respond, choice) for choice in question.choices[:8]}
            actions |= {"You decide": lambda: respond(None)}
        else:
            actions = {"Approve": lambda: respond(""), "Refuse": lambda: respond(None)}
        buttons = [
            self._button(label, act, primary=not index) for index, (label, act) in enumerate(actions.items())
        ]
        self._asking.children = (*parts, self._own(w.HBox(buttons, layout={"flex_flow": "row wrap"})))

    def close(self) -> None:
        for widget in self._made:
            self._tap.forget(widget)
            for part in (widget.layout, getattr(widget, "style", None), widget):
                if part is not None:
                    part.close()
        self._made = []


def _after_typing(action: Callable[[], None]) -> Callable[[], None]:
    """A text box holds its last keystrokes back until the earlier ones are acknowledged; a click does not wait."""
    return lambda: threading.Timer(TYPING_SECONDS, action).start()


def _fixed(respond: Callable[[str | None], None], reply: str) -> Callable[[], None]:
    return lambda: respond(reply)
