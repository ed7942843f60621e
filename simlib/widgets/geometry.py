"""Panels on where compaction fires."""

from collections.abc import Callable
from typing import Any

from simlib.analysis.geometry import Geometry, geometry
from simlib.analysis.limits import fires_at_text
from simlib.figures import geometry as figures
from simlib.figures.style import Spec
from simlib.formats.changes import change
from simlib.formats.scenarios import scenario as new_scenario
from simlib.formats.toml_lines import config_lines
from simlib.model.errors import InputError
from simlib.model.scenario import Scenario
from simlib.widgets.controls import scope_choice, slider, window_choice
from simlib.widgets.panel import Panel, View


def geometry_panel(given: Scenario | None, draw: Callable[[Scenario, Geometry], Spec]) -> Panel:
    start = given or new_scenario(steps=[])
    first = geometry(start)
    if not first.has_window:
        raise InputError(
            f"{first.model} has no context window in its catalog, so none can be drawn"
        )
    configured = start.config.model_auto_compact_token_limit
    limit = first.auto_compact_limit if configured is None else configured
    step = 100 if first.window < 100_000 else 1_000

    def view(first_message: int, **settings: Any) -> View:
        scenario = change(start, settings, window=settings["window"] or None)
        shape = geometry(scenario, first_message)
        sentence = (
            f"Compacts at {fires_at_text(shape)}. The meter then shows {shape.meter}% left, "
            f"and a step of up to {shape.safe_step:,} tokens is safe."
        )
        return View(draw(scenario, shape), sentence, config=config_lines(scenario))

    most = round(first.window * 1.1)
    controls = {
        "limit": slider("limit", min(limit, most), 0, most, step),
        "scope": scope_choice(first.scope),
        "first_message": slider("first message", 0, 0, first.window * 2 // 5, step),
        "window": window_choice(start.config.model_context_window),
    }
    body = {"scope": "body_after_prefix"}
    presets: dict[str, dict[str, Any]] = {
        "as configured": {},
        "clamped": {"limit": first.window, "scope": "total"},
        "only the cap": {"limit": first.window} | body,
        "a huge first message": {"limit": first.window // 2, "first_message": first.window // 3}
        | body,
    }
    return Panel(view, controls, presets)


def window_bar(scenario: Scenario | None = None) -> Panel:
    """The window as a bar. Pass `simlib.limits().scenario` to start from your own config."""
    return geometry_panel(scenario, lambda _, shape: figures.window_bar.spec(shape))


def trigger_map(scenario: Scenario | None = None) -> Panel:
    """Where each scope fires, and which bound wins."""
    return geometry_panel(scenario, figures.trigger_map.spec)
