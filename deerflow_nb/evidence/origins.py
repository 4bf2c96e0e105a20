"""Follows numbers through Python code without running it, to tell results from what was merely typed."""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

_MAGIC = re.compile(r"^([ \t]*)(?:%time(?:it)? +|(?:\w+ *= *)?(?:!(?!=)|%%?[A-Za-z]).*)", re.M)
_READERS = re.compile(
    r"read|load|open|scan|fetch|query|sql|connect|^get|glob|listdir|ExcelFile|^run$|output|eval"
)
_TABLES = frozenset(
    [
        "DataFrame",
        "LazyFrame",
        "Series",
        "array",
        "asarray",
        "from_dict",
        "from_dicts",
        "from_records",
        "table",
    ]
)
# These hand their contents on unchanged, or only change how they look.
_CARRIERS = _TABLES | frozenset(
    re.findall(
        r"\w+",
        "str repr int float round abs format dict list tuple set sorted reversed zip enumerate dumps loads"
        " dedent join strip split items values keys get copy head tail T to_string to_markdown to_dict"
        " tolist float64 int64 Decimal StringIO Markdown HTML tabulate set_index reset_index sort_values"
        " max min",
    )
)
_LIBRARIES = frozenset(
    ["pd", "np", "pl", "pandas", "numpy", "math", "json", "io", "random", "StringIO", "display"]
)
_LABELLING = ("columns", "index", "dtype", "schema", "name")
_OUTLINE = ("shape", "size", "height", "index", "columns")
_FILLERS = ("arange", "linspace", "full", "tile", "repeat", "resize")
ROWS = 3  # fewer typed numbers than this are settings, not data


@dataclass(frozen=True)
class Origin:
    """Where a value comes from."""

    numbers: frozenset[float] = frozenset()  # typed numbers that it still holds as typed
    texts: frozenset[str] = frozenset()  # likewise strings
    real: bool = False  # it depends on something that the code did not type
    computed: bool = False
    rows: frozenset[float] = frozenset()  # the typed data that it is, or was computed from
    random: bool = False
    table: bool = False  # it is, or was computed from, a table that the code built
    columns: frozenset[str] = frozenset()
    cells: frozenset[float] = frozenset()  # the numbers typed into that table, however few
    outline: bool = False  # all that is real in it is a length or labels

    @property
    def has_real_values(self) -> bool:
        return self.real and not self.outline

    @property
    def is_drawn(self) -> bool:
        """Random numbers are no more real for being as many as the input's rows."""
        return self.random and not self.has_real_values

    @property
    def is_typed(self) -> bool:
        return not (self.real or self.computed)

    def worked_on(self) -> "Origin":
        return replace(self, numbers=frozenset(), texts=frozenset(), computed=True)


NOTHING = Origin()
REAL = Origin(real=True)


def merged(origins: Iterable[Origin]) -> Origin:
    parts = [origin for origin in origins if origin is not NOTHING]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    return Origin(
        frozenset().union(*(part.numbers for part in parts)),
        frozenset().union(*(part.texts for part in parts)),
        any(part.real for part in parts),
        any(part.computed for part in parts),
        frozenset().union(*(part.rows for part in parts)),
        any(part.random for part in parts),
        any(part.table for part in parts),
        frozenset().union(*(part.columns for part in parts)),
        frozenset().union(*(part.cells for part in parts)),
        any(part.outline for part in parts) and not any(part.has_real_values for part in parts),
    )


@lru_cache(maxsize=512)
def parse(code: str) -> ast.Module | None:
    """None for code that cannot run. IPython's magics and shell lines are passed over."""
    plain = _MAGIC.sub(
        lambda magic: magic[1] if re.fullmatch(r"\s*%time\w* +", magic[0]) else f"{magic[1]}pass", code
    )
    for source in (code, plain):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def called_name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def file_key(path: str) -> str:
    return PurePosixPath(path).name


def typed_file(content: str) -> Origin:
    return Origin(texts=frozenset([content]))


