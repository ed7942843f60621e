"""The panel that shows a counterexample shrinking."""

from typing import Any

from simlib.analysis.sentences import counted
from simlib.engine.simulate import simulate
from simlib.figures.strips import before_and_after
from simlib.figures.timelines import Timeline
from simlib.rules import Retain, Trigger, limit_reached, retention
from simlib.testing import Counterexample, violations
from simlib.widgets.controls import slider
from simlib.widgets.panel import Panel, View


def shrinking(
    found: Counterexample, *, trigger: Trigger = limit_reached, retain: Retain = retention.retain
) -> Any:
    """Step from the scenario that Hypothesis found to the smallest. Pass the same policies."""

    def view(step: int) -> View:
        trace = simulate(found.path[step], trigger=trigger, retain=retain)
        broken = next(violations(trace, only=found.violation.invariant), None)
        if broken is None:
            raise ValueError("these are not the policies that the counterexample was found for")
        size = f"{counted(len(trace.turns), 'turn')} and {counted(len(trace.items), 'item')}"
        sentence = f"{size}. {str(broken).splitlines()[0]}."
        windows = [compaction.window for compaction in trace.compactions]
        if broken.window not in windows:
            return View(Timeline(trace).spec(), sentence)
        return View(
            before_and_after.spec(trace, windows.index(broken.window), broken.items), sentence
        )

    last = len(found.path) - 1
    return Panel(view, {"step": slider("shrinking step", last, 0, last)})
