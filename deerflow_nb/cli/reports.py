"""Verbs that hand work to someone else."""

from pathlib import Path
from typing import Any

from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.run import Run
from deerflow_nb.views.text import printable
from deerflow_nb.views.wording import counted


def export_arguments(parser: Parser) -> None:
    parser.add_argument("path", nargs="?", help="ends in .ipynb, .html or .md (default: report.ipynb)")
    parser.add_argument(
        "--thread", nargs="?", const="", metavar="ID", help="a whole thread, not just the last run"
    )
    parser.add_argument("--no-data", action="store_true", help="write no copies of the inputs")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing file")
    parser.add_argument(
        "--recordings", action="store_true", help="write the file that lets a colleague replay"
    )


def export(surface: Surface, options: Any) -> None:
    """Write the last run, or a thread, as a verified report."""
    client = surface.client
    if options.thread and Path(options.thread).suffix and not options.path:  # `export --thread report.ipynb`
        options.path, options.thread = options.thread, ""
    if options.recordings:
        threads = [options.thread] if options.thread else client.store.threads.beside(surface.thread_id())
        runs = [run for thread_id in threads for run in client.thread(thread_id) if run.status == "completed"]
        path = client.export_recordings(
            runs, options.path or client.folder / surface.name, overwrite=options.overwrite
        )
        print(
            f"Wrote {counted(len(runs), 'recording')} to {path}. Give it with the notebook, in the same folder. "
            "It holds answers, outputs, returned variables and data profiles; not the inputs, settings or keys."
        )
        return
    runs = [_last(surface)] if options.thread is None else _turns(surface, options.thread)
    path = Path(options.path or "report.ipynb")
    cell = surface.cell_key(f"export {path}")
    report = client.export(runs, path, data=not options.no_data, overwrite=options.overwrite, cell=cell)
    print(printable(repr(report)))


def code(surface: Surface, options: Any) -> None:
    """Put the last run's clean code in a new cell, unrun."""
    run = _last(surface)
    if not any(step.ran_code for step in run.state.steps.values()):
        raise UsageError("The last run ran no code.")
    surface.offer_code(surface.client.clean_code(run))


def _turns(surface: Surface, thread_id: str | None) -> list[Run]:
    if runs := surface.client.thread(thread_id or surface.thread_id(), surface.variables):
        return runs
    raise UsageError(
        f"There is no finished run in {thread_id or 'this conversation'} yet. `threads` lists the others."
    )


def _last(surface: Surface) -> Run:
    return surface.last_run or max(_turns(surface, None), key=lambda run: run.state.start.at)
