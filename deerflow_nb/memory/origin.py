"""Which endpoint may read a queued exchange: only the one that its own run had."""

from pathlib import Path

from msgspec import Struct

from deerflow_nb.config.load import load_config
from deerflow_nb.config.models import resolve
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.errors import ConfigError
from deerflow_nb.memory.folder import digest


class Origin(Struct, frozen=True):
    folder: str
    model: str
    endpoint: str  # a digest: the same name can mean another server in a kernel with other variables
    config_path: str | None = None

    @classmethod
    def of(cls, folder: Path, model: ModelConfig, config_path: Path | None = None) -> "Origin":
        """`model` is resolved, as by `config.models.resolve`."""
        return cls(str(folder), model.name, _endpoint(model), str(config_path) if config_path else None)

    def reach(self) -> ModelConfig | None:
        """The model, if this process has the same endpoint for it and the folder still allows memory."""
        try:
            config = load_config(Path(self.folder), self.config_path)
            config.require_approval()
            model = resolve(config, self.model)
        except (ConfigError, OSError):
            return None
        return model if _endpoint(model) == self.endpoint and config.settings.memory.enabled else None


def _endpoint(model: ModelConfig) -> str:
    addresses = sorted(f"{key}={value}" for key, value in model.options.items() if "://" in str(value))
    return digest(repr((model.use, (model.base_url or "").rstrip("/"), model.model, addresses)))
