"""The history around each compaction of a trace."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from simlib.model.records import Entry, Fate
from simlib.model.trace import Trace


def fates_at(trace: Trace, index: int) -> tuple[Fate, ...]:
    """What the compaction at `index` did to each item of the history before it."""
    window, key = trace.compactions[index].window, attrgetter("window")
    start = bisect_left(trace.fates, window, key=key)
    return trace.fates[start : bisect_right(trace.fates, window, start, key=key)]


def history_before(trace: Trace, index: int) -> list[Entry]:
    """The history that the compaction at `index` replaced."""
    opening = trace.checkpoints[index - 1].history if index > 0 else None
    carried = {entry.id: entry for entry in opening or ()}  # As cut, not as they first arrived.
    return [carried.get(fate.item) or trace.items[fate.item] for fate in fates_at(trace, index)]
