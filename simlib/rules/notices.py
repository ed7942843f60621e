"""The messages that Codex writes by itself, and their sizes in bytes.

Mirrors core/src/session/{mod,token_budget}.rs.
"""

from simlib.model.settings import Budget, Gauge, Limits, Model
from simlib.model.vocabulary import UNSET
from simlib.rules.truncation import digits

SWITCH_WRAPPER_BYTES = 155
LITE_SWITCH_WRAPPER_BYTES = 134
LITE_RENAME_BYTES = 65
LITE_WITHDRAWAL_BYTES = 158
ABORT_NOTICE_BYTES = 226

PLACEHOLDER = "{n_remaining}"
DEFAULT_REMINDER_BYTES = 273
GUIDANCE_WRAPPER_BYTES = 53
GUIDANCE_REPLACEMENT_BYTES = 88
GUIDANCE_WITHDRAWAL_BYTES = 119
FIRST_WINDOW_IDS_BYTES = 178
LATER_WINDOW_IDS_BYTES = 243
NEW_CONTEXT_CALL_BYTES = 13
NEW_CONTEXT_OUTPUT_BYTES = 73
NEW_CONTEXT_REFUSAL_BYTES = 29  # Outside token-budget mode there is no such tool.


def wrapped_instructions_bytes(model: Model) -> int:
    """A switch leaves the old instructions where they are and adds the new ones."""
    return SWITCH_WRAPPER_BYTES + model.instructions_bytes if model.instructions_bytes > 0 else 0


def lite_switch_bytes(old: Model, new: Model) -> int:
    """Where history opens with instructions, a lite model is told only how its own differ."""
    if old.use_responses_lite and new.instructions_bytes == old.instructions_bytes:
        return LITE_RENAME_BYTES + new.slug_bytes
    if new.instructions_bytes == 0:
        return LITE_WITHDRAWAL_BYTES + new.slug_bytes
    return LITE_SWITCH_WRAPPER_BYTES + new.slug_bytes + new.instructions_bytes


def guidance_bytes(budget: Budget) -> int:
    return GUIDANCE_WRAPPER_BYTES + budget.guidance_bytes if budget.guidance_bytes > 0 else 0


def guidance_change_bytes(old: Budget, new: Budget) -> int:
    """A switch also gives the new model's guidance, and takes back the old one's."""
    if new.guidance_bytes == old.guidance_bytes:
        return 0
    if new.guidance_bytes == 0:
        return GUIDANCE_WITHDRAWAL_BYTES
    return guidance_bytes(new) + (GUIDANCE_REPLACEMENT_BYTES if old.guidance_bytes > 0 else 0)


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
