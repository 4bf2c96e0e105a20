"""The client's methods for choosing a model and for approving a folder's settings."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from deerflow_nb import background
from deerflow_nb.config import trust
from deerflow_nb.config.load import KEY, URL, Config, load_config
from deerflow_nb.config.models import default_name, is_embedded, resolve
from deerflow_nb.config.paths import config_home
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.config.server import ServerConfig
from deerflow_nb.config.settings import OPENAI_COMPATIBLE, ModelConfig, Settings
from deerflow_nb.door.base import ClientPart
from deerflow_nb.door.shapes import Setup, Trial, Unapproved
from deerflow_nb.errors import ConfigError, DeerFlowError, ModelError, UsageError

MODEL, OPENAI_URL = "DEERFLOW_MODEL", "https://api.openai.com/v1"
MAX_VALUE_CHARS = 4000


class SetupMethods(ClientPart):
    @property
    def server_settings(self) -> ServerConfig:
        return self._own_config().settings.server

    def _own_config(self) -> Config:
        # At the top of the disk, since settings are also looked for in every folder above.
        return load_config(Path(config_home().anchor), self._client._config_path)

    def get_setup(self) -> Setup:
        """What is set up, and what waits for the user. A key is never part of it."""
        config, limits, problem = self.config, self.server_settings, ""
        try:
            model = resolve(config)
            url, has_key = model.base_url, bool(model.api_key)
        except ConfigError as error:
            url, has_key, problem = config.environment.get(URL), KEY in config.environment, str(error)
        waiting = None
        if request := config.unapproved:
            folder = str(request.folder)
            waiting = Unapproved(folder=folder, lines=list(request.lines), digest=request.digest)
        return {
            "default": default_name(config),
            "base_url": Secrets.of(config).hide(re.sub(r"//[^/]*@", "//", url or "")),
            "has_key": has_key,
            "problem": Secrets.of(config).hide(problem),
            "unapproved": waiting,
            "max_upload_bytes": limits.max_upload_mb * 1_000_000,
            "mcp_commands": list(limits.mcp_commands),
        }

    def test_model(self, model: str, base_url: str | None = None, api_key: str | None = None) -> Trial:
        """Ask for one word, and save nothing. With no `api_key`, a stored key is used only at its own address."""
        from deerflow_nb.door.checkup import try_model

        values = self._model_values(model, base_url, api_key)
        own = self._own_config().environment
        trial = Config(
            Settings(), environment={name: own[name] for name in (URL, KEY) if name in own} | values
        )
        try:
            ok, message = True, background.wait_for(try_model(trial))
        except DeerFlowError as error:
            ok, message = False, str(error)
        return {"ok": ok, "message": Secrets.of(trial).hide(message)}

    def set_up_model(self, model: str, base_url: str | None = None, api_key: str | None = None) -> Setup:
        """Test it, then save it as the default, readable only by its owner."""
        values = self._model_values(model, base_url, api_key)
        if URL in values:
            own, here = self._own_config(), self.config
            for config in (own, here):
                _require_keys_stay(config, values[URL])
            keeps_key = here.environment.get(KEY) not in (None, own.environment.get(KEY))
            if keeps_key and _usual_url(here) == _usual_url(own) != values[URL]:
                raise ConfigError(f"This folder's .env has a key but no {URL}. Add that there first.")
        if not (trial := self.test_model(model, base_url, api_key))["ok"]:
            raise ModelError(f"{trial['message']} Nothing was saved.")
        return self._save_model(values)

    def choose_model(self, name: str) -> Setup:
        """Make a listed model the default, or another of the same endpoint, or `local`."""
        config, values = self.config, {MODEL: _checked("model's name", name)}
        resolve(replace(config, environment={**config.environment, **values}))
        return self._save_model(values)

    def decide_settings(self, digest: str, approve: bool) -> Setup:
        """Approve or ignore the folder's settings that `get_setup` showed under this digest."""
        request = self.config.unapproved
        if not request or request.digest != digest:
            raise UsageError(
                "These settings no longer wait for approval, or have changed. Look at them again."
            )
        trust.decide(request, trust.APPROVED if approve else trust.IGNORED)
        return self.get_setup()

    def _model_values(self, model: str, base_url: str | None, api_key: str | None) -> dict[str, str]:
        """An address is saved only together with a key, even an empty one, so that no other key goes to it."""
        values = {MODEL: (name := _checked("model's name", model))}
        url = _checked("base URL", base_url).rstrip("/") if base_url else OPENAI_URL
        if not base_url and is_embedded(ModelConfig(name, name)):
            return values
        try:
            usable = (
                url.startswith(("http://", "https://")) and urlsplit(url).hostname and urlsplit(url).port != 0
            )
        except ValueError:
            usable = False
        if not usable:
            raise UsageError("A base URL looks like https://host/v1. Check it.")
        if not api_key and url == _usual_url(self._own_config()):
            return values
        return values | {URL: url, KEY: _checked("API key", api_key) if api_key else ""}

    def _save_model(self, values: dict[str, str]) -> Setup:
        from deerflow_nb.config.saving import save_variables

        save_variables(values)
        setup, environment = self.get_setup(), self.config.environment
        if others := [name for name, value in values.items() if environment.get(name, "") != value]:
            setup["problem"] = f"Saved, but {others[0]} in the environment or this folder's .env comes first."
        return setup


def _checked(what: str, value: str) -> str:
    value = value.strip()
    if not 0 < len(value) <= MAX_VALUE_CHARS or not value.isprintable() or value[0] == "$" or "\\" in value:
        raise UsageError(
            f"The {what} must be one line of plain text, of up to 4,000 characters. Type or copy it again."
        )
    return value


def _usual_url(config: Config) -> str:
    return (config.environment.get(URL) or OPENAI_URL).strip().rstrip("/")


def _require_keys_stay(config: Config, url: str) -> None:
    """Whatever has a key of its own and no address would take that key to the new address."""
    settings, usual = config.settings, (None, f"${KEY}", config.environment.get(KEY))
    users = {
        f"Model `{m.name}`": (m.base_url, m.api_key) for m in settings.models if m.use == OPENAI_COMPATIBLE
    }
    for kind in settings.media.kinds:
        endpoint = getattr(settings.media, kind)
        users[f"`media.{kind}`"] = (endpoint.base_url, endpoint.api_key)
    for name, (address, key) in users.items():
        if url != _usual_url(config) and not address and key not in usual:
            raise ConfigError(f"{name} has a key but no `base_url`. Give it one in deerflow.yaml first.")
