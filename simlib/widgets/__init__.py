"""The panels of the notebooks. Each is controls around a function of `simlib.figures`."""

from simlib.widgets.budget_logic import shrinking
from simlib.widgets.checkpoints import life_cycle, log_and_history
from simlib.widgets.counting import three_counts, two_counts, what_fills
from simlib.widgets.explorer import explore
from simlib.widgets.geometry import trigger_map, window_bar
from simlib.widgets.handoff import compounding, fact_grid
from simlib.widgets.overflow import blind_spot, retries
from simlib.widgets.prose import reveal, show_rule, table
from simlib.widgets.sessions import own_sessions, recorded_log
from simlib.widgets.survival import flows, item_by_item
from simlib.widgets.sweeps import cost_and_forgetting, cost_curve, cost_map
from simlib.widgets.switching import switch_map

__all__ = [
    "blind_spot",
    "compounding",
    "cost_and_forgetting",
    "cost_curve",
    "cost_map",
    "explore",
    "fact_grid",
    "flows",
    "item_by_item",
    "life_cycle",
    "log_and_history",
    "own_sessions",
    "recorded_log",
    "retries",
    "reveal",
    "show_rule",
    "shrinking",
    "switch_map",
    "table",
    "three_counts",
    "trigger_map",
    "two_counts",
    "what_fills",
    "window_bar",
]
