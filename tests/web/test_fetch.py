import asyncio
import gzip
import itertools
import ssl
import subprocess
import threading
import time
import tracemalloc
from email.utils import formatdate
from ipaddress import ip_address

import msgspec
import pytest
from support.sites import Response, redirect

from deerflow_nb.background import wait_for
from deerflow_nb.config.web import WebConfig
from deerflow_nb.network import retry_after
from deerflow_nb.web import addresses
from deerflow_nb.web.errors import WebError
from deerflow_nb.web.fetch import fetch

LOOPBACK = ("127.0.0.0/8",)


def get(url, allow_hosts=LOOPBACK, fresh=False, **limits):
    return wait_for(fetch(url, WebConfig(allow_hosts=allow_hosts, **limits), fresh=fresh))


def get_all(urls, **limits):
    async def together():
        return await asyncio.gather(*(fetch(url, WebConfig(allow_hosts=LOOPBACK, **limits)) for url in urls))

    return wait_for(together())


def test_follows_redirects_and_says_who_it_is(serve):
    moved = Response(status=301, headers={"Location": "../data/new%20one?x=1", "Set-Cookie": "a=b"})
    table = Response("a,b\n1,2\n", headers={"Content-Type": "text/csv"})
    site = serve({"/old/x": moved, "/data/new one": table})
    got = get(site.url("/old/x#top"))
    assert (got.url, got.final_url) == (site.url("/old/x"), site.url("/data/new%20one?x=1"))
    assert (got.body, got.kind, got.name) == (b"a,b\n1,2\n", "data", "new_one.csv")
    assert site.requests[1].headers["User-Agent"].startswith("deerflow-nb/")
    assert "Cookie" not in site.requests[1].headers


def test_twenty_pages_from_ten_hosts_are_all_in_flight_at_once(serve):
    everyone = threading.Barrier(20, timeout=20)
    routes = dict.fromkeys(["/a", "/b"], lambda request: str(everyone.wait()))
    sites = [serve(routes, host=f"127.0.0.{n}") for n in range(1, 11)]
    assert len({each.body for each in get_all([site.url(path) for site in sites for path in routes])}) == 20


def test_one_host_gets_few_requests_at_once_and_the_queue_costs_no_time(serve):
    site = serve({"/": "x"}, delay=0.1)
    assert len(get_all([site.url(f"/?{n}") for n in range(44)], per_host=2, timeout_seconds=2)) == 44
    assert site.peak == 2


def test_a_url_is_shared_and_cached_but_a_failure_is_not(serve):
    site = serve({"/": [Response(status=404), "one", "two", "three", "four"]}, delay=0.1)
    with pytest.raises(WebError, match="HTTP 404"):
        get(site.url())
    assert {each.body for each in get_all([site.url()] * 5)} == {b"one"}
    assert get(site.url("/#part")).body == b"one"
    assert [get(site.url(), fresh=True).body, get(site.url()).body] == [b"two", b"two"]
    assert [get(site.url(), cache_seconds=0).body for _ in range(2)] == [b"three", b"four"]
    with pytest.raises(WebError, match="allow_hosts"):
        get(site.url(), allow_hosts=())


def test_one_waiter_stopping_leaves_the_page_for_the_other(serve):
    arrived, released = threading.Event(), threading.Event()
    site = serve({"/": lambda request: (arrived.set(), released.wait(20), "page")[-1]})

    async def both():
        first, second = (asyncio.create_task(fetch(site.url(), WebConfig(LOOPBACK))) for _ in range(2))
        await asyncio.to_thread(arrived.wait, 20)
        await asyncio.sleep(0.1)
        first.cancel()
        await asyncio.sleep(0.05)
        released.set()
        return await second

    assert wait_for(both()).body == b"page"
    assert len(site.requests) == 1


def test_waits_as_asked_and_leaves_a_busy_host_alone(serve):
    site = serve({"/": [Response(status=429, headers={"Retry-After": "1"}), "ok"]})
    assert get(site.url()).body == b"ok"
    assert site.requests[1].at - site.requests[0].at >= 1
    busy = serve({"/": Response(status=503, headers={"Retry-After": "300"})}, host="127.0.9.9")
    for path in ("/", "/other"):
        with pytest.raises(WebError, match="left alone"):
            get(busy.url(path))
    assert len(busy.requests) == 1
    assert 60 < retry_after({"Retry-After": formatdate(time.time() + 120, usegmt=True)}, 1) <= 120
    assert retry_after({"Retry-After": "soon"}, 1) == 1
    assert retry_after({"X-RateLimit-Reset": "2, 1419704"}, 1) == 2
    assert retry_after({"X-RateLimit-Reset": "1799071200"}, 1) == 1
    assert retry_after({"retry-after": "9", "retry-after-ms": "500"}, 1) == 0.5


