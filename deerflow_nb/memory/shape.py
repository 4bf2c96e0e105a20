"""DeerFlow's exchange shape for memory, as types."""

from typing import NotRequired, TypedDict


class MemorySummary(TypedDict):
    summary: str
    updatedAt: str


class MemoryFact(TypedDict):
    id: str
    content: str
    category: str
    confidence: float
    createdAt: str
    source: str
    updatedAt: NotRequired[str]
    expiresAt: NotRequired[str]
    cues: NotRequired[list[str]]
    projectOnly: NotRequired[bool]


class MemoryData(TypedDict):
    version: str
    revision: int
    lastUpdated: str
    user: dict[str, MemorySummary]
    history: dict[str, MemorySummary]
    facts: list[MemoryFact]
