"""What the rest of the product asks of the chat channels."""

import asyncio
import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.config.trust import variable_in
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.run import Run


class _Kind(NamedTuple):
    sdk: str
    chat: str  # a pattern for a chat's id
    example: str


_KINDS = {
    "slack": _Kind("slack_sdk", r"[CGD][A-Z0-9]+", "C0123"),
    "telegram": _Kind("telebot", r"-?[0-9]+|@\w+", "-100123"),
    "feishu": _Kind("lark_oapi", r"o[cu]_\w+", "oc_123"),
}


async def serve(client: DeerFlowClient) -> None:
    """Run every configured channel until cancelled. Returns at once if there is none."""
    config = await asyncio.to_thread(lambda: client.config)
    if not (names := list(config.settings.channels.enabled)):
        return
    from deerflow_nb.channels.connection import keep_serving
    from deerflow_nb.channels.guests import Guest

    await asyncio.to_thread(lambda: Guest(client, "").project)  # raises for settings that no run could use
    for name in names:
        _require_usable(config, name)
    try:
        async with asyncio.TaskGroup() as group:
            for name in names:
                group.create_task(keep_serving(client, config, name))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


async def deliver(
    client: DeerFlowClient, target: str, text: str, runs: Sequence[Run] = (), files: Sequence[Path] = ()
) -> None:
    """Send `text`, then each run's answer and figures, then `files`. Needs no `serve`."""
    from deerflow_nb.channels import replies
    from deerflow_nb.channels.connection import opened
    from deerflow_nb.channels.platform import ChannelError, Place

    config = await asyncio.to_thread(lambda: client.config)
    check_target(config, target)
    name, _, chat = target.partition(":")
    place, problems = Place(chat), []
    async with opened(config, name) as outbox:
        await outbox.say(place, text)
        for run in runs:
            problems += await replies.send_run(outbox, place, run)
        unsent = await replies.send_files(outbox, place, list(dict.fromkeys(map(Path, files))))
        await outbox.say(place, "\n".join(problems + unsent))
    if unsent:
        raise ChannelError(" ".join(unsent))


def check_target(config: Config, target: str) -> None:
    """Raises unless `target`, such as `slack:C0123`, names a chat on a channel that is set up."""
    name, _, chat = target.partition(":")
    if name not in _KINDS or not re.fullmatch(_KINDS[name].chat, chat, re.ASCII):
        examples = ", ".join(f"{name}:{kind.example}" for name, kind in _KINDS.items())
        raise UsageError(f"`{target[:100]}` names no chat. Give its id, as in {examples}.")
    if name not in config.settings.channels.enabled:
        config.require_approval()
        raise ConfigError(f"`channels.{name}` is not set up in deerflow.yaml. See docs/channels.md.")
    _require_usable(config, name)


def _require_usable(config: Config, name: str) -> None:
    if not find_spec(_KINDS[name].sdk):
        raise ConfigError(f"The {name} channel needs its extra: pip install 'deerflow-nb[{name}]'")
    for key, value in msgspec.structs.asdict(config.settings.channels.enabled[name]).items():
        if variable := variable_in(value):
            raise ConfigError(f"`channels.{name}.{key}` is ${variable}, which is not set. Put it in .env.")
        if isinstance(value, str) and not re.fullmatch(r"[!-~]+", value):
            raise ConfigError(f"`channels.{name}.{key}` is empty or has stray characters. Paste it again.")
