"""The order of a report: title, question, findings, method, sources."""

import datetime
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from deerflow_nb import events as ev
from deerflow_nb.citations.references import references_of
from deerflow_nb.markup.citations import reference_list
from deerflow_nb.markup.prose import plain_markdown
from deerflow_nb.method.names import FILES, USUAL_IMPORTS
from deerflow_nb.method.script import Cell
from deerflow_nb.report.model import Block, Code, Exhibit, Heading, Prose, Quotation
from deerflow_nb.report.program import Program
from deerflow_nb.report.verification import Verdict
from deerflow_nb.state import RunState, Step

_ENTER = """# The code below reads and writes files inside the folder beside this report.
if Path.cwd().name != {folder}:
    for part in ("outputs", "workspace"):
        Path({folder}, part).mkdir(parents=True, exist_ok=True)
    os.chdir({folder})"""
_MIN_TITLE, _MAX_TITLE = 20, 120
_SENTENCE_END = re.compile(
    r"(?<=[.?!])(?<!\b[A-Za-z]\.[A-Za-z]\.)(?<!\b(?:vs|Dr|Mr|Ms|St)\.)\s+(?![a-z])|(?<=[。？！])"
)
# A line that breaks within a sentence goes on in lower case.
_WRAPPED = re.compile(r"(?<![.?!:])\n *(?=[a-z`])")
_CLAUSE_END = re.compile(r"[;:]\s|[；：，]|\s(?:\(|[—–-]\s)|,\s(?:and|but|so|then|using|which|with)\b")
_LEAD_IN = re.compile(
    r"^(?:(?:ok|okay|now|next|first|then),? )*(?:let me|let's|I'll|I will|I need to) (?:now )?", re.I
)
_CHATTER = re.compile(r"\d|\b(I|me|my|sorry|oops|great|perfect)\b|[!?]", re.I)


def title_of(prompt: str) -> str:
    """Its first sentence, or else as many whole clauses of that as fit."""
    prompt = re.sub(r"^\s*/[\w-]+\s+(?=\S)", "", prompt[:2000]).strip()
    line = _WRAPPED.sub(" ", prompt).partition("\n")[0]
    first = _SENTENCE_END.split(line)[0].replace("`", "").strip().rstrip(".:")
    if len(first) <= _MAX_TITLE:
        return first
    if ends := [end.start() for end in _CLAUSE_END.finditer(first, _MIN_TITLE) if end.start() <= _MAX_TITLE]:
        return first[: ends[-1]]
    return first[:_MAX_TITLE].rsplit(" ", 1)[0].rstrip(",") + "…"


def lay_out(
    turns: Sequence[RunState],
    runs: Sequence[RunState],
    program: Program,
    verdict: Verdict,
    folder: str,
    runnable: bool,
    data: bool,
) -> list[Block]:
    day = datetime.date.fromtimestamp(runs[-1].start.at)
    blocks: list[Block] = [
        Heading(1, title_of(runs[0].start.prompt)),
        Prose(f"{day} · {_standing(program, verdict)}"),
    ]
    for number, run in enumerate(runs, 1):
        blocks += _findings(run, f" {number}" * (len(runs) > 1), turns)
    if program.lines:
        set_up = _set_up(program, folder) if runnable else "\n".join(program.imports)
        blocks += [Heading(2, "Method"), Code(set_up), *_method(program, verdict, runs)]
    blocks += [Heading(2, "Sources"), Prose(_sources(program, runs, folder, runnable and data))]
    if verdict.versions:
        blocks += [
            Heading(2, "Package versions"),
            Prose(plain_markdown(", ".join(map(" ".join, verdict.versions.items()))) + "."),
        ]
    return blocks


def _set_up(program: Program, folder: str) -> str:
    if program.base:
        return program.preamble()
    own = [line for line in ("import os", "from pathlib import Path") if line not in program.imports]
    return "\n".join(
        [*own, program.preamble(), "", _ENTER.format(folder=json.dumps(folder, ensure_ascii=False))]
    )


def _standing(program: Program, verdict: Verdict) -> str:
    files = plain_markdown(", ".join(dict.fromkeys(verdict.not_compared)))
    apart = f"\n\n**Not compared:** {files}." * bool(files)
    if verdict.differences:
        listed = "\n".join(f"- {plain_markdown(item)}" for item in verdict.differences) + apart
        return f"**Not verified.** Run again from a clean start, the code did not give the same results:\n\n{listed}"
    if not program.lines:
        return "No code lies behind this answer, so there was nothing to run again."
    return f"**Verified:** run again from a clean start, the code below gave the same results.{apart}"


def _findings(run: RunState, number: str, turns: Sequence[RunState]) -> Iterator[Block]:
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
    yield from (
        Exhibit(output) for _, output in run.shown if "image/png" in output.data or not output.is_figure
    )
    if cited := reference_list(references_of(run, turns)):
        yield from (Heading(3, "References"), Prose(cited))


