"""The growing log beside the shrinking history, and the life cycle of a compaction."""

from collections.abc import Sequence

import numpy as np

from simlib.analysis.record import Line, reverse_scan, stored_bytes
from simlib.figures.style import (
    BLUE,
    FAINT,
    GREEN,
    INK,
    ORANGE,
    PINK,
    RED,
    Drawing,
    Spec,
    axis,
    figure,
    label,
    line,
    points,
    translucent,
)
from simlib.model.records import Checkpoint
from simlib.model.trace import Trace

STAGES = (
    "PreCompact hook",
    "request",
    "install",
    "recount",
    "completion event",
    "PostCompact hook",
)


@Drawing
def log_and_history(lines: Sequence[Line], length: int, top_kilobytes: float) -> Spec:
    """The text in the log and in live history after each line, and the part that a resume reads."""
    on_disk = np.cumsum([stored_bytes(each) for each in lines]) / 1000
    live, size = [], 0
    for each in lines:
        size = stored_bytes(each) if isinstance(each, Checkpoint) else size + each.bytes
        live.append(size / 1000)
    x, end = np.arange(1, len(lines) + 1), len(lines)
    marks = [place for place, each in enumerate(lines) if isinstance(each, Checkpoint)]
    start = end - reverse_scan(lines).lines_read + 1
    read = {"type": "rect", "x0": start, "x1": end, "y0": 0, "y1": 1, "yref": "y domain"}
    return figure(
        [
            line("the log", x, on_disk, BLUE, width=3),
            line("live history", x, live, ORANGE, width=3),
            points("checkpoint", x[marks], on_disk[marks], PINK, "diamond", showlegend=True),
        ],
        380,
        xaxis=axis("line of the log", (0, length)),
        yaxis=axis("text (kB)", (0, top_kilobytes)),
        shapes=[read | {"fillcolor": translucent(GREEN, 0.2), "line": {"width": 0}}],
        annotations=[
            label("the log", end, on_disk[-1], BLUE, xshift=6, yanchor="bottom"),
            label("live history", end, live[-1], ORANGE, xshift=6, yanchor="top"),
            label(
                "a resume reads this",
                end,
                top_kilobytes,
                GREEN,
                xanchor="right" if end > length / 5 else "left",
                yanchor="bottom",
            ),
        ],
    )


def stage_outcomes(trace: Trace) -> list[str]:
    """What became of each of `STAGES` in the trace's first compaction."""
    hooks = {event.event: "ran" if event.answer == "continue" else "stops" for event in trace.hooks}
    asked = [request.accepted for request in trace.requests if request.kind == "compaction"]
    request = "skipped" if not asked else "ran" if asked[-1] else "fails"
    installed = ["ran" if trace.compactions else "skipped"] * 3
    return [
        hooks.get("pre_compact", "skipped"),
        request,
        *installed,
        hooks.get("post_compact", "skipped"),
    ]


@Drawing
def life_cycle(trace: Trace) -> Spec:
    outcomes, x = stage_outcomes(trace), list(range(len(STAGES)))
    colours = [{"ran": GREEN, "skipped": FAINT}.get(outcome, RED) for outcome in outcomes]
    symbols = ["circle" if outcome in ("ran", "skipped") else "x" for outcome in outcomes]
    stages = points("stage", x, [0] * len(x), colours, size=28, text=outcomes, hoverinfo="skip")
    stages["marker"]["symbol"] = symbols
    return figure(
        [
            line("order", x, [0] * len(x), FAINT, hoverinfo="skip"),
            stages
            | {"mode": "markers+text", "textposition": "bottom center", "hovertemplate": None},
        ],
        130,
        xaxis=axis("", (-0.5, len(x) - 0.5), visible=False),
        yaxis=axis("", (-1, 1), visible=False),
        margin={"l": 10, "r": 30, "t": 6, "b": 6},
        annotations=[
            label(f"<b>{name}</b>", n, 0.5, INK, xanchor="center") for n, name in enumerate(STAGES)
        ],
    )
