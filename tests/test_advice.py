"""`simlib advise`."""

import json
import shutil
import tomllib

import pytest

import simlib
from simlib.analysis.advice.curve import Outcome, best_stretch
from simlib.analysis.advice.rereading import rereads
from tests.logs import LogWriter, recorded


def home_of(folder, names, config=""):
    (folder / "sessions").mkdir()
    for number, name in enumerate(names):
        shutil.copy(recorded(name)[0], folder / f"sessions/rollout-{number}.jsonl.zst")
    (folder / "config.toml").write_text(config)
    return folder


def outcome(limit, cost=None, compactions=1, failed=0, loops=0):
    return Outcome(limit, cost, compactions, 0, failed, failed, loops, failed, 3)


def test_the_range_holds_what_is_nearly_cheapest_and_its_top_is_chosen():
    low, chosen = best_stretch(
        [outcome(1, 20), outcome(2, 10.1), outcome(3, 10), outcome(4, 10.2), outcome(5, 12)]
    )
    assert (low, chosen.limit) == (2, 4)


def test_a_cheap_limit_that_loops_or_overflows_is_never_in_the_range():
    outcomes = [outcome(1, 10), outcome(2, 1, loops=1), outcome(3, 10), outcome(4, 2, failed=1)]
    assert best_stretch(outcomes) == (3, outcomes[2])
    assert best_stretch(outcomes[1::2]) is None


def test_without_a_price_compactions_decide():
    assert (
        best_stretch(
            [outcome(1, compactions=9), outcome(2, compactions=4), outcome(3, failed=1)]
        ).chosen.limit
        == 2
    )


@pytest.mark.parametrize("preset", ["everyday-coding", "noisy-test-logs", "small-local-model"])
def test_the_lines_to_paste_give_the_promised_figures_and_no_trouble(preset):
    (advice,) = simlib.advise(workload=preset).models
    keys = tomllib.loads(advice.config) | {"reread_tokens": advice.reread.value}
    totals = [
        simlib.simulate(simlib.workload(preset, seed=seed, **keys)).totals for seed in range(8)
    ]
    assert not any(each.loops or each.overflows or each.failed_turns for each in totals)
    assert sum(each.compactions for each in totals) == advice.stretch.chosen.compactions


def test_more_rereading_favours_a_higher_limit():
    figures = simlib.advise(workload="everyday-coding", model="gpt-6.2-sol").to_dict()["models"][0]
    assert figures["range"][1] < figures["range_if_rereading_doubles"][1] < 272_000
    assert figures["saving"] > 0 and figures["extra_compactions"] > 0


def test_following_the_advice_leaves_nothing_worth_changing(tmp_path):
    (tmp_path / "config.toml").write_text(
        simlib.advise(workload="everyday-coding").models[0].config
    )
    again = simlib.advise(config=tmp_path / "config.toml", workload="everyday-coding")
    assert again.models[0].verdict == "keep" and again.files() == []


def test_where_no_limit_works_none_is_recommended():
    (advice,) = simlib.advise(workload="large-pastes", window=32_768).models
    assert (advice.verdict, advice.config) == ("no_safe_limit", None)


def test_one_short_session_is_too_little_data(command, tmp_path):
    status, out, _ = command("advise", home_of(tmp_path, ["stock-hash-change-local"]))
    assert status == 0 and "Too little data" in out and "not modelled" in out
    assert "model_auto_compact_token_limit =" not in out


def test_several_models_get_a_profile_each_and_the_home_is_left_alone(command, tmp_path):
    home = home_of(
        tmp_path, ["report-compacts-with-room-on-the-meter", "stock-default-model-remote"] * 3
    )
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    out = command("advise", home)[1]
    assert "gpt-5-5.config.toml" in out and "gpt-6-3-astra.config.toml" in out
    assert [
        model["sessions"] for model in json.loads(command("advise", home, "--json")[1])["models"]
    ] == [3, 3]
    assert before == {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_home_without_logs_points_to_workloads(command, tmp_path):
    status, _, error = command("advise", tmp_path)
    assert status == 2 and "--workload" in error


def test_rereading_is_recovered_from_a_trace():
    steps = [{"user": 40, "responses": [{"tools": [4_000], "repeat": 700}]}]
    trace = simlib.simulate(simlib.scenario(steps=steps, assume={"reread_tokens": 9_000}))
    found = [each.tokens for each in rereads(trace)]
    assert found == pytest.approx([9_000] * len(trace.compactions), rel=0.12)


def test_rereading_that_a_log_already_holds_is_not_charged_again(tmp_path):
    log = LogWriter().turn()
    for window in range(7):
        caught_up = 40_000 if window else 10_000
        for size in (9_000, *range(caught_up, 244_000, 1_000), 244_600):
            log.step(size)
        log.compact()
    logged = simlib.read_log(log.answer(9_000).save(tmp_path / "sessions")).totals
    (advice,) = simlib.advise(tmp_path).models
    assert advice.reread.value > 25_000
    assert advice.curve.present.compactions == logged.compactions == 7
    assert advice.curve.present.input_tokens == pytest.approx(logged.input_tokens, rel=0.03)
