"""Walks Python code in order, and notes what it shows, binds and writes."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from deerflow_nb.evidence.origins import NOTHING, REAL, Origin, Scope, called_name, file_key, merged, parse

_SHOWERS = frozenset(["print", "pprint", "display"])
_GROWERS = frozenset(["append", "extend", "update", "add", "insert", "setdefault"])


@dataclass
class Flow:
    scope: Scope
    shown: list[Origin] = field(default_factory=list)
    bound: list[tuple[str, Origin]] = field(default_factory=list)
    _returned: list[Origin] = field(default_factory=list)
    _open_files: dict[str, frozenset[str]] = field(default_factory=dict)
    _depth: int = 0  # of functions, whose variables are their own

    def run(self, code: str) -> "Flow":
        if tree := parse(code):
            try:
                self._walk(tree.body)
                if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not _is_shower(last.value):
                    self.shown.append(self.scope.origin(last.value))
            except RecursionError:  # an expression hundreds of terms deep: its outputs are taken as they are
                pass
        return self

    def _walk(self, statements: Iterable[ast.AST]) -> None:
        scope = self.scope
        for node in statements:
            match node:
                case ast.Assign():
                    for target in node.targets:
                        self._assign(target, node.value)
                case ast.AnnAssign(value=ast.expr() as value):
                    self._assign(node.target, value)
                case ast.AugAssign():
                    total = scope.origin(ast.BinOp(node.target, node.op, node.value))
                    scope.bind(node.target, total if total.texts else total.worked_on())
                case ast.Import() | ast.ImportFrom():
                    self._import(node)
                case ast.For():
                    scope.bind(node.target, scope.origin(node.iter))
                    self._walk_under(node.iter, [*node.body, *node.orelse])
                case ast.If() | ast.While():
                    self._walk_under(node.test, [*node.body, *node.orelse])
                case ast.With():
                    for item in node.items:
                        if item.optional_vars:
                            self._assign(item.optional_vars, item.context_expr)
                    self._walk(node.body)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self._define(node)
                case ast.Return():
                    self._returned.append(scope.origin(node.value))
                case ast.Expr(value=ast.Call() as call):
                    self._act(call)
                case ast.stmt() | ast.ExceptHandler() | ast.match_case():
                    self._walk(ast.iter_child_nodes(node))

    def _walk_under(self, control: ast.expr, body: list[ast.stmt]) -> None:
        """A tally kept in a loop over real data depends on that data, though only 1 is ever added."""
        self._walk(body)
        if self.scope.origin(control).real:
            for node in body:
                if isinstance(node, ast.AugAssign):
                    self.scope.bind(node.target, REAL)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if (
            isinstance(target, ast.Tuple)
            and isinstance(value, ast.Tuple)
            and len(target.elts) == len(value.elts)
        ):
            pairs = list(zip(target.elts, map(self.scope.origin, value.elts), strict=True))
        else:
            pairs = [(target, self.scope.origin(value))]
        for name, origin in pairs:
            self.scope.bind(name, origin)
            if isinstance(name, ast.Name):
                self._open_files[name.id] = self._paths(value)
                if not self._depth:
                    self.bound.append((name.id, origin))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            is_random = "random" in f"{getattr(node, 'module', '')}.{alias.name}".split(".")
            self.scope.names[alias.asname or alias.name.split(".")[0]] = (
                Origin(random=True) if is_random else NOTHING
            )

    def _define(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        outer, returned = self.scope.names, self._returned
        parameters = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
        self.scope.names, self._returned = outer | dict.fromkeys(parameters, Origin(computed=True)), []
        self._depth += 1
        self._walk(function.body)
        self._depth -= 1
        outer[function.name] = merged(self._returned)
        self.scope.names, self._returned = outer, returned

    def _act(self, call: ast.Call) -> None:
        name, scope = called_name(call), self.scope
        given = merged(map(scope.origin, call.args))
        owner = call.func.value if isinstance(call.func, ast.Attribute) else None
        if _is_shower(call):
            self.shown.append(given)
        elif owner and name in _GROWERS:
            scope.bind(owner, merged([scope.origin(owner), given]))
        elif owner and name in ("write", "write_text", "writelines"):
            self._write(self._paths(owner), given)
        elif name == "dump" and len(call.args) > 1:
            self._write(self._paths(call.args[1]), scope.origin(call.args[0]))
        elif owner and name.startswith(("to_", "write_")) and call.args:
            self._write(self._paths(call.args[0]), scope.origin(owner))
        elif isinstance(call.func, ast.Name) and name in scope.names:
            self.shown.append(given)  # the code's own function may well print what it is given

    def _paths(self, node: ast.expr) -> frozenset[str]:
        match node:
            case ast.Constant(value=str(path)):
                return frozenset([file_key(path)])
            case ast.Name():
                return self._open_files.get(node.id, frozenset())
            case ast.Call(args=[first, *_]) if called_name(node) in ("open", "Path"):
                return self._paths(first)
        return frozenset()

    def _write(self, paths: frozenset[str], content: Origin) -> None:
        for path in paths:
            self.scope.files[path] = content


def _is_shower(node: ast.expr) -> bool:
    if not isinstance(node, ast.Call):
        return False
    owner = getattr(node.func, "value", None)
    return called_name(node) in _SHOWERS or getattr(owner, "attr", "") == "stdout"
