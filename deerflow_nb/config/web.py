"""The `web` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta

from deerflow_nb.config.section import Count, Positive, Section

# A name, an address or a range. A pasted URL or a wildcard would match nothing, and silently.
Host = Annotated[str, Meta(pattern=r"^[\w.:\[\]-]+(/[0-9]{1,3})?$")]


class WebConfig(Section, frozen=True):
    allow_hosts: tuple[Host, ...] = ()
    search: Literal["ddgs", "tavily", "searxng", "brave", "infoquest"] = "ddgs"
    search_key: str | None = None  # None: the provider's usual variable
    search_url: str | None = None  # None: the provider's own; SearXNG has none
    max_results: Annotated[int, Meta(ge=1, le=20)] = 8
    timeout_seconds: Positive = 30
    max_mb: Positive = 50
    per_host: Count = 4
    cache_seconds: Annotated[float, Meta(ge=0)] = 600

    def __repr__(self) -> str:
        return f"WebConfig(search={self.search!r})"  # never the key
