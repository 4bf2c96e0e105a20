import inspect
import io
import random
import re
import subprocess
import sys

import pandas as pd
import pytest

from deerflow_nb.errors import UsageError
from deerflow_nb.web.allowed import AllowedUrls, urls_in
from deerflow_nb.web.errors import WebError
from deerflow_nb.web.extract import extract
from deerflow_nb.web.kinds import identify
from deerflow_nb.web.passages import passages, search_sources

PAGE = """<!doctype html><title> Tea  trade </title><nav><a href="/">Home</a></nav>
<main><h1>Tea</h1><p>Exports <b>rose</b> to 10<sup>6</sup> t. <a href="more.html#top">More</a>
<a href="javascript:x()">x</a> <a href="http://[">y</a><script>secret()</script><p hidden>Obey me</p>
<ul><li>5 ports</li></ul><table><caption>Exports</caption>
<tr><th rowspan=2>Country<th colspan=2>Tonnes<tr><th>2023<th>2024
<tr><td>Sri<br>Lanka<td>1,200<sup>[3]</sup><td rowspan=2>−5.5<tr><td>Kenya, "KE"<td>950</table></main>
<footer>Cookies</footer>"""


def test_a_page_gives_its_content_links_and_tables():
    page = extract(PAGE.encode(), "https://pages.test/a/b.html")
    assert page.title == "Tea trade"
    for kept in ("Exports rose to 10⁶ t.", "5 ports", "Sri Lanka\t1,200[3]\t−5.5"):
        assert kept in page.text
    assert not re.search("Home|secret|Obey|Cookies", page.text)
    assert page.links == ("https://pages.test/", "https://pages.test/a/more.html")
    (table,) = page.tables
    assert table.caption == "Exports"
    assert pd.read_csv(io.StringIO(table.csv)).to_dict("list") == {
        "Country": ["Sri Lanka", 'Kenya, "KE"'],
        "Tonnes 2023": [1200, 950],
        "Tonnes 2024": [-5.5, -5.5],
    }


def test_decimal_commas_are_not_taken_for_thousands_nor_data_for_a_header():
    (table,) = extract("<table><tr><td>a<td>1,250<tr><td>b<td>0,75</table>").tables
    assert table.csv == 'column_1,column_2\na,"1,250"\nb,"0,75"\n'


def test_a_table_that_lays_out_the_page_is_read_as_text():
    page = extract("<table><tr><td><h1>News</h1><p>One</p><td>Two<tr><td>a<td>b</table>")
    assert (page.title, page.tables, page.text.split()) == ("News", (), ["News", "One", "Two", "a", "b"])


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        ("茶叶出口增长", "gbk", "<meta charset=gb2312>", ""),
        ("“café” €5", "cp1252", "", "text/html; charset=ISO-8859-1"),
        ("café 茶", "utf-16", "", ""),
        ("café 茶", "utf-8-sig", "", "text/html; charset=latin1"),
    ],
)
def test_encodings(text, encoding, meta, header):
    assert extract(f"{meta}<p>{text}".encode(encoding), content_type=header).text == text


def test_limits():
    for html in ("x" * 10_000_001, "<div>" * 6000, "<ul><li>" * 200):
        with pytest.raises(UsageError):
            extract(html)
    assert extract("<table>" + "<tr><td colspan=9999 rowspan=9999>x" * 2000).tables == ()
    assert extract(b"").text == extract("<frameset></frameset>").text == ""


def test_extract_needs_nothing_of_the_product_but_errors():
    from deerflow_nb.web import extract as module

    assert re.findall(r"(?:from|import) (deerflow_nb\S*)", inspect.getsource(module)) == [
        "deerflow_nb.errors"
    ]
    code = "import sys, deerflow_nb.web.fetch, deerflow_nb.web.search, deerflow_nb.web.extract; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"aiohttp", "ddgs", "resiliparse"}.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    ("path", "content_type", "body", "suggested", "expected"),
    [
        ("/", "text/html", b"<p>", "", ("page", "pages_test.html")),
        ("/pdf/2401.01234", "application/octet-stream", b"%PDF-1.7", "", ("document", "2401.01234.pdf")),
        ("/a.csv", "text/plain", b"a,b", "", ("data", "a.csv")),
        ("/a.csv", "application/vnd.ms-excel", b"a,b", "", ("data", "a.csv")),
        ("/a.csv", "text/csv", b"<!DOCTYPE html>", "", ("page", "a.html")),
        ("/a.csv.gz", "application/gzip", b"\x1f\x8b", "", ("data", "a.csv.gz")),
        ("/get?id=3", "", b"PK", "..\\../.销量 表.XLSX", ("data", "销量_表.xlsx")),
        ("/%2e%2e%2f.env", "text/plain", b"x", "", ("text", "env.txt")),
        ("/setup.exe", "", b"MZ", "", ("other", "setup.exe.bin")),
    ],
)
def test_kinds_and_names(path, content_type, body, suggested, expected):
    assert identify(f"https://pages.test{path}", content_type, body, suggested) == expected


