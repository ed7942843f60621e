"""The few kinds of control that the panels use, all of one size."""

from collections.abc import Iterable
from math import gcd
from typing import Any

import ipywidgets
from traitlets import validate

from simlib.analysis.geometry import limits_in
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Route, Scope, known

LARGEST_SLIDER = 1_000_000
LIMIT_STEP = 200
WINDOWS = (16_384, 32_768, 65_536, 131_072, 200_000, 272_000, 400_000, 500_000, 872_000)


def sized(label: str) -> dict[str, Any]:
    layout = {"width": "auto", "margin": "1px 8px 1px 0"}
    return {"description": label, "style": {"description_width": "104px"}, "layout": layout}


class ExactSlider(ipywidgets.IntSlider):  # type: ignore[misc]
    """The browser rounds a value to the step, so the step is made fine enough for each value."""

    step: int

    @validate("value")
    def _validate_value(self, proposal: Any) -> int:
        value: int = min(max(proposal["value"], self.min), self.max)
        self.step = gcd(self.step, value - self.min)
        return value


def slider(label: str, value: int, low: int, high: int, step: int = 1) -> Any:
    bounds = {"min": low, "max": high, "step": gcd(step, value - low)}
    return ExactSlider(value, **bounds, readout_format=",d", **sized(label))


def fraction(label: str, value: float, low: float, high: float, step: float) -> Any:
    return ipywidgets.FloatSlider(value, min=low, max=high, step=step, **sized(label))


def choice(label: str, options: Iterable[Any], value: Any = ...) -> Any:
    """`options` are values, or pairs of a label and a value. The first is the default."""
    chosen = {} if value is ... else {"value": value}
    return ipywidgets.Dropdown(options=list(options), **chosen, **sized(label))


def toggle(label: str, value: bool = False) -> Any:
    return ipywidgets.Checkbox(value, **sized(label))


def text_box(label: str, value: str) -> Any:
    return wide(ipywidgets.Textarea(value, rows=4, **sized(label)))


def wide(control: Any) -> Any:
    """On a row of its own."""
    return control.add_class("simlib-wide")


def route_choice(value: str = "remote") -> Any:
    return choice("route", map(str, Route), value)


def scope_choice(value: str = "total") -> Any:
    return choice("scope", map(str, Scope), value)


def window_choice(value: int | None = None) -> Any:
    """Its value is 0 for the model's own window, since None would show as no choice at all."""
    windows = [(f"{window:,}", window) for window in sorted({*WINDOWS, value or WINDOWS[0]})]
    return choice("window", [("the model's own", 0), *windows], value or 0)


def model_names(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys([*(entry.slug for entry in scenario.models), scenario.first_model]))


def model_choice(scenario: Scenario) -> Any:
    return choice("model", model_names(scenario), scenario.first_model)


def fit_limit_slider(limit: Any, scenario: Scenario) -> None:
    """It spans the window, and rests on the model's own limit until one is configured."""
    limits, configured = limits_in(scenario)[0], scenario.config.model_auto_compact_token_limit
    limit.max = known(limits.window) or LARGEST_SLIDER
    value = min(limit.max, limits.auto_compact_limit if configured is None else configured)
    limit.value = value
    limit.step = gcd(LIMIT_STEP, value)
