"""What the rules read: a scenario's settings and models, lowered to plain numbers.

A number that was not given is `UNSET`.
"""

from typing import NamedTuple

from simlib.model.vocabulary import Hook, Route, Scope


class Settings(NamedTuple):
    """The user's choices, under Codex's own key names."""

    model_context_window: int
    model_auto_compact_token_limit: int
    model_auto_compact_token_limit_scope: Scope
    model_post_turn_compact_threshold_percent: int
    tool_output_token_limit: int
    stream_max_retries: int
    compact_prompt_bytes: int
    route: Route
    pre_compact: Hook
    post_compact: Hook
    retain_client_developer_messages: bool
    compaction_image_budget: bool
    instant_interrupt: bool


class Budget(NamedTuple):
    """The notices of token-budget mode. A text of 0 bytes is never sent."""

    reminder_threshold_tokens: int
    reminder_bytes: int  # Without its placeholders.
    reminder_placeholders: int
    guidance_bytes: int
    fallback_bytes: int
    fallback_buffer_tokens: int


class Rates(NamedTuple):
    """Dollars per million tokens; NaN for a model without a price."""

    fresh_input: float  # The cache-write price where there is one.
    cached_input: float
    output: float
    long_context_tokens: int
    long_input_factor: float
    long_output_factor: float


class Model(NamedTuple):
    """One model of a session."""

    number: int  # Its place among the session's models; the first is 0.
    slug_bytes: int
    context_window: int
    max_context_window: int
    effective_context_window_percent: int
    auto_compact_token_limit: int
    comp_hash: int  # Equal numbers stand for equal hashes.
    truncation_limit: int
    instructions_bytes: int
    estimated_instructions_bytes: int
    server_window: int
    truncates_by_bytes: bool
    use_responses_lite: bool
    supports_image_detail_original: bool
    budget: Budget
    rates: Rates


class Limits(NamedTuple):
    """The thresholds in force for one model under the settings."""

    window: int
    usable: int  # The cap: 95% of the window for every bundled model.
    auto_compact_limit: int  # For the scope in force.
    buffer: int  # How far token-budget mode may run past the limit.
    scope: Scope


class Gauge(NamedTuple):
    """Codex's count of the context at one moment."""

    active_tokens: int  # Compared with the cap. It is the sum of the last three.
    counted_tokens: int  # Compared with the limit: all of them, or those after the baseline.
    reported_tokens: int  # The server's latest total, which is all that the meter shows.
    pending_tokens: int  # The estimate of what was added since.
    earlier_reasoning_tokens: int  # The estimate of reasoning that the server left out.
