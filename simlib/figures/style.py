"""One look for every figure, legible on a light and on a dark page.

A figure is first a `Spec`: the plain dict that plotly takes. Widgets use that directly, because
building a validated `Figure` takes longer than repainting one.
"""

from collections.abc import Callable, Sequence
from functools import update_wrapper
from html import escape
from typing import Any, Generic, ParamSpec

import numpy as np

Part = dict[str, Any]
Spec = dict[str, Any]
P = ParamSpec("P")

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, YELLOW = "#1f7fc0", "#7cc4ee", "#009e73", "#ddcc44"
ORANGE, RED, PINK, GREY = "#e69f00", "#d55e00", "#cc79a7", "#a3a9b0"
INK = "#747b85"  # Text and lines: as far from black as from white.
FAINT = "rgba(128, 135, 145, 0.18)"
CLEAR = "rgba(0, 0, 0, 0)"
UNWANTED_BUTTONS = ["sendChartToCloud", "lasso2d", "select2d"]  # The first uploads the figure.

GROUPS = {
    "setup": (GREY, ("outside", "tools", "instructions", "context", "notice")),
    "user": (BLUE, ("user",)),
    "other messages": (SKY, ("developer", "hook", "agent")),
    "summary": (PINK, ("summary", "opaque")),
    "reasoning": (GREEN, ("reasoning",)),
    "assistant": (YELLOW, ("assistant",)),
    "tool calls": (RED, ("call",)),
    "tool output": (ORANGE, ("output",)),
}
"""The kinds of item that share a colour, from the bottom of a stack to its top."""
GROUP_OF = {kind: group for group, (_, kinds) in GROUPS.items() for kind in kinds}
COLOUR_OF = {kind: colour for colour, kinds in GROUPS.values() for kind in kinds}


class Drawing(Generic[P]):
    """Decorates a function that gives a `Spec`. Calling it gives a plotly figure."""

    def __init__(self, spec: Callable[P, Spec]) -> None:
        self.spec = spec
        update_wrapper(self, spec)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> Any:
        from plotly.graph_objects import Figure

        return Figure(self.spec(*arguments, **keywords))


def figure(data: Sequence[Part], height: int, **layout: Any) -> Spec:
    base = {
        "template": {},
        "height": height,
        "margin": {"l": 70, "r": 110, "t": 36, "b": 46},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"color": INK, "size": 13, "family": "system-ui, sans-serif"},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1.02,
            "yanchor": "bottom",
            "traceorder": "normal",
        },
        "modebar": {"bgcolor": CLEAR, "color": INK, "orientation": "v", "remove": UNWANTED_BUTTONS},
        "hovermode": "closest",
        "barmode": "stack",
        "annotations": [],
        "shapes": [],
    }
    return {"data": list(data), "layout": base | layout}


def axis(title: str, span: Sequence[float] | None = None, **more: Any) -> Part:
    """An axis with its unit. Give it a `span`, so that it stays still while a slider moves."""
    part = {
        "title": {"text": title, "standoff": 8, "font": {"size": 13}},
        "gridcolor": FAINT,
        "zeroline": False,
    }
    return part | {"automargin": True} | ({"range": list(span)} if span else {}) | more


def name_axis(**more: Any) -> Part:
    """A vertical axis of named rows, the first at the top."""
    rows: Part = {
        "type": "category",
        "autorange": "reversed",
        "showgrid": False,
        "ticklabelstandoff": 6,
    }
    return axis("", **rows | more)


def panel(number: int) -> Part:
    """The keys that put a trace on the axes of the nth subplot."""
    suffix = str(number) if number > 1 else ""
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def numbers(values: Any) -> Any:
    """As doubles, which travel to the browser as they are; None becomes a gap."""
    return np.asarray(values, dtype=np.float64)


def line(name: str, x: Any, y: Any, colour: str = INK, dash: str = "solid", **more: Any) -> Part:
    style = {"color": colour, "width": more.pop("width", 2), "dash": dash}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": numbers(x),
        "y": numbers(y),
        "line": style | {"shape": more.pop("shape", "linear")},
        "showlegend": False,
        "hovertemplate": "%{y:,.6~r} at %{x:,}",
    } | more


def points(name: str, x: Any, y: Any, colour: Any, symbol: str = "circle", **more: Any) -> Part:
    marker = {"color": colour, "size": more.pop("size", 11), "symbol": symbol}
    return line(name, x, y) | {"mode": "markers", "marker": marker, "cliponaxis": False} | more


def bars(name: str, rows: Sequence[str], lengths: Any, colour: Any, **more: Any) -> Part:
    """Horizontal bars, which stack with the others on the same rows."""
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": list(rows),
        "x": numbers(lengths),
        "marker": {"color": colour, "line": {"width": 0}},
        "hovertemplate": "%{x:,.0f} tokens",
    } | more


def regions(x: Any, y: Any, cells: Sequence[Sequence[str]], colours: dict[str, str]) -> list[Part]:
    """A map on which each cell has one of a few names, and a legend of them."""
    names = list(colours)
    scale = [[(i + edge) / len(names), colours[n]] for i, n in enumerate(names) for edge in (0, 1)]
    heat = {
        "type": "heatmap",
        "x": numbers(x),
        "y": numbers(y),
        "z": [[names.index(cell) for cell in row] for row in cells],
        "text": [list(row) for row in cells],
        "colorscale": scale,
        "zmin": -0.5,
        "zmax": len(names) - 0.5,
        "showscale": False,
        "opacity": 0.8,
        "hovertemplate": "%{x:,.0f}, %{y:,.0f}: %{text}<extra></extra>",
    }
    return [heat, *(legend_key(name, colour) for name, colour in colours.items())]


def legend_key(name: str, colour: str, symbol: str = "square") -> Part:
    return points(name, [None], [None], colour, symbol, showlegend=True, size=13)


def label(text: str, x: Any, y: Any, colour: str = INK, on: int = 1, **more: Any) -> Part:
    """Text that starts at a point of the nth subplot."""
    axes = panel(on)
    place = {"x": x, "y": y, "xref": axes["xaxis"], "yref": axes["yaxis"], "xanchor": "left"}
    return place | {"text": text, "showarrow": False, "font": {"color": colour, "size": 12}} | more


def margin_label(text: str, y: float, colour: str = INK, **more: Any) -> Part:
    """The name of a line, just beyond the right end of the plot."""
    return label(text, 1, y, colour, xref="paper", xshift=4, align="left") | more


def upright(x: float, dash: str = "solid", colour: str = INK, on: int = 1) -> Part:
    """A vertical line across the nth subplot."""
    axes = panel(on)
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "xref": axes["xaxis"]}
    style = {"color": colour, "width": 2, "dash": dash}
    return place | {"type": "line", "yref": f"{axes['yaxis']} domain", "line": style}


def top_label(text: str, x: float, side: str, colour: str = INK, on: int = 1, row: int = 0) -> Part:
    """The name of a vertical line, above the plot, to the "left" or the "right" of the line."""
    anchors = {"xanchor": "left" if side == "right" else "right", "yanchor": "bottom"}
    return (
        label(text, x, 1, colour, on, yref=f"{panel(on)['yaxis']} domain", yshift=15 * row)
        | anchors
    )


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"


def as_text(text: str) -> str:
    """A user's text for a label: plotly would take tags for markup, and dollars for maths."""
    return escape(text, quote=False).replace("$", "&#36;")