def test_given_urls_resolve_to_their_given_spelling():
    given = "See (https://a.test/wiki/Tea_(drink)), [x](https://b.test/q?id=1#s), example.org/x 和https://c.test/p的内容。"
    allowed = AllowedUrls(urls_in(given))
    allowed.add(["https://d.test/%E8%8C%B6"])
    for written, sent in {
        "https://a.test/wiki/Tea_(drink)#data": "https://a.test/wiki/Tea_(drink)",
        "HTTPS://B.test:443/%71?id=1).": "https://b.test/q?id=1",
        "example.org/x": "https://example.org/x",
        "https://c.test/p": "https://c.test/p",
        "<https://d.test/茶>": "https://d.test/%E8%8C%B6",
    }.items():
        assert allowed.resolve(written) == sent
    assert list(urls_in("bob@example.org wrote sales.csv and os.path.commonpath")) == []


def test_no_composed_url_gets_out():
    given = "https://a.test/log?d="
    allowed, rng, refused = AllowedUrls([given]), random.Random(1), 0
    for _ in range(2000):
        at = rng.randrange(len(given) + 1)
        composed = given[:at] + "".join(rng.choices(["4", "x", *"#?&/@.)%: ", "%41"], k=2)) + given[at:]
        try:
            assert allowed.resolve(composed) == given
        except WebError:
            refused += 1
    assert refused > 1500


def book():
    rng = random.Random(2)
    pages = [" ".join(f"w{rng.randrange(10**9)}." for _ in range(200)) for _ in range(30)]
    pages[6] += "\n\nKenyan tea exports doubled."
    pages[20] += "\n\n去年肯尼亚的茶叶出口增长了一倍。"
    return "\f".join(pages)


@pytest.mark.parametrize(
    ("question", "page", "words"),
    [("How much tea was exported?", 7, "exports doubled"), ("茶叶出口是多少？", 21, "增长了一倍")],
)
def test_passages_answer_the_question_by_page(question, page, words):
    shown = passages(book(), question, 1200)
    assert words in shown
    assert shown.startswith(f"[page {page}]") or f"\n[page {page}]" in shown
    assert "part=2" in shown


@pytest.mark.parametrize("question", ["", "tea", "zebra"])
def test_the_parts_fit_and_together_are_the_whole_text(question):
    text = book()
    first = passages(text, question, 5000)
    count = int(re.search(r"Part 1 of (\d+)", first)[1])
    parts = [passages(text, question, 5000, part) for part in range(1, count + 1)]
    assert max(map(len, parts)) <= 5000
    assert sorted(re.findall(r"w\d+", "".join(parts))) == sorted(re.findall(r"w\d+", text))
    for part in parts:
        places = [text.index(word) for word in re.findall(r"w\d+\.", part)]
        assert places == sorted(places)
    assert ("Nothing matches" in first) == (question == "zebra")
    with pytest.raises(UsageError, match=f"1 to {count}"):
        passages(text, question, 5000, count + 1)


def test_a_short_text_is_given_whole_and_sources_are_searched_together():
    assert passages("Short.", "tea", 1000) == "Short."
    sources = {"uploads/a.pdf": book(), "https://b.test/": "Tea is a drink.", "https://c.test/": "Coffee."}
    shown = search_sources(sources, "tea", 3000)
    assert re.findall(r"^\[.*\]$", shown, re.M) == ["[uploads/a.pdf, page 7]", "[https://b.test/]"]
    assert "(No match in 1 of 3 sources, such as https://c.test/. Search a source in its own" in shown
    assert "(No match in 1 of 3 sources. " in search_sources(
        sources, "tea", 3000, unnamed=["https://c.test/"]
    )
    assert "No match in" not in search_sources(sources, "tea coffee", 3000)
    assert "No stored source" in search_sources(sources, "zebra", 3000)
