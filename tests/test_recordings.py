"""The simulator does what the real Codex did in every recording."""

import copy

import pytest

import simlib
from tests.recordings import NAMES, disagreements, expected_of, scenario_of


@pytest.mark.parametrize("name", NAMES)
def test_the_simulator_equals_the_recording(name):
    assert disagreements(simlib.simulate(scenario_of(name)), expected_of(name)) == []


def test_the_comparison_sees_one_token_and_one_missing_request():
    trace, expected = simlib.simulate(scenario_of(NAMES[0])), expected_of(NAMES[0])
    miscounted, shorter = copy.deepcopy(expected), copy.deepcopy(expected)
    miscounted["requests"][0]["input_tokens"] += 1
    shorter["requests"].pop()
    assert len(disagreements(trace, miscounted)) == len(disagreements(trace, shorter)) == 1
