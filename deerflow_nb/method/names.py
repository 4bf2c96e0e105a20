"""Which names a piece of code reads, binds and changes, found without running it."""

import ast
import functools
import re
from dataclasses import dataclass, field

FILES = "<files>"  # stands for the file system, as if it were one variable

# Models take these for granted, and a failed step to learn otherwise costs a model call.
USUAL_IMPORTS = {
    "pd": "import pandas as pd",
    "np": "import numpy as np",
    "plt": "import matplotlib.pyplot as plt",
}

_CHANGES_ITS_OBJECT = re.compile(
    r"append|extend|insert|pop\w*|remove|clear|update|add|discard|sort|reverse|setdefault|fill|resize|\w*fit\w*"
    r"|seed|shuffle|use|set_option|set_theme|set_style|rc|filterwarnings|execute\w*"
    r"|rand\w*|normal|uniform|choice|integers|permutation"
)
_WRITES_FILES = re.compile(
    r"to_(csv|excel|parquet|json|pickle|feather|sql|hdf|stata)|save\w*|write\w*|dump|mkdir|makedirs|copyfile"
    r"|copytree|move|unlink|rmtree|extractall|system|run_\w+_magic|Popen|check_\w+|connect|ExcelWriter"
)
_READS_FILES = re.compile(
    r"open|(read|scan|load)\w*|listdir|\w*glob|iterdir|exists|stat|getsize|imread|ExcelFile|sql"
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass
class Names:
    reads: set[str] = field(default_factory=set)  # before the code itself binds them
    binds: set[str] = field(default_factory=set)
    surely: set[str] = field(default_factory=set)  # bound whichever way the code goes
    aliases: set[tuple[str, str]] = field(default_factory=set)  # pairs that may share their data
    changes: set[str] = field(default_factory=set)  # in place, as far as the text shows
    imports: dict[str, str] = field(default_factory=dict)  # name to the statement that binds it
    functions: dict[str, set[str]] = field(default_factory=dict)  # name to the globals it uses when called


def parse(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        from IPython.core.inputtransformer2 import TransformerManager

        try:
            return ast.parse(TransformerManager().transform_cell(code))
        except (SyntaxError, ValueError, RuntimeError, MemoryError):
            return None


@functools.lru_cache(maxsize=16_384)  # each turn looks at all of its thread's steps, in order
def analyse(code: str) -> Names:
    """The result is shared between callers, so none may change it."""
    walker, tree = _Walker(), parse(code) or ast.Module([], [])
    try:
        walker.visit(tree)
    except RecursionError:
        return Names()
    names = walker.names
    names.reads |= set().union(*names.functions.values()) - names.binds
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.surely.add(statement.name)
        for target in statement.targets if isinstance(statement, ast.Assign) else ():
            parts = target.elts if isinstance(target, ast.Tuple) else [target]
            names.surely |= {part.id for part in parts if isinstance(part, ast.Name)}
    names.surely -= walker.deleted
    return names


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.Starred):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _held_by(value: ast.expr | None) -> set[str]:
    """Names whose data a value may share: the object itself, a view of it, or a container with it in."""
    if isinstance(value, ast.Attribute | ast.Subscript):
        return _held_by(value.value)
    if isinstance(value, ast.List | ast.Tuple | ast.Dict):
        items = value.values if isinstance(value, ast.Dict) else value.elts
        return {name for item in items for name in _held_by(item)}
    return {value.id} if isinstance(value, ast.Name) else set()


def _free_names(scope: ast.AST) -> set[str]:
    nodes = list(ast.walk(scope))
    local = {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return {node.id for node in nodes if isinstance(node, ast.Name)} - local


class _Walker(ast.NodeVisitor):
    """Visits in the order that Python evaluates."""

    def __init__(self) -> None:
        self.names = Names()
        self.deleted: set[str] = set()

    def _read(self, *names: str) -> None:
        self.names.reads |= set(names) - self.names.binds

    def _change(self, node: ast.expr) -> None:
        if name := _root(node):
            self.names.changes.add(name)

    def _alias(self, target: ast.expr, value: ast.expr | None) -> None:
        if isinstance(target, ast.Name) and value is not target:
            self.names.aliases |= {(target.id, name) for name in _held_by(value)}

    def generic_visit(self, node: ast.AST) -> None:
        if isinstance(node, _SCOPES + _COMPREHENSIONS):
            self._scope(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for part in filter(None, [node.value, *targets]):
                self.visit(part)
                self._alias(part, node.value)
        elif isinstance(node, ast.For):
            self._alias(node.target, node.iter)
            for child in [node.iter, node.target, *node.body, *node.orelse]:
                self.visit(child)
        else:
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                self._change(node)
            super().generic_visit(node)

    def _scope(self, node: ast.AST) -> None:
        for call in ast.walk(node):
            if isinstance(call, ast.Call):
                self._effects(call)
        if name := getattr(node, "name", None):
            self.names.functions[name] = _free_names(node)
            self.names.binds.add(name)
        else:
            self._read(*_free_names(node))

    def visit_Name(self, node: ast.Name) -> None:
        if not isinstance(node.ctx, ast.Store):
            self._read(node.id)
        if not isinstance(node.ctx, ast.Load):
            self.names.binds.add(node.id)
        if isinstance(node.ctx, ast.Del):
            self.deleted.add(node.id)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self._read(*filter(None, [_root(node.target)]))
        self._change(node.target)
        self.visit(node.value)
        self.visit(node.target)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            source = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            self.names.imports[name] = f"{source}import {ast.unparse(alias)}"
            self.names.binds.add(name)

    visit_ImportFrom = visit_Import

    def visit_Call(self, node: ast.Call) -> None:
        self._effects(node)
        self.generic_visit(node)

    def _effects(self, node: ast.Call) -> None:
        called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        texts = [
            arg.value for arg in node.args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)
        ]
        if called in ("query", "eval"):
            self._read(*re.findall(r"@(\w+)", " ".join(texts)))
        for keyword in node.keywords:
            if keyword.arg in ("out", "ax"):
                self._change(keyword.value)
        if called in ("shuffle", "fill_diagonal", "copyto", "setattr", "next") and node.args:
            self._change(node.args[0])
        in_place = any(keyword.arg == "inplace" for keyword in node.keywords)
        if isinstance(node.func, ast.Attribute) and (in_place or _CHANGES_ITS_OBJECT.fullmatch(called)):
            self._change(node.func)
        opens_to_write = called == "open" and any(re.fullmatch(r"[bt]?[wax][bt+]*", text) for text in texts)
        if opens_to_write or _WRITES_FILES.fullmatch(called):
            self.names.changes.add(FILES)
        if FILES in self.names.changes or _READS_FILES.fullmatch(called):
            self.names.reads.add(FILES)
