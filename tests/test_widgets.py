"""The panels, driven from Python. tests/test_browser.py drives them in JupyterLab."""

import ipywidgets
import numpy as np
import pytest

import simlib
from simlib import widgets
from tests.generated import corpus
from tests.logs import LOGGED, recorded

NOT_PANELS = {"recorded_log", "reveal", "show_rule", "shrinking", "table"}


def plotted(panel, name):
    return next(trace for trace in panel.figure.data if trace.name == name)


def assert_shows(panel, scenario):
    expected = [request.active_tokens for request in simlib.simulate(scenario).requests]
    np.testing.assert_array_equal(plotted(panel, "Codex's count").y, np.array(expected, float))


@pytest.mark.parametrize("name", sorted(set(widgets.__all__) - NOT_PANELS))
def test_every_preset_and_every_end_of_every_control_draws(name):
    panel = getattr(widgets, name)()
    first, sentences = panel.values, {panel.view.sentence}
    for control in [
        *panel.controls.values(),
        *([panel.presets] if hasattr(panel, "presets") else []),
    ]:
        if isinstance(control, ipywidgets.Dropdown):
            values = [o[1] if isinstance(o, tuple) else o for o in control.options]
        else:
            values = (
                [control.min, control.max]
                if hasattr(control, "max")
                else [type(control.value)(), control.value]
            )
        for value in [*values, control.value]:
            control.value = value
            sentences.add(panel.view.sentence)
            assert "still the last one" not in panel.sentence.value
        panel.set(**first)
    assert len(sentences) > 1


def test_each_control_of_the_explorer_changes_the_scenario():
    session = simlib.workload(requests=300)
    panel, settings = simlib.explore(session), {}
    moves = {
        "model": "gpt-6.2-sol",
        "window": 131_072,
        "limit": 70_000,
        "scope": "body_after_prefix",
        "route": "local",
        "tool_output_percent": 150,
    }
    for name, value in moves.items():
        panel.controls[name].value = settings[name] = value
        assert_shows(panel, simlib.change(session, settings))
    assert "model_auto_compact_token_limit = 70000" in panel.view.config
    panel.set(switch_to="gpt-5.5", switch_at=3)
    assert panel.trace.compactions[0].reason == "comp_hash_changed"
    panel.presets.value = "a low limit"
    assert_shows(panel, simlib.change(session, limit=90_000))


def test_stepping_shows_the_past_only_and_selects_the_last_compaction():
    panel = simlib.explore(simlib.workload(limit=100_000))
    second = panel.trace.compactions[1]
    panel.controls["request"].value = second.request
    assert len(plotted(panel, "tool output").x) == second.request
    assert f"{second.active_tokens:,}" in panel.view.sentence
    assert panel.controls["compaction"].value == 2


def test_any_trace_can_be_explored():
    traces = [
        *map(simlib.simulate, corpus()[:40]),
        *(simlib.read_log(*recorded(n)) for n in LOGGED),
    ]
    for trace in [*traces, simlib.simulate(simlib.scenario(steps=[]))]:
        assert len(plotted(simlib.explore(trace), "user").x) == len(trace.requests)


def test_every_step_of_a_shrinking_counterexample_draws():
    def retain(history, settings):
        return history[-3:]

    found = simlib.testing.counterexample(retain=retain, only="no_orphans", faults=False)
    panel = widgets.shrinking(found, retain=retain)
    for step in range(len(found.path)):
        panel.set(step=step)
        assert "without its" in panel.view.sentence and panel.figure.layout.shapes


def test_users_text_stays_text():
    fact = {"bytes": 4, "facts": ["<a href='x'>$y$</a>"]}
    session = simlib.scenario(config={"model": "<img src=x>"}, steps=[{"user": fact}])
    assert "<img" not in simlib.explore(session).details.value
    assert not set("<$") & set(widgets.fact_grid(session).figure.layout.yaxis.ticktext[0])
