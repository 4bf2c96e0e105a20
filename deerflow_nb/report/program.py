"""The code of a report: a script's cells, made to stand alone with copies of their inputs."""

import mmap
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from deerflow_nb.config.secrets import Secrets
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.method.names import FILES, USUAL_IMPORTS, analyse
from deerflow_nb.method.script import Cell
from deerflow_nb.sandbox.display_options import PANDAS_OPTIONS
from deerflow_nb.store.home import Store

_LOADER_IMPORTS = {
    "pl": "import polars as pl",
    "json": "import json",
    "pickle": "import pickle",
    "Path": "from pathlib import Path",
}


@dataclass
class Program:
    imports: list[str]
    lines: list[tuple[Cell, str]]  # each cell with its source
    files: dict[str, Path] = field(default_factory=dict)  # path as the code has it, to a copy on the host
    missing: list[str] = field(default_factory=list)

    def preamble(self) -> str:
        options = ", ".join(f"{name!r}, {value!r}" for name, value in PANDAS_OPTIONS.items())
        return "\n".join([*self.imports, "", f"pd.set_option({options})"])


class Copies:
    """Saves each input once, in a format that needs nothing of ours."""

    def __init__(self, store: Store, inputs: Inputs, secrets: Secrets, folder: Path) -> None:
        self._store, self._inputs, self._secrets, self._folder = store, inputs, secrets, folder
        self._saved: dict[tuple[str, str], tuple[Path, str] | str] = {}

    def program(self, cells: Sequence[Cell], everything: Sequence[Cell], whole: bool) -> Program:
        """Slow. `whole` also repeats what failed statements did before they failed."""
        program = Program([], [])
        fresh: dict[str, str] = {}  # inputs that nothing has touched since they were loaded
        for cell in cells:
            if not cell.bound:
                source = cell.whole_code if whole else cell.code
                names = cell.names
                fresh = (
                    {} if whole else {k: v for k, v in fresh.items() if k not in names.binds | names.changes}
                )
                program.lines += [(cell, source)] * bool(source.strip())
            elif fresh.get(cell.bound.name) != cell.bound.digest:
                name = cell.bound.name
                fresh[name] = cell.bound.digest
                saved = self._save(name, cell.bound.digest)
                if isinstance(saved, str):
                    program.missing.append(saved)
                    program.lines.append((cell, f"{name} = ...  # not included: give it its value here"))
                else:
                    program.files[relative := f"inputs/{saved[0].name}"] = saved[0]
                    program.lines.append((cell, f"{name} = {saved[1].format(path=repr(relative))}"))
        if any(FILES in cell.names.reads or "uploads" in cell.code for cell in cells):
            self._add_attachments(program, everything)
        program.imports = _imports(program.lines, everything)
        return program

    def _save(self, name: str, digest: str) -> tuple[Path, str] | str:
        """The file and the expression that loads it, or why there is none."""
        from deerflow_nb.data.files import save_plain

        if (name, digest) not in self._saved:
            versions = sum(saved.lower() == name.lower() for saved, _ in self._saved)
            if not (stored := self._inputs.find(name, digest)):
                self._saved[name, digest] = (
                    f"`{name}` is left out: its stored copy is gone (see storage.inputs_mb)."
                )
            elif self._holds_a_key(stored):
                self._saved[name, digest] = f"`{name}` is left out: it holds a key."
            else:
                stem = f"{name}_{versions + 1}" if versions else name
                self._saved[name, digest] = save_plain(
                    self._inputs.original(name, digest), self._folder, stem
                )
        return self._saved[name, digest]

    def _add_attachments(self, program: Program, cells: Sequence[Cell]) -> None:
        runs = {cell.run.id: cell.run for cell in cells}.values()
        for name, file in {name: file for run in runs for name, file in run.attachments.items()}.items():
            if not self._store.uploads.has(file.digest):
                program.missing.append(
                    f"{name} is left out: its stored copy is gone (see storage.inputs_mb)."
                )
            elif self._holds_a_key(self._store.uploads.path(file.digest)):
                program.missing.append(f"{name} is left out: it holds a key.")
            else:
                program.files[f"uploads/{name}"] = self._store.uploads.path(file.digest)

    def _holds_a_key(self, path: Path) -> bool:
        if not path.stat().st_size:
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return self._secrets.appear_in(content)


def _imports(lines: Sequence[tuple[Cell, str]], everything: Sequence[Cell]) -> list[str]:
    """What the code uses but no longer imports, since the cell that did was left out."""
    known = (
        _LOADER_IMPORTS | USUAL_IMPORTS | {k: v for cell in everything for k, v in cell.names.imports.items()}
    )
    bound: set[str] = set()
    unbound = {"pd"}
    for cell, source in lines:
        if cell.kind != "bash":
            unbound |= analyse(source).reads - bound
            bound |= analyse(source).binds
    statements = {known[name] for name in unbound & known.keys()} | {USUAL_IMPORTS["pd"]}
    return sorted(statements, key=lambda line: re.sub(r"^\w+ ", "", line))
