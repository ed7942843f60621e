"""The panel on switching models."""

from typing import Any

from simlib.analysis.sentences import counted
from simlib.analysis.switching import switch
from simlib.engine.simulate import simulate
from simlib.figures import switching as figures
from simlib.figures.switching import LARGEST_WINDOW
from simlib.widgets.controls import slider, toggle
from simlib.widgets.panel import Panel, View

PRESETS: dict[str, dict[str, Any]] = {
    "a downshift": {},
    "exactly at the limit": {"new_window": 100_000, "usage": 90_000},
    "one token over": {"new_window": 100_000, "usage": 90_001},
    "a changed hash": {"new_window": 272_000, "usage": 27_000, "same_hash": False},
    "two in a row": {"new_window": 48_000, "user_tokens": 60_000},
    "an upshift": {"new_window": 400_000, "usage": 250_000},
}


def switch_map() -> Panel:
    def view(usage: int, old_window: int, **rest: Any) -> View:
        usage = min(usage, old_window)
        example = switch(old_window=old_window, usage=usage, **rest)
        trace = simulate(example)
        work = "; then ".join(f"{c.reason}, done by the {c.model} model" for c in trace.compactions)
        sentence = (
            f"{usage:,} tokens meet the new limit of {trace.turns[-1].limit:,}: "
            f"{counted(len(trace.compactions), 'compaction')}{f' ({work})' if work else ''}."
        )
        return View(figures.switch_map.spec(example, usage), sentence)

    controls = {
        "new_window": slider("new window", 128_000, 8_000, LARGEST_WINDOW, 4_000),
        "old_window": slider("old window", 272_000, 100_000, LARGEST_WINDOW, 4_000),
        "usage": slider("count", 180_000, 0, LARGEST_WINDOW, 1_000),
        "user_tokens": slider("user text", 20_000, 0, 80_000, 1_000),
        "same_hash": toggle("same hash", True),
    }
    return Panel(view, controls, PRESETS)
