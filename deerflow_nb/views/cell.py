"""One cell's output through a run's life: live while it works, static once it ends."""

import sys
import threading
import time
import uuid
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from IPython.display import display

from deerflow_nb import events as ev
from deerflow_nb.run import Run
from deerflow_nb.views import saved, text
from deerflow_nb.views.tap import Tap

if TYPE_CHECKING:
    from deerflow_nb.views.live import LiveCard

FRAME_SECONDS = 0.08
_WORKING = "Working. If this is all that shows, the notebook was saved before the run ended."


class TerminalOutput:
    """For IPython without a kernel."""

    def __init__(self) -> None:
        self.attended = sys.stdin.isatty()

    def ask(self, question: ev.Asked) -> str | None:
        return text.ask(question)

    def follow(self, run: Run) -> None:
        text.follow(run)

    def follow_in_background(self, run: Run) -> None:
        run.when_finished(text.show)

    def finish(self, run: Run) -> None:
        text.show(run)

    def replace(self, bundle: saved.Bundle | None) -> None:
        if bundle:
            print(bundle["text/plain"])


class NotebookOutput:
    _in_background = 0

    def __init__(self, shell: Any, tap: Tap) -> None:
        self._shell, self._tap = shell, tap
        self._request = shell.kernel.get_parent()
        # nbclient and papermill say so; nobody will click, and they would save the widgets' state.
        self.attended = bool(self._request.get("content", {}).get("allow_stdin"))
        self._id = uuid.uuid4().hex
        self._card: LiveCard | None = None
        bundle = saved.message(_WORKING, "running", "Working")
        if self.attended:
            from deerflow_nb.views import live

            self._card = live.LiveCard(tap)
            bundle = self._card.widget._repr_mimebundle_() | bundle
        display(bundle, raw=True, display_id=self._id)

    def ask(self, question: ev.Asked) -> str | None:
        """Ask before there is a run."""
        if not (self._card and self._tap.available):
            return text.ask(question)
        replies: list[str | None] = []
        self._card.ask(question, replies.append)
        self._tap.busy_with = self._request
        try:
            while not replies:
                if self._card.stop_wanted:
                    raise KeyboardInterrupt
                time.sleep(FRAME_SECONDS)
                self._tap.pump()
        finally:
            self._tap.busy_with = None
        self._card.ask(None, replies.append)
        return replies[0]

    def follow(self, run: Run) -> None:
        answered: set[str] = set()
        self._tap.busy_with = self._request
        try:
            while not _ended(run, FRAME_SECONDS):
                self._tap.pump()
                self._draw(run)
                for question in run.questions if self.attended and not self._tap.available else ():
                    if question.id not in answered:
                        answered.add(question.id)
                        run.respond(text.ask(question), question.id)
        finally:
            self._tap.busy_with = None

    def _draw(self, run: Run) -> None:
        if self._card:
            self._card.draw(run)
            if self._card.stop_wanted:
                run.stop(wait=False)

    def follow_in_background(self, run: Run) -> None:
        drawing = threading.Lock()
        run.while_waiting = self._tap.pump

        def keep_drawing() -> None:
            NotebookOutput._in_background += 1
            # Many cards share one allowance of messages.
            while not _ended(run, FRAME_SECONDS * 2 * NotebookOutput._in_background):
                with drawing:
                    self._draw(run)
            NotebookOutput._in_background -= 1

        def finish(run: Run) -> None:
            with drawing:
                self.replace(bundle := saved.outputs(run, single=True)[0])
            if not self.attended:  # nbclient hears an update only while some cell is running
                self._again_with_next_cell(bundle)

        threading.Thread(target=keep_drawing, name="deerflow-card", daemon=True).start()
        run.when_finished(finish)

    def _again_with_next_cell(self, bundle: saved.Bundle) -> None:
        def resend(result: object) -> None:
            self._shell.events.unregister("post_run_cell", resend)
            self.replace(bundle)

        self._shell.events.register("post_run_cell", resend)

    def finish(self, run: Run) -> None:
        first, *rest = saved.outputs(run)
        self.replace(first)
        for bundle in rest:
            display(bundle, raw=True)

    def replace(self, bundle: saved.Bundle | None) -> None:
        display(bundle or {"text/plain": ""}, raw=True, display_id=self._id, update=True)
        card, self._card = self._card, None
        if card:
            card.close()


def _ended(run: Run, within: float) -> bool:
    with suppress(TimeoutError):
        run.wait(within)
    return run.done.done()
