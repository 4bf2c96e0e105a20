"""Trying the settings, the store, the sandbox and the model for real."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from deerflow_nb import background
from deerflow_nb import events as ev
from deerflow_nb.config.load import Config
from deerflow_nb.config.models import is_embedded, resolve
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import DeerFlowError, SandboxError
from deerflow_nb.method import workspace as workspaces
from deerflow_nb.models.registry import open_model

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient

REPLY_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "FAIL"]
    part: str
    text: str


def findings(client: "DeerFlowClient") -> Iterator[Finding]:
    try:
        config = client.config
    except DeerFlowError as error:
        yield Finding("FAIL", "settings", str(error))
        return
    checks: dict[str, Callable[[], str]] = {
        "settings": lambda: _settings(client, config),
        "store": lambda: str(client.store.home),
        "sandbox": lambda: background.wait_for(_sandbox(client, config)),
        "model": lambda: background.wait_for(try_model(config)),
    }
    for part, check in checks.items():
        try:
            yield Finding("ok", part, Secrets.of(config).hide(check()))
        except DeerFlowError as error:
            yield Finding("FAIL", part, Secrets.of(config).hide(str(error)))
    if config.unused:
        yield Finding("note", "settings", f"Not used from DeerFlow's config: {', '.join(config.unused)}")


def _settings(client: "DeerFlowClient", config: Config) -> str:
    config.require_approval()
    client.team(config)
    settings = config.settings
    named = [*settings.roles.values(), *(agent.model for agent in settings.subagents.agents.values())]
    for name in filter(None, [*named, *(name for model in settings.models for name in model.fallbacks)]):
        resolve(config, name)
    return ", ".join(map(str, config.files)) or "no deerflow.yaml; using the environment and the defaults"


async def _sandbox(client: "DeerFlowClient", config: Config) -> str:
    private = workspaces.private_folders(client.folder, client.store)
    workspace = await workspaces.passing(client.store, "doctor", config.settings.sandbox, private)
    try:
        sandbox = await workspace.sandbox()
        if failure := (await sandbox.python("import pandas, pyarrow, matplotlib")).failure:
            raise SandboxError(f"It starts, but {failure.message.splitlines()[-1]}. Reinstall deerflow-nb.")
        return (
            "NO ISOLATION (unsafe-host)"
            if sandbox.isolation == "none"
            else f"isolated by {sandbox.isolation}"
        )
    finally:
        await workspaces.discard(workspace)


async def try_model(config: Config) -> str:
    config.require_approval()
    chosen = resolve(config)
    if is_embedded(chosen):
        from deerflow_nb.models.local import catalog

        local = catalog.choose(chosen.model.partition(":")[2] or None)
        if not local.downloaded:
            return f"{local.repo}, not tried: its first use downloads {local.download_gb:g} GB"
    model = await asyncio.to_thread(open_model, chosen, False)
    await model.connect(lambda label, fraction: None)
    messages = [{"role": "user", "content": "Reply with one word: ready"}]
    try:
        await asyncio.wait_for(
            model.reply(model.header("", ()), messages, 10, lambda text: None), REPLY_SECONDS
        )
    except TimeoutError:
        raise DeerFlowError(
            f"`{model.name}` did not answer in {REPLY_SECONDS} s. Check the endpoint."
        ) from None
    price = "price unknown" if model.cost(ev.Usage(1, 1)) is None else "price known"
    return f"`{model.name}` answered; context {model.context_window:,} tokens; {price}"
