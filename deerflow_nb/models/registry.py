"""One model object per configuration, so connections and what was learnt about an endpoint last."""

import os

import msgspec

from deerflow_nb.config.models import is_embedded
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.loading import without_collecting
from deerflow_nb.models.protocol import ChatModel

_ROUTE_VARIABLES = ("_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")
_opened: dict[bytes, ChatModel] = {}


@without_collecting()
def open_model(config: ModelConfig, thinking: bool) -> ChatModel:
    """Slow the first time: call it off the event loop. It makes no request and downloads nothing."""
    # A connection reads these once, and the user may set them after a first failure.
    route = {name: value for name, value in os.environ.items() if name.upper().endswith(_ROUTE_VARIABLES)}
    key = msgspec.json.encode((config, thinking, route))
    if key not in _opened:
        if is_embedded(config):
            from deerflow_nb.models.embedded import EmbeddedModel

            _opened[key] = EmbeddedModel(config, thinking)
        else:
            from deerflow_nb.models.chat import LangChainModel

            _opened[key] = LangChainModel(config, thinking)
    return _opened[key]
