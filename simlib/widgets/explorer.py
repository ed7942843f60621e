"""The main widget: a session's timeline, to step through under settings of your choice."""

from typing import Any

import ipywidgets
from msgspec.structs import replace

from simlib.analysis.geometry import limits_in
from simlib.analysis.sentences import four_moves, outcome_sentence, request_sentence
from simlib.analysis.sweeps.plan import length_of
from simlib.analysis.workloads import workload
from simlib.engine.batch import lowered
from simlib.engine.setup import lower_settings
from simlib.engine.simulate import traced
from simlib.figures.timelines import Timeline
from simlib.formats.changes import change
from simlib.formats.toml_lines import config_lines
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.model.vocabulary import known
from simlib.rules import Retain, Trigger, limit_reached, retention
from simlib.widgets.controls import (
    choice,
    fit_limit_slider,
    model_choice,
    model_names,
    route_choice,
    scope_choice,
    slider,
    window_choice,
)
from simlib.widgets.panel import Panel, View

PRESETS: dict[str, dict[str, Any]] = {
    "as written": {},
    "a low limit": {"limit": 90_000},
    "a limit above the clamp": {"limit": 270_000},
    "a loop": {"window": 32_768, "route": "local", "limit": 14_000},
    "noisy tools": {"tool_output_percent": 300},
    "token-budget resets": {"route": "token_budget"},
}


