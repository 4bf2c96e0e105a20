"""Which texts bear on a question: passages, tools, skills and facts are all ranked by SQLite's BM25."""

import re
import sqlite3
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

MAX_WORDS = 300
HINT_WEIGHT = 0.3

# Kana, Han and Hangul. The patterns are compiled when first used, since such ranges take milliseconds.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN, _WORD = f"[{_UNSPACED}]+", rf"[^\W_{_UNSPACED}]+"
_COMMON_ENGLISH = """a about also an and are as at be been but by can did do does for from had has have how if in
into is it its many me much my of on or so than that the their there these they this to was we were what when
where which who why will with you"""
_COMMON = frozenset(_COMMON_ENGLISH.split())
_COMMON_CHINESE = "什么|多少|怎么|如何|哪些|是否|[的了是吗呢吧]"


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def runs(text: str) -> list[str]:
    """Its stretches of a script that has no spaces, less the commonest words."""
    return [] if text.isascii() else re.findall(_RUN, re.sub(_COMMON_CHINESE, " ", folded(text)))


def words(text: str) -> list[str]:
    """Those that carry meaning. A script without spaces gives pairs of characters."""
    pairs = [run[at : at + 2] for run in runs(text) for at in range(len(run) - 1)]
    return [word for word in re.findall(_WORD, folded(text)) if word not in _COMMON] + pairs


class Index:
    """Texts, each with hints that count for less. They are known by their places, and English words by stems."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(text, hints, content='', tokenize='porter unicode61')"
        )
        rows = ((place, *text) for place, text in enumerate(texts))
        with self._db:
            # By default it writes out a segment for each megabyte, and merging those takes most of the time.
            self._db.execute("INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)")
            self._db.executemany("INSERT INTO texts (rowid, text, hints) VALUES (?, ?, ?)", rows)

    def __del__(self) -> None:
        self._db.close()

    def scores(self, wanted: Iterable[str], prefixes: bool = False) -> dict[int, dict[str, float]]:
        """For each text that has any of these `words`, what each adds to its score.

        With `prefixes` a word also finds longer ones, which stands in for stems in other languages.
        """
        asked = list(dict.fromkeys(wanted))
        if len(asked) > MAX_WORDS:  # what is asked comes before or after what was pasted
            asked = asked[: MAX_WORDS // 2] + asked[-MAX_WORDS // 2 :]
        found: dict[int, dict[str, float]] = defaultdict(dict)
        with self._lock:
            for word in asked:
                phrase = f'"{word}"' + "*" * (prefixes and len(word) > 3 and not word.isdigit())
                for place, score in self._db.execute(
                    "SELECT rowid, -bm25(texts, 1, ?) FROM texts WHERE texts MATCH ?", (HINT_WEIGHT, phrase)
                ):
                    found[place][word] = score
        return found


def best(texts: Iterable[str], question: str, prefixes: bool = False) -> list[int]:
    """The places of the texts that share a word with the question, best first."""
    if not (wanted := words(question) + [run for run in runs(question) if len(run) == 1]):
        return []
    found = Index((_spaced(text), "") for text in texts).scores(map(_spaced, wanted), prefixes)
    return sorted(found, key=lambda place: (-sum(found[place].values()), place))


def _spaced(text: str) -> str:
    """Each character of a script without spaces becomes a word, so that a pair is found as a phrase."""
    if text.isascii():
        return text
    whole = text.encode(errors="replace").decode()  # SQLite refuses half of a surrogate pair
    return re.sub(_RUN, lambda run: f" {' '.join(run[0])} ", folded(whole))
