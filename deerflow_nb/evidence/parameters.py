"""Numbers that steered a computation. They support "over 65" or "top 5", but never a result."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Literal, NamedTuple

from deerflow_nb.events import Evidence
from deerflow_nb.evidence.dates import DATE, Moment, moments, periods
from deerflow_nb.evidence.mentions import Mention
from deerflow_nb.evidence.numerals import values_in
from deerflow_nb.evidence.origins import Scope, called_name, parse
from deerflow_nb.evidence.words import Words, words

Role = Literal["threshold", "count", "quantile", "confidence", "setting", "constant"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["between", "cut", "isin", "clip", "query", "digitize"], "threshold"),
    **dict.fromkeys(["gt", "ge", "lt", "le", "eq", "ne", "is_between", "is_in"], "threshold"),
    **dict.fromkeys(["head", "tail", "nlargest", "nsmallest", "most_common", "top_k", "limit"], "count"),
    **dict.fromkeys(["quantile", "percentile", "nanpercentile", "nanquantile", "describe"], "quantile"),
}
_COSMETIC = re.compile(
    r"print|display|round|format|str|int|float|plot|subplots|figure|set_\w+|DataFrame|Series|array|dict|append|write"
)
# How an answer speaks of each role, with @ in the place of the number.
_CUES: dict[Role, str] = {
    "threshold": (
        r"(?:\b(?:over|above|under|below|than|least|most|beyond|within|between|exceed\w*|up to|after|before"
        r"|since|aged?|(?:threshold|cut-?off|limit)(?: of| is| was|:)?)|[<>≤≥]=?"
        r"|超过|[高低大小少多]于|不足|至少|满|阈值为?)[-\s*$€£¥]*(?:[0-9.,]+ and )?@"
        r"|@[^,.;，。]{0,12}(?:\b(?:or|and) (?:more|less|fewer|older|younger|over|above|under|below|higher"
        r"|lower|longer)|threshold|cut-?off|以[上下内])|@(?:\+|[-–~][0-9]| to [0-9])|[0-9][-–~]@"
    ),
    "count": (
        r"(?:\b(?:top|bottom|first|last|best|worst|largest|smallest)|[前后]|最.的?)[-\s*]*@"
        r"|@[\s*]+(?:\w+est|most|least|best|worst|top|leading)\b"
    ),
    "quantile": (
        r"@[^,.;，。]{0,14}(?:percentile|quantile|分位)"
        r"|(?:top|bottom|[前后]|最.的?|percentile|quantile) ?@"
    ),
    "confidence": (
        r"@[\s*]*(?:CI|confidence|credible|interval|level|significance|的?(?:置信|显著性?水平|水平))"
        r"|(?:alpha|α|level of|confidence of|置信[度水平]+为?|显著性水平为?)[ =]*@"
    ),
    "constant": (
        r"\b(?:assum|using|used|taking|annuali[sz]|based on|factor|constant|convert|times|multipl)"
        r"|假[设定]|[按取乘]|年化|系数"
    ),
}
_Z_SCORES = {1.645: 0.9, 1.96: 0.95, 2.576: 0.99, 2.58: 0.99}
_INTERVALS = re.compile(
    r"conf_int|confidence_interval|confint|bootstrap|summary"
)  # 95% unless told otherwise
_SQL = re.compile(r"\bselect\b.+\bfrom\b", re.I | re.S)
_COMPARED = re.compile(r"(?:[<>=]|\b(?:between|and))\s*'?([0-9][-0-9.]*)|\blimit\s+([0-9]+)", re.I)
_SHELL_COUNT = re.compile(r"\b(?:head|tail) +-(?:n *)?([0-9]+)")
_UNITS = {"rolling": "day week month moving window 移动 滚动", "cv": "fold 折交", "splits": "fold 折交"}


class Parameter(NamedTuple):
    role: Role
    values: frozenset[float]
    line: str
    names: Words = frozenset()
    moments: frozenset[Moment] = frozenset()

    def is_used_as_such(self, mention: Mention) -> bool:
        if self.role == "constant":
            return bool(re.search(_CUES["constant"], mention.wording, re.I))
        if self.role == "setting":
            return bool(self.names & words(f"{mention.before[-24:]} {mention.after[:24]}"))
        if self.role == "threshold" and (mention.is_year or self.names & words(_last_word(mention.before))):
            return True
        return bool(re.search(_CUES[self.role], f"{mention.before}@{mention.after}", re.I))


class Parameters:
    """The parameters of a thread, each with its run and step, in order of value."""

    def __init__(self, found: Sequence[tuple[Parameter, str, str]]) -> None:
        self._used: dict[Parameter, Evidence] = {}
        for parameter, run, step in found:
            self._used.setdefault(parameter, Evidence("step", parameter.line[:160], run, step))
        self._by_value = sorted(
            ((value, each) for each in self._used for value in each.values), key=itemgetter(0)
        )
        self._by_moment = {moment: each for each in reversed(self._used) for moment in each.moments}

    def evidence(self, mention: Mention) -> Evidence | None:
        dated = (self._by_moment[moment] for moment in mention.moments if moment in self._by_moment)
        fitting = (each for each in self._equal_to(mention) if each.is_used_as_such(mention))
        return next((self._used[each] for each in chain(dated, fitting)), None)

    def _equal_to(self, mention: Mention) -> Iterator[Parameter]:
        for written in mention.readings:
            for reading in {written, written.times(mention.fraction or 1)}:
                yield from self._near(reading.value, reading.value * 1e-9)
                yield from (
                    each for each in self._near(reading.value, reading.margin) if each.role == "constant"
                )
            # The 95th percentile, the top 5% and alpha = 0.05 are all one level.
            level = written.value / 100 if written.value > 1 or mention.fraction else written.value
            for each in [*self._near(level, 1e-9), *self._near(1 - level, 1e-9)]:
                if each.role in ("quantile", "confidence"):
                    yield each

    def _near(self, value: float, margin: float) -> list[Parameter]:
        first = bisect_left(self._by_value, value - margin, key=itemgetter(0))
        last = bisect_right(self._by_value, value + margin, key=itemgetter(0))
        return [each for _, each in self._by_value[first : min(last, first + 100)]]


def _last_word(text: str) -> str:
    return "".join(text.rstrip(" =*`").split()[-1:])[-12:]


def python_parameters(code: str, scope: Scope) -> Iterator[Parameter]:
    tree, lines = parse(code), code.split("\n")
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Compare | ast.Call | ast.Slice | ast.BinOp | ast.Constant):
            line = "".join(lines[node.lineno - 1 : node.lineno]).strip()
            for role, operands, names in _uses(node):
                yield from _parameters(role, operands, names, line, scope)
            if (
                isinstance(node, ast.Constant)
                and isinstance(node.value, str)
                and _SQL.search(node.value[:2000])
            ):
                yield from text_parameters(node.value)
            elif isinstance(node, ast.Call) and _INTERVALS.search(called_name(node)):
                yield Parameter("confidence", frozenset([0.95]), line)


def text_parameters(text: str) -> Iterator[Parameter]:
    """From SQL or a shell command."""
    for line in text.split("\n"):
        for compared, limit in (
            _COMPARED.findall(line) if re.search(r"(?i)where|having|limit|awk|and", line) else ()
        ):
            role: Role = "count" if limit else "threshold"
            yield Parameter(
                role, frozenset(values_in(compared or limit)), line.strip(), moments=_moments(compared)
            )
        for count in _SHELL_COUNT.findall(line):
            yield Parameter("count", frozenset([float(count)]), line.strip())


def _uses(node: ast.AST) -> Iterator[tuple[Role, list[ast.expr], str]]:
    match node:
        case ast.Compare():
            column = getattr(node.left, "attr", "") or getattr(getattr(node.left, "slice", None), "value", "")
            yield "threshold", [node.left, *node.comparators], column if isinstance(column, str) else ""
        case ast.Slice():
            yield "count", [bound for bound in (node.lower, node.upper) if bound], ""
        case ast.BinOp():
            yield (
                "constant",
                [side for side in (node.left, node.right) if not isinstance(side, ast.BinOp)],
                "",
            )
        case ast.Call() if (name := called_name(node)) in _ROLES:
            yield _ROLES[name], [*node.args, *(keyword.value for keyword in node.keywords)], ""
        case ast.Call() if not _COSMETIC.fullmatch(name := called_name(node)):
            yield "setting", node.args, f"{name} {_UNITS.get(name, '')}"
            yield "constant", node.args, ""
            for keyword in node.keywords:
                units = _UNITS.get((keyword.arg or "").removeprefix("n_")) or _UNITS.get(name, "")
                yield "setting", [keyword.value], f"{keyword.arg} {units}"


def _parameters(
    role: Role, operands: list[ast.expr], names: str, line: str, scope: Scope
) -> Iterator[Parameter]:
    simple = [node for node in operands if isinstance(node, ast.Constant | ast.Name | ast.List | ast.UnaryOp)]
    for origin in map(scope.origin, simple):
        if origin.real or origin.table:
            continue
        text = " ".join(origin.texts)[:500] if role in ("threshold", "count", "setting") else ""
        values = origin.numbers | values_in(text)
        if role == "quantile":
            values = frozenset(value / 100 if value > 1 else value for value in values)
        if not values:
            continue
        yield Parameter(role, values, line, words(names) - {"count"}, _moments(text))
        levels = {_Z_SCORES[value] for value in values if value in _Z_SCORES}
        levels |= {value for value in values if role != "constant" and value in (0.9, 0.95, 0.99, 0.05, 0.01)}
        if levels := levels | ({0.95} if 0.975 in values else set()):
            yield Parameter("confidence", frozenset(levels), line)


def _moments(text: str) -> frozenset[Moment]:
    return frozenset(
        wide for date in DATE.findall(text) for moment in moments(date) for wide in periods(moment)
    )