class Player(Panel):
    """Steps through one trace. `trace` is always the one on show."""

    def __init__(
        self, timeline: Timeline, settings: dict[str, Any] | None = None, **more: Any
    ) -> None:
        self.timeline = timeline
        count = len(self.trace.requests)
        position = {
            "request": slider("request", count, min(1, count), count),
            "compaction": slider("compaction", 1, 1, max(1, len(self.trace.compactions))),
        }
        self.play = ipywidgets.Play(count, min=min(1, count), max=count, interval=120)
        self.play.observe(lambda change: self.played(), "value")
        self.fit_controls(position, True)
        super().__init__(self.view_at, (settings or {}) | position, **more)
        for part in self.figure.data:
            if part.type == "scatter":  # A click on a mark may land on the line under it.
                part.on_click(lambda part, clicked, state: self.select_near(clicked.xs))

    @property
    def trace(self) -> Trace:
        return self.timeline.trace

    def shown_controls(self) -> list[Any]:
        return [*self.controls.values(), self.play]

    def fit_controls(self, controls: dict[str, Any], to_end: bool) -> None:
        count = len(self.trace.requests)
        controls["request"].max = self.play.max = max(count, controls["request"].min)
        controls["compaction"].max = max(1, len(self.trace.compactions))
        controls["compaction"].disabled = not self.trace.compactions
        self.play.step = max(1, count // 150)
        if to_end:
            controls["request"].value = count

    def played(self) -> None:
        if self.play.playing and not self.holding:
            near_end = self.play.value + self.play.step > self.play.max
            self.set(request=self.play.max if near_end else self.play.value)

    def select_near(self, requests: list[float]) -> None:
        if requests and self.trace.compactions:
            gaps = [abs(compaction.request - requests[0]) for compaction in self.trace.compactions]
            self.set(compaction=gaps.index(min(gaps)) + 1)

    def adjust(self, moved: str) -> None:
        """Stepping past a compaction selects it."""
        if moved == "request":
            now = self.controls["request"].value
            passed = sum(compaction.request <= now for compaction in self.trace.compactions)
            self.controls["compaction"].value = max(1, passed)
            if not self.play.playing:
                self.play.value = now

    def view_at(self, request: int, compaction: int, **settings: Any) -> View:
        trace = self.trace
        request = min(request, len(trace.requests))
        selected = min(compaction, len(trace.compactions)) - 1 if trace.compactions else None
        at_end = request == len(trace.requests)
        sentence = outcome_sentence(trace) if at_end else request_sentence(trace, request)
        rows = [] if selected is None else four_moves(trace, selected)
        notes = [("Note", note) for note in trace.notes]
        config = config_lines(trace.scenario) if trace.scenario else ""
        return View(self.timeline.spec(request, selected), sentence, rows + notes, config)


class Explorer(Player):
    """A player whose scenario is simulated again whenever a setting moves."""

    def __init__(self, scenario: Scenario, trigger: Trigger, retain: Retain) -> None:
        self.original, self.policies = scenario, (trigger, retain)
        self.limit = scenario.config.model_auto_compact_token_limit  # None follows the model.
        self.length = length_of(scenario) - 1 - sum(bool(step.responses) for step in scenario.steps)
        settings = setting_controls(scenario)
        self.simulated = {name: control.value for name, control in settings.items()}
        self.simulated["limit"] = self.limit
        presets = (
            PRESETS if settings["limit"].value >= 200_000 else None
        )  # They suit a stock window.
        super().__init__(self.timeline_of(scenario), settings, presets=presets)
        self.defaults = {k: v for k, v in self.defaults.items() if k in settings} | {"limit": None}

    def set(self, **values: Any) -> None:
        """As for any panel; `limit=None` goes back to the scenario's own limit."""
        if "limit" in values:
            given = values.pop("limit")
            own = self.original.config.model_auto_compact_token_limit
            self.limit = own if given is None else given
        super().set(**values)

    def view_at(self, request: int, compaction: int, **settings: Any) -> View:
        settings["limit"] = self.limit
        if settings != self.simulated:
            at_end = request >= len(self.trace.requests)
            scenario = self.scenario_under(**settings)
            self.timeline, self.simulated = self.timeline_of(scenario), settings
            with self.held():
                fit_limit_slider(self.controls["limit"], scenario)
                self.fit_controls(self.controls, at_end)
            request = self.controls["request"].value
        return super().view_at(request, compaction)

    def scenario_under(self, switch_to: str, switch_at: int, **settings: Any) -> Scenario:
        steps = list(self.original.steps)
        turns = [index for index, step in enumerate(steps) if step.user is not None]
        if switch_to and turns:
            steps[turns[switch_at - 1]] = replace(steps[turns[switch_at - 1]], model=switch_to)
        window = settings["window"] or None
        return change(replace(self.original, steps=tuple(steps)), settings, window=window)

    def timeline_of(self, scenario: Scenario) -> Timeline:
        trace = traced(scenario, lowered(scenario).writer, *self.policies)
        window = known(max(limits.window for limits in limits_in(scenario)))
        room = max(3, self.length // 20)  # For compaction requests, so the axis need not grow.
        return Timeline(trace, self.length + room, window and 1.08 * window)


def setting_controls(scenario: Scenario) -> dict[str, Any]:
    config, percent = scenario.config, scenario.assume.tool_output_percent
    turns = max(1, sum(step.user is not None for step in scenario.steps))
    limit = slider("limit", 0, 0, 1)
    fit_limit_slider(limit, scenario)
    return {
        "limit": limit,
        "tool_output_percent": slider("tool output %", percent, 0, max(400, percent), 10),
        "model": model_choice(scenario),
        "window": window_choice(config.model_context_window),
        "scope": scope_choice(config.model_auto_compact_token_limit_scope),
        "route": route_choice(str(lower_settings(scenario).route)),
        "switch_to": choice(
            "switch to", [("no switch", ""), *((m, m) for m in model_names(scenario))]
        ),
        "switch_at": slider("at turn", (turns + 1) // 2, 1, turns),
    }


def explore(
    session: Scenario | Trace | None = None,
    *,
    trigger: Trigger = limit_reached,
    retain: Retain = retention.retain,
) -> Player:
    """A scenario with controls for its settings, or a trace to step through as it is."""
    if isinstance(session, Trace):
        return Player(Timeline(session))
    if session is not None and not isinstance(session, Scenario):
        raise TypeError("explore takes a scenario or a trace: see simlib.load and simlib.read_log")
    return Explorer(session or workload(), trigger, retain)
