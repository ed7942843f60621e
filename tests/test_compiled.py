"""Compiled, the engine gives the totals that it gives interpreted."""

import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simlib
from simlib import Kind
from simlib.rules import cut
from simlib.testing import scenarios
from tests.generated import corpus, seeded
from tests.recordings import NAMES, scenario_of
from tests.support import ROOT

pytestmark = pytest.mark.compiled


def assert_agree(result, scenarios, **policies):
    for record, scenario in zip(result, scenarios, strict=True):
        totals = simlib.simulate(scenario, **policies).totals._asdict()
        assert {name: record[name] for name in totals} == totals, simlib.dumps(scenario)


def test_on_every_recording():
    recorded = [scenario_of(name) for name in NAMES]
    assert_agree(simlib.sweep(recorded, {}, compiled=True), recorded)


def test_on_generated_scenarios_and_workloads():
    sessions = [*corpus(), *(simlib.workload(p) for p in ("noisy-test-logs", "small-local-model"))]
    assert_agree(simlib.sweep(sessions, {}, compiled=True), sessions)


COLUMNS = st.fixed_dictionaries(
    {},
    optional={
        "limit": st.none() | st.integers(0, 300_000),
        "window": st.none() | st.integers(1, 10**6),
        "model_post_turn_compact_threshold_percent": st.integers(0, 100),
        "tool_output_token_limit": st.none() | st.integers(0, 20_000),
        "overhead_tokens": st.integers(0, 5_000),
        "image_tokens": st.integers(0, 5_000),
        "tool_bytes": st.integers(0, 20_000),
        "tool_output_percent": st.integers(0, 500),
        "reread_tokens": st.integers(0, 30_000),
    },
)


@settings(seeded, max_examples=150)
@given(scenarios(), COLUMNS)
def test_with_any_setting_varied_inside_the_compiled_run(scenario, values):
    result = simlib.sweep(
        scenario, {name: [value] for name, value in values.items()}, compiled=True
    )
    assert_agree(result, [simlib.change(scenario, values)])


def is_request(item):
    return item.kind is Kind.USER


def shortened_requests(history, settings):
    return [cut(item, 50) for item in history if is_request(item)]


def test_users_policies_are_compiled_with_their_helpers(capsys):
    policies = {"trigger": simlib.testing.compact_at(40), "retain": shortened_requests}
    sessions = corpus()[:100]
    assert_agree(simlib.sweep(sessions, {}, compiled=True, **policies), sessions, **policies)
    assert "interpreted" not in capsys.readouterr().err


@pytest.mark.parametrize(
    "retain",
    [
        lambda history, settings: [item for item in history if item.kind == "user"],
        lambda history, settings: list(reversed(history))[:3][::-1],
    ],
)
def test_a_policy_that_numba_cannot_take_runs_interpreted_with_a_notice(capsys, retain):
    session = simlib.workload(limit=60_000)
    assert_agree(simlib.sweep(session, {}, compiled=True, retain=retain), [session], retain=retain)
    assert capsys.readouterr().err.count("runs interpreted") == 1


def test_a_rule_that_changes_in_a_running_program_is_never_stale(monkeypatch, capsys):
    session = simlib.workload()
    simlib.sweep(session, {}, compiled=True)
    monkeypatch.setattr("simlib.rules.limits.CLAMP_PERCENT", 50)
    assert_agree(simlib.sweep(session, {}, compiled=True), [session])
    assert "a rule has changed" in capsys.readouterr().err


def test_the_disk_cache_is_used_and_an_edited_rule_is_never_stale(tmp_path):
    for folder in ("simlib", "data"):
        shutil.copytree(
            ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("recordings", "*.nb?")
        )
    program = (
        "import simlib; w = simlib.workload();"
        "print(simlib.sweep(w, {}, compiled=True)['peak_tokens'], "
        "simlib.simulate(w).totals.peak_tokens)"
    )

    def run():
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            [sys.executable, "-c", program],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        compiled, interpreted = done.stdout.split()
        assert compiled == interpreted
        return compiled, "compiling" in done.stderr

    (before, announced), again = run(), run()
    assert announced and again == (before, False)
    rule = tmp_path / "simlib/rules/limits.py"
    rule.write_text(rule.read_text().replace("CLAMP_PERCENT = 90", "CLAMP_PERCENT = 5 * 10"))
    assert run()[0] != before
