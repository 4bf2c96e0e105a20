"""Numbers that steered a computation. They support "over 65" or "top 5", but never a result."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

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
_CUES: dict[Role, re.Pattern[str]] = {
    role: re.compile(cue, re.I)
    for role, cue in {
        "threshold": r"(?:\b(?:over|above|under|below|than|least|most|beyond|within|between|exceed\w*|up to|after"
        r"|before|since|aged?|(?:threshold|cut-?off|limit)(?: of| is| was|:)?)|[<>≤≥]=?|超过|[高低大小少多]于|不足"
        r"|至少|满|阈值为?)[-\s*$€£¥]*(?:[0-9.,]+ and )?@|@[^,.;，。]{0,12}(?:\b(?:or|and) (?:more|less|fewer|older|younger|over"
        r"|above|under|below|higher|lower|longer)|threshold|cut-?off|以[上下内])|@(?:\+|[-–~][0-9]| to [0-9])|[0-9][-–~]@",
        "count": r"(?:\b(?:top|bottom|first|last|best|worst|largest|smallest)|[前后]|最.的?)[-\s*]*@"
        r"|@[\s*]+(?:\w+est|most|least|best|worst|top|leading)\b",
        "quantile": r"@(?:st|nd|rd|th)?[^,.;，。]{0,14}(?:percentile|quantile|分位)|(?:top|bottom|[前后]|最.的?) ?@"
        r"|(?:percentile|quantile) ?@",
        "confidence": r"@[\s*]*(?:CI|confidence|credible|interval|level|significance|的?(?:置信|显著性?水平|水平))"
        r"|(?:alpha|α|level of|confidence of|置信[度水平]+为?|显著性水平为?)[ =]*@",
        "constant": r"\b(?:assum|using|used|taking|annuali[sz]|based on|factor|constant|convert|times|multipl)"
        r"|假[设定]|[按取乘]|年化|系数",
    }.items()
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

    def supports(self, mention: Mention) -> bool:
        if mention.moments:
            return not self.moments.isdisjoint(mention.moments)
        stated = {reading.value * (mention.fraction or 1) for reading in mention.readings}
        stated |= {reading.value for reading in mention.readings}
        if self.role in ("quantile", "confidence"):
            stated = {value / 100 if value > 1 else value for value in stated}
            stated |= {1 - value for value in stated}
        if self.role == "constant":
            equal = any(mention.states(value) for value in self.values)
        else:
            equal = any(abs(value - own) <= own * 1e-9 for value in stated for own in self.values)
        return equal and self._is_used_as_such(mention)

    def _is_used_as_such(self, mention: Mention) -> bool:
        if self.role == "constant":
            return bool(_CUES["constant"].search(mention.wording))
        if self.role == "setting":
            return bool(self.names & words(f"{mention.before[-24:]} {mention.after[:24]}"))
        if self.role == "threshold" and (mention.is_year or self.names & words(_last_word(mention.before))):
            return True
        return bool(_CUES[self.role].search(f"{mention.before}@{mention.after}"))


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
