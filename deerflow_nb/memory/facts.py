"""What memory holds: facts and summaries, each the user's own or one project's."""

import time
import unicodedata
import uuid

from msgspec import Struct, field

from deerflow_nb.errors import UsageError

USER = ""  # in place of a project: it holds everywhere
MANUAL = "manual"

STANDING = ("preference", "correction", "constraint")
CATEGORIES = (*STANDING, "context", "goal", "behavior", "identity", "decision", "other")

USER_SUMMARIES = {"workContext": "Work", "personalContext": "Personal"}
PROJECT_SUMMARIES = {
    "topOfMind": "Now",
    "recentMonths": "Recently",
    "earlierContext": "Earlier",
    "longTermBackground": "Long-term",
}
SUMMARIES = USER_SUMMARIES | PROJECT_SUMMARIES

LONGEST_FACT = 2000
LONGEST_SUMMARY = 4000
MOST_CUES = 30


def new_fact_id() -> str:
    return f"fact_{uuid.uuid4().hex[:8]}"


class Fact(Struct, frozen=True):
    content: str
    category: str = "context"
    confidence: float = 1.0
    project: str = USER
    source: str = MANUAL  # or a thread's id
    cues: tuple[str, ...] = ()  # other words by which a question may ask for it; never shown to a model
    expires: float | None = None
    id: str = field(default_factory=new_fact_id)
    created: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)

    @property
    def standing(self) -> bool:
        """Whether it applies whatever the question is."""
        return self.category in STANDING or self.source == MANUAL

    def expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class Summary(Struct, frozen=True):
    name: str
    project: str
    text: str
    updated: float = field(default_factory=time.time)


def scope_of_summary(name: str, project: str) -> str:
    return USER if name in USER_SUMMARIES else project


def checked(fact: Fact) -> Fact:
    if not fact.content:
        raise UsageError('A fact needs some text, as in: memory add "I prefer metric units"')
    if len(fact.content) > LONGEST_FACT:
        raise UsageError(f"A fact may have at most {LONGEST_FACT:,} characters. Split it up.")
    if fact.category not in CATEGORIES:
        raise UsageError(f"Unknown category `{fact.category}`. Use one of: {', '.join(CATEGORIES)}.")
    if not isinstance(fact.confidence, int | float) or not 0 <= fact.confidence <= 1:
        raise UsageError(f"Confidence is a number from 0 to 1, not {fact.confidence!r}.")
    return fact


def known_category(name: object) -> str:
    name = unicodedata.normalize("NFKC", str(name)).strip(" .\t\n").lower()
    return name if name in CATEGORIES else "other"
