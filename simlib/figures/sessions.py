"""A real session and a what-if of it, together."""

import numpy as np

from simlib.figures.style import (
    BLUE,
    ORANGE,
    RED,
    Drawing,
    Part,
    Spec,
    axis,
    figure,
    label,
    line,
    margin_label,
    points,
)
from simlib.model.trace import Trace


def own_inputs(trace: Trace) -> tuple[list[int | None], list[int]]:
    """The input of each answered ordinary request, and the last of them in each closed window."""
    own = [r for r in trace.requests if r.kind == "turn" and r.accepted and not r.inherited]
    ends = np.flatnonzero(np.diff([request.window for request in own])).tolist()
    return [request.input_tokens for request in own], ends


@Drawing
def real_and_what_if(real: Trace, what_if: Trace, top: float | None = None) -> Spec:
    """Both count only ordinary requests, so that the same work lies at the same place."""
    data: list[Part] = []
    finals, length = {}, 2
    for name, trace, colour, width in (("real", real, BLUE, 4), ("what if", what_if, ORANGE, 2)):
        inputs, ends = own_inputs(trace)
        peaks = [inputs[end] for end in ends]
        data += [
            line(name, np.arange(1, len(inputs) + 1), inputs, colour, width=width),
            points(
                f"{name}: compaction", np.add(ends, 1), peaks, colour, "diamond", showlegend=True
            ),
        ]
        finals[name, colour], length = (inputs or [0])[-1] or 0, max(length, len(inputs))
    limit = next((request.limit for request in what_if.requests), None)
    data.append(line("limit", [1, length], [limit] * 2, RED, "dash", width=1))
    bound = [label(f"what-if limit {limit:,}", 1, limit, RED, yanchor="bottom")] if limit else []
    ranked = zip(sorted(finals, key=finals.__getitem__), ("top", "bottom"), strict=True)
    return figure(
        data,
        380,
        xaxis=axis("ordinary request", (1, length)),
        yaxis=axis("input tokens", (0, top) if top else None),
        annotations=bound
        + [
            margin_label(name, finals[name, colour], colour, yanchor=side)
            for (name, colour), side in ranked
        ],
    )
