"""The window as a bar, and which bound decides where compaction fires."""

import numpy as np

from simlib.analysis.geometry import Geometry, trigger_point, winning_bound
from simlib.engine.setup import lower_models, lower_settings
from simlib.figures.style import (
    BLUE,
    FAINT,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    SKY,
    Drawing,
    Spec,
    axis,
    bars,
    figure,
    label,
    line,
    name_axis,
    panel,
    points,
    regions,
    top_label,
    translucent,
    upright,
)
from simlib.model.scenario import Scenario
from simlib.model.settings import Limits
from simlib.model.vocabulary import Scope
from simlib.rules.limits import limits_for

BOUND_COLOURS = {"limit": SKY, "clamp": GREEN, "cap": PINK}
CELLS = 66


@Drawing
def window_bar(shape: Geometry) -> Spec:
    """The first window of a thread, and the worst that a later one can start from."""
    rows = ("first window", "later, at worst")
    start = np.minimum([shape.prefix, shape.worst_floor], shape.window)
    fires = np.maximum(start, [shape.fires_at, shape.later_fires_at])
    cap = np.maximum(fires, shape.usable)
    parts = {
        "prefix": (start, GREY),
        "body": (fires - start, ORANGE),
        "unused": (cap - fires, FAINT),
        "headroom": (shape.window - cap, translucent(PINK, 0.5)),
    }
    side = "left" if shape.fires_at > shape.window / 4 else "right"
    return figure(
        [bars(name, rows, sizes, colour) for name, (sizes, colour) in parts.items()],
        250,
        xaxis=axis("tokens", (0, shape.window * 1.02)),
        yaxis=name_axis(),
        margin={"l": 70, "r": 110, "t": 62, "b": 46},
        legend={"orientation": "v", "x": 1.01, "y": 1, "traceorder": "normal"},
        shapes=[
            upright(shape.clamp, "dot"),
            upright(shape.usable),
            upright(shape.fires_at, "dash", RED),
        ],
        annotations=[
            top_label(f"cap {shape.usable:,}", shape.usable, "right"),
            top_label(f"90% clamp {shape.clamp:,}", shape.clamp, "left"),
            top_label(f"compacts at {shape.fires_at:,}", shape.fires_at, side, RED, row=1),
        ],
    )


def limits_along(scenario: Scenario, configured: list[int], scope: Scope) -> list[Limits]:
    settings = lower_settings(scenario)._replace(model_auto_compact_token_limit_scope=scope)
    model = lower_models(scenario)[0]
    return [
        limits_for(model, settings._replace(model_auto_compact_token_limit=n)) for n in configured
    ]


@Drawing
def trigger_map(scenario: Scenario, shape: Geometry) -> Spec:
    """Left: where each scope fires against the configured limit. Right: which bound wins."""
    window, end = shape.window, round(1.1 * shape.window)
    configured = np.linspace(0, end, 2 * CELLS + 1).round().astype(int).tolist()
    limits = {scope: limits_along(scenario, configured, scope) for scope in Scope}
    fires = {s: [trigger_point(each, shape.prefix) for each in limits[s]] for s in Scope}
    prefixes = np.linspace(0, window / 2, CELLS).astype(int).tolist()
    in_scope = limits[Scope[shape.scope.upper()]]
    winners = [[winning_bound(each, prefix) for each in in_scope] for prefix in prefixes]
    given = scenario.config.model_auto_compact_token_limit
    here = min(end, shape.auto_compact_limit if given is None else given)
    heat, *keys = regions(configured, prefixes, winners, BOUND_COLOURS)
    data = [
        line("total", configured, fires[Scope.TOTAL], BLUE, width=3),
        line("body_after_prefix", configured, fires[Scope.BODY_AFTER_PREFIX], ORANGE, width=3),
        points("your settings", [here], [shape.fires_at], RED, showlegend=True),
        heat | panel(2),
        *keys,
        points("your settings", [here], [min(shape.prefix, window / 2)], RED, **panel(2)),
    ]
    return figure(
        data,
        380,
        xaxis=axis("configured limit (tokens)", (0, end), domain=[0, 0.44]),
        yaxis=axis("compacts at (tokens)", (0, end)),
        xaxis2=axis(
            f"configured limit (tokens), {shape.scope}", (0, end), domain=[0.56, 1], anchor="y2"
        ),
        yaxis2=axis("prefix (tokens)", (0, window / 2), anchor="x2"),
        margin={"l": 70, "r": 30, "t": 36, "b": 46},
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        annotations=[
            label("total", end, fires[Scope.TOTAL][-1], BLUE, xanchor="right", yanchor="top"),
            label(
                "body_after_prefix", end, shape.usable, ORANGE, xanchor="right", yanchor="bottom"
            ),
            label(f"window {window:,}", 0, window, INK, yanchor="bottom"),
        ],
        shapes=[
            {
                "type": "line",
                "x0": 0,
                "x1": window * 0.6,
                "y0": window,
                "y1": window,
                "line": {"color": INK, "dash": "dot", "width": 1},
            }
        ],
    )
