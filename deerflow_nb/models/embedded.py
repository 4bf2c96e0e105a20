"""The embedded model, reached like any other endpoint once its process is up."""

from collections.abc import Callable

from msgspec.structs import replace

from deerflow_nb.config.settings import ModelConfig, Pricing
from deerflow_nb.models.chat import LangChainModel
from deerflow_nb.models.local import catalog, process

# Reading a long prompt on a CPU is silent for minutes.
SILENCE_SECONDS = 1800


class EmbeddedModel(LangChainModel):
    direct = True

    def __init__(self, config: ModelConfig, thinking: bool) -> None:
        self._local = catalog.choose(config.model.partition(":")[2] or None)
        config = replace(
            config,
            model=self._local.repo,
            supports_tools=False,
            supports_vision=False,
            context_window=config.context_window or self._local.context_window,
            pricing=Pricing(0, 0),
            stream_chunk_timeout=max(config.stream_chunk_timeout, SILENCE_SECONDS),
            options={"temperature": 0, "max_tokens": 600} | config.options,
        )
        super().__init__(config, thinking)

    async def connect(self, on_progress: Callable[[str, float | None], None]) -> None:
        endpoint = await process.endpoint(self._local, on_progress)
        if (endpoint.base_url, endpoint.api_key) != (self._config.base_url, self._config.api_key):
            reached = {"model": endpoint.model, "base_url": endpoint.base_url, "api_key": endpoint.api_key}
            self._config = replace(self._config, **reached)
            self.context_window = min(self.context_window, endpoint.context_window)
            self._chat = self._build()
