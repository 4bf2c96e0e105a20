"""An IPython shell that runs code as a notebook cell would, and remembers nothing but variables."""

import builtins
import contextlib
import subprocess
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from deerflow_nb.sandbox.frames import Message, failed
from deerflow_nb.sandbox.worker import bundles, figures
from deerflow_nb.sandbox.worker.displays import Displays
from deerflow_nb.sandbox.worker.failures import cell_line, describe


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> tuple[Message, Message]:
        if _shell().displays.refuses_more():
            return {}, {}
        if chart := bundles.chart(obj):
            return chart, {}
        data, metadata = DisplayFormatter.format(self, obj, include, exclude)
        return data | bundles.table_extras(obj), metadata


class _Publisher(DisplayPublisher):
    def publish(self, data: Message, *arguments: Any, **options: Any) -> None:
        if not options.get("update"):  # a progress bar would use up the allowance
            _shell().displays.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """What was shown stays, as evidence."""


class _LastExpression(DisplayHook):
    def __call__(self, result: Any = None) -> None:
        shell = _shell()
        if result is not None and not shell.ends_with_semicolon():
            shell.displays.show(shell.display_formatter.format(result)[0])


class Shell(InteractiveShell):
    displays: Displays
    display_formatter: Any
    _code = ""
    _failure: Message | None = None

    @classmethod
    def create(cls, main: ModuleType, send_display: Callable[[bytes], None]) -> "Shell":
        config = Config()
        config.HistoryManager.enabled = False
        variables = dict(vars(main))
        shell = cls.instance(
            config=config,
            user_module=main,
            displayhook_class=_LastExpression,
            display_pub_class=_Publisher,
            colors="nocolor",
        )
        shell.displays = Displays(send_display)
        # IPython's own names (In, Out, _, exit) go, and any variable that they displaced returns.
        vars(main).clear()
        vars(main).update(variables, __builtins__=builtins)
        shell.user_ns_hidden.clear()
        # Scripts call exit(). Here it ends the cell, and nothing more.
        shell.builtin_trap.auto_builtins.update(exit=sys.exit, quit=sys.exit)
        warnings.filterwarnings("ignore", "To exit: use")
        return shell

    def run(self, code: str) -> Message:
        """Returns the reply to send."""
        self._code, self._failure = code, None
        self.displays.begin()
        InteractiveShell.run_cell(self, code, store_history=False)
        self.last_execution_result = None  # its traceback would keep large values alive
        self.user_ns.pop("_exit_code", None)
        try:
            figures.show_open_figures()
        except Exception:
            if not self._failure:
                self.showtraceback()
        self.displays.end()
        return self._failure or {"kind": "reply"}

    def ends_with_semicolon(self) -> bool:
        if ";" not in self._code:
            return False
        return bool(
            DisplayHook.semicolon_at_end_of_expression(InteractiveShell.transform_cell(self, self._code))
        )

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)

    def showtraceback(self, exc_tuple: Any = None, *arguments: Any, **options: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is None or (isinstance(error, SystemExit) and not error.code):
            return
        self._failure = failed(
            type(error).__name__, describe(error, self.user_ns), cell_line(error, self._code)
        )

    def showsyntaxerror(self, *arguments: Any, **options: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        """`!command`, without the pseudo-terminal that IPython would ask for."""
        subprocess.run(["bash", "-c", InteractiveShell.var_expand(self, cmd, depth=1)], check=False)

    def enable_matplotlib(self, gui: Any = None) -> tuple[None, str]:
        """Figures are always inline, so `%matplotlib` has nothing to do."""
        return None, "inline"

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def _tee(self, channel: str) -> Any:
        # IPython 9 would keep a copy of everything printed.
        return contextlib.nullcontext()


def _shell() -> Shell:
    return Shell.instance()
