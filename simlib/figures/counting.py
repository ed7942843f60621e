"""What fills the window, and the counts that disagree about how full it is."""

from collections import Counter

import numpy as np

from simlib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    GROUP_OF,
    GROUPS,
    INK,
    ORANGE,
    RED,
    Drawing,
    Spec,
    axis,
    bars,
    figure,
    label,
    line,
    margin_label,
    name_axis,
    points,
    translucent,
)
from simlib.model.records import Request
from simlib.model.trace import Trace
from simlib.rules.estimates import tokens_in


def arrivals(trace: Trace) -> tuple[Counter[str], int]:
    """Estimated tokens that entered history, by group, and those that truncation kept out."""
    entered: Counter[str] = Counter()
    for item in trace.items:
        entered[GROUP_OF[item.kind]] += 0 if item.built else item.estimate
    kept_out = (max(0, item.original_bytes - item.bytes) for item in trace.items)
    return entered, sum(map(tokens_in, kept_out))


@Drawing
def what_fills(trace: Trace, end: int | None = None) -> Spec:
    entered, truncated = arrivals(trace)
    groups = [group for group in reversed(GROUPS) if entered[group]]
    data = [
        bars(
            "entered history",
            groups,
            [entered[g] for g in groups],
            [GROUPS[g][0] for g in groups],
            showlegend=False,
        ),
        bars(
            "truncated away",
            ["tool output"],
            [truncated],
            translucent(ORANGE, 0.25),
            showlegend=True,
        ),
    ]
    return figure(
        data, 290, xaxis=axis("estimated tokens", (0, end) if end else None), yaxis=name_axis()
    )


def readings(trace: Trace) -> list[tuple[Request, Request]]:
    """Each answered request of the first window, with the request that came next."""
    pairs = zip(trace.requests, trace.requests[1:], strict=False)
    return [(a, b) for a, b in pairs if a.window == 0 and a.active_tokens is not None]


@Drawing
def three_counts(trace: Trace, length: int, top: int, server_window: int) -> Spec:
    """After each response: what the meter shows, what Codex counts, and what the server will."""
    pairs = readings(trace)
    x, limit = np.arange(1, len(pairs) + 1), pairs[0][0].limit or 0
    counts = {
        "the meter's": ([now.reported_tokens for now, _ in pairs], BLUE, "dot"),
        "the server's, next": ([then.input_tokens for _, then in pairs], ORANGE, "solid"),
        "Codex's": ([now.active_tokens for now, _ in pairs], GREEN, "dash"),
    }
    refused = [] if pairs[-1][1].accepted else [pairs[-1][1].input_tokens]
    data = [
        line("limit", [0, length], [limit] * 2, RED, "dash", width=1),
        line("window", [0, length], [server_window] * 2, INK, width=1),
        *(line(name, x, y, colour, dash, width=3) for name, (y, colour, dash) in counts.items()),
        points("refused", x[-1:] if refused else [], refused, RED, "x"),
    ]
    ranked = sorted(counts, key=lambda name: counts[name][0][-1] or 0)
    lowest = counts[ranked[0]][0][-1]
    names = [
        label(
            f"{name}: {counts[name][0][-1]:,}",
            len(pairs),
            lowest,
            counts[name][1],
            yshift=-20 * rank - 34,
            xshift=-20,
        )
        for rank, name in enumerate(reversed(ranked))
    ]
    bounds = [
        margin_label(f"limit {limit:,}", limit, RED),
        margin_label(f"window {server_window:,}", server_window),
    ]
    return figure(
        data,
        380,
        xaxis=axis("response", (0, length)),
        yaxis=axis("tokens", (0, top)),
        margin={"l": 70, "r": 125, "t": 6, "b": 46},
        annotations=names + bounds,
    )


@Drawing
def two_counts(size: int, tokens: int | None) -> Spec:
    """A text of `size` bytes, by Codex's estimate and, where there is one, by tiktoken's count."""
    counts = {"bytes / 4": tokens_in(size), "tiktoken": tokens}
    texts = ["not available" if count is None else f"{count:,}" for count in counts.values()]
    lengths = [count or 0 for count in counts.values()]
    data = [
        bars("tokens", list(counts), lengths, [GREY, ORANGE], text=texts, textposition="outside")
    ]
    span = (0, max(size, *lengths, 1) * 1.1)
    return figure(
        data,
        170,
        xaxis=axis("tokens", span),
        yaxis=name_axis(),
        margin={"l": 70, "r": 40, "t": 6, "b": 46},
    )
