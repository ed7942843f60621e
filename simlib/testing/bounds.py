"""Codex's thresholds, worked out from a scenario as it is written.

This is a second statement of the arithmetic, with its own constants. It shares nothing with
`simlib.rules`, so a mistake there cannot hide by also being made here.
"""

from math import ceil
from typing import NamedTuple

from simlib.model.catalog import CatalogEntry, find_model
from simlib.model.config import TokenBudget
from simlib.model.scenario import Scenario


class Bounds(NamedTuple):
    """None where the model has no window and nothing is configured."""

    limit: int | None
    cap: int | None
    buffer: int


def tokens(size: int) -> int:
    return ceil(size / 4)


def marker(size: int, kept_tokens: int) -> int:
    """The bytes of the note that stands where the middle of a text was."""
    return len(f"…{tokens(size) - kept_tokens} tokens truncated…".encode())


def shortened(size: int, kept_tokens: int) -> int:
    """The bytes that are left of a text after a cut."""
    return size if tokens(size) <= kept_tokens else 4 * kept_tokens + marker(size, kept_tokens)


def least(*numbers: int | None) -> int | None:
    return min((number for number in numbers if number is not None), default=None)


def entry_for(scenario: Scenario, model: str | None) -> CatalogEntry:
    return find_model(scenario.models, model or scenario.first_model)


def route_of(scenario: Scenario) -> str:
    own = entry_for(scenario, None).token_budget
    if scenario.config.features.budget.enabled or (own and own.enabled):
        return "token_budget"
    return "remote" if scenario.provider.remote_compaction else "local"


def counts_body_only(scenario: Scenario) -> bool:
    return scenario.config.model_auto_compact_token_limit_scope == "body_after_prefix"


def bounds_of(scenario: Scenario, model: str | None) -> Bounds:
    config, entry = scenario.config, entry_for(scenario, model)
    window = entry.context_window or entry.max_context_window
    if config.model_context_window is not None:
        window = least(config.model_context_window, entry.max_context_window)
    clamp = window and window * 9 // 10
    cap = window and window * entry.effective_context_window_percent // 100
    limit = config.model_auto_compact_token_limit
    if limit is None:
        limit = least(entry.auto_compact_token_limit, clamp)
    elif not counts_body_only(scenario):
        limit = least(limit, clamp)
    return Bounds(limit, cap, buffer_of(scenario, entry))


def buffer_of(scenario: Scenario, entry: CatalogEntry) -> int:
    if route_of(scenario) != "token_budget":
        return 0
    given, own = scenario.config.features.budget, entry.token_budget
    if given != TokenBudget(enabled=given.enabled):
        has_prompt = bool((given.auto_compact_fallback_prompt or "").strip())
        return has_prompt * (given.auto_compact_fallback_buffer_tokens or 0)
    if own and own.auto_compact_fallback_prompt_bytes:
        return own.auto_compact_fallback_buffer_tokens
    return 0
