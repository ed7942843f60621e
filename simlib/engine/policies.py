"""What the engine demands of a retention policy."""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.rules.estimates import estimate


def check_retained(history: Sequence[Item], kept: Sequence[Item]) -> None:
    """A policy may choose, reorder and shorten. Whether it did so wisely is for `check` to say."""
    available = {item.id for item in history}
    for item in kept:
        if item.id not in available:
            raise ValueError("`retain` must return items of the history, each at most once")
        available.remove(item.id)
        if item.estimate != estimate(item.kind, item.bytes + item.extra_bytes):
            raise ValueError("`retain` must shorten items with simlib.rules.resized or cut")
