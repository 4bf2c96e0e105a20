"""Which skills the prompt names, and how the model finds the others."""

import re
from collections.abc import Sequence

from deerflow_nb import ranking
from deerflow_nb.skills.skill import Skill

MAX_DESCRIPTION = 140
BEST_MATCHES = 3  # listed even before the built-in skills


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
    """The best matches first. A word of the name counts twice."""
    texts = (f"{skill.name} {skill.name} {skill.description}" for skill in skills)
    return [skills[place] for place in ranking.best(texts, words[:10_000])[:limit]]


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_DESCRIPTION else text[: MAX_DESCRIPTION - 1].rstrip() + "…"
