"""The few kinds of control that the panels use, all of one size."""

from collections.abc import Iterable
from typing import Any

import ipywidgets

from simlib.analysis.geometry import limits_in
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Route, Scope, known

LARGEST_SLIDER = 1_000_000
WINDOWS = (16_384, 32_768, 65_536, 131_072, 200_000, 272_000, 400_000, 500_000, 872_000)


def sized(label: str) -> dict[str, Any]:
    layout = {"width": "auto", "margin": "1px 8px 1px 0"}
    return {"description": label, "style": {"description_width": "104px"}, "layout": layout}


def slider(label: str, value: int, low: int, high: int, step: int = 1) -> Any:
    """A whole number. Its readout can be typed into, to the token."""
    bounds = {"min": low, "max": high, "step": step}
    return ipywidgets.IntSlider(value, **bounds, readout_format=",d", **sized(label))


def fraction(label: str, value: float, low: float, high: float, step: float) -> Any:
    return ipywidgets.FloatSlider(value, min=low, max=high, step=step, **sized(label))


def choice(label: str, options: Iterable[Any], value: Any = ...) -> Any:
    """`options` are values, or pairs of a label and a value. The first is the default."""
    chosen = {} if value is ... else {"value": value}
    return ipywidgets.Dropdown(options=list(options), **chosen, **sized(label))


def toggle(label: str, value: bool = False) -> Any:
    return ipywidgets.Checkbox(value, **sized(label))


def text_box(label: str, value: str) -> Any:
    box = ipywidgets.Textarea(value, rows=4, **sized(label))
    box.layout.grid_column = "1 / -1"
    return box


def route_choice(value: str = "remote") -> Any:
    return choice("route", map(str, Route), value)


def scope_choice(value: str = "total") -> Any:
    return choice("scope", map(str, Scope), value)


def window_choice(value: int | None = None) -> Any:
    windows = sorted({*WINDOWS, value or WINDOWS[0]})
    return choice("window", [("the model's own", None), *((f"{w:,}", w) for w in windows)], value)


def model_names(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys([*(entry.slug for entry in scenario.models), scenario.first_model]))


def model_choice(scenario: Scenario) -> Any:
    return choice("model", model_names(scenario), scenario.first_model)


def fit_limit_slider(limit: Any, scenario: Scenario) -> None:
    """It spans the window, and rests on the model's own limit until one is configured."""
    limits, configured = limits_in(scenario)[0], scenario.config.model_auto_compact_token_limit
    limit.max = known(limits.window) or LARGEST_SLIDER
    limit.step = 10 ** max(0, len(str(limit.max)) - 3)
    limit.value = min(limit.max, limits.auto_compact_limit if configured is None else configured)
