"""How each search service is asked, and how it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Path = tuple[str, ...]  # keys in a JSON reply; a list on the way is searched throughout


@dataclass(frozen=True)
class Provider:
    name: str
    url: str
    method: Literal["GET", "POST"]  # with a query string, or with JSON
    request: Callable[[str, int], dict[str, Any]]  # from the query and the number of results
    results: tuple[Path, ...]
    snippet: str
    always: tuple[str, ...]  # a good reply has one of these keys, even with no results
    key_variables: tuple[str, ...] = ()
    key_header: tuple[str, str] = ("Authorization", "Bearer {}")
    detail: Path = ()  # the service's own words about an error
    advice: Mapping[int, str] = field(default_factory=dict)  # by status
    failures: str = ""  # lists what went wrong in a reply that looks merely empty
    max_words: int | None = None
    marks_up: bool = False  # its titles and snippets are HTML


MAX_QUERY_CHARS = 400  # Tavily's and Brave's limit, and ample for the others
CHECK_KEY = "Check web.search_key."
_CHECK_PLAN = "The plan's limit is reached. Raise it, or choose another web.search."

PROVIDERS = {
    "tavily": Provider(
        "Tavily",
        "https://api.tavily.com/search",
        "POST",
        lambda query, count: {"query": query, "max_results": count, "search_depth": "basic"},
        results=(("results",),),
        snippet="content",
        always=("results",),
        key_variables=("TAVILY_API_KEY",),
        detail=("detail", "error"),
        advice={432: _CHECK_PLAN, 433: _CHECK_PLAN},
    ),
    "brave": Provider(
        "Brave",
        "https://api.search.brave.com/res/v1/web/search",
        "GET",
        lambda query, count: {"q": query, "count": count},
        results=(("web", "results"),),
        snippet="description",
        always=("query", "web"),
        key_variables=("BRAVE_SEARCH_API_KEY", "BRAVE_API_KEY"),
        key_header=("X-Subscription-Token", "{}"),
        detail=("error", "detail"),
        advice={402: _CHECK_PLAN, 422: CHECK_KEY},
        max_words=50,
        marks_up=True,
    ),
    "searxng": Provider(
        "SearXNG",
        "",
        "GET",
        lambda query, count: {"q": query, "format": "json"},
        results=(("results",),),
        snippet="content",
        always=("results",),
        detail=("error",),
        advice={403: "Add json to search.formats in the instance's settings.yml."},
        failures="unresponsive_engines",
    ),
    "infoquest": Provider(
        "InfoQuest",
        "https://search.infoquest.bytepluses.com",
        "POST",
        lambda query, count: {"query": query, "format": "JSON"},
        results=(
            ("search_result", "results", "content", "results", "organic"),
            ("search_result", "results", "content", "results", "top_stories", "items"),
        ),
        snippet="desc",
        always=("search_result",),
        key_variables=("INFOQUEST_API_KEY",),
    ),
}
