"""Panels on requests that are too long."""

from typing import Any

from simlib.analysis.sentences import counted, outcome_sentence
from simlib.engine.simulate import simulate
from simlib.figures import strips
from simlib.figures.timelines import Timeline
from simlib.formats.changes import change
from simlib.formats.scenarios import example, scenario
from simlib.formats.toml_lines import config_lines
from simlib.rules.estimates import BYTES_PER_TOKEN
from simlib.widgets.controls import choice, route_choice, slider
from simlib.widgets.panel import Panel, View

LONGEST_HISTORY = 60_000


def retries() -> Panel:
    """Step through the attempts of a compaction whose request is itself too long."""
    start = example("overflowing-compaction")
    window = start.models[0].context_window or 0

    def view(attempt: int, **settings: Any) -> View:
        trace = simulate(change(start, settings))
        attempts = [request for request in trace.requests if request.kind == "compaction"]
        attempts = [request for request in attempts if request.window == 0]
        number = min(attempt, len(attempts))
        request, hidden = attempts[number - 1], strips.hidden_at(trace, 0, number - 1)
        lost = "left out" if settings["route"] == "local" else "blanked"
        sentence = (
            f"Attempt {number} of {len(attempts)} sends {request.input_tokens:,} tokens, with "
            f"{counted(len(hidden), 'item')} {lost}, and is "
            f"{'accepted' if request.accepted else 'refused'}."
        )
        return View(strips.retries.spec(trace, number - 1, window, LONGEST_HISTORY), sentence)

    controls = {
        "attempt": slider("attempt", 4, 1, 12),
        "route": choice("route", ("local", "remote")),
        "tool_output_percent": slider("tool output %", 100, 80, 110, 5),
    }
    presets: dict[str, dict[str, Any]] = {
        "halfway": {},
        "the first attempt": {"attempt": 1},
        "the last attempt": {"attempt": 12},
        "remote stubs": {"route": "remote"},
    }
    return Panel(view, controls, presets)


def blind_spot() -> Panel:
    """A message, and perhaps a context update, arrive just under the limit."""

    def view(message: int, context_update: int, route: str) -> View:
        work = {"user": 2_000, "responses": [{"tools": [44_000], "repeat": 20}, {}]}
        update = [{"context": context_update * BYTES_PER_TOKEN}] if context_update else []
        paste = {"user": message * BYTES_PER_TOKEN, "responses": [{"tools": [4_000]}, {}]}
        session = change(scenario(steps=[work, *update, paste, *[{"user": 200}] * 4]), route=route)
        trace = simulate(session)
        turn = trace.turns[1]
        first = next(request for request in trace.requests if request.step == turn.step)
        sentence = (
            f"Codex checks {turn.active_tokens:,} against {turn.limit:,}, then sends "
            f"{first.input_tokens:,}. {outcome_sentence(trace)}"
        )
        return View(Timeline(trace, 32, 330_000).spec(), sentence, config=config_lines(session))

    controls = {
        "message": slider("message", 30_000, 0, 60_000, 1_000),
        "context_update": slider("context update", 0, 0, 30_000, 1_000),
        "route": route_choice(),
    }
    presets: dict[str, dict[str, Any]] = {
        "over the cap, and answered": {},
        "stuck": {"message": 50_000},
        "stuck by AGENTS.md": {"context_update": 20_000},
    }
    return Panel(view, controls, presets)
