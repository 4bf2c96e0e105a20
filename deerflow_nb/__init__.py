"""A research assistant in a notebook cell. Names load on first use, so that importing this is quick."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient
    from deerflow_nb.errors import DeerFlowError
    from deerflow_nb.files.tables import read_table
    from deerflow_nb.run import Run

__all__ = ["DeerFlowClient", "DeerFlowError", "Run", "read_table"]
_HOMES = {"DeerFlowClient": "client", "DeerFlowError": "errors", "Run": "run", "read_table": "files.tables"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def load_ipython_extension(shell: Any) -> None:
    importlib.import_module(f"{__name__}.magics.extension").load(shell)
