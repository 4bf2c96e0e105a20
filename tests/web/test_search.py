import json
import time

import msgspec
import pytest
from support.sites import Response, page

from deerflow_nb.background import wait_for
from deerflow_nb.config.web import WebConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.web.errors import WebError
from deerflow_nb.web.search import Hit, search

KEY = "key-0123456789abcdef"
URL = "https://pages.test/a"
HIT = Hit(URL, "Tea & milk", "About tea")


def ask(site, provider, query="green tea", environment=None, **settings):
    settings = {"search": provider, "search_url": site.url(), "search_key": KEY} | settings
    return wait_for(search(query, WebConfig(**settings), environment or {}))


def test_tavily(serve):
    row = {"url": URL, "title": "Tea & milk", "content": "About\ntea", "score": 0.9}
    site = serve({"/": {"results": [row, row, {"url": "javascript:x"}, {"title": "no URL"}]}})
    assert ask(site, "tavily", search_key=None, environment={"TAVILY_API_KEY": KEY}) == [HIT]
    (request,) = site.requests
    assert (request.method, request.headers["Authorization"]) == ("POST", f"Bearer {KEY}")
    assert json.loads(request.body) == {"query": "green tea", "max_results": 8, "search_depth": "basic"}


def test_brave_with_its_rate_limit_and_its_empty_reply(serve):
    row = {"url": URL, "title": "Tea &amp; milk", "description": "About <strong>tea</strong>"}
    limited = Response({}, 429, {"X-RateLimit-Reset": "1, 1419704"})
    site = serve(
        {"/": [limited, {"web": {"results": [row]}}, {"type": "search", "query": {"original": "x"}}]}
    )
    assert ask(site, "brave", max_results=3) == [HIT]
    first, second = site.requests
    assert second.at - first.at >= 1
    assert (second.query, second.headers["X-Subscription-Token"]) == ({"q": "green tea", "count": "3"}, KEY)
    assert ask(site, "brave") == []


def test_infoquest(serve):
    results = {
        "organic": [{"url": URL, "title": "Tea & milk", "desc": "About tea"}],
        "top_stories": {"items": [{"url": f"{URL}/news", "title": "News"}]},
    }
    site = serve({"/": {"search_result": {"results": [{"content": {"results": results}}]}}})
    assert ask(site, "infoquest") == [HIT, Hit(f"{URL}/news", "News", "")]
    assert json.loads(site.requests[0].body) == {"query": "green tea", "format": "JSON"}
    assert site.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_searxng_over_a_folder(serve, tmp_path):
    (tmp_path / "tea.html").write_text(page("Tea", "Green tea is steamed. 绿茶"), "utf-8")
    (tmp_path / "coffee.html").write_text(page("Coffee", "Green beans are roasted."))
    site = serve(folder=tmp_path)
    config = msgspec.convert(site.settings(), WebConfig)
    assert [hit.title for hit in wait_for(search("green tea", config, {}))] == ["Tea", "Coffee"]
    assert [hit.url for hit in wait_for(search("绿茶 & +", config, {}))] == [site.url("/tea.html")]
    assert wait_for(search("zebra", config, {})) == []
    assert site.queries == ["green tea", "绿茶 & +", "zebra"]


@pytest.mark.parametrize(
    ("provider", "reply", "message"),
    [
        ("tavily", Response({"detail": {"error": f"Bad key {KEY}"}}, 401), r"Bad key.*search_key"),
        ("tavily", Response({"detail": {"error": "Over the limit."}}, 432), "plan's limit"),
        ("tavily", Response({}, 429, {"Retry-After": "60"}), "rate limit"),
        ("brave", Response({"error": {"detail": "The token is invalid."}}, 422), r"invalid.*search_key"),
        ("brave", Response(status=302, headers={"Location": "/other"}), "HTTP 302"),
        ("searxng", Response("Forbidden", 403), r"search\.formats"),
        ("searxng", {"results": [], "unresponsive_engines": [["google", "timeout"]]}, "engines failed"),
        ("searxng", "<html>Sign in</html>", "not one that SearXNG gives"),
        ("infoquest", {"content": "?"}, "not one that InfoQuest gives"),
    ],
)
def test_a_failure_is_never_an_empty_result(serve, provider, reply, message):
    site = serve({"/": reply, "/search": reply})
    with pytest.raises(WebError, match=message) as raised:
        ask(site, provider)
    assert KEY not in str(raised.value)
    assert len(site.requests) == 1


def test_server_faults_are_retried_and_time_is_bounded(serve):
    site = serve({"/": [Response(status=502), {"results": []}, lambda request: time.sleep(2) or {}]})
    assert ask(site, "tavily") == []
    with pytest.raises(WebError, match="took over"):
        ask(site, "tavily", timeout_seconds=0.2)


def test_what_cannot_work_is_not_sent(serve):
    site = serve()
    for provider, query in [("tavily", " "), ("tavily", "x" * 401), ("brave", "a " * 51)]:
        with pytest.raises(WebError, match="key words"):
            ask(site, provider, query)
    for key, message in [(None, "TAVILY_API_KEY"), ("$MY_KEY", "MY_KEY")]:
        with pytest.raises(ConfigError, match=message):
            ask(site, "tavily", search_key=key)
    with pytest.raises(ConfigError, match="search_url"):
        ask(site, "searxng", search_url=None, environment={"SEARXNG_URL": site.url()})
    assert site.requests == []


def test_ddgs_with_its_only_engine_on_loopback(serve, monkeypatch):
    from ddgs.engines import ENGINES
    from ddgs.engines.duckduckgo import Duckduckgo

    found = (
        f'<html><div class="result__body"><h2>Tea &amp; milk</h2><a href="{URL}">About tea</a></div></html>'
    )
    cut_short = Response(iter([b"<html>"]), headers={"Content-Length": 100})
    site = serve({"/": [found, Response("Slow down", 429), cut_short]})
    monkeypatch.setattr(Duckduckgo, "search_url", site.url())
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Duckduckgo})
    assert wait_for(search("green tea", WebConfig(), {})) == [HIT]
    with pytest.raises(WebError, match="found nothing, or are limiting requests"):
        wait_for(search("zebra", WebConfig(), {}))
    with pytest.raises(WebError, match="could not be reached"):
        wait_for(search("tea", WebConfig(), {}))
