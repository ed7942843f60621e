"""The window, the cap, the limit and the meter.

Mirrors core/src/session/context_window.rs and protocol/src/{openai_models,protocol}.rs.
"""

from math import floor

from simlib.model.settings import Limits, Model, Settings
from simlib.model.vocabulary import UNSET, Route, Scope

CLAMP_PERCENT = 90
METER_BASELINE_TOKENS = 12_000


def context_window(model: Model, settings: Settings) -> int:
    """A configured window wins, but never beyond the model's maximum."""
    if settings.model_context_window != UNSET:
        return min(settings.model_context_window, model.max_context_window)
    if model.context_window != UNSET:
        return model.context_window
    return model.max_context_window


def usable_window(model: Model, settings: Settings) -> int:
    """The cap. Reaching it compacts, whatever the limit and the scope."""
    return context_window(model, settings) * model.effective_context_window_percent // 100


def clamp(window: int) -> int:
    """90% of the window itself, not of its usable part."""
    return window * CLAMP_PERCENT // 100


def auto_compact_limit(model: Model, settings: Settings) -> int:
    """The limit in force. Only a limit configured for `body_after_prefix` escapes the clamp."""
    ceiling = clamp(context_window(model, settings))
    configured = settings.model_auto_compact_token_limit
    if configured == UNSET:
        return min(model.auto_compact_token_limit, ceiling)
    if settings.model_auto_compact_token_limit_scope is Scope.BODY_AFTER_PREFIX:
        return configured
    return min(configured, ceiling)


def fallback_buffer(model: Model, settings: Settings) -> int:
    """Room past the limit in which a model in token-budget mode can save its notes."""
    if settings.route is Route.TOKEN_BUDGET and model.budget.fallback_bytes > 0:
        return model.budget.fallback_buffer_tokens
    return 0


def limits_for(model: Model, settings: Settings) -> Limits:
    return Limits(
        window=context_window(model, settings),
        usable=usable_window(model, settings),
        auto_compact_limit=auto_compact_limit(model, settings),
        buffer=fallback_buffer(model, settings),
        scope=settings.model_auto_compact_token_limit_scope,
    )


def percent_left(reported_tokens: int, usable: int) -> int:
    """The "% context left" meter. It sees only the server's last total, less a fixed 12,000."""
    room = usable - METER_BASELINE_TOKENS
    if room <= 0:
        return 0
    used = max(0, reported_tokens - METER_BASELINE_TOKENS)
    return floor(max(0, room - used) / room * 100.0 + 0.5)
