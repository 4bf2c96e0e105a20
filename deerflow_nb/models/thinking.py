"""A model's options with thinking switched on or off."""

from functools import reduce
from typing import Any

from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.models.quirks import THINKING_OFF


def options_for(model: ModelConfig, thinking: bool) -> dict[str, Any]:
    switched_on = model.when_thinking_enabled or {}
    if thinking and model.supports_thinking:
        options = model.options | switched_on
    elif model.when_thinking_disabled is not None:
        options = model.options | model.when_thinking_disabled
    else:
        options = dict(model.options)
        for path, off in THINKING_OFF:
            if reduce(lambda inner, key: inner.get(key) or {}, path, switched_on):
                options = _with(options, path, off)
    if model.supports_reasoning_effort is False:
        options.pop("reasoning_effort", None)
    return options


def _with(options: dict[str, Any], path: tuple[str, ...], value: object) -> dict[str, Any]:
    key, rest = path[0], path[1:]
    return options | {key: _with(options.get(key) or {}, rest, value) if rest else value}
