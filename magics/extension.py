"""`%load_ext deerflow_nb`. It returns at once: the slow imports and the sandbox start on another thread."""

import re
import threading
from typing import TYPE_CHECKING, Any

from deerflow_nb import background

if TYPE_CHECKING:
    from .notebook import Notebook

WARM_AFTER_SECONDS = 0.05


def load(shell: Any) -> None:
    if hasattr(shell, "deerflow_magics"):  # %reload_ext keeps the conversation
        return
    shell.deerflow_magics = magics = _Magics(shell)
    shell.register_magic_function(magics.cell, "cell", "deerflow")
    shell.register_magic_function(magics.line, "line", "deerflow")
    shell.events.register("pre_run_cell", magics.note_cell)
    shell.Completer.custom_matchers.append(magics.complete)
    # Not from the short-lived thread below: ipykernel 6 loops for ever in a print if a thread's id
    # comes back among that thread's own descendants.
    background.loop()
    warming = threading.Timer(WARM_AFTER_SECONDS, lambda: magics.notebook.warm())
    warming.daemon = True
    warming.start()


def _literal(function: Any) -> Any:
    """IPython would otherwise expand {braces} and $names in the options."""
    function._ipython_magic_no_var_expand = True
    return function


def _matcher(function: Any) -> Any:
    """What IPython's `context_matcher` does, without importing its completer."""
    vars(function).update(matcher_api_version=2, matcher_priority=100, matcher_identifier="deerflow")
    return function


class _Magics:
    def __init__(self, shell: Any) -> None:
        from .place import Place

        self._place = Place(shell)
        self._notebook: Notebook | None = None
        self._lock = threading.Lock()

    @property
    def notebook(self) -> "Notebook":
        from deerflow_nb.loading import without_collecting

        with self._lock:
            if not self._notebook:
                with without_collecting():
                    from .notebook import Notebook

                self._notebook = Notebook(self._place)
            return self._notebook

    def note_cell(self, info: Any) -> None:
        self._place.note_cell(info.raw_cell or "")

    @_matcher
    def complete(self, context: Any) -> dict[str, Any]:
        lines = [*context.full_text.split("\n")[: context.cursor_line], context.text_until_cursor]
        before = "\n".join(lines).removesuffix(context.token)
        if not re.search(r"\A\s*%%deerflow\s|^\s*%deerflow .*\Z", before, re.MULTILINE):
            return {"completions": []}
        from IPython.core.completer import SimpleCompletion

        from .completion import offers

        found = offers(self.notebook, before, context.token)
        completions = [SimpleCompletion(text, type=kind) for text, kind in (found or {}).items()]
        return {"completions": completions, "suppress": found is not None}

    @_literal
    def cell(self, line: str, body: str) -> None:
        """Ask a question about this notebook's data. `%deerflow help` lists the options."""
        notebook = self.notebook  # first, since it does the slow imports quickly
        from .cell import run_cell

        run_cell(notebook, line, body)

    @_literal
    def line(self, line: str) -> None:
        """Manage models, threads and reports. `%deerflow help` lists the verbs."""
        from .line import run_line

        run_line(self.notebook, line)
