"""Finds a quote in a source, forgiving only what does not change its sense."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from deerflow_nb.web.passages import terms

MAX_QUOTE_CHARS = 2000
MAX_OMITTED_CHARS = 300
MAX_PLACES = 200

TOO_SHORT = "the quote is too short to show anything"
TOO_LONG = f"the quote is longer than {MAX_QUOTE_CHARS} characters"
NOT_FOUND = "the quote is not in the source"
BAD_ELLIPSIS = "the ellipsis hides a negation, a condition, a number or the end of a sentence"

# Folding turns each run of spaces, dashes and quote marks into one character.
SPACE = " "  # between two words or two numbers, where it matters
SOFT = "\x02"  # anywhere else
HYPHEN = "\x01"  # within a word, perhaps at the end of a line
DASH = "-"
MINUS = "−"  # a dash with a digit right after it
_MAY_STAND_FOR = {SPACE: "[ \x01]", HYPHEN: "[ \x01\x02-]?", DASH: "[-−\x01]", MINUS: "[-−]"}

# Not NFKC, which would read 10² as 102.
_PLAIN = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st", "œ": "oe", "æ": "ae"}
    | {"…": "...", "\x01": " ", "\x02": " "}
    | dict.fromkeys('‘’‚‛`´“”„‟«»‹›「」『』"', "'")
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("‒–—―−", "--")
    | dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff", "")
)
_UNSPACED = r"\u0e00-\u0e7f\u2e80-\u9fff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_IS_LETTER = re.compile(_LETTER).match
_GAP = re.compile(r"(?!(?<=[a-z]) [a-z])[\s'-]+")
_ELLIPSIS = re.compile(r"\[ ?\.\.\. ?\]|\(\.\.\.\)|(?:\.\.\.){1,2}(?!\.)|\. \. \.(?! \.)")
# A quote may not start or stop within a word or a number: "safe" is not in "unsafe", nor "5" in "2.5".
_CUT = re.compile(
    rf"(?:(?<={_LETTER})(?:\x01?{_LETTER}|'t\b)|(?<=\x01){_LETTER}|(?<=[0-9.,−])[0-9](?<![^0-9],.)"
    r"|(?<=[0-9])(?:[.,][0-9]|[\x01\x02]?(?:[%万亿千]|per ?cent|thousand|(?:[mb]|tr)illion|(?:bn|[kKMB])\b)))"
)
_CHANGES_SENSE = re.compile(
    r"[0-9]|n't|[.!?;]\x02|[。！？；不没未无非否仅只除若]|如果|可能"
    r"|\b(?:no|not|non|nor|never|neither|none|nothing|cannot|without|except|unless|until|if|only|but|whereas"
    r"|while|although|rarely|seldom|hardly|less|least|fewer|may|might|could|unlikely|unable|instead|rather"
    r"|fail\w*|den(?:y|ie[sd])|false\w*|refus\w+|reject\w*)\b",
    re.I,
)


class Quotable:
    """A source, folded once for all its quotes."""

    def __init__(self, text: str) -> None:
        pages = _folded(text).split("\f")
        self._text = "".join(pages)
        self._page_ends = list(accumulate(map(len, pages))) if len(pages) > 1 else []

    def find(self, quote: str, page: int = 0) -> int | str:
        """The page that the quote starts on (0 without pages, `page` if that has it), or why there is none."""
        if len(quote) > MAX_QUOTE_CHARS:
            return TOO_LONG
        if not _says_enough(quote):
            return TOO_SHORT
        starts = [match.start() for match in islice(self._matches(_pattern(quote)), MAX_PLACES)]
        if not starts and _ELLIPSIS.search(plain := quote.translate(_PLAIN)):
            pieces = [piece for piece in _ELLIPSIS.split(plain) if re.search(r"\w", piece)]
            if not all(_words(piece) >= 2 for piece in pieces):
                return TOO_SHORT
            starts = self._in_pieces(pieces, careful=True)
            if not starts and self._in_pieces(pieces, careful=False):
                return BAD_ELLIPSIS
        if not starts:
            return NOT_FOUND
        pages = [bisect_right(self._page_ends, start) + 1 if self._page_ends else 0 for start in starts]
        return page if page in pages else pages[0]

    def _matches(
        self, pattern: re.Pattern[str], position: int = 0, end: int | None = None
    ) -> Iterator[re.Match[str]]:
        while match := pattern.search(self._text, position, end or len(self._text)):
            if not any(_CUT.match(self._text, edge) for edge in match.span()):
                yield match
            position = match.start() + 1

    def _in_pieces(self, pieces: list[str], careful: bool) -> list[int]:
        first = islice(self._matches(_pattern(pieces[0])), MAX_PLACES)
        reached = {match.end(): match.start() for match in first}  # where it has got to, and from where
        for piece in pieces[1:]:
            pattern = _pattern(piece)
            reached = {
                match.end(): start
                for end, start in islice(reached.items(), MAX_PLACES)
                for match in self._matches(pattern, end, end + MAX_OMITTED_CHARS + 2 * len(piece))
                if not careful or self._may_omit(end, match.start())
            }
        return sorted(reached.values())

    def _may_omit(self, start: int, end: int) -> bool:
        are_whole_sentences = all(
            re.search(r"[.!?。！？]\x02?\Z", self._text[max(0, at - 2) : at]) for at in (start, end)
        )
        return are_whole_sentences or not _CHANGES_SENSE.search(self._text[start:end])


def _words(text: str) -> float:
    return (
        len(re.findall(rf"[^\W{_UNSPACED}]+(?:[.,][0-9]+)*", text))
        + len(re.findall(f"[{_UNSPACED}]", text)) / 2
    )


def _says_enough(quote: str) -> bool:
    return _words(quote) >= 3 and len(terms(quote)) >= 2


def _pattern(quote: str) -> re.Pattern[str]:
    folded = _folded(quote).replace("\f", "").replace(SOFT, "").strip(SPACE)
    parts = [_MAY_STAND_FOR.get(char) or re.escape(char) for char in folded]
    if folded[0].isalpha():
        parts[0] = f"[{folded[0].lower()}{folded[0].upper()}]"
    return re.compile("[\x01\x02]?".join(parts))


def _folded(text: str) -> str:
    text = re.sub(r"\xad(\s?)", lambda soft: soft[1] and f"-{soft[1]}", unicodedata.normalize("NFC", text))
    return _GAP.sub(lambda gap: _fold_gap(gap) + "\f" * gap[0].count("\f"), text.translate(_PLAIN))


def _fold_gap(match: re.Match[str]) -> str:
    text, gap, (start, end) = match.string, match[0], match.span()
    before, after = text[max(0, start - 2) : start], text[end : end + 2]
    if "-" in gap:
        if gap.endswith("-") and re.match(r"[0-9]|[.$€£][0-9]", after):
            return MINUS
        is_hyphen = re.fullmatch(r"'?-\s*'?", gap) and before[-1:].isalnum() and _IS_LETTER(after)
        return HYPHEN if is_hyphen else DASH
    if _IS_LETTER(before[-1:]) and _IS_LETTER(after):
        return "'" if gap == "'" else SPACE
    return SPACE if after[:1].isdigit() and re.search(r"[0-9][.,]?\Z", before) else SOFT
