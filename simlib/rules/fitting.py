"""How messages are fitted into a retention budget, and what becomes of the one at its edge.

Mirrors core/src/compact_remote_v2.rs and compact_remote_v2_media.rs.
"""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.model.vocabulary import Kind
from simlib.rules.estimates import BYTES_PER_TOKEN, resized, tokens_in, with_images
from simlib.rules.truncation import cut, marker_bytes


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


def text_parts(message: Item) -> tuple[int, int, int]:
    """The sizes of its parts. Only a message that the local route cut has more than one."""
    if message.head_bytes == 0:
        return message.bytes, 0, 0
    tail = message.bytes - message.head_bytes - message.marker_bytes
    return message.head_bytes, message.marker_bytes, tail


def retention_cost(message: Item, count_images: bool) -> int:
    """Unlike the estimate, this rounds each part up by itself."""
    head, marker, tail = text_parts(message)
    cost = tokens_in(head) + tokens_in(marker) + tokens_in(tail)
    if count_images and message.images > 0:
        cost += message.images * tokens_in(message.extra_bytes // message.images)
    return max(1, cost)


def fit(message: Item, left: int, count_images: bool) -> Item:
    """Shorten a message. Its text comes first; then as many images as there is room for."""
    if message.kind is Kind.DEVELOPER:
        return fit_with_marker(message, left)
    if message.head_bytes > 0:
        return fit_parts(message, left)
    if not count_images or message.images == 0:
        return cut(message, left)
    bytes_each = message.extra_bytes // message.images
    room = max(0, left - tokens_in(message.bytes))
    return with_images(cut(message, left), room // tokens_in(bytes_each), bytes_each)


def fit_parts(message: Item, left: int) -> Item:
    """Keep parts from the front, cut the one that overflows and drop the rest."""
    head, marker, tail = text_parts(message)
    kept_head = part_within(head, left)
    kept_marker = part_within(marker, left - tokens_in(head))
    kept_tail = part_within(tail, left - tokens_in(head) - tokens_in(marker))
    shorter = resized(message, kept_head + kept_marker + kept_tail)
    return shorter._replace(head_bytes=kept_head, marker_bytes=kept_marker)


def part_within(size: int, left: int) -> int:
    if left <= 0:
        return 0
    if tokens_in(size) <= left:
        return size
    return left * BYTES_PER_TOKEN + marker_bytes(size, left)


def fit_with_marker(message: Item, left: int) -> Item:
    """A developer message must pay for its own marker, so the cut text is cut once more."""
    shorter = cut(message, left)
    excess = shorter.estimate - left
    second_budget = left - excess - 1
    return cut(shorter, second_budget) if second_budget > 0 else shorter
