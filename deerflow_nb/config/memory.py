"""The `memory` section of the settings."""

from typing import Annotated

from msgspec import Meta

from deerflow_nb.config.section import Count, Positive, Section

Seconds = Annotated[float, Meta(ge=0)]


class MemoryConfig(Section, frozen=True):
    enabled: bool = True
    quiet_seconds: Seconds = 30
    max_wait_seconds: Seconds = 300
    catch_up_seconds: Seconds = 15  # how long a question waits for what other notebooks left queued
    timeout_seconds: Positive = 180  # of one extraction
    retry_seconds: Seconds = 30  # after the first failure; each later wait is four times as long
    max_tokens: Count = 1000
    per_category: Count = 8
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.7  # of extracted facts
    store: Annotated[str, Meta(pattern=r"^[\w.]+:[\w.]+$")] | None = None  # "module:factory" of a BaseStore
