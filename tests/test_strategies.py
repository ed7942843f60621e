"""The strategies reach what they aim at, and a failure is printed as a scenario that runs."""

import functools
import json
from collections import Counter

import pytest
from hypothesis import find, given, settings

import simlib
from simlib.model.vocabulary import Kind, Phase, Reason, Route
from simlib.testing import configs, histories, models, scenarios
from tests.generated import seeded


@functools.cache
def first_500():
    traces = []

    @settings(seeded, max_examples=500)
    @given(scenarios())
    def collect(scenario):
        traces.append(simlib.simulate(scenario))

    collect()
    return traces


@pytest.mark.parametrize(
    ("field", "words"), [("route", Route), ("phase", Phase), ("reason", Reason)]
)
def test_500_examples_reach_every_kind_of_compaction(field, words):
    assert {getattr(one, field) for t in first_500() for one in t.compactions} == set(words)


def test_500_examples_reach_overflow_drops():
    assert any(one.dropped for trace in first_500() for one in trace.compactions)


def test_500_examples_land_on_the_limit_and_to_either_side():
    requests = [r for trace in first_500() for r in trace.requests if r.active_tokens]
    assert {-1, 0, 1} <= {request.active_tokens - request.limit for request in requests}


def test_500_examples_reach_the_edges_of_retention():
    fates = {(fate.kind, fate.estimate, fate.fate) for t in first_500() for fate in t.fates}
    assert {("user", 20_000, "kept"), ("user", 20_001, "cut")} <= fates
    assert {estimate for kind, estimate, _ in fates if kind == "agent"} >= {10_000, 10_001}


def test_the_simplest_scenario_is_one_turn_under_the_defaults():
    simplest = find(scenarios(), lambda _: True, settings=settings(seeded, phases=["generate"]))
    assert json.loads(simlib.dumps(simplest)) == {
        "version": 1,
        "models": [{"slug": "model-a", "context_window": 100_000}],
        "steps": [{"user": 400}],
    }


def test_a_failure_prints_a_short_scenario_that_loads_and_fails_again(tmp_path):
    @settings(seeded, phases=["generate", "shrink"])
    @given(scenarios(route="remote", faults=False))
    def never_compacts(scenario):
        assert not simlib.simulate(scenario).compactions

    with pytest.raises(AssertionError) as caught:
        never_compacts()
    (printed,) = (note for note in caught.value.__notes__ if note.startswith("{"))
    (tmp_path / "failure.json").write_text(printed)
    assert simlib.simulate(simlib.load(tmp_path / "failure.json")).compactions
    assert len(printed) < 300


@settings(seeded, max_examples=40)
@given(scenarios(route="local", faults=False, max_steps=3))
def test_the_options_bound_what_is_drawn(scenario):
    trace = simlib.simulate(scenario)
    assert trace.settings.route == "local"
    assert len(scenario.steps) <= 3
    assert {request.error for request in trace.requests} <= {None, "context_length_exceeded"}
    assert "interrupted" not in {turn.status for turn in trace.turns}


def test_an_unknown_route_is_refused():
    with pytest.raises(ValueError, match="local, remote, token_budget"):
        scenarios(route="romote")


@settings(seeded, max_examples=40)
@given(models(), configs())
def test_models_and_configs_go_into_a_scenario(model, config):
    scenario = simlib.scenario(models=[model], config=config, steps=[])
    assert (scenario.models, scenario.config) == ((model,), config)


@settings(seeded, max_examples=40)
@given(histories())
def test_a_history_is_numbered_and_pairs_each_call_with_a_later_output(history):
    assert [item.id for item in history] == list(range(len(history)))
    outputs = [item for item in history if item.kind is Kind.OUTPUT]
    calls = [item.id for item in history if item.kind is Kind.CALL]
    assert Counter(output.call_id for output in outputs) == Counter(calls)
    assert all(output.call_id < output.id for output in outputs)
