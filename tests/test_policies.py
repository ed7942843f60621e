"""Policies of one's own run in the simulator, and a bug in one shrinks to a few items."""

import pytest
from hypothesis import given

import simlib
from simlib.model.vocabulary import Kind
from simlib.rules import retain
from simlib.testing import (
    CODEX_CHOICES,
    check,
    compact_at,
    counterexample,
    histories,
    keep_recent_tail,
    mask_old_output,
    violations,
)
from simlib.testing.policies import MASK_BYTES
from tests.generated import corpus, seeded

TEN_CALLS = simlib.scenario(
    steps=[{"user": 400, "responses": [{"tools": [4_000], "repeat": 10}]}, {"compact": True}]
)


@pytest.mark.parametrize(
    "policy",
    [{"retain": keep_recent_tail()}, {"retain": mask_old_output()}, {"trigger": compact_at(50)}],
    ids=["tail", "mask", "half"],
)
def test_an_example_policy_differs_from_codex_only_in_its_choices(policy):
    traces = [simlib.simulate(scenario, **policy) for scenario in corpus()[:150]]
    for trace in traces:
        check(trace, skip=CODEX_CHOICES)
    assert any(next(violations(trace, only=CODEX_CHOICES), None) for trace in traces)


def test_the_tail_is_the_newest_whole_calls_that_fit():
    trace = simlib.simulate(TEN_CALLS, retain=keep_recent_tail(3_190))  # Room for a third output.
    kinds = [item.kind for item in trace.history]
    assert kinds[kinds.index("user") :] == ["user", *["call", "output"] * 2, "assistant", "opaque"]


def test_masking_keeps_every_call_and_the_newest_outputs():
    trace = simlib.simulate(TEN_CALLS, retain=mask_old_output(recent=2))
    sizes = [item.bytes for item in trace.history if item.kind == "output"]
    assert sizes == [MASK_BYTES] * 8 + [4_000] * 2


def test_the_trigger_fires_at_its_share_of_the_window():
    def compactions(total):
        steps = [{"user": 400, "responses": [{"usage": {"total_tokens": total}}]}, {"user": 400}]
        scenario = simlib.scenario(config={"model_context_window": 100_000}, steps=steps)
        return len(simlib.simulate(scenario, trigger=compact_at(50)).compactions)

    assert (compactions(49_999), compactions(50_000)) == (0, 1)


@seeded
@given(histories())
def test_a_policy_can_be_tested_without_the_simulator(history):
    kept = keep_recent_tail(12_000)(history, simlib.simulate(TEN_CALLS).settings)
    calls = {item.call_id for item in kept if item.kind is Kind.CALL}
    assert calls == {item.call_id for item in kept if item.kind is Kind.OUTPUT}


def last_three(history, settings):
    return retain(history[:-3], settings) + list(history[-3:])


def test_a_natural_bug_shrinks_to_a_few_items():
    found = counterexample(retain=last_three, skip=CODEX_CHOICES)
    assert found.violation.invariant == "no_orphans"
    assert [found.trace.items[item].kind for item in found.violation.items] == ["call", "output"]
    assert found.trace == simlib.simulate(found.scenario, retain=last_three)
    assert len(found.scenario.steps) <= 2
    assert len(found.trace.fates) <= 12  # The history at the compaction, setup included.
    assert simlib.dumps(found.scenario) in repr(found)
    for earlier in found.path:
        with pytest.raises(AssertionError, match="no_orphans"):
            check(simlib.simulate(earlier, retain=last_three), only="no_orphans")


def test_the_search_is_repeatable_and_stays_on_its_route():
    first, second = (
        counterexample(retain=last_three, only="no_orphans", route="local", seed=3) for _ in "12"
    )
    assert first.path == second.path
    assert first.trace.settings.route == "local"


def test_a_sound_policy_has_no_counterexample():
    assert counterexample(retain=keep_recent_tail(), skip=CODEX_CHOICES, examples=60) is None


def test_a_policy_that_crashes_is_not_passed_as_sound():
    with pytest.raises(ZeroDivisionError):
        counterexample(trigger=lambda gauge, limits: 1 / 0)
