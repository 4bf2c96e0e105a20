"""Taking data, code and other people's words out of an exchange before it is queued."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from deerflow_nb.memory.facts import one_line

LONGEST_PROMPT, LONGEST_ANSWER = 4000, 1200
LONGEST_READ = 40_000

_OPENS, _CLOSES = ("table_open", "blockquote_open"), ("table_close", "blockquote_close")
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|«[^»\n]*»')
_ADDRESS = re.compile(r"https?://\S+|www\.\S+")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_SEPARATOR = re.compile(r"[,;](?! )|[\t|]|(?<=[^\s.]) {2,}(?=\S)")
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
            lines += _without_rows(_plain(token, own_words).split("\n"))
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


def _without_rows(lines: list[str]) -> list[str]:
    """Pasted rows have as many fields as a neighbouring line, and do not read as prose."""
    fields = [_SEPARATOR.split(line) for line in lines]
    widths = [0, *map(len, fields), 0]
    return [
        line
        for n, (line, cells) in enumerate(zip(lines, fields, strict=True))
        if not (len(cells) > 1 and len(cells) in (widths[n], widths[n + 2]) and _is_data(line, cells))
    ]


def _is_data(line: str, cells: list[str]) -> bool:
    terse = sum(cell.strip().count(" ") for cell in cells) < len(cells)
    return (
        "\t" in line
        or len(cells) > 3
        or (terse and any(_NUMBER.fullmatch(cell.strip(" -")) for cell in cells))
    )
