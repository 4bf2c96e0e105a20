"""`%%deerflow`: its options, and the run that they ask for."""

import difflib
import keyword
from pathlib import Path

from deerflow_nb.cli.options import add_run_options, names, run_keywords
from deerflow_nb.cli.parsing import Parser, split
from deerflow_nb.errors import UsageError
from deerflow_nb.events import Noted
from deerflow_nb.run import Run

from .notebook import Notebook

PARSER = Parser("%%deerflow", "The question goes on the lines below; the first line holds only options.")
_add = PARSER.add_argument
_add("-i", "--input", action="append", default=[], metavar="A,B", help="send these variables, of any type")
_add("-r", "--run", metavar="NAME", help="bind the Run to this name")
_add("--cells", type=int, default=0, metavar="N", help="show the model the source of the last N cells run")
_add("--background", action="store_true", help="return at once")
add_run_options(PARSER)


def run_cell(notebook: Notebook, line: str, body: str) -> None:
    options, client = PARSER.read(split(line)), notebook.client
    prompt = body.strip()
    options.background &= not notebook.firing  # its kernel ends with the last cell, and they share a budget
    if options.run and (not options.run.isidentifier() or keyword.iskeyword(options.run)):
        raise UsageError(f"-r needs a variable name, not `{options.run}`.")
    if options.cells < 0:
        raise UsageError("--cells needs a number of 0 or more.")
    inputs = {name: _variable(notebook, name) for name in names(options.input)}
    cell = notebook.cell_key(prompt)
    outputs = names(options.output)
    changed = notebook.namespace.changed_values(prompt, besides=[*inputs, *outputs])
    if needed := [name for name in changed if f"`{name}`" in prompt]:
        raise UsageError(
            f"You changed `{needed[0]}` after a run returned it. Add `-i {needed[0]}` to send your value."
        )
    if options.export:  # before any money is spent
        client.check_export(Path(options.export), prompt, cell, options.overwrite)

    def begin(attended: bool) -> Run:
        thread_id = notebook.threads.for_cell(client.store, cell)
        notebook.stop_earlier(cell)
        run = client.start(
            prompt,
            inputs,
            thread_id=thread_id,
            namespace=notebook.namespace.seen_by(cell),
            cell=cell,
            cells=notebook.place.last_sources(options.cells) if options.cells else (),
            replay=True,
            attended=attended,
            detached=options.background,
            **run_keywords(options),
        )
        for name in changed:
            run.remarks.append(
                Noted(
                    f"The sandbox has the `{name}` of an earlier run, not yours. `-i {name}` sends it.",
                    "warning",
                )
            )
        return run

    def export(run: Run) -> None:
        if run.status in ("completed", "limit"):
            report = run.export(options.export, overwrite=options.overwrite)
            run.remarks.append(Noted(repr(report), "info" if report.verified else "warning"))

    notebook.perform(
        begin, bind=options.run, background=options.background, then=export if options.export else None
    )


def _variable(notebook: Notebook, name: str) -> object:
    if name not in notebook.variables:
        near = difflib.get_close_matches(name, list(notebook.variables), 1)
        fix = f"Did you mean `{near[0]}`?" if near else "Run the cell that defines it first."
        raise UsageError(f"There is no variable `{name}`. {fix}")
    return notebook.variables[name]
