"""When a compaction falls due.

Mirrors core/src/session/{turn,context_window}.rs.
"""

from collections.abc import Callable

from simlib.model.settings import Gauge, Limits, Model, Settings
from simlib.model.vocabulary import UNSET, Kind, Scope

Trigger = Callable[[Gauge, Limits], bool]
"""Is the context full? Asked before a turn and after each response. Codex's is `limit_reached`."""


def read_gauge(
    reported: int, pending: int, earlier_reasoning: int, baseline: int, scope: Scope
) -> Gauge:
    """Codex's count: the server's last total, plus estimates of what that total leaves out."""
    active = reported + pending + earlier_reasoning
    if scope is Scope.TOTAL:
        counted = active
    elif baseline == UNSET:
        counted = 0
    else:
        counted = active - baseline
    return Gauge(active, counted, reported, pending, earlier_reasoning)


def starts_turn(kind: Kind) -> bool:
    """Reasoning before the latest such item is "earlier" reasoning. A hook's prompt is not one."""
    return kind is Kind.USER or kind is Kind.SUMMARY or kind is Kind.AGENT


def limit_reached(gauge: Gauge, limits: Limits) -> bool:
    """Two independent bounds, and either is enough."""
    at_limit = gauge.counted_tokens >= limits.auto_compact_limit + limits.buffer
    at_cap = gauge.active_tokens >= limits.usable
    return at_limit or at_cap


def post_turn_due(reached: bool, gauge: Gauge, limits: Limits, settings: Settings) -> bool:
    """Off by default: a final answer that crosses the limit then waits for the next turn."""
    percent = settings.model_post_turn_compact_threshold_percent
    return percent > 0 and (reached or gauge.active_tokens * 100 >= limits.usable * percent)


def hash_changed(old: Model, new: Model) -> bool:
    """The new model cannot read the old one's history, however short that is."""
    return old.comp_hash != UNSET and new.comp_hash != UNSET and old.comp_hash != new.comp_hash


def downshift_due(active_tokens: int, old: Limits, new: Limits) -> bool:
    """A switch to a smaller window that is already full. This one comparison is strict."""
    over_limit = new.scope is Scope.TOTAL and active_tokens > new.auto_compact_limit
    return old.usable > new.usable and (over_limit or active_tokens >= new.usable)
