"""Cutting text into the words by which it is found and compared."""

import re
import unicodedata
from collections.abc import Callable

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # kana, Han and Hangul: matched by pairs of characters
_RUN = f"[{_UNSPACED}]+"  # compiled when first used, since such ranges take milliseconds
_WORD = rf"[^\W_{_UNSPACED}]+"
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])\s*|\n+")
_COMMON_ENGLISH = """a about after all also am an and any are as at be because been before but by can could d did
do does for from had has have he her here his how i if in into is it its just let ll m me my no not of on only or
our please s she should so some t than that the their them then there these they this those to up us user ve was
we were what when where which who why will with would you your"""
_COMMON = frozenset(_COMMON_ENGLISH.split())
_COMMON_CHINESE = re.compile("用户|我们|什么|怎么|一下|帮我|[的了吗呢吧是我你这那请把]")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _runs(folded: str) -> list[str]:
    return [] if folded.isascii() else re.findall(_RUN, _COMMON_CHINESE.sub(" ", folded))


def words(text: str) -> list[str]:
    folded = _folded(text)
    pairs = [run[i : i + 2] for run in _runs(folded) for i in range(len(run) - 1)]
    return [word for word in re.findall(_WORD, folded) if word not in _COMMON] + pairs


def characters(text: str) -> list[str]:
    return list("".join(_runs(text)))


def stems(text: str) -> set[str]:
    """Rough, for telling whether two texts say the same thing."""
    return {word.removesuffix("s")[:5] for word in words(text)}


def identity(text: str) -> str:
    """The same for texts that differ only in case, spacing, articles and stops. Signs and `not` count."""
    parts = re.findall(r"\d+(?:[.,:]\d+)*|[^\W\d]+|[^\w\s.,;:!。、'\"]", _folded(text))
    return " ".join(part for part in parts if part not in ("an", "the"))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence]


def without_sentences(text: str, unwanted: Callable[[str], bool]) -> str:
    every = sentences(text)
    kept = [sentence for sentence in every if not unwanted(sentence)]
    return text if kept == every else " ".join(kept)


def without_mention(text: str, fact: str) -> str:
    """Drops each sentence that has at least half of the fact's words."""
    wanted = stems(fact)

    def mentions(sentence: str) -> bool:
        shared = len(wanted & stems(sentence))
        return sentence in parts or shared >= max(len(wanted) / 2, min(2, len(wanted)), 1)

    parts = sentences(fact)
    return without_sentences(text, mentions).replace(fact, "")


def clipped(text: str, size: int) -> str:
    """Within `size` bytes."""
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: max(size - 3, 0)].decode(errors="ignore") + "…"
