"""Imports the usual libraries ahead of need, and sets each up whenever it is first imported."""

import contextlib
import functools
import gc
import importlib
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

from deerflow_nb.sandbox.display_options import PANDAS_OPTIONS, POLARS_OPTIONS

# An import cannot be paused, so each library is taken in slices, and a request waits for one at most.
TABLES = ("numpy", "pyarrow", "pandas")
PACKETS = ("deerflow_nb.data.packet",)
PLOTS = (
    "PIL.Image",
    "pyparsing",
    "matplotlib",
    "matplotlib.font_manager",
    "matplotlib.text",
    "matplotlib.collections",
    "matplotlib.axes",
    "matplotlib.figure",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
)
LULL_SECONDS = 0.25  # longer than the gaps within a burst of requests, shorter than a model's reply
BETWEEN_SLICES_SECONDS = 0.03


class WarmUp(NamedTuple):
    idle_seconds: float  # how long no request must have come
    run: Callable[[], object]


def warm_ups(make_shell: Callable[[], object]) -> list[WarmUp]:
    def imports(names: tuple[str, ...], idle_seconds: float) -> list[WarmUp]:
        return [WarmUp(idle_seconds, functools.partial(_import, name)) for name in names]

    return [
        *imports(TABLES, 0),
        WarmUp(0, make_shell),
        *imports(PACKETS, 0),
        *imports(PLOTS[:1], LULL_SECONDS),
        *imports(PLOTS[1:], BETWEEN_SLICES_SECONDS),
    ]


def _import(name: str) -> None:
    was_collecting = gc.isenabled()
    gc.disable()  # an import makes many objects and little garbage
    try:
        importlib.import_module(name)
    finally:
        if was_collecting:
            gc.enable()


def configure_on_import() -> None:
    sys.meta_path.insert(
        1, _AfterImport({"pandas": _pandas, "polars": _polars, "matplotlib.pyplot": _pyplot})
    )


def _pandas(pandas: ModuleType) -> None:
    for option, value in PANDAS_OPTIONS.items():
        pandas.set_option(option, value)


def _polars(polars: ModuleType) -> None:
    for option, value in POLARS_OPTIONS.items():
        getattr(polars.Config, f"set_{option}")(value)


def _pyplot(pyplot: ModuleType) -> None:
    from deerflow_nb.sandbox.worker import figures

    figures.show_inline(pyplot)
    figures.add_fallback_fonts(pyplot)


class _AfterImport:
    """An import hook that calls a function once a module has loaded."""

    def __init__(self, hooks: dict[str, Callable[[ModuleType], None]]) -> None:
        self._hooks = hooks

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        hook = self._hooks.pop(name, None)  # absent while the other finders are asked
        if hook is None:
            return None
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._hooks[name] = hook
        if spec and spec.loader:
            loader: Any = spec.loader
            load = loader.exec_module

            def load_and_configure(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:
                    with contextlib.suppress(Exception):  # an unusual version keeps its own defaults
                        hook(module)

            loader.exec_module = load_and_configure
        return spec
