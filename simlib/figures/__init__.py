"""Traces and sweeps as plotly figures. Each is a pure function."""

from simlib.figures.checkpoints import life_cycle, log_and_history
from simlib.figures.counting import three_counts, what_fills
from simlib.figures.geometry import trigger_map, window_bar
from simlib.figures.handoff import fact_grid
from simlib.figures.sessions import real_and_what_if
from simlib.figures.strips import before_and_after
from simlib.figures.survival import flows, item_by_item
from simlib.figures.sweeps import cost_and_forgetting, cost_curve, cost_map
from simlib.figures.timelines import timeline

__all__ = [
    "before_and_after",
    "cost_and_forgetting",
    "cost_curve",
    "cost_map",
    "fact_grid",
    "flows",
    "item_by_item",
    "life_cycle",
    "log_and_history",
    "real_and_what_if",
    "three_counts",
    "timeline",
    "trigger_map",
    "what_fills",
    "window_bar",
]
