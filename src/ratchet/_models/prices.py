"""Prices, from the offline table of `genai-prices`."""

from dataclasses import replace

import genai_prices

from ratchet._models.interface import Usage


def price(vendor: str, model: str, usage: Usage | None) -> float | None:
    """The dollars for one request, or None where unknown. Never price a sum: rates have tiers."""
    if usage is None or vendor not in ("openai", "anthropic"):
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


def price_range(vendor: str, model: str, usage: Usage) -> tuple[float, float] | None:
    """The least and the most that a sum of requests cost, where cache writes were not counted.

    At least: nothing was written to the cache, and no prompt was long. At most: all fresh input
    was written, at the tier of one prompt as long as the sum.
    """
    one_token = (Usage(input=1), Usage(cache_read=1), Usage(output=1))
    counts = (usage.input, usage.cache_read, usage.output)
    most = price(vendor, model, replace(usage, input=0, cache_write=usage.input))
    if most is None:
        return None
    rates = (price(vendor, model, token) or 0 for token in one_token)
    least = sum(count * rate for count, rate in zip(counts, rates, strict=True))
    return least, max(least, most)
