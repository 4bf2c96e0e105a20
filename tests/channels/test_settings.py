import asyncio
import sys

import pytest

from deerflow_nb import DeerFlowClient, DeerFlowError
from deerflow_nb.channels import service


def test_serve_returns_when_no_channel_is_set_up(chat, client):
    chat.set_up({"enabled": False})
    asyncio.run(service.serve(client))
    assert chat.connections == 0


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("telegram", "names no chat"),
        ("irc:1", "names no chat"),
        ("slack:#general", "slack:C0123"),
        ("slack:C0123", "`channels.slack` is not set up"),
    ],
)
def test_bad_targets(chat, client, target, words):
    service.check_target(client.config, "telegram:-100123")
    with pytest.raises(DeerFlowError, match=words):
        service.check_target(client.config, target)


@pytest.mark.parametrize(
    ("own", "shared", "words"),
    [
        ({"bot_token": "$BOT_TOKEN_THAT_IS_NOT_SET"}, {}, "is not set"),
        ({"bot_token": "42:pasted with\na break"}, {}, "stray characters"),
        ({"bot_token": "no-number"}, {}, "BotFather"),
        ({}, {"budget": "plenty"}, "channels.budget"),
        ({}, {"budget": "5min"}, "tokens or dollars"),
        ({}, {"project": "Missing"}, "no project"),
    ],
)
def test_bad_settings(chat, client, own, shared, words):
    chat.set_up(own, **shared)
    with pytest.raises(DeerFlowError, match=words):
        asyncio.run(service.serve(client))


def test_a_token_never_travels_in_the_clear(chat):
    chat.set_up({"base_url": "http://example.com"})
    with pytest.raises(DeerFlowError, match="base_url"):
        _ = DeerFlowClient().config


@pytest.mark.parametrize("chat", ["slack", "telegram", "feishu"], indirect=True)
def test_a_missing_extra_gives_the_install_command(chat, client, monkeypatch):
    for sdk in ("slack_sdk", "telebot", "lark_oapi"):
        monkeypatch.setitem(sys.modules, sdk, None)
    with pytest.raises(DeerFlowError, match=rf"pip install 'deerflow-nb\[{chat.name}\]'"):
        asyncio.run(service.serve(client))
