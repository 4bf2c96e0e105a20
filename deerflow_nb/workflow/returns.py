"""Reading a function's source for the keys of the dict that it returns, so that a graph is known before it runs."""

import ast
import inspect
from collections.abc import Callable, Iterator
from typing import Any

Keys = dict[str, Any]  # each with its type, or Any

_LITERALS: dict[type, type] = {
    **{ast.JoinedStr: str, ast.List: list, ast.ListComp: list, ast.Tuple: tuple},
    **{ast.Dict: dict, ast.DictComp: dict, ast.Set: set, ast.SetComp: set},
}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


def source_of(function: Callable[..., Any]) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


def returned_keys(source: str) -> Keys | None:
    """None when only running it will tell. Raises TypeError if it plainly returns no dict."""
    try:  # a nested function is indented, and its strings may not be
        tree: Any = ast.parse(f"if 1:\n{source}" if source[:1].isspace() else source).body[0]
    except (SyntaxError, IndexError):
        return None
    function = tree.body[0] if isinstance(tree, ast.If) else tree
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    values = [part.value for part in _own_parts(function) if isinstance(part, ast.Return) and part.value]
    found: Keys = {}
    for value in values:
        if _type_of(value) not in (Any, dict, type(None)):
            raise TypeError(_type_of(value).__name__)
        if (keys := _keys(value)) is None:
            return None
        found |= {name: hint if found.get(name, hint) is hint else Any for name, hint in keys.items()}
    return found


def _own_parts(tree: ast.AST) -> Iterator[ast.AST]:
    for part in ast.iter_child_nodes(tree):
        if not isinstance(part, _SCOPES):
            yield part
            yield from _own_parts(part)


def _keys(value: ast.expr) -> Keys | None:
    pairs: list[tuple[object, ast.expr]]
    match value:
        case ast.Constant(value=None):
            return {}
        case ast.Dict():
            names = [key.value if isinstance(key, ast.Constant) else None for key in value.keys]
            pairs = list(zip(names, value.values, strict=True))
        case ast.Call(func=ast.Name(id="dict"), args=[]):
            pairs = [(keyword.arg, keyword.value) for keyword in value.keywords]
        case _:
            return None
    keys = {name: _type_of(item) for name, item in pairs if isinstance(name, str)}
    return keys if len(keys) == len(pairs) else None


def _type_of(value: ast.expr) -> Any:
    return type(value.value) if isinstance(value, ast.Constant) else _LITERALS.get(type(value), Any)
