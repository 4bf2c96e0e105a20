"""Which cells a report needs: those behind its findings, and what they depend on."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from deerflow_nb.method.names import FILES, Names, analyse, parse
from deerflow_nb.method.script import Cell
from deerflow_nb.state import RunState


def behind_findings(cells: Sequence[Cell], runs: Sequence[RunState]) -> set[Cell]:
    steps = {cell: cell.step for cell in cells if cell.step}
    wanted: set[Cell] = set()
    for run in runs:
        own = [cell for cell, step in steps.items() if cell.run is run and step.succeeded]
        own = [cell for cell in own if run.agents[steps[cell].agent].kind != "critic"]
        shown = {step.call.id for step, _ in run.shown}
        wanted |= {cell for cell in own if steps[cell].call.id in shown and not _is_a_peek(cell)}
        # An answer with no number in it still rests on the last thing that was looked at.
        wanted.update([cell for cell in own if (end := steps[cell].end) and end.outputs][-1:])
    by_call = {(cell.run.id, step.call.id): cell for cell, step in steps.items()}
    cited = [
        (claim.text, cell)
        for run in runs
        for claim in (run.end.claims if run.end else ())
        if claim.evidence and (cell := by_call.get((claim.evidence.run or run.id, claim.evidence.step)))
    ]
    wanted |= {cell for _, cell in cited if not _is_a_peek(cell)}
    # A year, say, may be traced to a first glance at the data though the real work shows it too.
    words = {word for cell in wanted if (end := steps[cell].end) for word in end.result.split()}
    return wanted | {cell for text, cell in cited if text not in words}


def attempts(cells: Sequence[Cell], runs: Sequence[RunState]) -> Iterator[list[Cell]]:
    """The cleanest first. Reading code cannot see every effect, so the last leaves out only glances."""
    wanted = behind_findings(cells, runs)
    yield needed(_without_retries(_without_copies(cells)), wanted, runs)
    yield needed(cells, wanted, runs)
    yield [cell for cell in cells if cell in wanted or not _is_a_peek(cell)]


def _without_copies(cells: Sequence[Cell]) -> list[Cell]:
    """A result that went to the notebook and came back unchanged is computed, not loaded from a file."""
    kept: list[Cell] = []
    for cell in cells:
        if cell.bound:
            name = cell.bound.name
            last = next((c for c in reversed(kept) if name in c.names.binds | c.names.changes), None)
            returned = last.run.variables.get(name) if last and last.run is not cell.run else None
            if returned and returned.blob == cell.bound.digest:
                continue
        kept.append(cell)
    return kept


def _without_retries(cells: Sequence[Cell]) -> list[Cell]:
    """A model often sends a whole cell again to mend one line of it."""

    def repeated(index: int, cell: Cell) -> bool:
        if not cell.step or cell.step.succeeded:
            return False
        later = (
            c for c in cells[index + 1 :] if c.run is cell.run and c.step and c.step.agent == cell.step.agent
        )
        return any(set(cell.code.splitlines()) <= set(other.code.splitlines()) for other in later)

    return [cell for index, cell in enumerate(cells) if not repeated(index, cell)]


def needed(cells: Sequence[Cell], wanted: set[Cell], runs: Sequence[RunState]) -> list[Cell]:
    """Going backwards, keep each cell that binds or changes a name which a kept cell reads."""
    last_of = {cell.run.id: cell for cell in cells}
    results = {
        last_of[run.id]: {*run.variables, *[FILES] * bool(run.files)} for run in runs if run.id in last_of
    }
    functions = {name: uses for cell in cells for name, uses in cell.names.functions.items()}
    aliases = {pair for cell in cells for pair in cell.names.aliases}

    def reads(names: Names) -> set[str]:
        return _closure(names.reads, [(name, used) for name, uses in functions.items() for used in uses])

    def affects(names: Names) -> set[str]:
        # A function of the run's own may change its arguments, and any global that it uses.
        changes = names.changes | (reads(names) if names.reads & functions.keys() else set())
        return names.binds - names.imports.keys() | _closure(changes, [*aliases, *(p[::-1] for p in aliases)])

    live: set[str] = set()
    kept = []
    for whole in reversed(cells):
        live |= results.get(whole, set())
        matters = not whole.unfinished or live & affects(analyse(whole.unfinished))
        cell = whole if matters else replace(whole, unfinished="")
        if whole in wanted or (live & affects(cell.names) and not _is_a_peek(cell)):
            kept.append(cell)
            live = live - analyse(cell.code).surely - {cell.bound.name if cell.bound else ""} | reads(
                cell.names
            )
    return kept[::-1]


def _closure(names: set[str], links: Sequence[tuple[str, str]]) -> set[str]:
    while more := {to for source, to in links if source in names} - names:
        names = names | more
    return names


def _is_a_peek(cell: Cell) -> bool:
    """A glance at the data, such as `sales.head()`."""
    if cell.kind == "bash":
        return _only_looks(cell.code)
    tree = parse(cell.whole_code)
    if not tree or len(tree.body) != 1 or not isinstance(tree.body[0], ast.Expr):
        return False
    target, _, rest = re.sub(r"^print\((.*)\)$", r"\1", ast.unparse(tree.body[0])).partition(".")
    return (
        target.isidentifier()
        and rest.startswith(("head(", "tail(", "sample(", "dtypes", "info("))
        and rest.count("(") <= 1
    )


def _only_looks(command: str) -> bool:
    return bool(re.fullmatch(r"(ls|head|cat|wc|pwd)( [^>;&|\n]*)?", command.strip()))
