"""Each platform's SDK, against a server that keeps that platform's protocol."""

import asyncio
import json
import threading

import nbformat
import pytest
from support.scripted import Reply, everything, python
from support.waiting import until

from deerflow_nb import DeerFlowError, background
from deerflow_nb.channels import connection, service
from deerflow_nb.channels.platform import Place
from deerflow_nb.channels.spans import JOINER, Span

EVERY = pytest.mark.parametrize("chat", ["slack", "telegram", "feishu"], indirect=True)
SALES = b"region,revenue\nnorth,1200\nsouth,345\n"
CODE = """import pandas as pd
sales = pd.read_csv("uploads/sales.csv")
print(sales.revenue.sum())
sales.plot.bar(x="region")
sales.to_csv("outputs/clean.csv", index=False)"""
HOSTILE = (
    '<!channel> <@U0BO> @everyone @some_user <at user_id="all">all</at> <b>raw</b> '
    "[tap](tg://user?id=102) ![x](https://example.com/pixel.png) https://example.com/leak?q=a"
)


@EVERY
def test_a_conversation_from_files_in_to_files_out(chat, serve, model, client, caplog):
    seen = threading.Event()
    answer = f"The total is **1545**, up from 8765. {HOSTILE}"
    model.script(python(CODE, description="Add up"), Reply(answer, hold=seen), *[answer] * 3)
    serve()

    chat.say(chat.stranger, "Let me in", {"theirs.csv": SALES})
    assert str(chat.stranger) in caplog.text
    assert (chat.messages, chat.downloads, model.requests) == ([], [], [])

    chat.limit_next = 1
    event = chat.say(chat.ada, "What is the total?", {"../../sales.csv": SALES})
    chat.deliver(event)
    progress = chat.heard("Working")
    until(lambda: any("Add up" in text for text in progress.edits))
    seen.set()
    notebook = nbformat.reads(chat.uploaded("report.ipynb").content.decode(), 4)
    assert chat.limited == 1
    assert progress.edits[-1].startswith("Done")
    reply = chat.heard("The total is 1545, up from 8765 [not traced]")
    assert "@everyone" in reply.text.replace(JOINER, "") and reply.links == []
    figure = chat.uploaded("figure-1.png")
    assert figure.picture and figure.content.startswith(b"\x89PNG")
    assert chat.uploaded("clean.csv").content == SALES
    assert any("sales.revenue.sum()" in cell.source for cell in notebook.cells)

    model.script("South is the smaller.")
    before = len(model.requests)
    chat.drop()
    chat.deliver(event)
    chat.say(chat.ada, "And the smaller?")
    chat.uploaded("report.ipynb", 2)
    assert len(model.requests) == before + 1 and len(chat.downloads) == 1
    assert "What is the total?" in everything(model.requests[-1])
    assert [message.text for message in chat.messages].count("Working") == 2
    [(run_id,), _] = client.store.database.execute("SELECT id FROM runs")
    start = client.store.logs.load(run_id).start
    assert (start.origin, start.person) == (chat.name, f"{chat.name}:{chat.ada}")

    chat.say(chat.ada, "/status")
    chat.heard("2 questions and 1 file")
    chat.say(chat.ada, "/new")
    chat.heard("This is a new conversation")
    chat.say(chat.ada, "/status")
    chat.heard("0 questions and 0 files")
    chat.say(chat.bo, "/help")
    chat.heard("/stop ends the run")

    model.script(Reply("Never", ending="stall"))
    chat.say(chat.bo, "Take your time", group=True, thread="55")
    until(lambda: len(model.requests) == before + 2)
    chat.say(chat.bo, "/stop", group=True, thread="55")
    stopped = chat.heard("Stopped. What was done is kept.")
    assert (stopped.chat, stopped.thread) == (chat.group, "55")


