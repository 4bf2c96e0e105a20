"""Running a report's code in a clean sandbox, and comparing what comes out with what the run showed."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path

from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.method.script import Cell, cause_of
from deerflow_nb.outputs import Displayed, Output, Printed
from deerflow_nb.report.comparing import said_on_stderr, same_file
from deerflow_nb.report.program import Program
from deerflow_nb.sandbox.protocol import Execution, Sandbox
from deerflow_nb.state import RunState
from deerflow_nb.store.blobs import Blobs, digest_of

_PIECE_BYTES = 8 << 20
_VERSIONS = """
import importlib.metadata as m, json, platform
_packages = m.packages_distributions()
_found = {{d: m.version(d) for name in {modules!r} for d in _packages.get(name, ())}}
print(json.dumps({{"Python": platform.python_version(), **dict(sorted(_found.items()))}}))
"""


@dataclass
class Verdict:
    differences: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)  # files
    outputs: dict[Cell, list[Output]] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)


async def verify(sandbox: Sandbox, program: Program, runs: Sequence[RunState], blobs: Blobs) -> Verdict:
    verdict = Verdict(list(program.missing))
    for relative, source in program.files.items():
        await _place(sandbox, source, program.base + relative)
    await sandbox.python(program.preamble())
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
            await _compare_results(sandbox, cell.run, blobs, verdict)
    done = await sandbox.python(_VERSIONS.format(modules=sorted(program.modules)))
    with suppress(ValueError, AttributeError):
        verdict.versions = {
            str(name): str(version) for name, version in json.loads(_printed(done.outputs)).items()
        }
    return verdict


async def _place(sandbox: Sandbox, source: Path, path: str) -> None:
    if path.startswith("uploads/"):
        return await sandbox.attach(source, path.removeprefix("uploads/"))
    with source.open("rb") as file:
        while piece := await asyncio.to_thread(file.read, _PIECE_BYTES):
            await sandbox.write_file(path, piece, append=True)


async def _compare_results(sandbox: Sandbox, run: RunState, blobs: Blobs, verdict: Verdict) -> None:
    """The variables and files that the run handed back."""

    async def compare(what: str, blob: str, get: Callable[[Path], Awaitable[object]], is_file: bool) -> None:
        same: bool | None = None
        with blobs.scratch() as scratch:
            try:
                await get(scratch)
            except (SandboxError, TransferError):
                verdict.differences.append(f"{what} was not made.")
                return
            if is_file and blob and blobs.has(blob):
                same = await asyncio.to_thread(same_file, what, blobs.path(blob), scratch)
            elif not is_file:
                same = await asyncio.to_thread(digest_of, scratch) == blob
        if same is None:
            verdict.not_compared.append(what)
        elif not same:
            verdict.differences.append(f"{what} came out differently.")

    for name, variable in run.variables.items():
        if variable.blob:
            await compare(f"`{name}`", variable.blob, partial(sandbox.fetch, name), is_file=False)
    for name, file in run.files.items():
        if file.note:  # a variable that could only be pickled
            verdict.not_compared.append(name)
        else:
            path = f"outputs/{name}"
            await compare(path, file.blob, partial(sandbox.copy_out, path), is_file=True)


def _difference(cell: Cell, done: Execution) -> str:
    recorded = cell.step.end if cell.step else None
    failed_before = bool(recorded and recorded.failure)
    if done.failure and not (failed_before and cell.kind == "bash"):
        return f"failed: {cause_of(done.failure)}"
    if not recorded or not recorded.ran_code:
        return ""
    for stream in ("stdout", "stderr"):
        before, now = _printed(recorded.outputs, stream), _printed(done.outputs, stream)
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


def _printed(outputs: Sequence[Output], stream: str = "stdout") -> str:
    text = _steady("".join(out.text for out in outputs if isinstance(out, Printed) and out.stream == stream))
    return said_on_stderr(text) if stream == "stderr" else text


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
