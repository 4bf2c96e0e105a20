"""The order of a report: title, question, findings, method, sources."""

import datetime
import re
from collections.abc import Iterator, Sequence

from deerflow_nb import events as ev
from deerflow_nb.markup.prose import plain_markdown
from deerflow_nb.method.script import Cell
from deerflow_nb.report.model import Block, Code, Exhibit, Heading, Prose, Quotation
from deerflow_nb.report.program import Program
from deerflow_nb.report.verification import Verdict
from deerflow_nb.state import RunState, Step

_ENTER = """import os
from pathlib import Path

# The code below reads and writes inside the folder beside this report.
if Path.cwd().name != {folder!r}:
    for _part in ("outputs", "workspace"):
        Path({folder!r}, _part).mkdir(parents=True, exist_ok=True)
    os.chdir({folder!r})"""
_MAX_TITLE = 90


def title_of(prompt: str) -> str:
    first = re.split(r"(?<=[.?!])\s|(?<=[。？！])|\n", prompt.replace("`", "").strip())[0].rstrip(".")
    return first if len(first) <= _MAX_TITLE else first[:_MAX_TITLE].rsplit(" ", 1)[0] + "…"


def lay_out(
    runs: Sequence[RunState], program: Program, verdict: Verdict, folder: str, with_data: bool
) -> list[Block]:
    day = datetime.date.fromtimestamp(runs[-1].start.at)
    blocks: list[Block] = [
        Heading(1, title_of(runs[0].start.prompt)),
        Prose(f"{day}. {_standing(program, verdict)}"),
    ]
    for number, run in enumerate(runs, 1):
        blocks += _findings(run, f" {number}" * (len(runs) > 1))
    if program.lines:
        blocks += [Heading(2, "Method"), Code(f"{_ENTER.format(folder=folder)}\n\n{program.preamble()}")]
        blocks += _method(program, verdict, runs)
    blocks += [Heading(2, "Sources"), Prose(_sources(program, runs, folder, with_data))]
    if verdict.versions:
        blocks += [
            Heading(2, "Package versions"),
            Prose(", ".join(map(" ".join, verdict.versions.items())) + "."),
        ]
    return blocks


def _standing(program: Program, verdict: Verdict) -> str:
    if verdict.differences:
        listed = "\n".join(f"- {plain_markdown(item)}" for item in verdict.differences)
        return f"**Not verified.** Run again from a clean start, the code did not give the same results:\n\n{listed}"
    if not program.lines:
        return "No code lies behind this answer, so there was nothing to run again."
    return "**Verified:** run again from a clean start, the code below gave the same results."


def _findings(run: RunState, number: str) -> Iterator[Block]:
    yield from (
        Heading(2, f"Question{number}"),
        Quotation(run.start.prompt.strip()),
        Heading(2, f"Findings{number}"),
    )
    if run.status != "completed":
        yield Prose(f"**This run did not finish.** {plain_markdown(run.end.error) if run.end else ''}")
    text = run.answer or "The recorded code was run on new data. Its results are under Method." * bool(
        run.reused
    )
    yield Prose(text, run.end.claims if run.end else (), run.id)
    yield from (Exhibit(output) for _, output in run.shown if "image/png" in output.data)


def _method(program: Program, verdict: Verdict, runs: Sequence[RunState]) -> Iterator[Block]:
    previous: Cell | None = None
    for cell, source in program.lines:
        if len(runs) > 1 and (previous is None or previous.run is not cell.run):
            yield Heading(3, title_of(cell.run.start.prompt))
        if cell.bound and not (previous and previous.bound):
            yield Prose("Load the data.")
        elif cell.step:
            yield Prose(_explanation(cell.step, cell.run))
        # What the run showed stays, since the findings rest on it; the verdict says whether it came again.
        end = cell.step.end if cell.step else None
        outputs = end.outputs if end and not end.failure else tuple(verdict.outputs.get(cell, ()))
        anchor = f"step-{cell.run.id}-{cell.step.number}" if cell.step else ""
        failing = cell.kind == "bash" and end and end.failure
        yield Code(
            f"(\n{source}\n) || true" if failing else source,
            outputs,
            "bash" if cell.kind == "bash" else "python",
            anchor,
        )
        previous = cell


def _explanation(step: Step, run: RunState) -> str:
    """The model's own words, unless they hold numbers that nobody checked, or apologise for a dead end."""
    before = [
        other for other in run.steps.values() if other.agent == step.agent and other.number < step.number
    ]
    thought = " ".join(step.thought.partition("```")[0].split())
    usable = 0 < len(thought) < 300 and not re.search(r"\d", thought) and (not before or before[-1].succeeded)
    comment = re.match(r"\s*(?:(?:import|from) .*\s+)*#+ *(.+)", step.code)
    words = step.call.arguments.get("description") or (thought if usable else comment[1] if comment else "")
    if not words and step.call.name in ("write_file", "str_replace"):
        words = f"Write {step.call.arguments.get('path')}"
    if not words:
        figure = any(output.is_figure for output in step.displays)
        words = (
            "Draw the figure"
            if figure
            else "Compute the result"
            if step.end and step.end.outputs
            else "Prepare the data"
        )
    sentence = str(words).strip().rstrip(":.。")
    return f"{sentence[:1].upper()}{sentence[1:]}{'.' * sentence[-1:].isascii()}"


def _sources(program: Program, runs: Sequence[RunState], folder: str, with_data: bool) -> str:
    states = {cell.run.id: cell.run for cell, _ in program.lines} | {run.id: run for run in runs}
    shapes = {name: read.summary for state in states.values() for name, read in state.inputs.items()}
    lines = []
    for relative in program.files:
        shape = shapes.get(relative.removeprefix("inputs/").rpartition(".")[0])
        lines.append(f"- {plain_markdown(f'{folder}/{relative}')}" + f" ({shape})" * bool(shape))
    if lines and not with_data:
        lines.append("\nThe data was left out of this export. Put it at those paths to run the code.")
    for event in (event for state in states.values() for event in state.events):
        if isinstance(event, ev.PackageInstalled):
            lines.append(f"\nThe code needs `{event.manager} install {' '.join(event.packages)}`.")
    return "\n".join(lines) or "No data was read."
