"""What the engine demands of a retention policy."""

from collections.abc import Callable, Sequence

from simlib.model.item import Item
from simlib.model.settings import Settings
from simlib.rules.estimates import estimate
from simlib.rules.placement import is_rebuilt
from simlib.rules.retention import Retain


def checked(policy: Retain) -> Callable[[Sequence[Item], Settings], list[Item]]:
    """A policy may choose, reorder and shorten. Whether it did so wisely is for `check` to say."""

    def retain(history: Sequence[Item], settings: Settings) -> list[Item]:
        kept = list(policy(list(history), settings))
        available = set([item.id for item in history])  # noqa: C403 (numba lacks the other form)
        for item in kept:
            if item.id not in available:
                raise ValueError("`retain` must return items of the history, each at most once")
            available.remove(item.id)
            if item.estimate != estimate(item.kind, item.bytes + item.extra_bytes):
                raise ValueError("`retain` must shorten items with simlib.rules.resized or cut")
        return [item for item in kept if not is_rebuilt(item.kind)]

    return retain