@EVERY
def test_delivery_needs_no_server_and_splits_long_text(chat, client, project):
    words = [f'{number}😀长"&<' for number in range(2500)]
    (table := project / "résumé.csv").write_bytes(SALES)
    chat.limit_next = 1
    asyncio.run(service.deliver(client, f"{chat.name}:{chat.group}", " ".join(words), [], [table]))
    assert len(chat.messages) > 1 and {message.chat for message in chat.messages} == {chat.group}
    assert [word for message in chat.messages for word in message.text.split()] == words
    assert [(upload.name, upload.content) for upload in chat.uploads] == [("résumé.csv", SALES)]
    assert chat.connections == 0

    gone = {"slack": "C0GONE", "telegram": "-404", "feishu": "oc_gone"}[chat.name]
    with pytest.raises(DeerFlowError, match="refused"):
        asyncio.run(service.deliver(client, f"{chat.name}:{gone}", "Hello", [], []))


@EVERY
def test_wrong_credentials_end_serve_without_being_shown(chat, client):
    wrong = "4242:wrong-0123456789abcdef"
    chat.set_up({"app_secret" if chat.name == "feishu" else "bot_token": wrong})
    with pytest.raises(DeerFlowError, match=r"refused.*Check") as caught:
        asyncio.run(service.serve(client))
    assert wrong not in f"{caught.value} {client.config.settings!r}"


def test_a_fault_at_telegram_does_not_show_its_address(chat, client):
    with pytest.raises(DeerFlowError) as caught:
        asyncio.run(service.deliver(client, "telegram:-502", "Hello", [], []))
    assert str(caught.value) == "Telegram cannot be reached." and caught.value.__suppress_context__


def test_telegram_albums_and_group_talk(chat, serve, model):
    serve()
    chat.say(chat.ada, "Lunch, anyone?", group="aside")
    chat.say(chat.ada, "/status@other_bot", group="aside")
    chat.say(chat.ada, "/help@Deer_bot", group="aside")
    chat.say(chat.ada, "", {"a.csv": SALES, "b.csv": SALES})
    chat.heard("I have a.csv, b.csv.")
    assert [message.chat for message in chat.messages] == [chat.group, str(chat.ada)]
    assert model.requests == []


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
def test_slack_keeps_its_token_and_ignores_what_is_not_for_it(chat, serve, model):
    serve()
    chat.say(chat.ada, "A bot's words", bot_id="B01")
    chat.say(chat.ada, "An edit", subtype="message_changed")
    elsewhere = [{"name": "linked.csv", "size": 5, "url_private_download": f"{model.url}/linked.csv"}]
    event = {"type": "message", "channel_type": "im", "channel": "D1", "ts": "9.9", "user": chat.ada}
    chat.deliver({"event": event | {"files": elsewhere}})
    chat.heard("linked.csv is not stored in Slack")

    chat.call(chat.connected().send_json({"type": "disconnect", "reason": "refresh_requested"}))
    until(lambda: chat.connections == 2)
    command = {"command": "/help", "text": "", "channel_id": "D1", "user_id": chat.ada, "trigger_id": "1.2"}
    chat.deliver(command, "slash_commands")
    chat.heard("write !status")
    chat.say(chat.ada, "!status")
    chat.heard("Nothing of yours is running")
    assert len(chat.messages) == 3 and model.requests == []


@pytest.mark.parametrize("chat", ["feishu"], indirect=True)
def test_feishu_renews_its_token_and_reads_posts(chat, serve):
    serve()
    chat.say(chat.ada, "Lunch, anyone?", group=True, mentions=[])
    chat.say(chat.ada, "", message_type="merge_forward", content="Merged and Forwarded Message")
    chat.token = "t-renewed0123456789"
    post = {
        "content": [[{"tag": "at", "user_id": "@_user_1"}], [{"tag": "img", "image_key": chat.store(b"png")}]]
    }
    chat.say(chat.ada, "/help")
    chat.heard("/stop ends the run")
    event = chat.say(chat.ada, "", group=True, message_type="post", content=json.dumps(post))
    assert chat.heard("I have image-").thread == event["message"]["message_id"]
    assert len(chat.messages) == 2


def test_telegram_is_sent_no_link_that_it_would_refuse(chat, client):
    async def say():
        async with connection.opened(client.config, "telegram") as outbox:
            spans = [Span("Wiki", url="http://wiki:8080/a.html"), Span("News", url="https://news.test/a")]
            await outbox.say(Place(str(chat.ada)), spans)

    background.wait_for(say())
    assert chat.heard("WikiNews").links == ["https://news.test/a"]
