"""A chat bot whose database goes out of reach."""

import pytest
from channels import conftest as fixtures
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb.store.chats import Chats

pytestmark = pytest.mark.postgres
chat, serve = fixtures.chat, fixtures.serve


def test_a_listener_that_was_replaced_in_an_outage_stands_by(postgres, line, machine, chat, serve, caplog):
    chat.set_up(settings={"database": postgres | {"url": line.url, "timeout_seconds": 3}})
    serve(DeerFlowClient())
    chat.say(chat.ada, "/help")
    chat.heard("/stop")
    other = machine()
    until(lambda: other.database.execute("SELECT 1 FROM chat_messages WHERE pending = ''"))
    [(account,)] = other.database.execute("SELECT account FROM chat_messages")

    line.down = True
    line.cut()
    claim = until(lambda: other.claim(account))
    (chats := Chats(other.database, account)).is_new("under way", "someone", f'["{chat.bo}"]')
    line.down = False
    until(lambda: "Another process serves" in caplog.text)
    assert len(chats.pending()) == 1 and len(chat.messages) == 1

    chats.settle("under way")
    caplog.clear()
    line.down = True  # an outage must not end one that stands by
    line.cut()
    until(lambda: "Cannot reach the database" in caplog.text)
    claim.release()
    line.down = False
    chat.say(chat.ada, "/status")
    chat.heard("Nothing of yours is running")
