import asyncio
import random
import re

import pytest

from deerflow_nb.channels import outbox
from deerflow_nb.channels.files import safe_name
from deerflow_nb.channels.platform import Place, RateLimitedError
from deerflow_nb.channels.spans import JOINER, MAX_SPANS, Span, from_markdown, split

PIECES = [
    "word",
    " ",
    "\n",
    "\n\n",
    "**",
    "`",
    "```\n",
    "😀",
    "长",
    "@all",
    "a@bc",
    "- ",
    "| a |\n|-|\n",
    "x" * 90,
]
MEASURES = [len, lambda text: len(text.encode()), lambda text: len(text.encode("utf-16-le")) // 2]


def test_markdown_becomes_styled_text():
    spans = from_markdown(
        "# Top\n\n1. *a* `b`\n2. [c](https://example.com) <i>\n\n| x | y |\n|-|-|\n| 007 | z |"
    )
    assert "".join(span.text for span in spans) == "Top\n\n1. a b\n2. c <i>\n\nx    y\n---  ---\n007  z"
    assert [span.style for span in spans if span.style] == ["bold", "italic", "code", "pre"]
    assert not any(span.url for span in spans)


def test_split_text_fits_loses_nothing_and_mentions_nobody():
    for seed in range(200):
        chance = random.Random(seed)
        spans = from_markdown("".join(chance.choices(PIECES, k=chance.randrange(300))))
        room, measure = chance.choice([20, 100, 4000]), chance.choice(MEASURES)
        messages = split(spans, room, measure)
        for message in messages:
            assert measure("".join(span.text for span in message)) <= room and len(message) <= MAX_SPANS
            prose = "".join(" " if span.style == "pre" else span.text for span in message)
            assert not re.search(r"(?<!\w)@\w", prose), seed
        sent = "".join(span.text for message in messages for span in message).replace(JOINER, "")
        assert "".join(sent.split()) == "".join("".join(span.text for span in spans).split())


def test_only_web_addresses_become_links():
    [spans] = split([Span("a", url="tg://user?id=1"), Span("b", url="https://example.com/b")], 100, len)
    assert [span.url for span in spans] == ["", "https://example.com/b"]


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\data\\销售 2024.csv", "销售 2024.csv"),
        (".env", "file.env"),
        ("..", "file"),
        ("", "file"),
        ("-rf *\n\x00\u202e.csv.gz", "rf ____.csv.gz"),
        ("é" * 500 + ".xlsx", "é" * 60 + ".xlsx"),
    ],
)
def test_file_names_are_made_safe(given, safe):
    assert safe_name(given) == safe


def test_a_chat_is_paced_and_a_long_wait_is_refused(chat, client, monkeypatch):
    from deerflow_nb.channels.connection import opened

    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(outbox.asyncio, "sleep", lambda seconds: sleep(pauses.append(seconds) or 0))

    async def banned():
        raise RateLimitedError("Telegram", 86_400)

    async def send():
        async with opened(client.config, "telegram") as box:
            box.platform.group_send_seconds = 1000
            for chat_id in ("1", "2", "1"):
                await box.say(Place(chat_id), "Hello")
        with pytest.raises(RateLimitedError):
            await outbox.patiently(banned)

    asyncio.run(send())
    assert [round(pause, -3) for pause in pauses if pause > 0] == [1000]
