"""A research assistant in a notebook cell. Names load on first use, so that importing this is quick."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient
    from deerflow_nb.door.evaluation import evaluate
    from deerflow_nb.door.workflows import Workflow, acall_agent, acall_model, call_agent, call_model, node
    from deerflow_nb.errors import DeerFlowError
    from deerflow_nb.files.tables import read_table
    from deerflow_nb.run import Run

__all__ = [
    "DeerFlowClient",
    "DeerFlowError",
    "Run",
    "Workflow",
    "acall_agent",
    "acall_model",
    "call_agent",
    "call_model",
    "evaluate",
    "node",
    "read_table",
]
_HOMES = dict.fromkeys(__all__, "door.workflows") | {
    "DeerFlowClient": "client",
    "DeerFlowError": "errors",
    "Run": "run",
    "evaluate": "door.evaluation",
    "read_table": "files.tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "deerflow_nb.server.extension"}]


def load_ipython_extension(shell: Any) -> None:
    importlib.import_module(f"{__name__}.magics.extension").load(shell)
