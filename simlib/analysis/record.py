"""The append-only record of a session, and the two ways of getting live history back from it."""

from collections.abc import Sequence
from heapq import merge
from typing import NamedTuple

from simlib.model.collector import collector_paused
from simlib.model.records import Checkpoint, Entry
from simlib.model.trace import Trace

Line = Entry | Checkpoint


class Rebuilt(NamedTuple):
    history: tuple[Entry, ...]
    lines_read: int


@collector_paused()
def record(trace: Trace) -> tuple[Line, ...]:
    """Every item as it was written, and every checkpoint. Rolled-back turns are left out."""
    met = {fate.item for fate in trace.fates} | {entry.id for entry in trace.history}
    items = (
        item._replace(fate="live") for item in trace.items if not item.built and item.id in met
    )
    return tuple(merge(trace.checkpoints, items, key=lambda line: line.window))


def replay(lines: Sequence[Line]) -> Rebuilt:
    """From the first line: add each item, and start again at each checkpoint."""
    history: list[Entry] = []
    for line in lines:
        if isinstance(line, Checkpoint):
            history = list(line.history)
        else:
            history.append(line)
    return Rebuilt(tuple(history), len(lines))


def reverse_scan(lines: Sequence[Line]) -> Rebuilt:
    """From the last line, back to the newest checkpoint and no further.

    Mirrors rollout/src/model_context.rs.
    """
    later: list[Entry] = []
    for line in reversed(lines):
        if isinstance(line, Checkpoint):
            return Rebuilt((*line.history, *reversed(later)), len(later) + 1)
        later.append(line)
    return Rebuilt(tuple(reversed(later)), len(later))


def stored_bytes(line: Line) -> int:
    """The text that a line holds on disk: a tool's output is there uncut."""
    if isinstance(line, Checkpoint):
        return sum(entry.bytes for entry in line.history)
    return line.original_bytes
