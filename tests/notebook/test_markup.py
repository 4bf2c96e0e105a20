"""Text from a model or a sandbox stays text."""

import random
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from deerflow_nb.events import Claim
from deerflow_nb.markup.bundles import safe_bundle, safe_html
from deerflow_nb.markup.prose import prose_html, safe_markdown

PIECES = [
    *(
        "<script>alert(1)</script>",
        "<img src=http://x/a onerror=alert(1)>",
        "![a](http://x/a)",
        "![a][r]",
        "\n\n[r]: http://x/b\n",
    ),
    *(
        "[a](javascript:alert(1))",
        "<style>@import 'http://x'</style>",
        "<svg onload=alert(1)>",
        "<a href='javascript:1'>",
    ),
    *(
        "<div style='background:url(http://x)'>",
        "<iframe src=http://x>",
        '[a](http://x "12")',
        "<video poster=http://x>",
    ),
    *(
        "`",
        "```",
        "\n",
        "\n\n",
        "$",
        "$$",
        "\\",
        "\\(",
        "\\)",
        "12",
        " ",
        "|",
        "**",
        '"',
        ">",
        "<",
        "!",
        "[",
        "]",
        "\ue000",
    ),
]


class Active(HTMLParser):
    """Collects whatever would run or load."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found += [tag] * (tag in ("script", "style", "iframe", "svg", "video", "link"))
        for name, value in attributes:
            loads = name in ("src", "style", "poster") and "http" in (value or "")
            if loads or name.startswith("on") or (value or "").startswith("javascript"):
                self.found.append((tag, name))


@pytest.mark.parametrize("seed", range(4))
def test_no_mix_of_markup_can_run_or_load(seed):
    chance, permissive = random.Random(seed), MarkdownIt("commonmark")
    for _ in range(400):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 9)))
        claims = [Claim("number", "12", m.start(), chance.random() < 0.5) for m in re.finditer("12", text)]
        assert Active(prose_html(text, claims)).found == [], text
        assert Active(safe_html(text)).found == [], text
        assert Active(permissive.render(safe_markdown(text, claims))).found == [], text


@pytest.mark.parametrize(
    "text", ["It was $5 and is now $10.", "From $5-$10.", "$1,200/$3,400", "US$5 or US$6", "5$ to 10$"]
)
def test_prices_stay_prices(text):
    claims = [Claim("number", m[0], m.start(), True) for m in re.finditer(r"\d[\d,]*", text)]
    for given in ([], claims):
        assert "\\(" not in prose_html(text, given) and prose_html(text, given).count("<span>$</span>") == 2
        assert safe_markdown(text, given) == text.replace("$", "\\$")


def test_maths_stays_maths():
    assert "\\(x_1^2\\)" in prose_html("Let $x_1^2$ be, for $5.") and "\\(a\\)" in prose_html(r"So \(a\).")
    assert "\\[\\sum x\\]" in prose_html("$$\\sum x$$")
    assert safe_markdown("Let $x_1$ be `$HOME`") == "Let $x_1$ be `$HOME`"


def test_an_untraced_number_is_marked_in_every_form():
    for text in ("It is 42.", "It is `42`.", "It is $x = 42$."):
        claims = [Claim("number", "42", text.index("42"), False)]
        assert "not traced" in prose_html(text, claims) and "not traced" in safe_markdown(text, claims)


def test_charts_lose_what_they_would_fetch_and_keep_their_data():
    vega = {
        "data": {"url": "http://x"},
        "datasets": {"d": [{"url": "kept"}]},
        "encoding": {"url": {"field": "url"}},
    }
    plotly = {
        "data": [{"type": "scattermap"}, {"type": "bar"}],
        "layout": {"images": [{"source": "http://x"}]},
    }
    bundle = safe_bundle({"application/vnd.vegalite.v5+json": vega, "application/vnd.plotly.v1+json": plotly})
    assert (
        "http" not in str(bundle)
        and "kept" in str(bundle)
        and "scattermap" not in str(bundle)
        and "bar" in str(bundle)
    )
