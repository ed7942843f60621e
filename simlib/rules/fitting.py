"""How messages are fitted into a retention budget, and what becomes of the one at its edge.

Mirrors core/src/compact_remote_v2.rs and compact_remote_v2_media.rs.
"""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.model.vocabulary import Kind
from simlib.rules.estimates import tokens_in, with_images
from simlib.rules.parts import cost_of_parts, fit_parts
from simlib.rules.truncation import cut


def trim(messages: list[Item], budget: int, count_images: bool) -> None:
    """Spend the budget newest first, in place. The first message to be shortened ends the walk."""
    left = budget
    for position in range(len(messages) - 1, -1, -1):
        message = messages[position]
        cost = retention_cost(message, count_images)
        if cost <= left:
            left -= cost
        elif left == 0:
            del messages[: position + 1]
            return
        elif is_passed_over(message, left):
            del messages[position]
        else:
            messages[position] = fit(message, left, count_images)
            del messages[:position]
            return


def newest_within(messages: Sequence[Item], budget: int, count_images: bool) -> list[Item]:
    """What `trim` leaves of the messages."""
    kept = list(messages)
    trim(kept, budget, count_images)
    return kept


def is_passed_over(message: Item, left: int) -> bool:
    """An agent's message is never cut, and a developer's only if it then fits, marker and all."""
    if message.kind is Kind.DEVELOPER:
        return fit_with_marker(message, left).estimate > left
    return message.kind is Kind.AGENT


def retention_cost(message: Item, count_images: bool) -> int:
    """Unlike the estimate, this rounds each part up by itself."""
    cost = tokens_in(message.bytes) if message.seams == 0 else cost_of_parts(message)
    if count_images and message.images > 0:
        cost += message.images * tokens_in(message.extra_bytes // message.images)
    return max(1, cost)


def fit(message: Item, left: int, count_images: bool) -> Item:
    """Shorten a message. Its text comes first; then as many images as there is room for."""
    if message.kind is Kind.DEVELOPER:
        return fit_with_marker(message, left)
    if message.seams > 0:
        return fit_parts(message, left)
    if not count_images or message.images == 0:
        return cut(message, left)
    bytes_each = message.extra_bytes // message.images
    room = max(0, left - tokens_in(message.bytes))
    return with_images(cut(message, left), room // tokens_in(bytes_each), bytes_each)


def fit_with_marker(message: Item, left: int) -> Item:
    """A developer message must pay for its own marker, so the cut text is cut once more."""
    shorter = cut(message, left)
    excess = shorter.estimate - left
    second_budget = left - excess - 1
    return cut(shorter, second_budget) if second_budget > 0 else shorter
