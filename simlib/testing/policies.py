"""Policies that Codex does not have, to try in the simulator and to copy from."""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.model.settings import Gauge, Limits, Settings
from simlib.model.vocabulary import Kind
from simlib.rules.estimates import resized
from simlib.rules.retention import Retain, retain
from simlib.rules.triggers import Trigger, limit_reached

MASK_BYTES = len("[old output removed]")


def compact_at(percent: int) -> Trigger:
    """Compact at this share of the window, or sooner if Codex would."""

    def trigger(gauge: Gauge, limits: Limits) -> bool:
        return gauge.active_tokens * 100 >= limits.window * percent or limit_reached(gauge, limits)

    return trigger


def keep_recent_tail(tokens: int = 20_000) -> Retain:
    """Keep what Codex keeps, and also the newest items of any kind that fit in `tokens`."""

    def with_tail(history: Sequence[Item], settings: Settings) -> list[Item]:
        start, left = len(history), tokens
        while start > 0 and history[start - 1].estimate <= left:
            start -= 1
            left -= history[start].estimate
        calls = {item.call_id for item in history[start:] if item.kind is Kind.CALL}
        # The tail may begin between a call and its output, and a server refuses such an output.
        tail = [x for x in history[start:] if x.kind is not Kind.OUTPUT or x.call_id in calls]
        return retain(history[:start], settings) + tail

    return with_tail


def mask_old_output(recent: int = 3) -> Retain:
    """Keep what Codex keeps, and also every call, with all but the `recent` outputs masked."""

    def with_calls(history: Sequence[Item], settings: Settings) -> list[Item]:
        kept = {item.id: item for item in retain(history, settings)}
        kept |= {item.id: item for item in history if item.kind is Kind.CALL}
        outputs = [item for item in history if item.kind is Kind.OUTPUT]
        for age, output in enumerate(reversed(outputs)):
            whole = age < recent or output.bytes <= MASK_BYTES
            kept[output.id] = output if whole else resized(output, MASK_BYTES)
        return [kept[item.id] for item in history if item.id in kept]

    return with_calls