def _method(program: Program, verdict: Verdict, runs: Sequence[RunState]) -> Iterator[Block]:
    several = len({cell.run.id for cell, _ in program.lines}) > 1
    for _, turn in groupby(program.lines, lambda line: line[0].run.id):
        lines = list(turn)
        if several:
            yield Heading(3, title_of(lines[0][0].run.start.prompt))
        agent = ev.LEAD
        # Each step has a cell, and the lines between two steps share one.
        for _, group in groupby(lines, lambda line: line[0].step.number if line[0].step else 0):
            cells, sources = zip(*group, strict=True)
            if step := cells[0].step:
                if step.agent != agent:
                    agent = step.agent
                    yield Heading(3 + several, _part_title(cells[0].run, agent))
                yield from _step(cells[0], step, sources[0], verdict)
                continue
            loaded = dict.fromkeys(cell.bound.name for cell in cells if cell.bound)
            yield Prose(f"Load {_listed(loaded)}." if loaded else "Keep these results under their own names.")
            yield Code("\n".join(sources))


def _part_title(run: RunState, agent: str) -> str:
    if agent == ev.LEAD:
        return "Putting it together"
    task = run.steps.get(run.agents[agent].call)
    given = task.call.arguments if task else {}
    return (
        f"Task: {title_of(str(given.get('description') or given.get('prompt') or run.agents[agent].label))}"
    )


def _step(cell: Cell, step: Step, source: str, verdict: Verdict) -> Iterator[Block]:
    yield Prose(_explanation(step, cell))
    # What the run showed stays, since the findings rest on it; the verdict says whether it came again.
    outputs = step.end.outputs if step.end and step.succeeded else tuple(verdict.outputs.get(cell, ()))
    if cell.kind == "bash" and not step.succeeded:
        source = f"(\n{source}\n) || true"
    yield Code(
        source, outputs, "bash" if cell.kind == "bash" else "python", f"step-{cell.run.id}-{step.number}"
    )


def _explanation(step: Step, cell: Cell) -> str:
    """The model's own words, unless they hold numbers that nobody checked, or are chatter about a dead end."""
    before = [
        other for other in cell.run.steps.values() if other.agent == step.agent and other.number < step.number
    ]
    thought = _LEAD_IN.sub("", " ".join(step.thought.partition("```")[0].split()))
    usable = len(thought) < 300 and not _CHATTER.search(thought) and (not before or before[-1].succeeded)
    words = thought * usable or step.call.arguments.get("description")
    # A step that failed did not do what the model said of it.
    sentence = str(words if words and step.succeeded else _described(step, cell)).strip().rstrip(":：.。")
    return f"{sentence[:1].upper()}{sentence[1:]}{'.' if sentence[-1:].isascii() else '。'}"


def _described(step: Step, cell: Cell) -> str:
    names = cell.names
    if step.call.name in ("write_file", "str_replace"):
        return f"{'Write' if step.call.name == 'write_file' else 'Edit'} {_listed([step.call.arguments['path']])}"
    if cell.kind == "bash":
        return "Run in a shell"
    if step.succeeded and any(output.is_figure for output in step.displays):
        return "Draw the figure"
    saved = [path for name in cell.run.files if (path := f"outputs/{name}") in cell.code]
    if saved and FILES in names.changes:
        return f"Make {_listed(saved[:3])}"
    if made := sorted(names.binds - names.imports.keys(), key=cell.whole_code.find):
        made = [name for name in made if name in cell.run.variables] or made
        return f"{'Define' if set(made) <= names.functions.keys() else 'Compute'} {_listed(made[-3:])}"
    if FILES in names.changes:
        return "Save the result"
    changed = sorted(names.changes - USUAL_IMPORTS.keys())
    return (
        f"Update {_listed(changed)}"
        if changed
        else "Show the result"
        if step.end and step.end.outputs
        else "Set up"
    )


def _listed(names: Iterable[str]) -> str:
    *first, last = (f"`{name}`" for name in names)
    return f"{', '.join(first)} and {last}" if first else last


def _sources(program: Program, runs: Sequence[RunState], folder: str, with_data: bool) -> str:
    states = ({cell.run.id: cell.run for cell, _ in program.lines} | {run.id: run for run in runs}).values()
    about = {
        f"{folder}/{relative}": program.about.get(relative, "attached file") for relative in program.files
    }
    # An answer may also rest on a profile of the data, or on a file that was only read.
    bound = {cell.bound.name for cell, _ in program.lines if cell.bound}
    made = {name for state in states for name in state.variables if name not in state.inputs}
    for run in runs:
        about |= {
            name: f"{read.summary}, not copied"
            for name, read in run.inputs.items()
            if name not in bound | made
        }
        about |= {
            name: "attached file, not copied"
            for name in run.user_files
            if f"uploads/{name}" not in program.files
        }
    lines = [f"- {_listed([name])} ({words})" for name, words in about.items()]
    read = {url: source for run in runs for url, source in run.sources.items() if "://" in url}
    lines += [f"- {plain_markdown(source.title)}: {plain_markdown(url)}" for url, source in read.items()]
    if program.files and not with_data:
        lines.append("\nThe data was left out of this export. The code expects it at those paths.")
    for event in (event for state in states for event in state.events):
        if isinstance(event, ev.PackageInstalled):
            lines.append(f"\nThe code needs `{event.manager} install {' '.join(event.packages)}`.")
    return "\n".join(lines) or "No data was read."
