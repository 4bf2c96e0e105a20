"""Web search. An empty list means that nothing was found; a search that failed raises."""

import asyncio
import html
import importlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deerflow_nb.config.secrets import HIDDEN
from deerflow_nb.config.trust import variable_in
from deerflow_nb.config.web import WebConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.network import retry_after
from deerflow_nb.web.allowed import canonical
from deerflow_nb.web.errors import WebError
from deerflow_nb.web.extract import one_line
from deerflow_nb.web.fetch import RETRIES
from deerflow_nb.web.providers import CHECK_KEY, MAX_QUERY_CHARS, PROVIDERS, Path, Provider

if TYPE_CHECKING:
    from deerflow_nb.web.transport import Reply

REPLY_BYTES = 5_000_000
SNIPPET_CHARS = 500


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    snippet: str


async def search(query: str, config: WebConfig, environment: Mapping[str, str]) -> list[Hit]:
    """Raises WebError or ConfigError. Only a key is read from `environment`: a .env may be anyone's."""
    query = " ".join(query.split())
    if not 0 < len(query) <= MAX_QUERY_CHARS:
        raise WebError(f"A query must have 1 to {MAX_QUERY_CHARS} characters. Use a few key words.")
    try:
        async with asyncio.timeout(config.timeout_seconds):
            if config.search == "ddgs":
                hits = await asyncio.to_thread(_ask_ddgs, query, config)
            else:
                hits = await _ask(PROVIDERS[config.search], query, config, environment)
    except TimeoutError:
        raise WebError(
            f"The search took over {config.timeout_seconds:g} s. Try again, or raise web.timeout_seconds."
        ) from None
    distinct: dict[str, Hit] = {}
    for hit in hits:
        if re.match(r"https?://[^\x00-\x1f]+\Z", hit.url, re.I):
            distinct.setdefault(canonical(hit.url), hit)
    return list(distinct.values())[: config.max_results]


def _ask_ddgs(query: str, config: WebConfig) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        rows = DDGS(verify=os.getenv("SSL_CERT_FILE") or True).text(query, max_results=config.max_results)
    except DDGSException as error:
        if str(error) == "No results found.":  # it says the same when every engine refuses
            raise WebError(
                "The keyless search engines found nothing, or are limiting requests. "
                "Try other words, try later, or choose another web.search."
            ) from None
        raise WebError(
            "The keyless search engines could not be reached. Check the connection, or choose another web.search."
        ) from None
    return list(_hits(rows, "href", "body"))


async def _ask(
    provider: Provider, query: str, config: WebConfig, environment: Mapping[str, str]
) -> list[Hit]:
    await asyncio.to_thread(importlib.import_module, "deerflow_nb.web.transport")  # too slow for the loop
    from deerflow_nb.web.transport import exchange, parse

    if provider.max_words and len(query.split()) > provider.max_words:
        raise WebError(f"{provider.name} takes at most {provider.max_words} words. Use a few key words.")
    url, key = parse(_endpoint(provider, config)), _key(provider, config, environment)
    headers = {"Accept": "application/json"}
    if key:
        headers[provider.key_header[0]] = provider.key_header[1].format(key)
    request = {"params" if provider.method == "GET" else "json": provider.request(query, config.max_results)}
    for attempt in range(RETRIES + 1):
        reply = await exchange(provider.method, url, REPLY_BYTES, None, headers=headers, **request)
        pause = retry_after(reply.headers, default=0.5 * 2**attempt)
        if (
            reply.status not in (429, 500, 502, 503, 504)
            or attempt == RETRIES
            or pause > config.timeout_seconds / 2
        ):
            break
        await asyncio.sleep(pause)
    return _read(provider, reply, key)


def _endpoint(provider: Provider, config: WebConfig) -> str:
    url = (config.search_url or provider.url).strip()
    if not url.startswith(("http://", "https://")):
        raise ConfigError(f"{provider.name} needs an http:// or https:// address. Set web.search_url.")
    return url if provider.url else url.rstrip("/").removesuffix("/search") + "/search"


def _key(provider: Provider, config: WebConfig, environment: Mapping[str, str]) -> str:
    if variable := variable_in(config.search_key):
        raise ConfigError(f"web.search_key needs {variable}, which is not set. Set it, or add it to .env.")
    key = config.search_key or next(filter(None, map(environment.get, provider.key_variables)), "")
    if provider.key_variables and not key.strip():
        raise ConfigError(f"{provider.name} needs a key. Set {provider.key_variables[0]} or web.search_key.")
    return key.strip()


def _read(provider: Provider, reply: "Reply", key: str) -> list[Hit]:
    try:
        content = json.loads(reply.body)
    except ValueError:
        content = None
    if reply.status != 200:
        detail = " ".join(each for each in _at(content, provider.detail) if isinstance(each, str))
        detail = one_line(detail.replace(key, HIDDEN) if key else detail)[:200].rstrip(".")
        usual = {401: CHECK_KEY, 403: CHECK_KEY, 429: "Its rate limit is reached. Try again later."}
        otherwise = "Try again later." if reply.status >= 500 else "Check the query and web.search_url."
        advice = {**usual, **provider.advice}.get(reply.status, otherwise)
        raise WebError(
            f"{provider.name} answered with HTTP {reply.status}{detail and ': '}{detail}. {advice}"
        )
    if not isinstance(content, dict) or not content.keys() & provider.always:
        raise WebError(f"The reply is not one that {provider.name} gives. Check web.search_url and the key.")
    rows = [row for path in provider.results for row in _at(content, path)]
    if not rows and content.get(provider.failures):
        raise WebError(f"{provider.name} found nothing, but some of its engines failed. Try again later.")
    return list(_hits(rows, "url", provider.snippet, provider.marks_up))


def _at(value: Any, path: Path) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _at(item, path)
    elif not path:
        yield value
    elif isinstance(value, dict) and value.get(path[0]) is not None:
        yield from _at(value[path[0]], path[1:])


def _hits(rows: Iterable[Any], url: str, snippet: str, marked_up: bool = False) -> Iterator[Hit]:
    for row in rows:
        if isinstance(row, dict) and isinstance(row.get(url), str):
            texts = [str(row.get(name) or "") for name in ("title", snippet)]
            if marked_up:
                texts = [html.unescape(re.sub(r"</?strong>", "", text)) for text in texts]
            yield Hit(row[url].strip(), *(one_line(text)[:SNIPPET_CHARS] for text in texts))
