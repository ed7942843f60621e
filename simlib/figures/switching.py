"""A map of what a switch of models does."""

import numpy as np

from simlib.analysis.switching import OUTCOMES, TWICE, outcomes
from simlib.figures.style import (
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    SKY,
    Drawing,
    Spec,
    axis,
    figure,
    label,
    points,
    regions,
    upright,
)
from simlib.model.scenario import Scenario

LARGEST_WINDOW = 400_000
COLOURS = dict(zip((*OUTCOMES.values(), TWICE), (GREY, SKY, ORANGE, GREEN, PINK), strict=True))


@Drawing
def switch_map(example: Scenario, usage: int) -> Spec:
    """`example` comes from `simlib.analysis.switching.switch`; a dot marks where it lies."""
    old, new = (entry.context_window or 0 for entry in example.models)
    windows = np.linspace(4_000, LARGEST_WINDOW, 100).astype(int).tolist()
    usages = np.linspace(0, old, 60).astype(int).tolist()
    here = points("this switch", [new], [usage], "white", size=14, showlegend=True)
    here["marker"]["line"] = {"color": "black", "width": 3}
    return figure(
        [*regions(windows, usages, outcomes(example, windows, usages), COLOURS), here],
        430,
        xaxis=axis("new model's window (tokens)", (0, LARGEST_WINDOW)),
        yaxis=axis("Codex's count at the switch (tokens)", (0, LARGEST_WINDOW)),
        margin={"l": 70, "r": 40, "t": 36, "b": 46},
        shapes=[upright(old, "dot")],
        annotations=[
            label("old window ", old, LARGEST_WINDOW, INK, xanchor="right", yanchor="top")
        ],
    )
