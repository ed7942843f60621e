"""The prompt cache and the price of a request. These are the server's rules, so they are assumed.

docs/assumptions.md gives their sources.
"""

from simlib.model.settings import Rates

MIN_CACHED_TOKENS = 1_024
CACHE_BLOCK_TOKENS = 128


def cached_tokens(shared_prefix_tokens: int, idle_seconds: float, lifetime_seconds: float) -> int:
    """The start that a request shares with the one before is cached, in whole blocks."""
    if idle_seconds > lifetime_seconds or shared_prefix_tokens < MIN_CACHED_TOKENS:
        return 0
    return shared_prefix_tokens - shared_prefix_tokens % CACHE_BLOCK_TOKENS


def request_cost(rates: Rates, input_tokens: int, cached: int, output_tokens: int) -> float:
    """Dollars. Past the long-context line the surcharge falls on the whole request."""
    for_input = (input_tokens - cached) * rates.fresh_input + cached * rates.cached_input
    for_output = output_tokens * rates.output
    if input_tokens > rates.long_context_tokens:
        for_input *= rates.long_input_factor
        for_output *= rates.long_output_factor
    return (for_input + for_output) * 1e-6
