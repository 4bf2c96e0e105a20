"""One model object per configuration, so connections and what was learnt about an endpoint last."""

import msgspec

from deerflow_nb.config.models import is_embedded
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.models.protocol import ChatModel

_opened: dict[bytes, ChatModel] = {}


def open_model(config: ModelConfig, thinking: bool) -> ChatModel:
    """Slow the first time: call it off the event loop. It makes no request and downloads nothing."""
    key = msgspec.json.encode((config, thinking))
    if key not in _opened:
        if is_embedded(config):
            from deerflow_nb.models.embedded import EmbeddedModel

            _opened[key] = EmbeddedModel(config, thinking)
        else:
            from deerflow_nb.models.chat import LangChainModel

            _opened[key] = LangChainModel(config, thinking)
    return _opened[key]
