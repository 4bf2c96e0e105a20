"""The client that a person in a chat gets: the owner's models, and nothing else that is not shared."""

import dataclasses

from msgspec.structs import replace

from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.load import Config
from deerflow_nb.config.media import MediaConfig
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.options import Budget
from deerflow_nb.skills.catalogue import Catalogue
from deerflow_nb.store.projects import Project

NO_PROJECT = Project("chat", "Chat")  # never stored, so it has no instructions and no shelf


def require_safe(config: Config) -> None:
    config.require_approval()
    if config.settings.sandbox.backend == "unsafe-host":
        raise ConfigError(
            "With `backend: unsafe-host`, people in a chat could read every file of yours. "
            "Choose another sandbox, or remove `channels`."
        )
    try:
        budget = Budget.parse(config.settings.channels.budget)
    except UsageError as error:
        raise ConfigError(f"In `channels.budget`: {error}") from None
    if not (budget.tokens or budget.usd):  # or the person would be asked whether to spend more
        raise ConfigError("`channels.budget` must limit tokens or dollars, as in 300000tokens+15min.")


class Guest(DeerFlowClient):
    def __init__(self, owner: DeerFlowClient, person: str) -> None:
        super().__init__(owner._config_path, folder=owner.folder, person=person)
        self._defaults = owner._defaults
        if "tools" in owner.config.settings.channels.share:
            self._tools, self._subagents = owner._tools, owner._subagents

    @property
    def config(self) -> Config:
        config = super().config
        require_safe(config)
        settings, share = config.settings, config.settings.channels.share
        if "tools" not in share:  # a sub-agent's graph is the owner's code, and its prompt is theirs too
            settings = replace(settings, tools=(), subagents=replace(settings.subagents, agents={}))
        if "media" not in share:  # no budget counts what it costs
            settings = replace(settings, media=MediaConfig())
        if "hosts" not in share:
            settings = replace(settings, web=replace(settings.web, allow_hosts=()))
        if "packages" not in share:
            settings = replace(settings, sandbox=replace(settings.sandbox, install_packages="never"))
        servers = config.mcp_servers if "mcp" in share else {}
        return dataclasses.replace(config, settings=settings, mcp_servers=servers, mcp_problems=())

    @property
    def project(self) -> Project:
        shared = self.config.settings.channels.project
        return self._find(shared) if shared else NO_PROJECT

    def skill_catalogue(self) -> Catalogue:
        skills, shared = super().skill_catalogue().skills, "skills" in self.config.settings.channels.share
        return Catalogue({name: s for name, s in skills.items() if shared or s.origin == "built-in"}, ())
