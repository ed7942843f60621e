"""The catalogue holds for Codex, and each invariant catches what it is there to catch."""

import dataclasses
import pickle

import pytest

import simlib
from simlib.model.display import Table
from simlib.model.vocabulary import Kind
from simlib.rules import cut, estimates, limit_reached, limits, resized, retain
from simlib.testing import INVARIANTS, Finding, Violation, check, violations
from tests.generated import corpus
from tests.recordings import NAMES, RECORDINGS, scenario_of

LOGS = [name for name in NAMES if (RECORDINGS / name / "rollout.jsonl.zst").exists()]


def log_of(name):
    folder = RECORDINGS / name
    return simlib.read_log(folder / "rollout.jsonl.zst", config=folder / "config.toml")


@pytest.mark.parametrize("name", NAMES)
def test_the_catalogue_holds_on_the_recording(name):
    check(simlib.simulate(scenario_of(name)))


@pytest.mark.parametrize("name", LOGS)
def test_the_catalogue_holds_on_the_log_of_the_recording(name):
    check(log_of(name))


@pytest.mark.parametrize("eighth", range(8))
def test_the_catalogue_holds_on_generated_scenarios(eighth):
    for scenario in corpus()[eighth::8]:
        found = next(violations(simlib.simulate(scenario)), None)
        assert found is None, simlib.dumps(scenario)


def is_caught(invariant, run=simlib.simulate):
    return any(next(violations(run(scenario), only=invariant), None) for scenario in corpus())


def with_retain(policy):
    return lambda scenario: simlib.simulate(scenario, retain=policy)


def with_trigger(policy):
    return lambda scenario: simlib.simulate(scenario, trigger=policy)


def corrupted(table, change):
    """A run whose trace has had every row of one table changed."""

    def run(scenario):
        trace = simlib.simulate(scenario)
        rows = [row._replace(**change(row)) for row in getattr(trace, table)]
        return dataclasses.replace(trace, **{table: Table(rows)})

    return run


def rearranged(table, change):
    def run(scenario):
        trace = simlib.simulate(scenario)
        return dataclasses.replace(trace, **{table: Table(change(getattr(trace, table)))})

    return run


def plus_one(table, field):
    return corrupted(table, lambda row: {field: (getattr(row, field) or 0) + 1})


def keep(kind):
    return with_retain(lambda history, _: [item for item in history if item.kind is kind])


