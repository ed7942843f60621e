"""What the context was made of, at any request of any trace."""

import numpy as np
from numpy.typing import NDArray

from simlib.model.records import Entry
from simlib.model.trace import Trace
from simlib.model.vocabulary import Kind

KINDS = tuple(str(kind) for kind in Kind)
OUTSIDE = "outside"
"""Tokens that the server counted beside history: tool schemas, instructions and overhead."""


def size_of(entry: Entry) -> int:
    """The server's count where the trace has it; a log has only Codex's estimate."""
    return entry.estimate if entry.tokens is None else entry.tokens


def composition(trace: Trace) -> dict[str, NDArray[np.int64]]:
    """Tokens of each kind in each request. Where the input is known, they add up to it."""
    entered = np.array([request.entered for request in trace.requests], dtype=np.int64)
    windows = np.array([request.window for request in trace.requests], dtype=np.int64)
    running = running_sums(trace)
    item_windows = np.array([item.window for item in trace.items], dtype=np.int64)
    sizes = running[entered] - running[np.searchsorted(item_windows, windows)]
    sizes += opening_sizes(trace, int(windows.max(initial=0)))[windows]
    held = sizes.sum(axis=1)
    given = np.array([request.input_tokens for request in trace.requests], dtype=np.float64)
    # A log lacks the input of a request that was cut off. It is taken to follow the last known.
    inputs = np.maximum(0, held + np.nan_to_num(filled_forward(given - held))).astype(np.int64)
    # What a window's first request carries beside history, the later ones carry too.
    outside = np.maximum(0, inputs - held)[np.searchsorted(windows, windows)]
    room = np.maximum(0, inputs - outside)
    reasoning = sizes[:, Kind.REASONING]
    reasoning -= np.clip(held - room, 0, reasoning)  # The server may leave out earlier reasoning.
    held = np.maximum(1, sizes.sum(axis=1))
    # A log has only estimates, which are scaled to the server's count. So is a trimmed request.
    scale = room / held if trace.scenario is None else np.minimum(1, inputs / held)
    sizes = (sizes * scale[:, None]).astype(np.int64)
    return {OUTSIDE: inputs - sizes.sum(axis=1)} | dict(zip(KINDS, sizes.T, strict=True))


def filled_forward(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each gap takes the last value before it."""
    known = np.where(np.isnan(values), 0, np.arange(len(values)))
    return values[np.maximum.accumulate(known)]


def running_sums(trace: Trace) -> NDArray[np.int64]:
    """Row n holds the tokens, by kind, of the first n items that arrived outside a checkpoint."""
    column = {kind: index for index, kind in enumerate(KINDS)}
    sums = np.zeros((len(trace.items) + 1, len(KINDS)), dtype=np.int64)
    columns = np.array([column[item.kind] for item in trace.items], dtype=np.int64)
    sums[np.arange(1, len(sums)), columns] = [0 if i.built else size_of(i) for i in trace.items]
    return np.cumsum(sums, axis=0, out=sums)


def opening_sizes(trace: Trace, last_window: int) -> NDArray[np.int64]:
    sizes = np.zeros((last_window + 1, len(KINDS)), dtype=np.int64)
    for checkpoint in trace.checkpoints:
        if checkpoint.window <= last_window:
            for entry in checkpoint.history or ():
                sizes[checkpoint.window, KINDS.index(entry.kind)] += size_of(entry)
    return sizes
