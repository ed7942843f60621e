"""The messages that Codex writes by itself, and their sizes in bytes.

Mirrors core/src/session/{mod,token_budget}.rs.
"""

from simlib.model.settings import Budget, Gauge, Limits, Model
from simlib.model.vocabulary import UNSET
from simlib.rules.truncation import digits

SWITCH_WRAPPER_BYTES = 155
LITE_SWITCH_WRAPPER_BYTES = 134
LITE_RENAME_BYTES = 65
ABORT_NOTICE_BYTES = 226

PLACEHOLDER = "{n_remaining}"
DEFAULT_REMINDER_BYTES = 273
GUIDANCE_WRAPPER_BYTES = 53
FIRST_WINDOW_IDS_BYTES = 178
LATER_WINDOW_IDS_BYTES = 243
NEW_CONTEXT_CALL_BYTES = 13
NEW_CONTEXT_OUTPUT_BYTES = 73


def switch_notice_bytes(old: Model, new: Model, history_has_prefix: bool) -> int:
    """A switch leaves the old instructions where they are and adds the new ones."""
    if not (new.use_responses_lite and history_has_prefix):
        return SWITCH_WRAPPER_BYTES + new.instructions_bytes
    if new.instructions_bytes == old.instructions_bytes:
        return LITE_RENAME_BYTES + new.slug_bytes
    return LITE_SWITCH_WRAPPER_BYTES + new.slug_bytes + new.instructions_bytes


def guidance_bytes(budget: Budget) -> int:
    return GUIDANCE_WRAPPER_BYTES + budget.guidance_bytes if budget.guidance_bytes > 0 else 0


def window_ids_bytes(window_number: int) -> int:
    return FIRST_WINDOW_IDS_BYTES if window_number == 0 else LATER_WINDOW_IDS_BYTES


def tokens_remaining(gauge: Gauge, limits: Limits) -> int:
    """The room under the nearer bound. The fallback buffer is not part of it."""
    under_limit = limits.auto_compact_limit - gauge.counted_tokens
    under_cap = limits.usable - gauge.active_tokens
    return max(0, min(under_limit, under_cap))


def reminder_due(remaining: int, budget: Budget) -> bool:
    threshold = budget.reminder_threshold_tokens
    return threshold != UNSET and remaining <= threshold


def reminder_bytes(remaining: int, budget: Budget) -> int:
    return budget.reminder_bytes + budget.reminder_placeholders * digits(remaining)


def fallback_due(remaining: int, budget: Budget, reached: bool, resetting: bool) -> bool:
    """The last call to save notes: past the limit, but still inside the buffer."""
    return budget.fallback_bytes > 0 and remaining == 0 and not reached and not resetting
