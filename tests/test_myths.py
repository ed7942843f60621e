"""Each plausible property is false: the search finds a counterexample, and Codex confirms it."""

import pytest

import simlib
from simlib.testing import MYTHS, Violation, check, counterexample
from tests.recordings import disagreements, expected_of, scenario_of


@pytest.mark.parametrize("myth", MYTHS)
def test_the_search_finds_a_short_counterexample_with_an_honest_server(myth):
    found = counterexample(only=myth, faults=False)
    assert found.violation.invariant == myth
    assert len(found.scenario.steps) <= 5
    check(found.trace)


@pytest.mark.parametrize("myth", MYTHS)
def test_the_real_codex_breaks_it_in_a_recording(myth):
    name = "myth-" + myth.replace("_", "-")
    trace = simlib.simulate(scenario_of(name))
    assert disagreements(trace, expected_of(name)) == []
    with pytest.raises(Violation, match=myth):
        check(trace, only=myth)


@pytest.mark.parametrize("route", ["remote", "local"])
def test_an_ordinary_session_gives_no_reason_to_doubt_them(route):
    steps = [{"user": 2_000, "responses": [{"tools": [20_000], "repeat": 30}]}] * 4
    trace = simlib.simulate(simlib.change(simlib.scenario(steps=steps), route=route))
    assert trace.compactions
    check(trace, only=MYTHS)
