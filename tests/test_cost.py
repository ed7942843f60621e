"""The cache and the prices."""

import json

import pytest

import simlib
from simlib.model.settings import Rates
from simlib.rules.billing import cached_tokens, request_cost

SOL = {"model": "gpt-6.2-sol"}


def requests(*steps, **keys):
    return simlib.simulate(simlib.scenario(steps=steps, **keys)).requests


def test_the_cache_holds_whole_blocks_of_a_long_enough_prefix_for_its_lifetime():
    assert [cached_tokens(n, 0.0, 300.0) for n in (1_023, 1_024, 1_151, 1_152)] == [
        0,
        1_024,
        1_024,
        1_152,
    ]
    assert [cached_tokens(2_048, idle, 300.0) for idle in (300.0, 300.5)] == [2_048, 0]


def test_the_surcharge_falls_on_the_whole_request_just_above_the_line():
    rates = Rates(2.0, 0.5, 10.0, 1_000, 2.0, 1.5)
    assert request_cost(rates, 1_000, 400, 100) == pytest.approx((1_200 + 200 + 1_000) / 1e6)
    assert request_cost(rates, 1_001, 400, 100) == pytest.approx((2 * 1_402 + 1_500) / 1e6)


def test_fresh_input_pays_the_cache_write_price_where_there_is_one():
    for model, fresh, output in (("gpt-6.2-sol", 2.5, 10), ("gpt-5.5", 5, 30)):
        (only,) = requests({"user": 400}, config={"model": model})
        assert only.cost == pytest.approx((only.input_tokens * fresh + 100 * output) / 1e6)


@pytest.mark.parametrize(
    ("second", "kept"),
    [({}, True), ({"after_seconds": 301}, False), ({"model": "gpt-6.1-sol"}, False)],
)
def test_a_pause_or_a_switch_loses_the_cache(second, kept):
    first, then = requests({"user": 40_000}, {"user": 4} | second, config=SOL)
    assert then.cached_input_tokens == kept * (first.input_tokens // 128 * 128)


def test_a_compaction_is_billed_and_keeps_only_the_tools_and_instructions_cached():
    trace = simlib.simulate(
        simlib.scenario(steps=[{"user": 80_000}, {"compact": True}, {"user": 4}])
    )
    _, asking, after = trace.requests
    assert asking.kind == "compaction" and asking.cost > 0
    assert after.cached_input_tokens == (18_000 + 18_161) // 4 // 128 * 128
    assert trace.totals.cost == pytest.approx(sum(request.cost for request in trace.requests))


def test_a_model_without_a_price_has_no_cost_until_one_is_given(command, tmp_path):
    session = simlib.scenario(steps=[{"user": 4}], config={"model": "gpt-5.5-mini"})
    assert simlib.simulate(session).totals.cost is None
    (tmp_path / "s.json").write_text(simlib.dumps(session))
    price = {"input": 1e6, "cached_input": 0, "output": 0}
    (tmp_path / "p.json").write_text(json.dumps({"prices": {"gpt-5.5-mini": price}}))
    words = ("sweep", tmp_path / "s.json", "--vary", "route=local", "--json")
    assert json.loads(command(*words)[1])["cost"] is None
    priced = json.loads(command(*words, "--prices", tmp_path / "p.json")[1])
    assert priced["cost"] == pytest.approx(priced["input_tokens"])


def test_rereading_is_off_unless_set_and_then_follows_each_compaction():
    steps = [{"user": 4}, {"user": 4}, {"compact": True}, {"user": 4}, {"user": 4}]
    plain, again = requests(*steps), requests(*steps, assume={"reread_tokens": 5_000})
    extra = [b.input_tokens - a.input_tokens for a, b in zip(plain, again, strict=True)]
    assert extra == [0, 0, 0, 0, 5_000]
