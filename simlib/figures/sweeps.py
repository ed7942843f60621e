"""Cost against the limit: as a curve, as a map, and against what is forgotten."""

from collections.abc import Mapping
from math import isnan
from typing import Any

import numpy as np

from simlib.analysis.sweeps.result import Sweep
from simlib.figures.style import (
    BLUE,
    GREEN,
    INK,
    ORANGE,
    PINK,
    RED,
    SKY,
    Drawing,
    Part,
    Spec,
    axis,
    figure,
    label,
    legend_key,
    line,
    margin_label,
    numbers,
    points,
    translucent,
)

CLICKABLE = "runs"  # The name of the trace on which a click picks a run.
COST_SCALE = [[0, "#fdf3d0"], [0.15, "#f3c96b"], [0.45, "#d98a3a"], [1, "#7a3b1d"]]
COST_AXIS = "cost of a session ($)"


def whole_costs(result: Sweep) -> Any:
    """A run that lost part of its script would look cheap, so it has no cost here."""
    return np.where(result["complete"], result["cost"], np.nan)


@Drawing
def cost_curve(result: Sweep, top: float | None = None) -> Spec:
    """From a sweep over `seed`, then `limit`: the mean cost, in a band from least to most."""
    limits, costs = result.axes["limit"], whole_costs(result)
    mean = costs.mean(axis=0)
    band = {
        "fill": "tonexty",
        "fillcolor": translucent(BLUE, 0.2),
        "hoverinfo": "skip",
        "hovertemplate": None,
    }
    looping = np.flatnonzero(result["looping"].any(axis=0))
    data = [
        line("least", limits, costs.min(axis=0), width=0, hoverinfo="skip", hovertemplate=None),
        line("most", limits, costs.max(axis=0), width=0) | band,
        line(CLICKABLE, limits, mean, BLUE, width=3, mode="lines+markers", marker={"size": 5}),
        points(
            "some seeds loop",
            np.take(limits, looping),
            mean[looping],
            RED,
            "x",
            size=8,
            showlegend=True,
        ),
    ]
    names = []
    if (drawn := np.flatnonzero(~np.isnan(mean))).size:
        best = int(np.nanargmin(mean))
        arrow: Part = {"showarrow": True, "ax": 0, "ay": 40, "arrowcolor": INK, "xanchor": "center"}
        names = [
            label(f"cheapest: {limits[best]:,}", limits[best], mean[best], **arrow),
            margin_label("mean of seeds", mean[drawn[-1]], BLUE),
        ]
    x, y = axis("limit (tokens)", (0, limits[-1])), axis(COST_AXIS, (0, top) if top else None)
    return figure(data, 360, xaxis=x, yaxis=y, annotations=names)


@Drawing
def cost_map(result: Sweep) -> Spec:
    """From a sweep over `tool_output_percent`, then `limit`. Each row is set against its best."""
    sizes, limits = result.axes["tool_output_percent"], result.axes["limit"]
    costs = whole_costs(result)
    best = np.fmin.reduce(costs, axis=1, keepdims=True)
    trouble = np.where(result["overflows"] > 0, 2, np.where(result["looping"], 1, np.nan))
    place = {"type": "heatmap", "x": numbers(limits), "y": numbers(sizes)}
    marked = {"z": cells(trouble), "zmin": 1, "zmax": 2, "colorscale": [[0, SKY], [1, PINK]]}
    shaded = {
        "name": CLICKABLE,
        "z": cells(np.round(100 * (costs / best - 1))),
        "zmin": 0,
        "zmax": 100,
        "colorscale": COST_SCALE,
        "colorbar": {
            "title": {"text": "% above the row's cheapest", "side": "right", "font": {"size": 13}},
            "thickness": 12,
            "outlinewidth": 0,
        },
        "hovertemplate": "limit %{x:,}, output %{y}%: %{z}% dearer<extra></extra>",
    }
    return figure(
        [
            place | shaded,
            place | marked | {"showscale": False, "hoverinfo": "skip"},
            legend_key("loops", SKY),
            legend_key("overflows", PINK),
        ],
        400,
        xaxis=axis("limit (tokens)", (limits[0], limits[-1]), showgrid=False),
        yaxis=axis("size of tool output (% of usual)", (sizes[0], sizes[-1]), showgrid=False),
    )


def cells(values: Any) -> list[list[int | None]]:
    return [[None if isnan(value) else int(value) for value in row] for row in values.tolist()]


@Drawing
def cost_and_forgetting(
    results: Mapping[str, Sweep], measure: str, top: float | None = None
) -> Spec:
    """From sweeps over `seed`, then `limit`: a curve for each, with a point for each limit."""
    styles = zip((BLUE, ORANGE, GREEN, PINK), ("solid", "dash", "dot", "dashdot"), strict=False)
    share = measure == "verbatim_share"
    title, end = (
        ("user text no longer verbatim (%)", 102) if share else ("compactions a session", 80)
    )
    data: list[Part] = []
    names = []
    for (name, result), (colour, dash) in zip(results.items(), styles, strict=False):
        x = (100 * (1 - result[measure]) if share else result[measure]).mean(axis=0)
        y = whole_costs(result).mean(axis=0)
        hover = {
            "customdata": list(result.axes["limit"]),
            "hovertemplate": "limit %{customdata:,}: $%{y:.2f}",
        }
        data.append(line(name, x, y, colour, dash, mode="lines+markers") | hover)
        if (inside := np.flatnonzero((x <= end) & (y <= (top or np.inf)))).size:
            side = "right" if x[inside[0]] > 0.7 * end else "left"
            names.append(
                label(
                    f" {name} ", x[inside[0]], y[inside[0]], colour, xanchor=side, yanchor="bottom"
                )
            )
    y_axis = axis(COST_AXIS, (0, top) if top else None)
    return figure(data, 380, xaxis=axis(title, (-2, end)), yaxis=y_axis, annotations=names)
