"""What a reply cost, and how much a model can read, from the settings or the price library."""

from contextlib import suppress
from typing import TYPE_CHECKING

from deerflow_nb.config.models import is_embedded
from deerflow_nb.config.settings import ModelConfig
from deerflow_nb.events import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation


def cost_of(model: ModelConfig, usage: Usage) -> float | None:
    if price := model.pricing:
        cached_price = price.input if price.cached_input is None else price.cached_input
        fresh = usage.input_tokens - usage.cached_tokens
        return (
            fresh * price.input + usage.cached_tokens * cached_price + usage.output_tokens * price.output
        ) / 1e6
    if is_embedded(model):
        return 0.0
    return float(listed.total_price) if (listed := _listed(model, usage)) else None


def listed_window(model: ModelConfig) -> int | None:
    return listed.model.context_window if (listed := _listed(model, Usage(1, 1))) else None


def _listed(model: ModelConfig, usage: Usage) -> "PriceCalculation | None":
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
    )
    # A gateway that the library does not know is taken to charge the maker's list price.
    for url in dict.fromkeys((model.base_url, None)):
        with suppress(LookupError, ValueError):
            return genai_prices.calc_price(counts, model.model, provider_api_url=url)
    return None
