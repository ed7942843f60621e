"""Panels on checkpoints and hooks."""

from typing import Any

from msgspec.structs import replace

from simlib.analysis.record import record, reverse_scan, stored_bytes
from simlib.analysis.sentences import counted
from simlib.analysis.workloads import workload
from simlib.engine.simulate import simulate
from simlib.figures import checkpoints as figures
from simlib.formats.changes import change
from simlib.formats.scenarios import example
from simlib.model.trace import Trace
from simlib.widgets.controls import choice, route_choice, slider, toggle
from simlib.widgets.panel import Panel, View


def log_and_history(trace: Trace | None = None) -> Panel:
    """Quit at any line of a session's log, and see how much of it a resume reads."""
    lines = record(trace or simulate(workload(limit=120_000)))
    whole = sum(map(stored_bytes, lines))

    def view(quit_at: int) -> View:
        written = lines[:quit_at]
        history, read = reverse_scan(written)
        sentence = (
            f"A resume reads {read:,} of {counted(len(written), 'line')}, "
            f"{sum(map(stored_bytes, written[-read:])) / 1000:,.0f} of "
            f"{sum(map(stored_bytes, written)) / 1000:,.0f} kB, and has "
            f"{counted(len(history), 'item')}."
        )
        return View(
            figures.log_and_history.spec(written, len(lines), 1.05 * whole / 1000), sentence
        )

    return Panel(view, {"quit_at": slider("quit at line", len(lines), 1, len(lines))})


def life_cycle() -> Panel:
    """One mid-turn compaction, with hooks that may stop it and a server that may fail it."""
    whole = example("first-steps")
    session = replace(whole, steps=whole.steps[:1])

    def view(request_fails: bool, **settings: Any) -> View:
        answers = [{"error": "invalid_prompt"}] if request_fails else []
        trace = simulate(change(session, {"server.compactions": answers} | settings))
        history = "replaced" if trace.compactions else "left as it was"
        sentence = f"History is {history}, and the turn is {trace.turns[0].status}."
        return View(figures.life_cycle.spec(trace), sentence)

    controls = {
        "pre_compact": choice("PreCompact", ("continue", "stop")),
        "post_compact": choice("PostCompact", ("continue", "stop")),
        "route": route_choice(),
        "request_fails": toggle("the request fails"),
    }
    return Panel(view, controls)
