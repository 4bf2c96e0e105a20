"""Collects everything in a thread that can count as evidence."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from deerflow_nb import events as ev
from deerflow_nb.evidence.echoes import Echoes
from deerflow_nb.evidence.flow import Flow
from deerflow_nb.evidence.numerals import values_in
from deerflow_nb.evidence.origins import NOTHING, Origin, Scope, file_key, merged, typed_file
from deerflow_nb.evidence.parameters import Parameter, Parameters, python_parameters, text_parameters
from deerflow_nb.evidence.passages import Passage
from deerflow_nb.evidence.shell import ShellFlow
from deerflow_nb.outputs import Printed
from deerflow_nb.state import RunState, Step

# What these return is a model's own words, or only a receipt.
_NOT_EVIDENCE = frozenset(
    [
        "task",
        "write_todos",
        "write_file",
        "str_replace",
        "ask_clarification",
        "present_files",
        "skill",
        "find_tools",
    ]
)
_ERRORS = re.compile(
    r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*.*"
    r"|^(?:[\w.]*(?:Error|Exception|Warning)|error|ERROR): .*",
    re.M,
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_SHARE_OF_LABELS = 0.2  # of the numbers in typed rows; all the rest must come from the user or a source


class Gathered:
    def __init__(
        self, state: RunState, history: Sequence[RunState], sources: Sequence[tuple[str, str]]
    ) -> None:
        self._runs = [*history, state]
        self._files: dict[str, Origin] = {}
        self._scopes: dict[str, Scope] = {}
        self._code: list[tuple[str, str, str, Scope | None]] = []
        self.passages = [Passage("source", text, step=url) for url, text in reversed(sources)]
        for run in self._runs:
            run_id = "" if run is state else run.id
            self.passages += _given(run, run_id)
            self._start_turn(run)
            for step in run.steps.values():
                self.passages += self._outputs(step, run_id)
        # This run before earlier ones, small before large, and the latest step first.
        self.passages.reverse()
        self.passages.sort(key=lambda passage: (bool(passage.run), passage.is_large))

    @cached_property
    def parameters(self) -> Parameters:
        found: list[tuple[Parameter, str, str]] = []
        for code, run, step, scope in reversed(self._code):
            with suppress(RecursionError):
                parameters = python_parameters(code, scope) if scope else text_parameters(code)
                found += [(parameter, run, step) for parameter in parameters]
        return Parameters(found)

    def _start_turn(self, run: RunState) -> None:
        """Each turn binds the inputs afresh, and only the lead's variables outlive a turn."""
        lead = self._scopes.get(ev.LEAD) or Scope(self._files)
        lead.inputs = {*lead.inputs, *run.inputs}
        lead.names = {name: origin for name, origin in lead.names.items() if name not in lead.inputs}
        self._scopes = {ev.LEAD: lead}

    def _outputs(self, step: Step, run: str) -> Iterator[Passage]:
        name, arguments = step.call.name, step.call.arguments
        if step.end is None or (name not in ("python", "bash") and not step.succeeded):
            return
        path = file_key(str(arguments.get("path") or arguments.get("file_path") or ""))
        if name in ("write_file", "str_replace"):
            content = typed_file(str(arguments.get("content") or arguments.get("new_str") or ""))
            is_whole = name == "write_file" and not arguments.get("append")
            self._files[path] = content if is_whole else merged([self._files.get(path, NOTHING), content])
        if name in _NOT_EVIDENCE:
            return
        if name in ("python", "bash"):
            shown, texts = self._follow(step, run), list(_shown_text(step.end))
        elif name == "read_file":
            shown, texts = [self._files.get(path, NOTHING)], [step.end.result]
        else:  # a tool may repeat what it was asked
            asked = frozenset(value for value in arguments.values() if isinstance(value, str))
            shown, texts = [Origin(texts=asked, real=True)], [step.end.result]
        echoes = Echoes(shown, self._is_made_up)
        label = str(arguments.get("label") or arguments.get("description") or "")
        for text in texts:
            yield Passage("step", text, run, step.call.id, step.code, label, echoes)

    def _follow(self, step: Step, run: str) -> list[Origin]:
        if step.call.name == "bash":
            shell = ShellFlow(self._files).run(step.code)
            shown = shell.shown
            code = [(step.code, None), *((script, Scope({})) for script in shell.scripts)]
        else:
            scope = self._scopes.setdefault(step.agent, Scope(self._files, self._scopes[ev.LEAD].inputs))
            shown = Flow(scope).run(step.code).shown
            as_it_stands = Scope(self._files, scope.inputs)
            as_it_stands.names = dict(scope.names)
            code = [(step.code, as_it_stands)]
        if step.succeeded:
            self._code += [(source, run, step.call.id, names) for source, names in code]
        return shown

    def _is_made_up(self, origin: Origin) -> bool:
        """Typed or random rows stand in for a real input, unless the user or a source gave them."""
        if not self._input_words:
            return False
        poses_as_input = origin.table and not origin.columns.isdisjoint(self._input_words)
        if origin.is_drawn:  # a simulation is a computation, unless it poses as the input
            return poses_as_input
        rows = origin.rows | origin.cells if poses_as_input else origin.rows
        if origin.real or not (others := rows - self._given_numbers):
            return False
        return len(others) > len(rows) * _SHARE_OF_LABELS or not all(map(_may_be_a_label, others))

    @cached_property
    def _input_words(self) -> set[str]:
        inputs: list[ev.InputRead | ev.FileAttached] = []
        for run in self._runs:
            inputs += [*run.inputs.values(), *run.attachments.values()]
        return {word for each in inputs for word in re.findall(r"\w+", f"{each.name} {each.profile}")}

    @cached_property
    def _given_numbers(self) -> set[float]:
        given = [passage for passage in self.passages if passage.is_prose]
        values = {value for passage in given for value in passage.values}
        values |= {value for passage in given if not passage.is_large for value in values_in(passage.text)}
        return values | {
            round(value / scale, 9) for value in values for scale in (1e2, 1e3, 1e4, 1e6, 1e8, 1e9)
        }


def _may_be_a_label(number: float) -> bool:
    """A rank, a day or a year. Any other number that nobody gave may be a slip in copying."""
    return number % 1 == 0 and (0 <= number <= 31 or 1900 <= number <= 2100)


def _given(run: RunState, run_id: str) -> Iterator[Passage]:
    replies = [event.reply for event in run.events if isinstance(event, ev.Answered) and event.reply]
    for text in [*run.start.options.cells, run.start.prompt, *replies]:
        yield Passage("prompt", text, run_id)
    for variable in run.inputs.values():
        yield Passage("profile", f"{variable.summary}\n\n{variable.profile}", run_id, label=variable.name)
    for file in run.attachments.values():
        if f"uploads/{file.name}" not in run.sources:  # a document's words count only once they are quoted
            yield Passage("profile", file.profile, run_id, label=file.name)


def _shown_text(end: ev.StepFinished) -> Iterator[str]:
    printed = "".join(out.text for out in end.outputs if isinstance(out, Printed) and out.stream == "stdout")
    if "rror" in printed or "ERROR" in printed or "Warning" in printed or "Exception" in printed:
        printed = _ERRORS.sub("", printed)
    if printed:
        yield _COLOURS.sub("", printed)
    for output in end.outputs:
        text = "" if isinstance(output, Printed) else output.data.get("text/plain", "")
        text = "".join(map(str, text)) if isinstance(text, list) else str(text)
        if text and not re.match(r"\[?<[A-Za-z]", text):  # "<Figure size 640x480>" describes no data
            yield text
