"""Panels that redraw a whole sweep as a control moves."""

import asyncio
from collections.abc import Callable
from typing import Any

import numpy as np

from simlib.analysis.advice.evidence import PUBLIC_REREAD_TOKENS
from simlib.analysis.geometry import limits_in
from simlib.analysis.sentences import outcome_sentence
from simlib.analysis.sweeps.result import Sweep
from simlib.analysis.sweeps.run import sweep
from simlib.analysis.workloads import workload
from simlib.engine.simulate import simulate
from simlib.figures import sweeps as figures
from simlib.figures.timelines import Timeline
from simlib.formats.changes import change
from simlib.formats.toml_lines import config_lines
from simlib.model.errors import InputError
from simlib.model.scenario import Scenario
from simlib.rules.limits import clamp
from simlib.widgets.controls import choice, model_names, route_choice, slider
from simlib.widgets.panel import Panel, View

REST_SECONDS = 0.35  # A control that has been still this long counts as released.
SEEDS = range(8)
FINE, COARSE = 80, 24
ROUTES_AND_SCOPES = {
    "remote": {"route": "remote"},
    "local": {"route": "local"},
    "token_budget": {"route": "token_budget"},
    "remote, body_after_prefix": {"route": "remote", "scope": "body_after_prefix"},
}

Pick = Callable[[Any, Any], Scenario]
"""From a clicked trace and its points to the scenario of that run."""


