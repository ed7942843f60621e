"""Models and their prices, and how a name finds them."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from simlib.model.fields import Bytes, Dollars, Name, Record, Tokens, Window


class TruncationPolicy(Record, frozen=True):
    mode: Literal["tokens", "bytes"]
    limit: Tokens


class CatalogBudget(Record, frozen=True):
    """A model's own token-budget notices, with the size of each text."""

    enabled: bool = False
    reminder_threshold_tokens: Tokens | None = None
    reminder_message_template_bytes: Bytes | None = None
    guidance_message_bytes: Bytes = 0
    auto_compact_fallback_prompt_bytes: Bytes = 0
    auto_compact_fallback_buffer_tokens: Tokens = 0


class CatalogEntry(Record, frozen=True):
    """What Codex knows about one model."""

    slug: Name
    context_window: Window | None
    max_context_window: Window | None = None
    effective_context_window_percent: Annotated[int, Meta(ge=1, le=100)] = 95
    auto_compact_token_limit: Tokens | None = None
    comp_hash: str | None = None
    truncation_policy: TruncationPolicy = TruncationPolicy("tokens", 10_000)
    use_responses_lite: bool = False
    supports_image_detail_original: bool = False
    instructions_bytes: Bytes = 18_000
    estimated_instructions_bytes: Bytes | None = None
    token_budget: CatalogBudget | None = None


class Price(Record, frozen=True):
    """Dollars per million tokens. Above `long_context_tokens`, the whole request costs more."""

    input: Dollars
    cached_input: Dollars
    output: Dollars
    cache_write: Dollars | None = None
    long_context_tokens: Tokens | None = None
    long_input_factor: Dollars = 2.0
    long_output_factor: Dollars = 1.5


UNKNOWN_MODEL = CatalogEntry(
    slug="unknown",
    context_window=272_000,
    max_context_window=272_000,
    truncation_policy=TruncationPolicy("bytes", 10_000),
    instructions_bytes=17_119,
    estimated_instructions_bytes=20_903,
)
"""What Codex assumes of a model that is not in its catalog."""


def find_model(catalog: Sequence[CatalogEntry], name: str) -> CatalogEntry:
    """The entry with the longest slug that begins `name`, tried again without a `namespace/`."""
    for candidate in spellings(name):
        if matches := [entry for entry in catalog if candidate.startswith(entry.slug)]:
            return max(matches, key=lambda entry: len(entry.slug))
    return UNKNOWN_MODEL


def find_price(prices: Mapping[str, Price], name: str) -> Price | None:
    """Whole names only: `gpt-5.4-mini` does not cost what `gpt-5.4` does."""
    return next((prices[candidate] for candidate in spellings(name) if candidate in prices), None)


def spellings(name: str) -> list[str]:
    return [name, name.partition("/")[2]] if name.count("/") == 1 else [name]
