"""What holds between one run and another."""

import json

from msgspec.structs import replace

import simlib
from simlib.testing.bounds import bounds_of
from tests.generated import corpus


def outcome(trace):
    return trace.requests, trace.compactions, trace.turns, trace.fates, trace.hooks


def test_a_scenario_read_back_from_its_json_runs_the_same():
    for scenario in corpus()[:150]:
        again = simlib.scenario(json.loads(simlib.dumps(scenario)))
        assert simlib.simulate(again) == simlib.simulate(scenario)


def test_a_longer_script_never_changes_the_past():
    for scenario in corpus()[:150]:
        half = len(scenario.steps) // 2
        past = simlib.simulate(replace(scenario, steps=scenario.steps[:half]))
        for early, whole in zip(outcome(past), outcome(simlib.simulate(scenario)), strict=True):
            assert early == whole[: len(early)], simlib.dumps(scenario)


def test_limits_above_the_clamp_are_all_alike_in_total_scope():
    for scenario in corpus()[:100]:
        never = simlib.change(scenario, scope="total", limit=2**63 - 1)
        highest = max(bounds_of(never, model).limit for model in never.model_names)
        at_clamp = simlib.change(never, limit=highest)
        assert outcome(simlib.simulate(never)) == outcome(simlib.simulate(at_clamp))


def test_hooks_that_continue_change_nothing():
    for scenario in corpus()[:100]:
        bare = simlib.change(scenario, pre_compact=None, post_compact=None)
        hooked = simlib.change(scenario, pre_compact="continue", post_compact="continue")
        assert outcome(simlib.simulate(bare))[:-1] == outcome(simlib.simulate(hooked))[:-1]