class SweepPanel(Panel):
    """Draws a coarse grid while a control moves and the fine one once it rests.

    `view` gets the number of cells along an axis first. A click shows that run's timeline below.
    """

    def __init__(self, view: Callable[..., View], controls: dict[str, Any], pick: Pick) -> None:
        self.cells, self.pick = FINE, pick
        self.timer: asyncio.TimerHandle | None = None
        self.run: Panel | None = None
        super().__init__(lambda **values: view(self.cells, **values), controls)
        for trace in self.figure.data:
            trace.on_click(self.clicked)

    def clicked(self, trace: Any, at: Any, state: Any) -> None:
        if at.point_inds:
            self.show_run(self.pick(trace, at))

    def refresh(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
        try:
            self.timer = asyncio.get_running_loop().call_later(REST_SECONDS, self.draw_with, FINE)
        except RuntimeError:  # Outside a kernel there is no dragging, and no later.
            self.draw_with(FINE)
        else:
            self.draw_with(COARSE)

    def draw_with(self, cells: int) -> None:
        self.cells = cells
        super().refresh()

    def show_run(self, scenario: Scenario) -> None:
        trace = simulate(scenario)
        limit = scenario.config.model_auto_compact_token_limit
        sentence = f"The run at a limit of {limit:,}: {outcome_sentence(trace)}"
        view = View(Timeline(trace).spec(), sentence, config=config_lines(scenario))
        if self.run is None:
            self.run = Panel(lambda: view, {})
            self.children += (self.run,)
        else:
            self.run.show(view)


def limits_up_to_clamp(scenario: Scenario, count: int) -> list[int]:
    highest = clamp(limits_in(scenario)[0].window)
    limits: list[int] = np.linspace(highest / 8, highest, count).round(-2).astype(int).tolist()
    return limits


def reread_slider() -> Any:
    return slider("re-read tokens", PUBLIC_REREAD_TOKENS, 0, 40_000, 1_000)


def seeded(session: Scenario, settings: dict[str, Any], cells: int) -> Sweep:
    scenario = change(session, settings)
    limits = {"limit": limits_up_to_clamp(scenario, cells)}
    if scenario.workload is None:
        return sweep([scenario], limits, compiled=True, progress=False)
    return sweep(scenario, {"seed": SEEDS, **limits}, compiled=True, progress=False)


def priced(result: Sweep) -> Any:
    if np.isnan(result["cost"]).any():
        raise InputError("This model has no price; give the scenario one under `prices`.")
    return figures.whole_costs(result)


def cost_curve(session: Scenario | None = None) -> Panel:
    """Cost against the limit. A generated workload is drawn with several seeds."""
    start = session or workload()
    tops: dict[str, float] = {}

    def view(cells: int, **settings: Any) -> View:
        result = seeded(start, settings, cells)
        mean, limits = priced(result).mean(axis=0), result.axes["limit"]
        top = tops.setdefault(settings["model"], 1.7 * result["cost"][:, -1].max())
        if np.isnan(mean).all():
            return View(figures.cost_curve.spec(result, top), "Under every limit a turn fails.")
        best, counts = int(np.nanargmin(mean)), result["compactions"].mean(axis=0)
        default = "a turn fails" if np.isnan(mean[-1]) else f"${mean[-1]:,.2f} and {counts[-1]:.1f}"
        sentence = (
            f"Cheapest at {limits[best]:,}: ${mean[best]:,.2f} and {counts[best]:.1f} compactions "
            "a "
            f"session. At the default of {limits[-1]:,}: {default}."
        )
        config = config_lines(change(start, settings, limit=limits[best]))
        return View(figures.cost_curve.spec(result, top), sentence, config=config)

    models = [n for n in model_names(start) if n in start.prices or n == start.first_model]
    seconds = sorted({60.0, 1_800.0, 43_200.0, start.server.cache_seconds})
    lifetimes = [(f"{each / 60:g} min", each) for each in seconds]
    controls = {
        "reread_tokens": reread_slider(),
        "model": choice("model", models, start.first_model),
        "cache_seconds": choice("cache lasts", lifetimes, start.server.cache_seconds),
    }
    panel: Panel = SweepPanel(
        view, controls, lambda _, at: change(start, panel.values, limit=round(at.xs[0]))
    )
    return panel


def cost_map(session: Scenario | None = None) -> Panel:
    """Cost over the limit and the size of tool output, with the troubled regions marked."""
    start = session or workload(output_bytes_per_token=2.5)

    def view(cells: int, **settings: Any) -> View:
        scenario = change(start, settings)
        sizes = np.linspace(25, 1_000, cells * 5 // 8).round().astype(int)
        axes = {"tool_output_percent": sizes, "limit": limits_up_to_clamp(scenario, cells)}
        result = sweep(scenario, axes, compiled=True, progress=False)
        priced(result)
        sentence = (
            f"{len(result):,} exact simulations of {result.simulated_requests:,} requests in all: "
            f"{result['looping'].mean():.0%} loop and {(result['overflows'] > 0).mean():.0%} "
            "overflow."
        )
        return View(figures.cost_map.spec(result), sentence)

    def pick(trace: Any, at: Any) -> Scenario:
        return change(
            start, panel.values, limit=round(at.xs[0]), tool_output_percent=round(at.ys[0])
        )

    controls = {
        "reread_tokens": reread_slider(),
        "tool_output_token_limit": slider("output limit", 10_000, 1_000, 30_000, 1_000),
        "route": route_choice(),
    }
    panel = SweepPanel(view, controls, pick)
    return panel


def cost_and_forgetting(session: Scenario | None = None) -> Panel:
    """Routes and scopes compared: what each limit costs, against what it forgets."""
    start = session or workload("large-pastes", user_scale=3)
    top = 2 * float(np.nanmax(seeded(start, {}, 2)["cost"][:, -1], initial=1))

    def view(cells: int, measure: str, **settings: Any) -> View:
        results = {
            n: seeded(start, settings | keys, cells // 2) for n, keys in ROUTES_AND_SCOPES.items()
        }
        cheapest = {name: np.fmin.reduce(priced(r).mean(axis=0)) for name, r in results.items()}
        sentence = "; ".join(f"{name} ${cost:,.2f}" for name, cost in cheapest.items() if cost > 0)
        return View(
            figures.cost_and_forgetting.spec(results, measure, top), f"At its cheapest: {sentence}."
        )

    def pick(trace: Any, at: Any) -> Scenario:
        limit, reread = trace.customdata[at.point_inds[0]], panel.values["reread_tokens"]
        return change(start, ROUTES_AND_SCOPES[trace.name], limit=limit, reread_tokens=reread)

    measures = (("compactions", "compactions"), ("user text lost", "verbatim_share"))
    panel = SweepPanel(
        view, {"reread_tokens": reread_slider(), "measure": choice("against", measures)}, pick
    )
    return panel
