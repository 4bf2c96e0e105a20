"""`make demo`: run the tour on the configured model, or else the embedded one, and print what came of it."""

import functools
import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from deerflow_nb import DeerFlowClient, DeerFlowError, background
from deerflow_nb.config.models import default_name, is_embedded, resolve

FOLDER = Path(__file__).resolve().parent
SUMMARY = """print(f"\\n{run.answer}\\n\\nFigures: {len(run.figures)}\\n{report!r}")"""


def choose_model() -> None:
    if not default_name(DeerFlowClient(folder=FOLDER).config):
        os.environ["DEERFLOW_MODEL"] = "local"
    model = resolve(DeerFlowClient(folder=FOLDER).config)
    if not is_embedded(model):
        print(f"Running the tour on `{model.name}`.")
        return
    from deerflow_nb.models.local import catalog, process

    local = catalog.choose(model.model.partition(":")[2] or None)
    print(f"Running the tour on the embedded model, {local.repo}. On a CPU this takes a few minutes.")
    if not local.downloaded:  # here, because the notebook's progress bar would be seen by nobody
        background.wait_for(process.endpoint(local, show_progress))
        process.shutdown()
        print()


def show_progress(label: str, fraction: float | None) -> None:
    _show(label if fraction is None else f"{label} [{'#' * int(30 * fraction):<30}]")


@functools.lru_cache(maxsize=1)  # so a line is not written again
def _show(line: str) -> None:
    print(f"\r{line:<79}", end="", flush=True)


def main() -> None:
    choose_model()
    tour = nbformat.read(FOLDER / "tour.ipynb", as_version=4)
    tour.cells.append(nbformat.v4.new_code_cell(SUMMARY))
    quiet = ["--log-level=ERROR"]
    NotebookClient(
        tour, timeout=None, resources={"metadata": {"path": FOLDER}}, extra_arguments=quiet
    ).execute()
    print("".join(output.text for output in tour.cells[-1].outputs))


if __name__ == "__main__":
    try:
        main()
    except CellExecutionError as error:
        sys.exit(f"{error.ename}: {error.evalue}")
    except DeerFlowError as error:
        sys.exit(str(error))
