import asyncio
import logging
import os
import threading
from contextlib import suppress

import pytest
from support.chats.feishu import Feishu
from support.chats.slack import Slack
from support.chats.telegram import Telegram

from deerflow_nb.channels import connection, outbox, service
from deerflow_nb.channels.platform import Platform
from deerflow_nb.channels.telegram import Telegram as TelegramAdapter


class Serving:
    """`serve`, on a loop and a thread of its own."""

    def __init__(self, client):
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(service.serve(client))
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        self._loop.run_until_complete(asyncio.wait([self._task]))
        self._loop.run_until_complete(self._loop.shutdown_default_executor())

    def stop(self):
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join(60)
            self._loop.close()
            with suppress(asyncio.CancelledError):
                self._task.result()


@pytest.fixture
def chat(request, project, configure, monkeypatch, caplog):
    """A platform with two listed people: Telegram, unless the test names another."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for pause in ("send_seconds", "group_send_seconds", "edit_seconds"):
        monkeypatch.setattr(Platform, pause, 0.05 * (pause == "edit_seconds"))
    monkeypatch.setattr(TelegramAdapter, "group_send_seconds", 0)
    monkeypatch.setattr(connection, "RECONNECT_SECONDS", 0.05)
    monkeypatch.setattr(connection, "STANDBY_SECONDS", 0.05)
    monkeypatch.setattr(connection, "FAREWELL_SECONDS", 60)
    monkeypatch.setattr(outbox, "RETRY_SECONDS", (0.01, 0.01))
    for logger in ("TeleBot", None):
        caplog.set_level(logging.DEBUG, logger)
    server = {"slack": Slack, "telegram": Telegram, "feishu": Feishu}[getattr(request, "param", "telegram")]()

    def set_up(own=None, settings=None, **channels):
        section = server.settings() | {"allowed_users": [server.ada, server.bo]} | (own or {})
        configure(channels={server.name: section, **channels}, **settings or {})

    server.set_up = set_up
    set_up()
    yield server
    server.close()
    assert server.violations == []
    logged = "\n".join(caplog.handler.format(record) for record in caplog.get_records("call"))
    assert not [secret for secret in server.secrets if secret in logged + repr(server.messages)]


@pytest.fixture
def serve(chat, client):
    running = []

    def start(owner=client):
        running.append(Serving(owner))
        return running[-1]

    yield start
    for serving in running:
        serving.stop()
