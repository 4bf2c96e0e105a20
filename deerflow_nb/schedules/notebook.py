"""Running a copy of a notebook in a kernel of its own."""

import math
import time
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import NoSuchKernel
from nbclient.client import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from deerflow_nb.config.secrets import Secrets
from deerflow_nb.door.scheduling import read_notebook
from deerflow_nb.errors import RunFailedError, UsageError

STARTUP_SECONDS = 180
WRAP_UP_SECONDS = 5  # lets a run that met the deadline show its partial answer
# A kernel that asked nothing need not have this package.
_CLOSING = """\
if "deerflow_nb.door.scheduled" in __import__("sys").modules:
    __import__("sys").modules["deerflow_nb.door.scheduled"].write_reports()
"""


def execute(path: Path, copy: Path, deadline: float, secrets: Secrets) -> None:
    """The copy is written however it ends. Raises TimeoutError past the deadline, which is by the monotonic clock."""
    notebook = read_notebook(path)
    own = list(notebook.cells)
    for cell in (cell for cell in own if cell.cell_type == "code"):
        cell.outputs, cell.execution_count = [], None  # or cells below a failure would show old results
    notebook.metadata.pop("widgets", None)
    closing = nbformat.v4.new_code_cell(_CLOSING)
    if notebook.metadata.get("kernelspec", {}).get("language", "python") == "python":
        notebook.cells.append(closing)
    running: list[int] = []

    def seconds_for(cell: Any) -> int | None:
        return None if cell is closing else max(1, math.ceil(deadline - time.monotonic()) + WRAP_UP_SECONDS)

    def note(cell: Any, cell_index: int) -> None:
        running.append(cell_index)

    def failure(cause: str) -> RunFailedError:
        place = "The report" if running[-1] == len(own) else f"Cell {running[-1] + 1}"
        return RunFailedError(f"{place} failed: {cause}")

    client = NotebookClient(
        notebook,
        timeout_func=seconds_for,
        startup_timeout=STARTUP_SECONDS,
        on_cell_execute=note,
        resources={"metadata": {"path": str(path.parent)}},
    )
    try:
        client.execute()
    except NoSuchKernel as error:
        raise UsageError(
            f"The notebook's kernel `{error.name}` is not installed here. Choose another in Jupyter, and save."
        ) from None
    except CellExecutionError as error:
        raise failure(f"{error.ename}: {error.evalue}") from None
    except DeadKernelError:
        raise failure("its kernel died. The machine may be short of memory.") from None
    finally:
        if running:
            notebook.cells = own
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(secrets.hide(nbformat.writes(notebook)), encoding="utf-8", errors="replace")
