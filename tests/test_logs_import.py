"""`simlib import`: a log, replayed."""

import json

import pytest

import simlib
from simlib.cli import main
from tests.logs import LOGGED, LogWriter, recorded, routine
from tests.recordings import expected_of, scenario_of

COMPLETED = [
    name
    for name in LOGGED
    if all(turn["status"] == "completed" for turn in expected_of(name)["turns"])
]


@pytest.fixture(autouse=True)
def no_user_config(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))


def inputs(trace):
    return [each.input_tokens for each in trace.requests if each.kind == "turn" and each.accepted]


def long_session(**meta):
    """A server that counts a tenth more than Codex estimates, and one compaction."""
    log = LogWriter(**meta).turn()
    for number in range(43):
        log.step(10_000 + 5_500 * number, 19_600)
    log.compact()
    for number in range(20):
        log.step(11_000 + 5_500 * number, 19_600)
    return log.answer(121_000)


@pytest.mark.parametrize("name", COMPLETED)
def test_a_recorded_log_replays_as_it_ran(name, capsys):
    log, config = recorded(name)
    main(["import", str(log), "--config", str(config)])
    printed = capsys.readouterr().out
    trace, real = (
        simlib.simulate(simlib.scenario(json.loads(printed))),
        simlib.read_log(log, config),
    )
    keys = ("route", "phase", "reason", "window")
    assert [[getattr(each, key) for key in keys] for each in trace.compactions] == [
        [each[key] for key in keys] for each in expected_of(name)["compactions"]
    ]
    if not any(step.resume for step in scenario_of(name).steps):  # That leaves no record.
        assert all(b in (a, None) for a, b in zip(inputs(trace), inputs(real), strict=True))
    assert "input_tokens" not in printed and "total_tokens" not in printed


def test_the_servers_counts_hold_under_another_limit(tmp_path):
    path = long_session().save(tmp_path)
    scenario = simlib.import_log(path)
    assert inputs(simlib.simulate(scenario)) == inputs(simlib.read_log(path))
    lower = simlib.simulate(simlib.change(scenario, {"model_auto_compact_token_limit": 100_000}))
    assert len(lower.compactions) == 3
    assert 95_000 < lower.totals.peak_tokens < 106_000


def test_the_scenario_has_the_limit_that_the_session_ran_under(tmp_path):
    scenario = simlib.import_log(routine(limit=150_000).save(tmp_path))
    assert scenario.config.model_auto_compact_token_limit == 150_000
    assert [each.request for each in simlib.simulate(scenario).compactions] == [3]


def test_pauses_are_carried_over(tmp_path):
    log = LogWriter().turn().answer(20_000).wait(900).turn().call().count(21_000)
    scenario = simlib.import_log(log.wait(40).output("o").answer(22_000).save(tmp_path))
    assert [each.after_seconds for each in simlib.simulate(scenario).requests] == [0, 900, 40]


def test_a_fork_replays_its_own_requests_on_top_of_what_it_inherited(tmp_path):
    parent = long_session()
    fork = LogWriter(number=50, forked_from_id=parent.id)
    fork.lines += parent.lines
    scenario = simlib.import_log(fork.turn().step(121_200).answer(121_400).save(tmp_path))
    assert inputs(simlib.simulate(scenario)) == [121_200, 121_400]
    lower = simlib.simulate(simlib.change(scenario, {"model_auto_compact_token_limit": 100_000}))
    assert max(inputs(lower)) < 15_000


def test_an_overflow_becomes_the_servers_window_so_a_lower_limit_avoids_it():
    scenario = simlib.import_log(*recorded("report-server-window-below-catalog"))
    stuck = simlib.simulate(scenario).totals
    limit = {"model_auto_compact_token_limit": stuck.peak_tokens // 2}
    assert stuck.failed_turns > 0
    assert simlib.simulate(simlib.change(scenario, limit)).totals.overflows == 0


def test_texts_of_the_config_become_filler(tmp_path):
    (tmp_path / "config.toml").write_text(
        'compact_prompt = " privé "\n[features.token_budget]\nenabled = true\n'
        'guidance_message = "private"\nreminder_message_template = "private {n_remaining}"\n'
    )
    scenario = simlib.import_log(LogWriter().save(tmp_path))
    assert "priv" not in simlib.dumps(scenario)
    assert scenario.config.compact_prompt == "x" * 6
    assert scenario.config.features.budget.reminder_message_template == "x" * 8 + "{n_remaining}"
