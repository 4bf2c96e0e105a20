"""One bot's connection: opened, kept up, and closed with a word to whoever was waiting."""

import asyncio
import pkgutil
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from deerflow_nb.channels.conversations import Conversations
from deerflow_nb.channels.outbox import Outbox
from deerflow_nb.channels.platform import (
    ChannelError,
    Message,
    Platform,
    RateLimitedError,
    Receive,
    UnreachableError,
    log,
)
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import StoreError
from deerflow_nb.store.claims import Claim

RECONNECT_SECONDS, MAX_RECONNECT_SECONDS = 1.0, 60.0
STANDBY_SECONDS = 5.0
FAREWELL_SECONDS = 5.0


@asynccontextmanager
async def opened(config: Config, name: str) -> AsyncIterator[Outbox]:
    adapter = await asyncio.to_thread(pkgutil.resolve_name, f"deerflow_nb.channels.{name}:{name.title()}")
    platform = adapter(config.settings.channels.enabled[name])
    try:
        yield Outbox(platform, Secrets.of(config).hide, _endpoints(config))
    finally:
        await platform.close()


def _endpoints(config: Config) -> list[str]:
    """The models' hosts as errors name them, the longest first."""
    urls = [config.environment.get("OPENAI_BASE_URL"), *(model.base_url for model in config.settings.models)]
    hosts = {match[1] for url in urls if (match := re.search(r"://(?:[^/]*@)?([^/?#\s]+)", url or ""))}
    return sorted(hosts, key=len, reverse=True)


async def keep_serving(client: DeerFlowClient, config: Config, name: str) -> None:
    async with opened(config, name) as outbox:
        account, pause = "", RECONNECT_SECONDS
        while not account:
            try:
                account = f"{name}:{await outbox.platform.identify()}"
            except UnreachableError as error:
                pause = await _rest(error, str(error), pause)
        if not config.settings.channels.enabled[name].allowed_users:
            log.warning("channels.%s.allowed_users is empty, so nobody is admitted.", name)
        said = ""
        while True:
            trouble = f"Another process serves this {name} bot."
            try:
                # A second listener would split the bot's messages, and call the first one's runs interrupted.
                if claim := await asyncio.to_thread(client.store.claim, account):
                    try:
                        conversations = await asyncio.to_thread(Conversations, client, outbox, account)
                        said = ""
                        await _serve_while_held(claim, outbox, conversations, Secrets.of(config))
                    finally:
                        claim.release()
            except StoreError as error:
                trouble = str(error)
            if said != (said := trouble):
                log.warning("%s Standing by.", trouble)
            await asyncio.sleep(STANDBY_SECONDS)


async def _serve_while_held(
    claim: Claim, outbox: Outbox, conversations: Conversations, secrets: Secrets
) -> None:
    """Returns if another process took the claim while the database was out of reach."""

    async def is_lost() -> bool:
        with suppress(StoreError):  # nobody can tell until it is back
            return not await asyncio.to_thread(lambda: claim.is_locked)
        return False

    async def receive(message: Message) -> None:
        if await is_lost():  # not acknowledged, so the platform sends it again
            raise ChannelError("A message was left for the process that has taken over.")
        await conversations.receive(message)

    await conversations.own_up()
    log.info("Listening on %s.", outbox.platform.name)
    try:
        async with asyncio.TaskGroup() as group:
            listening = group.create_task(_listen(outbox.platform, receive, secrets))
            while not await is_lost():
                await asyncio.sleep(STANDBY_SECONDS)
            listening.cancel()
    finally:
        with suppress(TimeoutError, StoreError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await conversations.close()
                if not await is_lost():  # or what is pending is the other's
                    await conversations.own_up()


async def _listen(platform: Platform, receive: Receive, secrets: Secrets) -> None:
    pause = RECONNECT_SECONDS
    while True:
        began = time.monotonic()
        try:
            await platform.listen(receive)
        except Exception as error:  # one channel's trouble must not end the others, or the schedules
            lasted = time.monotonic() - began > MAX_RECONNECT_SECONDS
            pause = await _rest(error, secrets.hide(str(error)), RECONNECT_SECONDS if lasted else pause)


async def _rest(error: Exception, reason: str, pause: float) -> float:
    """Returns the next pause."""
    seconds = max(pause, error.seconds) if isinstance(error, RateLimitedError) else pause
    log.warning("%s Connecting again in %g s.", reason or type(error).__name__, seconds)
    await asyncio.sleep(seconds)
    return min(pause * 2, MAX_RECONNECT_SECONDS)
