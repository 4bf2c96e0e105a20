import base64
import json
import random
import re

import pytest

from deerflow_nb.config.mcp import McpServer, Routing
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.mcp import results
from deerflow_nb.mcp.catalog import Listed, find, named
from deerflow_nb.mcp.tables import as_frame

ROWS = [{"city": "北京", "code": "010", "people": 21.5}, {"city": "Paris, FR", "code": "75", "people": None}]
CSV = 'city,code,people\r\n北京,010,21.5\r\n"Paris, FR",75,\r\n'


def read(*content, **rest):
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    return results.read_result({"content": blocks} | rest, Secrets())


def encoded(content):
    return base64.b64encode(content).decode()


@pytest.mark.parametrize(
    "block",
    [
        json.dumps(ROWS),
        json.dumps({"data": {"items": ROWS, "more": False}}),
        json.dumps(
            {"columns": [{"name": name} for name in ROWS[0]], "rows": [list(r.values()) for r in ROWS]}
        ),
        CSV,
        "city\tcode\tpeople\n北京\t010\t21.5\nParis, FR\t75\t\n",
        {"type": "resource", "resource": {"mimeType": "text/csv", "blob": encoded(CSV.encode("utf-8-sig"))}},
    ],
)
def test_rows_are_found(block):
    assert read(block).tables == [ROWS]


@pytest.mark.parametrize(
    "text",
    ["Hello, world\nGoodbye, world", "a,b\n1,2,3", "a,a\n1,2", "1,2\n3,4", "a,b", "[1, 2]", "[" * 9999, ""],
)
def test_other_text_is_no_table(text):
    assert read(text).tables == []


def test_records_sent_one_by_one_are_a_table():
    assert read(*map(json.dumps, ROWS)).tables == [ROWS]
    assert read('{"a": 1}', '{"b": 2}').tables == read("1", '{"b": 2}').tables == []


def test_structured_content_is_shown_once():
    repeated = read(json.dumps(ROWS), structuredContent={"result": ROWS})
    assert repeated.tables == [ROWS] and repeated.text.count("Paris") == 1
    assert "Paris" in read("Found two cities.", structuredContent={"result": ROWS}).text
    assert read(json.dumps(ROWS), isError=True).tables == []


def test_images_are_told_by_content_and_bounded():
    png, svg = b"\x89PNG\r\n\x1a\n", b"<svg onload='x'/>"
    result = read(
        *({"type": "image", "mimeType": "image/png", "data": encoded(x)} for x in [svg, *[png] * 20])
    )
    assert result.images == [("image/png", png)] * results.MAX_OUTPUTS and "Left out" in result.text


def test_large_results_are_bounded_and_say_so():
    long = read("a,b\n" + "1,2\n" * results.MAX_ROWS)
    assert len(long.text) < results.MAX_TEXT + 100 and "Cut" in long.text
    assert len(long.tables[0]) == results.MAX_ROWS
    longer = read("a,b\n" + "1,2\n" * (results.MAX_ROWS + 1))
    assert longer.tables == [] and "Not kept" in longer.text
    assert read("x" * results.MAX_REPLY_BYTES).is_error


def test_names_are_safe_unique_and_independent_of_order():
    chance = random.Random(1)

    def word():
        return "".join(
            chance.choices(["a", "_", ".", " ", "1", "表", "格", "python", "x" * 40], k=chance.randint(1, 3))
        )

    for _ in range(200):
        listings = [
            (
                McpServer(name, {}, tool_name_prefix=chance.random() < 0.5),
                [Listed(tool, "", {}, False) for tool in dict.fromkeys(word() for _ in range(10))],
            )
            for name in dict.fromkeys(word() for _ in range(4))
        ]
        names = [tool.name for tool in named(listings, taken={"python"})]
        assert len(set(names)) == len(names) and "python" not in names
        assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name) for name in names)
        assert set(names) == {tool.name for tool in named(listings[::-1], taken={"python"})}


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("sending messages to the team", "im.message.create"),
        ("calendar events", "listCalendarEvent"),
        ("帮我查一下多维表格里的记录", "bitable.search"),
        ("查天气", "forecast"),
        ("other_filler_250", "filler_250"),
    ],
)
def test_find(query, wanted):
    about = {
        "im.message.create": "Send a message",
        "listCalendarEvent": "",
        "bitable.search": "搜索多维表格记录",
    }
    tools = named(
        [
            (
                McpServer("other", {}),
                [Listed(f"filler_{n}", "Add to the list 创建表格", {}, True) for n in range(500)],
            ),
            (McpServer("lark", {}), [Listed(name, text, {}, True) for name, text in about.items()]),
            (McpServer("sky", {}, routing=Routing(("天气",))), [Listed("forecast", "", {}, True)]),
        ]
    )
    assert find(tools, query, 3)[0].remote_name == wanted and len(find(tools, query, 3)) <= 3
    assert find(tools, "zebra") == find([], query) == []


def test_integers_stay_exact_and_codes_stay_text():
    rows = [
        {"id": 2**53 + 1, "huge": 2**70 + 1, "mixed": 2**53 + 1, "x": 1},
        {"id": None, "mixed": 0.5, "x": 1.5},
    ]
    frame = as_frame(*read(json.dumps(rows)).tables)
    assert frame.astype(object).iloc[0].tolist() == [2**53 + 1, str(2**70 + 1), str(2**53 + 1), 1.0]
    assert frame["id"].dtype == "Int64" and frame["x"].dtype == float and frame["huge"].isna()[1]
    frame = as_frame(*read("zip,n\n00501,1\n10001,").tables)
    assert frame["zip"].tolist() == ["00501", "10001"] and frame["n"].dtype == "Int64"
