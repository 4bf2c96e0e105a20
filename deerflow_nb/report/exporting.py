"""From runs to a verified report."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from deerflow_nb.config.load import Config
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import UsageError
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.method.inputs import Inputs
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


def check_format(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise UsageError(f"Cannot export to `{path.name}`. End the name in .ipynb, .html or .md.")


async def export(material: Material, destination: Destination, data: bool) -> Export:
    async with _checked(material) as (program, verdict):
        # A page is for reading, so only a notebook takes its data along.
        with_data = data and destination.path.suffix.lower() == ".ipynb"
        blocks = lay_out(material.runs, program, verdict, destination.folder.name, with_data)
        anchors = {
            (cell.run.id, cell.step.call.id): f"step-{cell.run.id}-{cell.step.number}"
            for cell, _ in program.lines
            if cell.step
        }
        text = await asyncio.to_thread(WRITERS[destination.path.suffix.lower()], blocks, anchors)
        text = Secrets.of(material.config).hide(text)
        written = await asyncio.to_thread(destination.write, text, program.files if with_data else {})
    return Export(destination.path, not verdict.differences, verdict.differences, written)


async def clean_code(material: Material) -> str:
    """For the user's own notebook, where the inputs are variables already."""
    async with _checked(material) as (program, _):
        parts = ["\n".join(program.imports)]
        for cell, source in program.lines:
            if cell.kind == "bash":
                parts.append(f'get_ipython().run_cell_magic("bash", "", {source!r})')
            elif not cell.bound:
                parts.append(source)
        code = "\n\n".join(parts)
    if "uploads/" in code or "outputs/" in code:
        code = f"# This code expects attached files in uploads/, and a folder outputs/.\n{code}"
    return code


@asynccontextmanager
async def _checked(material: Material) -> AsyncIterator[tuple[Program, Verdict]]:
    """The shortest program that verifies. Reading code cannot see every effect, so the whole is the fallback."""
    cells = script_of(material.turns)
    slim = selection.needed(cells, selection.behind_findings(cells, material.runs), material.runs)
    with tempfile.TemporaryDirectory(dir=material.store.home) as folder:
        copies = Copies(material.store, material.inputs, Secrets.of(material.config), Path(folder))
        best = await _try(material, await asyncio.to_thread(copies.program, slim, cells, False))
        if best[1].differences:
            whole = await asyncio.to_thread(copies.program, cells, cells, True)
            if whole.lines != best[0].lines:
                again = await _try(material, whole)
                best = again if len(again[1].differences) < len(best[1].differences) else best
        yield best


async def _try(material: Material, program: Program) -> tuple[Program, Verdict]:
    if not program.lines:
        return program, Verdict()
    private = workspaces.private_folders(material.folder, material.store)
    workspace = await workspaces.passing(
        material.store, material.thread, material.config.settings.sandbox, private
    )
    try:
        return program, await verify(await workspace.sandbox(), program, material.runs)
    finally:
        await asyncio.shield(workspaces.discard(workspace))
