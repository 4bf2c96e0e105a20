"""Which skills the prompt names, and how the model finds the others."""

import functools
import math
import re
from collections import Counter
from collections.abc import Sequence

from deerflow_nb.skills.skill import Skill

MAX_DESCRIPTION = 140
BEST_MATCHES = 3  # listed even before the built-in skills

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]{{2,}})"  # slow to compile, and seldom needed
_COMMON = "an and are as at be by for from in is it me my of on or that the this to use when with you"


def picked_skill(question: str) -> str | None:
    """The name in a leading `/name`. A path, such as /data/sales.csv, picks none."""
    match = re.match(r"\s*/([A-Za-z0-9][A-Za-z0-9_-]*)(?![A-Za-z0-9_/.\\-])", question)
    return match[1] if match else None


def listing(skills: Sequence[Skill], question: str = "", max_chars: int = 1200) -> str:
    """A line for each skill. While all fit, the text does not depend on the question, so prompts stay cached."""
    lines = {skill.name: f"{skill.name}: {_shortened(skill.description)}" for skill in skills}
    if len(whole := "\n".join(lines.values())) <= max_chars:
        return whole
    matches = search(skills, question, len(skills))
    built_in = [skill for skill in skills if skill.origin == "built-in"]
    ranked = dict.fromkeys(skill.name for skill in (*matches[:BEST_MATCHES], *built_in, *matches, *skills))
    more = "({} more: search for them by keyword)"
    room, shown = max_chars - len(more.format(len(lines))), []
    for name in ranked:
        if len(lines[name]) < room:
            room -= len(lines[name]) + 1
            shown.append(lines[name])
    return "\n".join([*sorted(shown), more.format(len(lines) - len(shown))])[:max_chars]


def search(skills: Sequence[Skill], words: str, limit: int = 10) -> list[Skill]:
    """The best matches first. A rare word counts for more, and a word of the name counts twice."""
    wanted = _terms(words[:10_000])
    shared = [wanted & _terms(f"{skill.name} {skill.description}") for skill in skills]
    uses = Counter(term for terms in shared for term in terms)
    scored = [
        (
            sum(math.log(1 + len(skills) / uses[t]) * (1 + (t in _terms(skill.name))) for t in sorted(terms)),
            skill,
        )
        for skill, terms in zip(skills, shared, strict=True)
        if terms
    ]
    return [skill for _, skill in sorted(scored, key=lambda pair: -pair[0])[:limit]]


@functools.lru_cache(maxsize=8192)
def _terms(text: str) -> frozenset[str]:
    """Words cut to a rough stem, and pairs of characters from scripts without spaces."""
    found = {pair or word for pair, word in re.findall(_TERM, text.casefold())} - set(_COMMON.split())
    return frozenset(re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in found)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_DESCRIPTION else text[: MAX_DESCRIPTION - 1].rstrip() + "…"
