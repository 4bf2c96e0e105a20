"""A run's own method, as a saved skill tells it: steps, code, what the code needs, and whether it holds."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from deerflow_nb import events as ev
from deerflow_nb.method.names import FILES, Names
from deerflow_nb.method.script import Cell, script_of
from deerflow_nb.report import exporting, selection
from deerflow_nb.report.program import Program
from deerflow_nb.state import RunState, Step

_NO_PART_OF_THE_METHOD = ("skill", "find_tools", "write_todos", "present_files")
_CODE_TOOLS = ("python", "bash", "write_file", "str_replace")


@dataclass(frozen=True)
class Recipe:
    code: str = ""
    steps: Sequence[str] = ()
    expects: Sequence[str] = ()
    verdict: str = ""


class _Earlier(Cell):
    """It counts for its variables only. By its files, any deck would come along with any later page."""

    @property
    def names(self) -> Names:
        names = super().names
        return replace(names, reads=names.reads - {FILES}, changes=names.changes - {FILES})


async def recipe_of(material: exporting.Material) -> Recipe:
    [run] = material.runs
    if not any(step.ran_code and step.succeeded for step in run.steps.values()):
        return Recipe()
    narrowed = replace(material, turns=_with_needed_steps(material.turns, run))
    async with exporting.checked(narrowed, "data") as (program, verdict):
        said = "The code is verified: in a clean sandbox, on the run's inputs, it gave the same results."
        if verdict.differences:
            said = f"The code is NOT verified. In a clean sandbox: {' '.join(verdict.differences[:3])}"
        code = exporting.in_one_cell(program)
        return Recipe(code, [*_steps(run, program)], [*_expected(program, code, material.turns)], said)


def _with_needed_steps(turns: Sequence[RunState], run: RunState) -> list[RunState]:
    cells = [cell if cell.run is run else _Earlier(**vars(cell)) for cell in script_of(turns)]
    needed = selection.needed(cells, {cell for cell in cells if cell.run is run and cell.step}, [run])
    kept = {(cell.run.id, cell.step.call.id) for cell in needed if cell.step}

    def narrowed(turn: RunState) -> RunState:
        events = [e for e in turn.events if not isinstance(e, ev.StepFinished) or (turn.id, e.call) in kept]
        return replace(turn, events=events)

    return [turn if turn is run else narrowed(turn) for turn in turns]


def _steps(run: RunState, program: Program) -> Iterator[str]:
    yield from (f"Load the skill `{skill.name}`" for skill in run.skills)
    kept = [cell for cell, _ in program.lines]
    yield from (cell.step.label for cell in kept if cell.step and cell.run is not run)
    for step in run.steps.values():
        if any(cell.step is step for cell in kept):
            yield step.label
        elif step.succeeded and step.call.name not in (*_NO_PART_OF_THE_METHOD, *_CODE_TOOLS):
            yield f"Call {_call(step)}"


def _call(step: Step) -> str:
    arguments = json.dumps(step.call.arguments, ensure_ascii=False)
    shown = arguments if len(arguments) <= 2000 else f"{arguments[:2000]}…"
    return f"`{step.call.name}`" + f" with {shown}" * bool(step.call.arguments)


def _expected(program: Program, code: str, turns: Sequence[RunState]) -> Iterator[str]:
    steps = [step for turn in reversed(turns) for step in turn.steps.values()]
    inputs = {cell.bound.name: cell.run.inputs[cell.bound.name] for cell, _ in program.lines if cell.bound}
    for name, read in inputs.items():
        if name in code:
            giving = (s for s in steps if s.end and f"Python variable `{name}`" in s.end.result)
            source = f"the result of {_call(step)}" if (step := next(giving, None)) else "a variable"
            yield f"`{name}` ({read.summary}): {source}."
    files = {name: file for turn in turns for name, file in turn.attachments.items()}
    for skill in dict.fromkeys(name.split("/")[1] for name, file in files.items() if file.origin == "skill"):
        if f"skills/{skill}" in code:
            yield f"uploads/skills/{skill}/: the files of the skill `{skill}`."
    for name, file in files.items():
        if file.origin == "skill" or name not in code:
            continue
        if file.origin == "user":
            yield f"uploads/{name}: a file that the user attaches."
        elif name.startswith("figures/"):
            yield f"uploads/{name}: a chart shown earlier in the conversation. If there is none, draw it."
        else:
            yield f"uploads/{name}: a file that a tool fetched or made. Get it again first."
