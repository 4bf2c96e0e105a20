"""From runs to a verified report."""

import asyncio
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from deerflow_nb.citations.references import bibtex, references_of
from deerflow_nb.config.load import Config
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import UsageError
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.method.names import analyse
from deerflow_nb.method.rebuild import require_isolation
from deerflow_nb.method.script import script_of
from deerflow_nb.report import selection
from deerflow_nb.report.destination import Destination
from deerflow_nb.report.formats import WRITERS
from deerflow_nb.report.layout import lay_out
from deerflow_nb.report.model import Export
from deerflow_nb.report.program import Copies, Program
from deerflow_nb.report.verification import Verdict, verify
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store


@dataclass(frozen=True)
class Material:
    store: Store
    config: Config
    folder: Path
    thread: str
    inputs: Inputs
    turns: Sequence[RunState]  # in order, with those that `runs` build on
    runs: Sequence[RunState]  # those to report


BIBTEX = ".bib"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (*WRITERS, BIBTEX):
        raise UsageError(f"Cannot export to `{path.name}`. End the name in .ipynb, .html, .md or .bib.")


async def export(material: Material, destination: Destination, data: bool) -> Export:
    if destination.path.suffix.lower() == BIBTEX:
        return _bibliography(material, destination)
    async with checked(material, destination.folder.name) as (program, verdict):
        # A page is for reading, so only a notebook takes its data along.
        runnable = destination.path.suffix.lower() == ".ipynb"
        blocks = lay_out(
            material.turns, material.runs, program, verdict, destination.folder.name, runnable, data
        )
        anchors = {
            (cell.run.id, cell.step.call.id): f"step-{cell.run.id}-{cell.step.number}"
            for cell, _ in program.lines
            if cell.step
        }
        text = await asyncio.to_thread(WRITERS[destination.path.suffix.lower()], blocks, anchors)
        text = Secrets.of(material.config).hide(text)
        written = await asyncio.to_thread(destination.write, text, program.files if data and runnable else {})
        if runnable:
            destination.remove_other_data(written)
    return Export(
        destination.path, not verdict.differences, verdict.differences, written, verdict.not_compared
    )


def _bibliography(material: Material, destination: Destination) -> Export:
    cited = {item.url: item for run in material.runs for item in references_of(run, material.turns)}
    if not cited:
        raise UsageError("No source was cited, so there are no references to write.")
    destination.write(bibtex(replace(item, number=n) for n, item in enumerate(cited.values(), 1)), {})
    return Export(destination.path, True)


async def clean_code(material: Material) -> str:
    """For the user's own notebook, where the inputs are variables already."""
    async with checked(material, "data") as (program, _):
        note = "# This code expects attached files in uploads/, and folders outputs/ and workspace/.\n"
        return note * (not program.base) + in_one_cell(program)


def in_one_cell(program: Program) -> str:
    """Inputs are variables already. One that was loaded afresh for a later turn is restored from a copy."""
    loads = Counter(cell.bound.name for cell, _ in program.lines if cell.bound)
    parts = [f"original_{name} = {name}" for name, count in loads.items() if count > 1]
    copying = ["import copy"] * bool(parts)
    for cell, source in program.lines:
        if cell.kind == "bash":
            parts.append(f'get_ipython().run_cell_magic("bash", "", {source!r})')
        elif not cell.bound:
            parts.append(source)
        elif loads[name := cell.bound.name] > 1:
            parts.append(f"{name} = copy.deepcopy(original_{name})")
    code = "\n\n".join(parts)
    imports = [line for line in program.imports if analyse(line).binds & analyse(code).reads]
    return "\n".join([*copying, *imports, "", code]).strip()


@asynccontextmanager
async def checked(material: Material, data_folder: str) -> AsyncIterator[tuple[Program, Verdict]]:
    """The cleanest program that verifies, or else the one that comes nearest."""
    require_isolation(material.config.settings.sandbox, material.turns)
    cells = script_of(material.turns)
    folder, claim = material.store.passing_folder()
    try:
        copies = Copies(material.store, material.inputs, Secrets.of(material.config), folder)
        tried: list[tuple[Program, Verdict]] = []
        for chosen in selection.attempts(cells, material.runs):
            program = await asyncio.to_thread(copies.program, chosen, cells, data_folder, not tried)
            if all(program.sources != earlier.sources for earlier, _ in tried):
                tried.append(await _try(material, program))
            if not tried[-1][1].differences:
                break
        yield min(tried, key=lambda attempt: len(attempt[1].differences))
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        claim.release()


async def _try(material: Material, program: Program) -> tuple[Program, Verdict]:
    if not program.lines:
        return program, Verdict()
    private = workspaces.private_folders(material.folder, material.store)
    workspace = await workspaces.passing(
        material.store, material.thread, material.config.settings.sandbox, private
    )
    try:
        return program, await verify(await workspace.sandbox(), program, material.runs, material.store.blobs)
    finally:
        await asyncio.shield(workspaces.discard(workspace))
