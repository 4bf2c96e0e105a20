"""One bot's connection: opened, kept up, and closed with a word to whoever was waiting."""

import asyncio
import pkgutil
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from deerflow_nb.channels.conversations import Conversations
from deerflow_nb.channels.outbox import Outbox
from deerflow_nb.channels.platform import RateLimitedError, UnreachableError, log
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.config.secrets import Secrets

RECONNECT_SECONDS, MAX_RECONNECT_SECONDS = 1.0, 60.0
STANDBY_SECONDS = 5.0
FAREWELL_SECONDS = 5.0


@asynccontextmanager
async def opened(config: Config, name: str) -> AsyncIterator[Outbox]:
    adapter = await asyncio.to_thread(pkgutil.resolve_name, f"deerflow_nb.channels.{name}:{name.title()}")
    platform = adapter(config.settings.channels.enabled[name])
    try:
        yield Outbox(platform, Secrets.of(config).hide)
    finally:
        await platform.close()


async def keep_serving(client: DeerFlowClient, config: Config, name: str) -> None:
    async with opened(config, name) as outbox:
        account, pause = "", RECONNECT_SECONDS
        while not account:
            try:
                account = f"{name}:{await outbox.platform.identify()}"
            except UnreachableError as error:
                pause = await _rest(error, str(error), pause)
        # A second listener would split the bot's messages, and call the first one's runs interrupted.
        if not (claim := await asyncio.to_thread(client.store.claim, account)):
            log.warning("Another process serves this %s bot. Standing by.", name)
        while not claim:
            await asyncio.sleep(STANDBY_SECONDS)
            claim = await asyncio.to_thread(client.store.claim, account)
        if not config.settings.channels.enabled[name].allowed_users:
            log.warning("channels.%s.allowed_users is empty, so nobody is admitted.", name)
        try:
            conversations = await asyncio.to_thread(Conversations, client, outbox, account)
            await _listen(outbox, conversations, Secrets.of(config))
        finally:
            claim.release()


async def _listen(outbox: Outbox, conversations: Conversations, secrets: Secrets) -> None:
    await conversations.own_up()
    log.info("Listening on %s.", outbox.platform.name)
    pause = RECONNECT_SECONDS
    try:
        while True:
            began = time.monotonic()
            try:
                await outbox.platform.listen(conversations.receive)
            except Exception as error:  # one channel's trouble must not end the others, or the schedules
                lasted = time.monotonic() - began > MAX_RECONNECT_SECONDS
                pause = await _rest(error, secrets.hide(str(error)), RECONNECT_SECONDS if lasted else pause)
    finally:
        with suppress(TimeoutError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await conversations.close()
                await conversations.own_up()


async def _rest(error: Exception, reason: str, pause: float) -> float:
    """Returns the next pause."""
    seconds = max(pause, error.seconds) if isinstance(error, RateLimitedError) else pause
    log.warning("%s Connecting again in %g s.", reason or type(error).__name__, seconds)
    await asyncio.sleep(seconds)
    return min(pause * 2, MAX_RECONNECT_SECONDS)