def test_time_size_and_redirects_are_bounded(serve):
    drip = (time.sleep(0.05) or b"x" for _ in range(600))
    site = serve(
        {
            "/drip": Response(drip),
            "/endless": Response(itertools.repeat(b"x" * 65536)),
            "/declared": Response(iter([]), headers={"Content-Length": 10**10}),
            "/short": Response(iter([b"half"]), headers={"Content-Length": 8}),
            "/loop": redirect("/loop"),
            "/elsewhere": redirect("data:text/plain,x"),
        }
    )
    with pytest.raises(WebError, match=r"took over 0\.3 s"):
        get(site.url("/drip"), timeout_seconds=0.3)
    for path, message in [
        ("/endless", "over 1 MB"),
        ("/declared", "over 1 MB"),
        ("/short", "failed"),
        ("/loop", "more than 10 times"),
        ("/elsewhere", "http://"),
    ]:
        with pytest.raises(WebError, match=message):
            get(site.url(path), max_mb=1)


def test_decompression_is_bounded(serve):
    zipped = {"Content-Encoding": "gzip"}
    huge = Response(gzip.compress(bytes(100_000_000)), headers=zipped)
    site = serve({"/": Response(gzip.compress(b"fine"), headers=zipped), "/huge": huge})
    assert get(site.url()).body == b"fine"
    tracemalloc.start()
    try:
        with pytest.raises(WebError, match="over 1 MB"):
            get(site.url("/huge"), max_mb=1)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "url", ["", "data:text/plain,x", "http://", "http://[", "http://localhost:99999/", "x"]
)
def test_only_http_urls(url):
    with pytest.raises(WebError, match="well-formed"):
        get(url)


def test_our_own_listener_is_refused_in_every_spelling(serve, names):
    site = serve({"/": "private"})
    names["pages.test"] = ["127.0.0.1"]
    spellings = "127.0.0.1 localhost LOCALHOST 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. pages.test"
    for host in [*spellings.split(), "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "１２７.0.0.1", "127。0。0。1"]:
        with pytest.raises(WebError, match=r"private or local|well-formed"):
            get(f"http://{host}:{site.port}/", allow_hosts=())
    with pytest.raises(WebError, match="password"):
        get(f"http://me:secret@127.0.0.1:{site.port}/")
    assert site.requests == []
    assert get(f"http://pages.test:{site.port}/", allow_hosts=("Pages.test",)).body == b"private"


def test_a_redirect_cannot_leave_the_listed_host_and_port(serve):
    private = serve({"/": "private"})
    site = serve({"/": redirect(private.url())})
    with pytest.raises(WebError, match="private or local"):
        get(site.url(), allow_hosts=(f"127.0.0.1:{site.port}",))
    assert (len(site.requests), private.requests) == (1, [])


def test_the_address_that_was_checked_is_the_one_connected_to(serve, names):
    private = serve({"/": "private"})
    serve({"/": "listed"}, host="127.0.0.2", port=private.port)
    names["changing.test"] = ["127.0.0.2", "127.0.0.1"]
    url = f"http://changing.test:{private.port}/"
    assert get(url, allow_hosts=("127.0.0.2",)).body == b"listed"
    with pytest.raises(WebError, match="private or local"):
        get(url, allow_hosts=("127.0.0.2",), fresh=True)
    assert private.requests == []


def test_addresses_are_classified_without_connecting():
    private = """0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 192.0.0.100
        255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1
        2002:a00:1:: 2001::1"""
    public = "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822"
    assert [each for each in private.split() if addresses.is_public(ip_address(each))] == []
    assert all(addresses.is_public(ip_address(each)) for each in public.split())
    assert addresses.literal("0xa.1") == ip_address("10.0.0.1")
    assert addresses.literal("example.test") is None


def test_proxy_variables(serve, monkeypatch):
    proxy, site = serve({"/": "by proxy"}), serve({"/": "direct"})
    monkeypatch.setenv("HTTP_PROXY", f"http://me:hunter2@127.0.0.1:{proxy.port}")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:hunter2@127.0.0.1:{proxy.port}")
    assert get("http://pages.test/", allow_hosts=()).body == b"by proxy"
    assert proxy.requests[0].target == "http://pages.test/"
    assert "Proxy-Authorization" in proxy.requests[0].headers
    for url in (site.url(), f"http://localhost:{site.port}/", f"http://app.localhost:{site.port}/"):
        with pytest.raises(WebError, match="private or local"):
            get(url, allow_hosts=())
    with pytest.raises(WebError, match="proxy did not connect") as raised:
        get("https://pages.test/")
    assert "hunter2" not in str(raised.value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert get(site.url()).body == b"direct"


def test_certificates_are_checked_against_ssl_cert_file(serve, names, tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    subject = ["-subj", "/CN=pages.test", "-addext", "subjectAltName=DNS:pages.test"]
    subprocess.run([*command.split(), *subject], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    site = serve({"/": "secure"}, tls=tls)
    names["pages.test"] = ["127.0.0.1"]
    with pytest.raises(WebError, match="SSL_CERT_FILE"):
        get(f"https://pages.test:{site.port}/")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert get(f"https://pages.test:{site.port}/").body == b"secure"
    with pytest.raises(WebError, match="not trusted"):
        get(f"https://localhost:{site.port}/")


def test_settings_refuse_a_url_as_a_host_and_hide_the_key():
    with pytest.raises(msgspec.ValidationError, match="allow_hosts"):
        msgspec.convert({"allow_hosts": ["http://wiki.test"]}, WebConfig)
    assert "secret" not in repr(WebConfig(search_key="secret"))
