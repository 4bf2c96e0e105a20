"""The parts of a Markdown answer in which a number is a claim."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from deerflow_nb.evidence.numerals import narrowed

_EXTENSIONS = (
    "csv|tsv|xlsx?|json|parquet|txt|md|pdf|png|jpe?g|svg|html?|py|ipynb|docx?|pptx?|zip|log|ya?ml|db"
)
_NOT_CLAIMS = re.compile(
    "|".join(
        [
            r"!\[[^\]\n]{0,300}\]",
            r"""(?<=\])\((?:<[^>\n]*>|(?:[^\s()]|\([^\s()]*\))*+)(?:\s+(?:"(?:\\.|[^"\\])*+"|'[^'\n]*'))?\s*\)""",
            r"^ {0,3}\[(?!\^)[^\]\n]{1,100}\]:[ \t]*\S+(?:[ \t]+[\"'(].*)?$",
            r"\[\^[^\]\n]{1,40}\]|【[0-9][^】\n]{0,30}】|<sup>[0-9, ]+</sup>",
            r"(?<!CI )(?<!CI: )(?<!range )(?<!interval )(?<!区间)\[[1-9][0-9]?(?:[-–,] ?[0-9]{1,2})*\]",
            r"</?[A-Za-z][A-Za-z0-9]*(?: [^<>\n]{0,300}=[^<>\n]{0,300})?/?>|&#?\w{1,8};",
            r"(?:https?://|www\.|doi:|arXiv:)[!-'*-~]+",
            rf"(?<![A-Za-z0-9_./-])[A-Za-z0-9_./-]+\.(?:{_EXTENSIONS})(?![A-Za-z0-9])",
            r"^[ \t>]*(?:[-*+] )?(?:#{1,6} +)?(?:\*\*)?"
            r"(?:[0-9]{1,3}(?:[.)](?=[\s*\u3400-\u9fff])|[、）])|[(（][0-9]{1,2}[)）])",
            r"^#{1,6} +(?:[0-9]{1,2}(?:\.[0-9]{1,2})+\.? (?![a-z%])|[0-9]{1,2} (?=[A-Z]))",
            r"(?<=[:;：；] )\([1-9]\)|(?<=[：；。])[(（][1-9][)）]|(?<=, )\([1-9]\)|(?<=and )\([1-9]\)",
            r"(?i:\b(?:steps?|fig(?:ure)?s?\.?|tables?|charts?|sections?|chapters?|appendix|part|phase|option|cell"
            r"|page|eq(?:uation)?\.?|footnote|finding|version|python|pandas|numpy|no\.) "
            r"(?:[0-9]{1,2}(?:\.[0-9]+)*)(?:(?: and |[-–])[0-9]{1,2})?(?![0-9%]|[,.][0-9]))",
            r"(?:步骤|(?<![代发列])[图表]|附录|方案) ?[0-9]{1,2}(?![0-9%.个家人])",
            r"第 ?[0-9]+ ?(?:[步章节页]|部分)|#[0-9]{1,2}\b",
        ]
    ),
    re.M,
)
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})([^`\n]+)\1")
_ONLY_NUMBER = re.compile(r"\s*[-+~]?[$€£¥]?[0-9.][-0-9.,:/]*(?:[eE][-+]?[0-9]+)? ?[%kKMB万亿]?\s*")
_CELL = re.compile(r"(?:\\\||[^|\n])+")
_RANK = re.compile(r"[\s*]*(?:#|no\.?|rank|step|排名|序号|名次)[\s*]*", re.I)
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|[.!?](?![\s*]|\Z)|(?<=\bvs)\.|(?<=approx)\.)+")


class Stretch(NamedTuple):
    """A sentence or a table cell."""

    start: int
    end: int
    row: str = ""
    column: str = ""


class Answer(NamedTuple):
    text: str  # as written, but for the width of digits
    visible: str  # the same length, blank where numbers are not claims
    stretches: list[Stretch]


def read_answer(markdown: str) -> Answer:
    from markdown_it import MarkdownIt  # only an answer with digits pays for the import

    text = narrowed(markdown).replace("\r\n", " \n").replace("\r", "\n")
    visible = _CODE_SPAN.sub(lambda span: span[0] if _ONLY_NUMBER.fullmatch(span[2]) else _blank(span), text)
    visible = _NOT_CLAIMS.sub(_blank, visible)
    # Names in code spans still say what a number is; link targets and markers do not.
    named = _NOT_CLAIMS.sub(_blank, text)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    stretches: list[Stretch] = []
    header: list[str] = []
    for token in MarkdownIt("commonmark").enable("table").disable("inline").parse(text):
        if not token.map:
            continue
        start, end = starts[token.map[0]], min(starts[token.map[1]], len(text))
        if token.type == "table_open":
            header = []
        elif token.type == "tr_open":
            cells = _cells(named, start, end)
            stretches += _row(cells, header)
            header = header or [cell[0] for cell in cells]
        elif token.type in ("paragraph_open", "heading_open", "html_block"):
            stretches += (Stretch(*sentence.span()) for sentence in _SENTENCE.finditer(visible, start, end))
    return Answer(named, visible, stretches)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _cells(text: str, start: int, end: int) -> list[re.Match[str]]:
    line = text[start:end]
    return list(_CELL.finditer(text, start + len(line) - len(line.lstrip(" >")), start + len(line.rstrip())))


def _row(cells: list[re.Match[str]], header: list[str]) -> Iterator[Stretch]:
    names = [cell[0] for at, cell in enumerate(cells) if at == 0 or not re.search(r"[0-9]", cell[0])]
    if header and _RANK.fullmatch(header[0]):
        names = names[1:] + [cell[0] for cell in cells[1:2]]
    for at, cell in enumerate(cells):
        column = header[at] if at < len(header) else ""
        if not (_RANK.fullmatch(column) and cell[0].strip(" *.").isdigit()):
            yield Stretch(*cell.span(), " | ".join(names) if header else "", column)