BREAKERS = {
    "clamp": plus_one("turns", "limit"),
    "cap": plus_one("turns", "usable"),
    "compacts_when_due": with_trigger(lambda gauge, bounds: gauge.active_tokens >= bounds.usable),
    "compacts_only_when_due": with_trigger(
        lambda gauge, bounds: limit_reached(gauge, bounds._replace(buffer=-1))
    ),
    "model_switch": plus_one("turns", "active_tokens"),
    "who_summarises": corrupted("compactions", lambda _: {"model": "model-b"}),
    "route_order": corrupted("compactions", lambda _: {"route": "local"}),
    "estimates": plus_one("items", "estimate"),
    "output_truncation": plus_one("items", "bytes"),
    "count_adds_up": plus_one("requests", "active_tokens"),
    "recount": plus_one("compactions", "recount"),
    "baseline_life_cycle": corrupted(
        "requests", lambda row: {"baseline": row.baseline and row.input_tokens}
    ),
    "meter": corrupted("requests", lambda row: {"reported_tokens": row.active_tokens}),
    "retains_only_messages": keep(Kind.ASSISTANT),
    "retention_budget": keep(Kind.USER),
    "retention_newest_first": with_retain(
        lambda history, settings: retain(history[::-1], settings)[::-1]
    ),
    "retention_cuts_to_fit": with_retain(
        lambda history, settings: [cut(item, 19_999) for item in retain(history, settings)]
    ),
    "retention_keeps_order": with_retain(lambda history, settings: retain(history, settings)[::-1]),
    "no_orphans": keep(Kind.OUTPUT),
    "overflow_ends_turn": corrupted("requests", lambda _: {"step": 0}),
    "overflow_retries_end": corrupted("requests", lambda _: {"items": 5}),
    "overflow_drops_oldest": corrupted("fates", lambda row: {"shown": not row.shown}),
    "overflow_keeps_pairs": corrupted("fates", lambda row: {"shown": row.kind != "call"}),
    "overflow_spares_retention": with_retain(
        lambda history, settings: retain(history[len(history) // 2 :], settings)
    ),
    "one_summary": corrupted("checkpoints", lambda row: {"history": row.history * 2}),
    "placement": corrupted("checkpoints", lambda row: {"history": row.history[::-1]}),
    "window_numbers": corrupted("checkpoints", lambda row: {"window": row.window * 2}),
    "hook_order": rearranged("hooks", reversed),
    "fates_are_true": corrupted("fates", lambda _: {"fate": "kept"}),
    "every_token_accounted": rearranged("fates", lambda rows: rows[1:]),
}


@pytest.mark.parametrize("invariant", INVARIANTS)
def test_a_broken_policy_or_a_corrupted_trace_is_caught(invariant):
    assert is_caught(invariant, BREAKERS[invariant])


def test_a_corrupted_log_is_caught():
    trace = next(trace for trace in map(log_of, LOGS) if trace.fates)
    fates = Table(fate._replace(kept_bytes=fate.kept_bytes + 1) for fate in trace.fates)
    with pytest.raises(Violation, match="fates_are_true"):
        check(dataclasses.replace(trace, fates=fates))


def test_reasoning_bytes_taken_for_tokens_is_caught(monkeypatch):
    """A bug that Codex once had: openai/codex 9287."""
    right = estimates.estimate

    def wrong(kind, size):
        return max(0, size * 3 // 4 - 650) if kind is Kind.REASONING else right(kind, size)

    monkeypatch.setattr(estimates, "estimate", wrong)
    assert is_caught("estimates")


def test_greater_than_at_the_limit_is_caught():
    def trigger(gauge, bounds):
        over_limit = gauge.counted_tokens > bounds.auto_compact_limit + bounds.buffer
        return over_limit or gauge.active_tokens >= bounds.usable

    assert is_caught("compacts_when_due", with_trigger(trigger))


def test_the_clamp_in_body_after_prefix_is_caught(monkeypatch):
    right = limits.auto_compact_limit

    def wrong(model, settings):
        return min(right(model, settings), limits.clamp(limits.context_window(model, settings)))

    monkeypatch.setattr(limits, "auto_compact_limit", wrong)
    assert is_caught("clamp")


def orphaned_trace():
    steps = [{"user": 400, "responses": [{"tools": [400]}]}, {"compact": True}]
    return simlib.simulate(
        simlib.scenario(steps=steps),
        retain=lambda history, _: [resized(x, 9) for x in history if x.kind is Kind.OUTPUT],
    )


def test_a_violation_names_the_invariant_and_the_place():
    trace = orphaned_trace()
    with pytest.raises(AssertionError) as caught:
        check(trace, only="no_orphans")
    violation = pickle.loads(pickle.dumps(caught.value))
    assert [trace.items[item].kind for item in violation.items] == ["call", "output"]
    assert str(violation) == (
        "no_orphans at step 1, window 1, items 4 5: a tool's output was kept without its call\n"
        "A call and its output survive together or not at all."
    )


def test_only_and_skip_choose_what_is_checked():
    trace = orphaned_trace()
    broken = {violation.invariant for violation in violations(trace)}
    assert broken == {"no_orphans", "retains_only_messages", "retention_newest_first"}
    check(trace, skip=broken)
    check(trace, only=["clamp", "no_orphans"], skip="no_orphans")


def test_a_property_of_ones_own_is_checked():
    def never_compacts(trace):
        """Nothing compacts."""
        return (Finding("it did", one.step) for one in trace.compactions)

    with pytest.raises(Violation, match=r"never_compacts at step 1: it did\nNothing compacts\."):
        check(orphaned_trace(), only=never_compacts)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"only": "no_orphan"}, "did you mean `no_orphans`"),
        ({"skip": ["clmap"]}, "did you mean `clamp`"),
        ({"only": []}, "nothing to check"),
    ],
)
def test_a_choice_that_would_check_less_than_meant_is_refused(choice, message):
    with pytest.raises(ValueError, match=message):
        check(orphaned_trace(), **choice)


def test_a_scenario_is_not_taken_for_a_trace():
    with pytest.raises(TypeError, match=r"simlib\.simulate"):
        check(orphaned_trace().scenario)
