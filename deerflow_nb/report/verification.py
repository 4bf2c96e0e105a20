"""Running a report's code in a clean sandbox, and comparing what comes out with what the run showed."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from deerflow_nb.method.script import Cell
from deerflow_nb.outputs import Displayed, Output, Printed
from deerflow_nb.report.program import Program
from deerflow_nb.sandbox.protocol import Execution, Sandbox
from deerflow_nb.state import RunState

_VERSIONS = """
import importlib.metadata as m, json, platform
_packages = m.packages_distributions()
_found = {{d: m.version(d) for name in {modules!r} for d in _packages.get(name, ())}}
print(json.dumps({{"Python": platform.python_version(), **dict(sorted(_found.items()))}}))
"""


@dataclass
class Verdict:
    differences: list[str] = field(default_factory=list)
    outputs: dict[Cell, list[Output]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


async def verify(sandbox: Sandbox, program: Program, runs: Sequence[RunState]) -> Verdict:
    verdict = Verdict(list(program.missing))
    for relative, source in program.files.items():
        await sandbox.attach(
            source,
            relative.removeprefix("uploads/").replace("inputs/", ".inputs/", relative.startswith("inputs/")),
        )
    await sandbox.python(f"{program.preamble()}\n__import__('os').symlink('uploads/.inputs', 'inputs')")
    last_of = {cell.run.id: cell for cell, _ in program.lines}
    for cell, code in program.lines:
        done = await (sandbox.bash(code) if cell.kind == "bash" else sandbox.python(code))
        verdict.outputs[cell] = done.outputs
        if difference := _difference(cell, done):
            where = f'The step "{cell.step.label}"' if cell.step else f"`{code.splitlines()[0]}`"
            verdict.differences.append(f"{where} {difference}")
        if not sandbox.alive:
            return verdict
        if cell is last_of[cell.run.id] and any(cell.run is run for run in runs):
            returned = {name: variable.blob for name, variable in cell.run.variables.items() if variable.blob}
            found = await sandbox.digests(returned)
            verdict.differences += [
                f"`{name}` came out differently." for name in found if found[name] != returned[name]
            ]
    verdict.versions = await _versions(sandbox, program)
    return verdict


async def _versions(sandbox: Sandbox, program: Program) -> dict[str, str]:
    statements = [
        *program.imports,
        *(line for cell, _ in program.lines for line in cell.names.imports.values()),
    ]
    modules = {re.split(r"[ .]", line)[1] for line in statements}
    modules |= {"pyarrow"} if any(name.endswith(".parquet") for name in program.files) else set()
    modules |= {"cloudpickle"} if any(name.endswith(".pkl") for name in program.files) else set()
    modules |= {"matplotlib"} if any(".plot" in code for _, code in program.lines) else set()
    done = await sandbox.python(_VERSIONS.format(modules=sorted(modules)))
    try:
        return {str(name): str(version) for name, version in json.loads(_printed(done.outputs)).items()}
    except (ValueError, AttributeError):
        return {}


def _difference(cell: Cell, done: Execution) -> str:
    recorded = cell.step.end if cell.step else None
    failed_before = bool(recorded and recorded.failure)
    if done.failure and not (failed_before and cell.kind == "bash"):
        return f"failed: {done.failure.message.strip().splitlines()[-1]}"
    if not recorded or not recorded.ran_code:
        return ""
    before, now = _printed(recorded.outputs), _printed(done.outputs)
    if before != now and not (failed_before and before.startswith(now)):
        was, got = next(
            pair for pair in zip_longest(before.split("\n"), now.split("\n")) if pair[0] != pair[1]
        )
        return f"printed {(got or '')[:100]!r} where the run had {(was or '')[:100]!r}."
    shown = (
        [output for output in outputs if isinstance(output, Displayed)]
        for outputs in (recorded.outputs, done.outputs)
    )
    for first, second in zip_longest(*shown):
        if second is None and failed_before:
            break
        if first is None or second is None:
            return "displayed a different number of results."
        if _identity(first) != _identity(second):
            return (
                f"gave a different {'figure' if first.is_figure else 'table' if first.digest else 'result'}."
            )
    return ""


def _printed(outputs: Sequence[Output]) -> str:
    return _steady(
        "".join(out.text for out in outputs if isinstance(out, Printed) and out.stream == "stdout")
    )


def _steady(text: str) -> str:
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def _identity(output: Displayed) -> object:
    if output.digest:
        return output.digest
    if output.is_figure:
        # Altair numbers its views and parameters by a counter that runs on through a session.
        return re.sub(
            r"\b(view|param)_\w+",
            "",
            repr({k: v for k, v in output.data.items() if not k.startswith("text/")}),
        )
    markup = re.sub(
        r"T_[0-9a-f]{5}", "", str(output.data.get("text/html") or output.data.get("text/markdown") or "")
    )
    return _steady(str(output.data.get("text/plain"))), markup
