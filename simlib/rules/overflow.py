"""What Codex does when a request is too long for the server.

Mirrors core/src/compact.rs, compact_remote_history.rs and context_manager/history.rs.
"""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.model.vocabulary import Kind
from simlib.rules.estimates import resized

STUB_BYTES = 61


def drop_order(history: Sequence[Item]) -> list[Item]:
    """The order in which local retries shed items: oldest first, each call with its output."""
    outputs = [item for item in history if item.kind is Kind.OUTPUT]
    order = []
    taken = 0
    for item in history:
        if item.kind is not Kind.OUTPUT:
            order.append(item)
        if item.call_id > 0:
            while taken < len(outputs) and outputs[taken].call_id <= item.call_id:
                order.append(outputs[taken])
                taken += 1
    return order


def stub(output: Item) -> Item:
    return resized(output, STUB_BYTES)


def outputs_to_stub(history: Sequence[Item], excess_tokens: int) -> int:
    """How many of the newest outputs the remote route blanks. Any other item stops it."""
    count = 0
    for item in history[::-1]:
        if excess_tokens <= 0 or item.kind is not Kind.OUTPUT:
            break
        excess_tokens -= item.estimate - stub(item).estimate
        count += 1
    return count


def reported_after_overflow(usable: int, cumulative_tokens: int) -> int:
    """Meant to mark the context as full. In a long thread it gives 0, so nothing compacts."""
    return max(0, usable - cumulative_tokens)
