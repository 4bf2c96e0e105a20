"""What the rest of the product asks of the chat channels."""

from collections.abc import Sequence
from pathlib import Path

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.errors import ConfigError
from deerflow_nb.run import Run


async def serve(client: DeerFlowClient) -> None:
    """Run every configured channel until cancelled. Returns at once if there is none."""


async def deliver(
    client: DeerFlowClient, target: str, text: str, runs: Sequence[Run] = (), files: Sequence[Path] = ()
) -> None:
    """Send `text`, then each run's answer and figures, then `files`. Needs no `serve`."""
    check_target(client.config, target)


def check_target(config: Config, target: str) -> None:
    """Raises unless `target`, such as `slack:C0123`, names a chat on a channel that is set up."""
    raise ConfigError(f"`{target}` names no channel that is set up. See docs/channels.md.")
