"""Which model a name, a role or the environment means."""

from msgspec.structs import replace

from deerflow_nb.config.load import Config
from deerflow_nb.config.settings import EMBEDDED, OPENAI_COMPATIBLE, ModelConfig
from deerflow_nb.config.trust import variable_in
from deerflow_nb.errors import ConfigError, NoModelError


def default_name(config: Config) -> str | None:
    models = config.settings.models
    named = config.environment.get("DEERFLOW_MODEL") or config.settings.roles.get("lead")
    return named or (models[0].name if models else None)


def is_embedded(model: ModelConfig) -> bool:
    return not model.base_url and model.model.partition(":")[0] == EMBEDDED


def resolve(config: Config, name: str | None = None) -> ModelConfig:
    """A model with its endpoint and key filled in, or an error that says what is missing."""
    if not (name := name or default_name(config)):
        raise NoModelError(
            "No model is set up. Set DEERFLOW_MODEL with OPENAI_API_KEY (and OPENAI_BASE_URL for another "
            "provider), or DEERFLOW_MODEL=local for the embedded model."
        )
    listed = config.settings.models
    model = next((model for model in listed if model.name == name), None)
    if model is None:
        model = ModelConfig(name=name, model=name)
        from_environment = name == config.environment.get("DEERFLOW_MODEL")
        has_endpoint = config.environment.keys() & {"OPENAI_BASE_URL", "OPENAI_API_KEY"}
        if listed and not is_embedded(model) and not (from_environment and has_endpoint):
            names = ", ".join(model.name for model in listed)
            raise ConfigError(f"Unknown model `{name}`. Use one of: {names}, {EMBEDDED}.")
    for value in (model.model, model.base_url, model.api_key, *model.options.values()):
        if variable := variable_in(value):
            raise ConfigError(
                f"Model `{name}` needs {variable}, which is not set. Set it, or add it to .env."
            )
    if is_embedded(model) or model.use != OPENAI_COMPATIBLE:
        return model
    return _with_environment(model, config)


def _with_environment(model: ModelConfig, config: Config) -> ModelConfig:
    usual_url = config.environment.get("OPENAI_BASE_URL")
    url, key = model.base_url or usual_url, model.api_key
    # OPENAI_API_KEY goes only to the endpoint it was set for.
    if not key and (url or "").rstrip("/") == (usual_url or "").rstrip("/"):
        key = config.environment.get("OPENAI_API_KEY")
    if not key and not url:
        raise ConfigError(
            f"There is no API key for `{model.name}`. Set OPENAI_API_KEY, in the environment or in .env."
        )
    if key and not (key.strip().isascii() and key.strip().isprintable()):
        raise ConfigError(
            f"The API key for `{model.name}` has an invisible or odd character in it. Copy it again."
        )
    if url and not url.strip().startswith(("http://", "https://")):
        raise ConfigError(f"The base URL of `{model.name}` must start with http:// or https://.")
    return replace(model, base_url=url and url.strip(), api_key=key and key.strip())
