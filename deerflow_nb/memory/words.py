"""Cutting text into the words by which it is found and compared."""

import re
from collections.abc import Callable

from deerflow_nb import ranking

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])\s*|\n+")
# These tell passages apart, but say nothing in a fact about the user or a request of theirs.
_EMPTY_ENGLISH = """after all am any because before could d he her here his i just let ll m no not only our please s
she should some t them then those up us user ve would your"""
_EMPTY = frozenset(_EMPTY_ENGLISH.split())
_EMPTY_CHINESE = re.compile("用户|我们|一下|帮我|[我你这那请把]")


def words(text: str) -> list[str]:
    return [word for word in ranking.words(_EMPTY_CHINESE.sub(" ", text)) if word not in _EMPTY]


def characters(text: str) -> list[str]:
    return list("".join(ranking.runs(_EMPTY_CHINESE.sub(" ", text))))


def stems(text: str) -> set[str]:
    """Rough, for telling whether two texts say the same thing."""
    return {word.removesuffix("s")[:5] for word in words(text)}


def identity(text: str) -> str:
    """The same for texts that differ only in case, spacing, articles and stops. Signs and `not` count."""
    parts = re.findall(r"\d+(?:[.,:]\d+)*|[^\W\d]+|[^\w\s.,;:!。、'\"]", ranking.folded(text))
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
