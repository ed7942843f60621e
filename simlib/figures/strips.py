"""A history as a strip of its items, oldest on the left."""

from collections.abc import Collection, Sequence

from simlib.analysis.composition import size_of
from simlib.analysis.histories import fates_at, history_before
from simlib.figures.style import (
    BLUE,
    COLOUR_OF,
    GROUP_OF,
    GROUPS,
    INK,
    RED,
    Drawing,
    Part,
    Spec,
    axis,
    bars,
    figure,
    legend_key,
    name_axis,
    top_label,
    translucent,
    upright,
)
from simlib.model.records import Entry
from simlib.model.trace import Trace


def strip(row: str, entries: Sequence[Entry], faded: Collection[int] = ()) -> Part:
    colours = [translucent(COLOUR_OF[e.kind], 0.2 if e.id in faded else 1) for e in entries]
    part = bars(row, [row] * len(entries), [size_of(entry) for entry in entries], colours)
    part["marker"]["line"] = {"width": 1, "color": "rgba(0, 0, 0, 0.3)"}
    names = [f"{entry.kind}, item {entry.id}" for entry in entries]
    hover = "%{customdata}: %{x:,.0f} tokens<extra></extra>"
    return part | {"showlegend": False, "customdata": names, "hovertemplate": hover}


def strip_figure(
    strips: Sequence[Part], entries: Sequence[Entry], end: float, **more: object
) -> Spec:
    groups = {GROUP_OF[entry.kind] for entry in entries}
    keys = [
        legend_key(g, colour) | {"showlegend": g in groups} for g, (colour, _) in GROUPS.items()
    ]
    return figure(
        [*strips, *keys],
        130 + 48 * len(strips),
        xaxis=axis("tokens", (0, end)),
        yaxis=name_axis(autorange=False, range=[len(strips) - 0.5, -0.5]),
        margin={"l": 70, "r": 40, "t": 60, "b": 46},
        legend={
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "traceorder": "normal",
        },
        **more,
    )


def hidden_at(trace: Trace, index: int, attempt: int) -> set[int]:
    """The ids that a compaction's nth attempt, from 0, leaves out or blanks."""
    compaction = trace.compactions[index]
    hidden = [trace.items[fate.item] for fate in fates_at(trace, index) if fate.shown is False]
    if compaction.route == "local":
        first, this = (trace.requests[compaction.request + n].items or 0 for n in (0, attempt))
        hidden = sorted(hidden, key=lambda entry: entry.call_id or entry.id)[: first - this]
    return {entry.id for entry in hidden}


@Drawing
def retries(trace: Trace, attempt: int, window: int, end: int, index: int = 0) -> Spec:
    """History, what one attempt to compact sends of it, and the history that replaces it."""
    history, hidden = history_before(trace, index), hidden_at(trace, index, attempt)
    replacement = trace.checkpoints[index].history or ()
    strips = [
        strip("history", history, hidden),
        strip("request", [entry for entry in history if entry.id not in hidden]),
        strip("replacement", replacement),
    ]
    return strip_figure(
        strips,
        [*history, *replacement],
        end,
        shapes=[upright(window, "dash", RED)],
        annotations=[top_label(f"the server's window, {window:,}", window, "left", RED)],
    )


@Drawing
def before_and_after(trace: Trace, index: int = 0, blamed: Collection[int] = ()) -> Spec:
    """One compaction, with every item the same width and the `blamed` ones pointed out."""
    rows = {"before": history_before(trace, index), "after": trace.checkpoints[index].history or ()}
    kept = {entry.id for entry in rows["after"]}
    strips, marks = [], []
    for row, entries in rows.items():
        part = strip(row, entries, {entry.id for entry in entries} - kept)
        texts = [f"{entry.kind}<br>{entry.estimate:,}" for entry in entries]
        font = {"color": ["black" if entry.id in kept else INK for entry in entries]}
        even = {"x": [1] * len(entries), "text": texts, "insidetextfont": font, "hoverinfo": "skip"}
        strips.append(
            part
            | even
            | {"insidetextanchor": "middle", "textposition": "inside", "hovertemplate": None}
        )
        marks += [
            outline(position, len(strips) - 1)
            for position, e in enumerate(entries)
            if e.id in blamed
        ]
    spec = strip_figure(strips, [*rows["before"], *rows["after"]], 1, shapes=marks)
    count = max(len(entries) for entries in rows.values())
    spec["layout"]["xaxis"] = axis(
        "items, with their estimated tokens", (0, count), showticklabels=False, showgrid=False
    )
    return spec


def outline(position: int, row: int) -> Part:
    corners = {"x0": position, "x1": position + 1, "y0": row - 0.45, "y1": row + 0.45}
    return corners | {"type": "rect", "line": {"color": BLUE, "width": 4}}