class Scope:
    """The origins of variables, and of files that code wrote."""

    def __init__(self, files: dict[str, Origin], inputs: Collection[str] = ()) -> None:
        self.names: dict[str, Origin] = {}
        self.files = files
        self.inputs = inputs

    def origin(self, node: ast.AST | None) -> Origin:
        match node:
            case ast.Constant(value=str(text)):
                return Origin(texts=frozenset([text]))
            case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
                return Origin(frozenset([float(number)])) if abs(number) < 1e300 else NOTHING
            case ast.Name(id=name):
                is_tool = name not in self.inputs and (name in _LIBRARIES or hasattr(builtins, name))
                return self.names.get(name, NOTHING if is_tool else REAL)
            case ast.FormattedValue() | ast.Starred() | ast.keyword():
                return self.origin(node.value)
            case ast.Attribute():
                base = self.origin(node.value)
                if base.real and node.attr in _OUTLINE:
                    return replace(base, outline=True, random=False)
                return replace(base, random=True) if node.attr == "random" else base
            case ast.Subscript():
                base, key = self.origin(node.value), self.origin(node.slice)
                outline = key.outline and not base.has_real_values
                return replace(base, real=True, outline=outline) if key.real else base
            case ast.List() | ast.Tuple() | ast.Set():
                return _as_rows(merged(map(self.origin, node.elts)))
            case ast.Dict():
                keys = merged(map(self.origin, node.keys))
                return merged([keys, Origin(columns=keys.texts), *map(self.origin, node.values)])
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Compare():
                return merged(map(self.origin, [node.left, *node.comparators])).worked_on()
            case ast.IfExp():
                return merged(
                    [self.origin(node.body), self.origin(node.orelse), self.origin(node.test).worked_on()]
                )
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Lambda():
                return self.origin(node.body).worked_on()
            case ast.Call():
                return self._call(node)
            case None | ast.Constant():
                return NOTHING
        return merged(
            self.origin(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)
        )

    def bind(self, target: ast.expr, origin: Origin) -> None:
        match target:
            case ast.Name():
                self.names[target.id] = origin
            case ast.Tuple() | ast.List():
                for element in target.elts:
                    self.bind(element, origin)
            case ast.Subscript() | ast.Attribute() | ast.Starred():
                self.bind(target.value, merged([self.origin(target.value), origin]))

    def _arithmetic(self, node: ast.BinOp) -> Origin:
        left, right = self.origin(node.left), self.origin(node.right)
        if left.texts or right.texts:  # joining or formatting strings, or repeating a list of them
            return merged([left, right])
        neutral = {0.0} if isinstance(node.op, ast.Add | ast.Sub) else {1.0, 100.0}
        commutes = isinstance(node.op, ast.Add | ast.Sub | ast.Mult)
        for kept, other in [(left, right), (right, left)][: 1 + commutes]:
            if kept.numbers and other.is_typed and len(other.numbers) == 1 and other.numbers <= neutral:
                return kept
        return merged([left, right]).worked_on()

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Origin:
        outer, sources = self.names, []
        self.names = dict(outer)
        for loop in node.generators:
            sources.append(self.origin(loop.iter))
            self.bind(loop.target, sources[-1])
            sources += map(self.origin, loop.ifs)
        elements = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        result = merged([*map(self.origin, elements), *(source.worked_on() for source in sources)])
        self.names = outer
        return result

    def _call(self, node: ast.Call) -> Origin:
        name, callee = called_name(node), self.origin(node.func)
        arguments = [self.origin(argument) for argument in node.args]
        given = merged([*arguments, *map(self.origin, node.keywords)])
        if name == "random" or getattr(getattr(node.func, "value", None), "id", "") == "random":
            callee = replace(callee, random=True)
        if name == "len" and given.real:
            return replace(given.worked_on(), outline=True, random=False)
        if name == "size":  # of groups, so it is a result
            callee = replace(callee, outline=False)
        if name in _FILLERS and given.outline and not callee.real:
            given = replace(given, real=False, outline=False)
        if name == "dict":
            given = replace(given, columns=given.columns | {word.arg for word in node.keywords if word.arg})
        if _READERS.search(name) and name != "loads" and not (name == "get" and callee.columns):
            return self._read(name, merged([callee, *arguments[:1]]))
        if name in _TABLES:
            # Borrowing the real labels, as in columns=sales.columns, does not make the values real.
            contents = [self.origin(word) for word in node.keywords if word.arg not in _LABELLING]
            if not arguments and not contents:
                return callee
            labels = Origin(columns=given.texts | given.columns)
            table = _as_rows(merged([callee, *arguments, *contents, labels]))
            rows = table.rows | table.numbers if given.real and not table.real else table.rows
            return replace(table, table=True, rows=rows, cells=table.cells | table.numbers)
        if name in _CARRIERS:
            if name in ("round", "format") and isinstance(node.func, ast.Name):
                given = merged(arguments[:1])
            elif callee.real or callee.table:  # the arguments of df.head(5) are not shown
                given = replace(given, numbers=frozenset(), texts=frozenset())
            whole = merged([callee, given])
            return whole.worked_on() if name in ("max", "min") and whole.real else whole
        result = merged([callee, given]).worked_on()
        # A function of the code's own keeps the literals that it returns.
        return merged([result, callee]) if isinstance(node.func, ast.Name) else result

    def _read(self, name: str, source: Origin) -> Origin:
        written = [self.files[file_key(text)] for text in source.texts if file_key(text) in self.files]
        if written:
            source = merged(written)
        elif source.real or not any("\n" in text or text.startswith(("[", "{")) for text in source.texts):
            return (
                source if source.texts and name in ("read", "readlines", "load") and not source.real else REAL
            )
        if not name.startswith(("read_", "loadtxt")) or name == "read_text":
            return source
        cells = [cell.strip() for text in source.texts for cell in re.split(r"[,;|\s]+", text)]
        numbers = frozenset(
            float(cell) for cell in cells if re.fullmatch(r"-?[0-9]{1,30}(?:\.[0-9]+)?", cell)
        )
        headings = frozenset(cell for cell in cells[:40] if cell.isidentifier())
        return merged(
            [source, Origin(frozenset(map(abs, numbers)), rows=numbers, table=True, columns=headings)]
        )


def _as_rows(origin: Origin) -> Origin:
    return replace(origin, rows=origin.rows | origin.numbers) if len(origin.numbers) >= ROWS else origin
