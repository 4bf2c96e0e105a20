"""The code of a report: a script's cells, made to stand alone with copies of their inputs."""

import ast
import json
import mmap
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from deerflow_nb.config.secrets import Secrets
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.method.names import FILES, USUAL_IMPORTS, analyse
from deerflow_nb.method.script import Cell
from deerflow_nb.sandbox.display_options import PANDAS_OPTIONS, POLARS_OPTIONS
from deerflow_nb.store.home import Store

_LOADER_IMPORTS = {
    "pl": "import polars as pl",
    "json": "import json",
    "pickle": "import pickle",
    "Path": "from pathlib import Path",
}
_IMPLIED = {"_parquet(": "pyarrow", ".pkl": "cloudpickle", ".plot": "matplotlib", "_excel(": "openpyxl"}
_FOLDERS = re.compile(r"\b(uploads|outputs|workspace)[/'\"]")
_SOME_FIGURE = re.compile(r"uploads/figures(?!/figure-\d+\.png)")  # by a name that the code puts together
_ORIGINS = {"skill": "part of a skill", "made": "made in the conversation", "web": "from the web"}
_BACKEND = re.compile(r"(matplotlib|mpl)\.use\(.*\)|plt\.switch_backend\(.*\)")


@dataclass
class Program:
    imports: list[str]
    lines: list[tuple[Cell, str]]  # each cell with its source
    base: str  # what the code puts before the path of an input: nothing, if it works inside the data folder
    files: dict[str, Path] = field(default_factory=dict)  # path in the data folder, to a copy on the host
    about: dict[str, str] = field(default_factory=dict)  # the same paths, to a few words on each
    missing: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[str]:
        return [source for _, source in self.lines]

    @property
    def modules(self) -> set[str]:
        """Those that the code imports, or that pandas imports for it."""
        statements = [
            *self.imports,
            *(line for cell, _ in self.lines for line in cell.names.imports.values()),
        ]
        text = "\n".join(self.sources)
        return {*map(_module, statements), *(module for sign, module in _IMPLIED.items() if sign in text)}

    def preamble(self) -> str:
        options = (f"pd.options.{name} = {value!r}" for name, value in PANDAS_OPTIONS.items())
        lines = [*self.imports, "", *options]
        if "import polars as pl" in self.imports:
            lines.append(
                f"pl.Config({', '.join(f'{name}={value!r}' for name, value in POLARS_OPTIONS.items())});"
            )
        return "\n".join(lines)


class Copies:
    """Saves each input once, in a format that needs nothing of ours."""

    def __init__(self, store: Store, inputs: Inputs, secrets: Secrets, folder: Path) -> None:
        self._store, self._inputs, self._secrets, self._folder = store, inputs, secrets, folder
        self._saved: dict[tuple[str, str], tuple[Path, str] | str] = {}

    def program(
        self, cells: Sequence[Cell], everything: Sequence[Cell], data_folder: str, trusting: bool
    ) -> Program:
        """Slow. With `trusting`, an input is not loaded again unless the code visibly changed it."""
        uses_files = any(FILES in cell.names.reads or _FOLDERS.search(cell.whole_code) for cell in cells)
        program = Program([], [], "" if uses_files else f"{data_folder}/")
        fresh: dict[str, str] = {}  # inputs that nothing has touched since they were loaded
        for cell in cells:
            if not cell.bound:
                source = cell.code if cell.kind == "bash" else _tidied(cell.whole_code)
                touched = cell.names.binds | cell.names.changes
                fresh = {name: digest for name, digest in fresh.items() if trusting and name not in touched}
                program.lines += [(cell, source)] * bool(source.strip())
            elif fresh.get(cell.bound.name) != cell.bound.digest:
                name = cell.bound.name
                fresh[name] = cell.bound.digest
                saved = self._save(name, cell.bound.digest)
                if isinstance(saved, str):
                    program.missing += [saved] * (saved not in program.missing)
                    program.lines.append((cell, f"{name} = ...  # not included: give it its value here"))
                else:
                    program.files[relative := f"inputs/{saved[0].name}"] = saved[0]
                    program.about[relative] = cell.run.inputs[name].summary
                    path = json.dumps(program.base + relative, ensure_ascii=False)
                    program.lines.append((cell, f"{name} = {saved[1].format(path=path)}"))
        if uses_files:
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
        runs, code = (
            {cell.run.id: cell.run for cell in cells}.values(),
            "\n".join(cell.code for cell in cells),
        )
        for name, file in {name: file for run in runs for name, file in run.attachments.items()}.items():
            built = name.startswith("figures/") and _SOME_FIGURE.search(code)
            if file.origin != "user" and not built and "/".join(name.split("/")[:2]) not in code:
                continue  # a page's table or a skill's script that the code never opened
            if not self._store.uploads.has(file.digest):
                program.missing.append(
                    f"{name} is left out: its stored copy is gone (see storage.inputs_mb)."
                )
            elif self._holds_a_key(self._store.uploads.path(file.digest)):
                program.missing.append(f"{name} is left out: it holds a key.")
            else:
                program.files[f"uploads/{name}"] = self._store.uploads.path(file.digest)
                program.about[f"uploads/{name}"] = _ORIGINS.get(file.origin, "attached file")

    def _holds_a_key(self, path: Path) -> bool:
        if not path.stat().st_size:
            return False
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return self._secrets.appear_in(content)


def _tidied(code: str) -> str:
    """Without the imports that the set-up cell has, and without a backend that would hide a notebook's figures."""
    hoisted = {"import matplotlib", *USUAL_IMPORTS.values(), *_LOADER_IMPORTS.values()}
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError):  # it has magics, and is left as it is
        return code.strip()
    lines = code.split("\n")
    for number in sorted({node.lineno for node in statements}, reverse=True):
        on_line = [node for node in statements if node.lineno <= number <= (node.end_lineno or 0)]
        if all(
            node.lineno == node.end_lineno
            and ((text := ast.unparse(node)) in hoisted or _BACKEND.fullmatch(text))
            for node in on_line
        ):
            del lines[number - 1]
    return "\n".join(lines).strip()


def _imports(lines: Sequence[tuple[Cell, str]], everything: Sequence[Cell]) -> list[str]:
    """What the code uses but no longer imports, since the cell that did was left out."""
    known = _LOADER_IMPORTS | USUAL_IMPORTS
    for cell in (*everything, *(cell for cell, _ in lines)):  # where they disagree, the kept cells decide
        known |= cell.names.imports
    bound: set[str] = set()
    unbound = {"pd"}
    for cell, source in lines:
        if cell.kind != "bash":
            unbound |= analyse(source).reads - bound
            bound |= analyse(source).binds
    statements = {known[name] for name in unbound & known.keys()} | {USUAL_IMPORTS["pd"]}
    return sorted(statements, key=lambda line: (_module(line) not in sys.stdlib_module_names, _module(line)))


def _module(statement: str) -> str:
    return re.split(r"[ .]", statement)[1]
