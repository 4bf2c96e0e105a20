"""The steps of one or more runs as a single script, in an order that works in one namespace.

Rebuilding a sandbox, `--reuse-code` and reports all run this.
"""

import ast
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from deerflow_nb import events as ev
from deerflow_nb.method.names import FILES, USUAL_IMPORTS, Names, analyse, parse
from deerflow_nb.outputs import Failure
from deerflow_nb.state import RunState, Step

# A statement that ended so is not tried again.
_NOT_ORDINARY = (
    "MemoryLimit",
    "ProcessLimit",
    "DiskLimit",
    "TimeLimit",
    "SandboxEnded",
    "MemoryError",
    "KeyboardInterrupt",
    "Stopped",
)


@dataclass(frozen=True, eq=False)
class Cell:
    kind: Literal["input", "python", "bash"]
    run: RunState
    code: str = ""
    step: Step | None = None  # None for an input, and for lines that only join the steps up
    bound: ev.InputBound | None = None
    unfinished: str = ""  # the statement at which the step failed, which may have done part of its work

    @property
    def names(self) -> Names:
        if self.bound:
            return Names(binds={self.bound.name}, surely={self.bound.name})
        return Names(reads={FILES}, changes={FILES}) if self.kind == "bash" else analyse(self.whole_code)

    @property
    def whole_code(self) -> str:
        """With everything that the step did, the failed statement included."""
        if not self.unfinished:
            return self.code
        attempt = textwrap.indent(self.unfinished, "    ")
        return f"{self.code}\ntry:\n{attempt}\nexcept Exception:\n    pass  # it stops partway".lstrip()


def script_of(states: Iterable[RunState], agent: str = ev.LEAD) -> list[Cell]:
    """A finished sub-agent's cells stand where the lead received its result."""
    cells: list[Cell] = []
    for state in states:
        by_agent: dict[str, list[Cell]] = {agent: cells}
        shared: dict[str, list[ev.VariableShared]] = {}
        for event in state.events:
            own = by_agent.setdefault(event.agent, [])
            if isinstance(event, ev.InputBound):
                own.append(Cell("input", state, bound=event))
            elif isinstance(event, ev.StepFinished) and (cell := _cell_of(state.steps[event.call], state)):
                own.append(cell)
            elif isinstance(event, ev.VariableShared):
                shared.setdefault(event.agent, []).append(event)
            elif isinstance(event, ev.AgentFinished) and agent == ev.LEAD:
                cells += list(_apart(by_agent.pop(event.agent), shared.pop(event.agent, []), cells, state))
    return cells


def cause_of(failure: Failure) -> str:
    """The error's own line, without the code before it and the hints after it."""
    lines = failure.message.strip().splitlines() or [failure.name]
    return next((line for line in lines if line.startswith(failure.name)), lines[-1])


def usual_imports(cells: Sequence[Cell]) -> list[str]:
    """Those that the cells use before importing them."""
    bound: set[str] = set()
    missing: set[str] = set()
    for cell in cells:
        missing |= cell.names.reads - bound
        bound |= cell.names.binds
    return [line for name, line in USUAL_IMPORTS.items() if name in missing]


def _apart(
    block: list[Cell], shared: list[ev.VariableShared], before: list[Cell], state: RunState
) -> Iterator[Cell]:
    """A sub-agent had a namespace of its own, so the names it would overwrite are put aside and back."""

    def variables(cells: list[Cell]) -> set[str]:
        return {name for cell in cells for name in cell.names.binds - cell.names.imports.keys()}

    clashes = sorted(variables(block) & variables(before) - {item.lead_name for item in shared})
    for name in clashes:
        last = next(cell for cell in reversed(before) if name in cell.names.binds)
        guard = "" if name in last.names.surely else f" if {name!r} in globals() else None"
        yield Cell("python", state, f"earlier_{name} = {name}{guard}")
    yield from block
    if renamed := {item.lead_name: item.name for item in shared if item.lead_name != item.name}:
        yield Cell("python", state, f"{', '.join(renamed)} = {', '.join(renamed.values())}")
    for name in clashes:
        yield Cell("python", state, f"{name} = earlier_{name}")


def _cell_of(step: Step, state: RunState) -> Cell | None:
    assert step.end
    failure = step.end.failure
    if step.call.name == "bash" and step.ran_code and not (failure and failure.name in _NOT_ORDINARY):
        return Cell("bash", state, step.code, step)
    if step.call.name in ("write_file", "str_replace") and not failure:
        return Cell("python", state, _file_edit(step.call), step)
    if step.call.name != "python" or not step.ran_code:
        return None
    if not failure:
        return Cell("python", state, step.code, step)
    done, unfinished = _split_at(step.code, failure.line)
    unfinished = "" if failure.name in _NOT_ORDINARY else unfinished
    return Cell("python", state, done, step, unfinished=unfinished) if done or unfinished else None


def _split_at(code: str, line: int) -> tuple[str, str]:
    """The statements before the failed one, and that one if it can have had an effect."""
    statements = tree.body if (tree := parse(code)) else []
    at = next((i for i, node in enumerate(statements) if node.lineno <= line <= (node.end_lineno or 0)), None)
    if at is None:
        return "", ""
    failed, done = statements[at], statements[:at]
    if done and done[-1].end_lineno == failed.lineno:  # they share a line
        text = "\n".join(map(ast.unparse, done))
    else:
        text = "\n".join(code.split("\n")[: done[-1].end_lineno if done else 0])
    if done and isinstance(done[-1], ast.Expr) and not ast.unparse(done[-1]).startswith("print("):
        # Its value would now be displayed.
        text += ";" if text.endswith((")", "]")) and "#" not in text.rpartition("\n")[2] else "\npass"
    compound = isinstance(failed, ast.For | ast.While | ast.With | ast.If | ast.Try)
    calls_own_code = any(isinstance(getattr(node, "func", None), ast.Name) for node in ast.walk(failed))
    return text, ast.unparse(failed) if compound or calls_own_code else ""


def _file_edit(call: ev.ToolCall) -> str:
    given = call.arguments
    lines = ["from pathlib import Path", "", f"_file = Path({given['path']!r})"]
    if call.name == "str_replace":
        old, new = (f"{given[key]!r}.encode()" for key in ("old_str", "new_str"))
        return "\n".join([*lines, f"_ = _file.write_bytes(_file.read_bytes().replace({old}, {new}))"])
    mode = "a" if str(given.get("append")).lower() == "true" else "w"
    pieces = "\n".join(f"        {line!r}" for line in given["content"].splitlines(keepends=True) or [""])
    lines += ["_file.parent.mkdir(parents=True, exist_ok=True)"]
    lines += [
        f'with _file.open("{mode}", encoding="utf-8", newline="") as _out:',
        f"    _out.write(\n{pieces}\n    )",
    ]
    return "\n".join(lines)
