"""Which cells a report needs: those behind its findings, and what they depend on."""

import ast
from collections.abc import Sequence

from deerflow_nb.method.names import FILES, parse
from deerflow_nb.method.script import Cell
from deerflow_nb.state import RunState


def behind_findings(cells: Sequence[Cell], runs: Sequence[RunState]) -> set[Cell]:
    cited = {
        (claim.evidence.run or run.id, claim.evidence.step)
        for run in runs
        for claim in (run.end.claims if run.end else ())
        if claim.evidence
    }
    wanted = {cell for cell in cells if cell.step and (cell.run.id, cell.step.call.id) in cited}
    for run in runs:
        own = [cell for cell in cells if cell.run is run and cell.step and cell.step.succeeded]
        shown = {step.call.id for step, _ in run.shown}
        own = [cell for cell in own if cell.step and run.agents[cell.step.agent].kind != "critic"]
        wanted |= {cell for cell in own if cell.step and cell.step.call.id in shown and not _is_a_peek(cell)}
        # An answer with no number in it still rests on the last thing that was looked at.
        wanted.update([cell for cell in own if cell.step and cell.step.end and cell.step.end.outputs][-1:])
    return wanted


def needed(cells: Sequence[Cell], wanted: set[Cell], runs: Sequence[RunState]) -> list[Cell]:
    """Going backwards, keep each cell that binds or changes a name which a kept cell reads."""
    last_of = {cell.run.id: cell for cell in cells}
    results = {
        last_of[run.id]: {*run.variables, *[FILES] * bool(run.files)} for run in runs if run.id in last_of
    }
    functions = {name: uses for cell in cells for name, uses in cell.names.functions.items()}
    live: set[str] = set()
    kept = []
    for cell in reversed(cells):
        live |= results.get(cell, set())
        names = cell.names
        changes = names.changes | {
            used for name in names.reads & functions.keys() for used in (name, *functions[name])
        }
        if names.reads & functions.keys():  # a function of the run's own may change its arguments
            changes |= names.reads
        if cell.kind == "bash" and _only_looks(cell.code):
            changes = set()
        if cell in wanted or live & (names.binds - names.imports.keys() | changes):
            kept.append(cell)
            if cell.bound or _binds_for_certain(cell):
                live -= names.binds
            live |= names.reads | {
                used for name in names.reads & functions.keys() for used in functions[name]
            }
    return kept[::-1]


def _binds_for_certain(cell: Cell) -> bool:
    tree = parse(cell.whole_code)
    return bool(tree) and not any(isinstance(node, ast.If | ast.Try | ast.While) for node in tree.body)  # type: ignore[union-attr]


def _is_a_peek(cell: Cell) -> bool:
    """A glance at the data, such as `sales.head()`, which no number in the answer came from."""
    tree = parse(cell.code)
    if not tree or len(tree.body) != 1 or not isinstance(tree.body[0], ast.Expr):
        return False
    target, _, rest = ast.unparse(tree.body[0]).partition(".")
    return (
        target.isidentifier()
        and rest.startswith(("head(", "tail(", "sample(", "dtypes"))
        and rest.count("(") <= 1
    )


def _only_looks(command: str) -> bool:
    return command.split(maxsplit=1)[:1] in (["ls"], ["head"], ["cat"], ["wc"], ["pwd"]) and not set(
        command
    ) & set(">;&|\n")
