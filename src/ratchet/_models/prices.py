"""Prices, from the offline table of `genai-prices`."""

import genai_prices

from ratchet._models.interface import Usage


def price(vendor: str, model: str, usage: Usage | None) -> float | None:
    """The dollars for one request, or None where unknown. Never price a sum: rates have tiers."""
    if usage is None:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.prompt,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(tokens, model, provider_id=vendor).total_price)
    except LookupError:
        return None
