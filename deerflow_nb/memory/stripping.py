"""Taking data, code and other people's words out of an exchange before it is queued."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from deerflow_nb.store.threads import one_line

LONGEST_PROMPT, LONGEST_ANSWER = 4000, 1200
LONGEST_READ = 40_000

_OPENS, _CLOSES = ("table_open", "blockquote_open"), ("table_close", "blockquote_close")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|«[^»\n]*»')
_ADDRESS = re.compile(r"https?://\S+|www\.\S+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SEPARATOR = re.compile(r"[,;](?! )|[\t|]|(?<=[^\s.]) {2,}(?=\S)")
_ANY_SEPARATOR = re.compile(r"[,;，；、\t|]")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
# JSON, or Python's way of printing it: records within a line, and the lines of an indented document.
_RECORDS = re.compile(r"""\[?\{ ?["'][^"']*["'] ?:(?:.*[}\]],?|.*)|\[\[.*,.*\]\]""")
_JSON_LINE = re.compile(
    r"""[\[\]{}, ]+|"[^"]*" ?: ?(?:["\[{\d-]|true|false|null).*|'[^']*': .*[,}\]]"""
    r"""|[\[(]+ ?["'\d-].*,.*[\])],?|(?:"[^"]*"|-?[\d.]+),"""
)
_KEY = re.compile(r"\b(?:sk|pk|ghp|gho|hf|xox\w)[-_][\w-]{16,}")


def of_prompt(prompt: str) -> str:
    return _ends(_prose(prompt, own_words=True), LONGEST_PROMPT)


def of_answer(answer: str) -> str:
    prose = _QUOTED.sub("…", _ADDRESS.sub("", _prose(answer, own_words=False)))
    return _NUMBER.sub("#", prose)[:LONGEST_ANSWER]


def _ends(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-limit // 2 :]}"


def _prose(text: str, own_words: bool) -> str:
    parser = MarkdownIt("commonmark", {"html": not own_words}).enable("table")
    if own_words:
        parser.disable(["code", "emphasis"])  # people indent their prose, and type names such as __init__
    lines, depth = [], 0
    for token in parser.parse(_ends(text, LONGEST_READ)):
        depth += (token.type in _OPENS) - (token.type in _CLOSES)
        if token.type == "inline" and not depth:
            lines += _plain(token, own_words).split("\n")
    lines = _without_rows(_without_json(lines))  # across paragraphs, since rows may be spaced or bulleted
    return _KEY.sub("[hidden key]", "\n".join(filter(None, map(one_line, lines))))


def _plain(inline: Token, own_words: bool) -> str:
    parts, in_link = [], False
    for token in inline.children or ():
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type.endswith("break"):
            parts.append("\n")
        elif token.type in ("text", "code_inline") and (own_words or (token.type == "text" and not in_link)):
            parts.append(token.content)
    return "".join(parts)


def _without_json(lines: list[str]) -> list[str]:
    kept, after_comma = [], False
    for line in map(str.strip, lines):
        last_item = after_comma and (_QUOTED.fullmatch(line) or _NUMBER.fullmatch(line))
        is_json = bool(last_item or _JSON_LINE.fullmatch(line))
        after_comma = is_json and line.endswith((",", "["))
        if not is_json:
            kept.append(_RECORDS.sub("", line))
    return kept


def _without_rows(lines: list[str]) -> list[str]:
    """Pasted rows have as many fields as a neighbouring line, and do not read as prose."""
    bare = [_QUOTED.sub("x", line) for line in lines]  # a quoted field may hold separators
    rows = set()
    for separator, is_row in ((_SEPARATOR, _is_wide), (_SEPARATOR, _is_terse), (_ANY_SEPARATOR, _is_terse)):
        fields = [separator.split(line) for line in bare]
        widths = [0, *map(len, fields), 0]
        for n, cells in enumerate(fields):
            if len(cells) > 1 and len(cells) in (widths[n], widths[n + 2]) and is_row(bare[n], cells):
                rows.add(n)
    return [line for n, line in enumerate(lines) if n not in rows]


def _is_wide(line: str, cells: list[str]) -> bool:
    return "\t" in line or len(cells) > 3


def _is_terse(line: str, cells: list[str]) -> bool:
    words = sum(len(_WORD.findall(cell)) for cell in cells)
    if any(_NUMBER.fullmatch(cell.strip(" -")) for cell in cells):
        return words < len(cells) * (2 if len(cells) == 2 else 4)
    is_sentence = line.rstrip().endswith(tuple(".!?。！？"))
    return not is_sentence and words < len(cells) * (2 if len(cells) == 2 else 2.5)
