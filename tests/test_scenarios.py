"""Reading, building and writing scenarios."""

import json

import numpy as np
import pandas
import polars
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simlib
from tests.generated import corpus, seeded

EXAMPLE = {"steps": [{"user": 2000, "responses": [{"tools": [40000], "repeat": 30}]}, {"user": 5}]}


def turn(**response):
    return {"steps": [{"user": 1, "responses": [response]}]}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({}, ["missing the key `steps`"]),
        ([], ["expected a table"]),
        ({"step": []}, ["`step`", "did you mean `steps`"]),
        ({"steps": [{"user": 1}, {"user": -1}]}, ["steps[1].user", ">= 0"]),
        ({"steps": [{"user": "9"}]}, ["steps[0].user", "a whole number"]),
        ({"steps": [{"user": 2**30 + 1}]}, ["steps[0].user", "1,073,741,824"]),
        ({"steps": [{"usr": 1}]}, ["steps[0]", "did you mean `user`"]),
        ({"steps": [{"user": 1, "compact": True}]}, ["steps[0]", "exactly one"]),
        ({"steps": [{"compact": True, "images": 1}]}, ["steps[0]", "`user` step"]),
        (turn(tools=[{"outptu": 1}]), ["steps[0].responses[0].tools[0]", "`output`"]),
        (turn(error="oops"), ["responses[0].error", "server_error"]),
        (turn(repeat=10**12), ["repeat", "1,000,000"]),
        (turn(repeat=10**6, tools=[1] * 6), ["steps[0]", "calls in all"]),
        (turn(usage={"total_tokens": 5, "input_tokens": 9}), ["usage", "total_tokens"]),
        ({"steps": turn(repeat=600_000)["steps"] * 2}, ["steps[1]", "1,000,000 requests"]),
        (EXAMPLE | {"version": 2}, ["version", "not 2"]),
        (EXAMPLE | {"models": []}, ["models", "at least one"]),
        (EXAMPLE | {"server": {"bytes_per_token": 0}}, ["server.bytes_per_token"]),
        (EXAMPLE | {"config": {"model_context_windw": 1}}, ["`model_context_window`"]),
        (EXAMPLE | {"about": "\ud800"}, ["surrogate"]),
        (
            {
                "models": [{"slug": "big", "context_window": 9}],
                "steps": [{"user": 1, "model": "bog"}],
            },
            ["steps[0].model", "`big`"],
        ),
    ],
)
def test_bad_input_gets_one_line_with_file_place_and_cause(command, tmp_path, data, words):
    (path := tmp_path / "bad.json").write_text(json.dumps(data))
    status, out, error = command("run", path)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert all(word in error for word in [str(path), *words]), error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "line 1, column 1"),
        (b'{"steps": [\n{"user": 1},]}', "line 2"),
        (b'{"steps": [], "steps": []}', "given twice"),
        (b"[" * 100_000, "nested too deeply"),
        (json.dumps(EXAMPLE).encode("utf-16"), "not UTF-8"),
        (b'{"steps": [], "\\u001b[2J": 1}', "\\x1b[2J"),
    ],
)
def test_a_file_that_is_no_scenario_is_refused(command, tmp_path, content, cause):
    (path := tmp_path / "bad.json").write_bytes(content)
    status, _, error = command("run", path)
    assert status == 2 and cause in error and error.count("\n") == 1


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    text = "\n\n" + json.dumps(EXAMPLE, indent="\t").replace("40000", "4.0e4") + "\n\n"
    (path := tmp_path / "s.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert simlib.load(path) == simlib.scenario(EXAMPLE)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 50)
    | st.just(2**70)
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["bytes", "tokens", "output", "enabled", "x"]), inner)
    ),
    max_leaves=3,
)


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@settings(seeded, max_examples=400)
@given(st.integers(0, 399), st.integers(0, 10_000), JUNK)
def test_a_damaged_scenario_is_refused_or_runs(number, place, junk):
    data = json.loads(simlib.dumps(corpus()[number]))
    holder, key = places(data)[place % len(places(data))]
    holder[key] = junk
    try:
        trace = simlib.simulate(simlib.scenario(data))
    except simlib.InputError as refusal:
        assert str(refusal).isprintable()
    else:
        assert trace.totals.requests == sum(request.accepted for request in trace.requests)


def test_every_scenario_survives_being_written():
    for scenario in (*corpus(), simlib.workload(requests=20), simlib.example("handoff")):
        assert simlib.scenario(json.loads(simlib.dumps(scenario))) == scenario


def test_other_config_keys_are_ignored_and_async_earns_a_note():
    config = {"model_reasoning_effort": "high", "features": {"async_compaction": {"enabled": True}}}
    trace = simlib.simulate(simlib.scenario(EXAMPLE, config=config))
    assert trace.requests == simlib.simulate(simlib.scenario(EXAMPLE)).requests
    assert "not modelled" in trace.notes[0]


def test_change_takes_short_names_paths_and_numpy_numbers():
    changed = simlib.change(
        simlib.scenario(EXAMPLE),
        {"server.summary_bytes": 80},
        limit=np.int64(50_000),
        route="local",
    )
    first = simlib.simulate(changed).compactions[0]
    assert (first.limit, first.route, first.replacement[-1]) == (50_000, "local", ("summary", 480))
    with pytest.raises(simlib.InputError, match="did you mean `limit`"):
        simlib.change(changed, limt=1)


def test_the_servers_count_of_a_size_is_used_and_scales_when_cut():
    output = {"bytes": 96_000, "tokens": 48_000}
    items = simlib.simulate(simlib.scenario(turn(tools=[output]))).items
    cut = next(item for item in items if item.kind == "output")
    assert (cut.original_bytes, cut.bytes, cut.tokens) == (96_000, 48_028, 24_014)


def test_extra_tokens_last_until_history_is_replaced():
    def inputs(extra):
        steps = [*turn(extra_tokens=extra)["steps"], {"user": 4}, {"compact": True}, {"user": 4}]
        return np.array(
            [r.input_tokens for r in simlib.simulate(simlib.scenario(steps=steps)).requests]
        )

    assert list(inputs(-700) - inputs(0)) == [-700, -700, -700, 0]


def test_a_context_update_enters_with_the_next_turn_and_later_windows_use_it():
    steps = [{"user": 4}, {"context": 9_000}, {"user": 4}, {"compact": True}]
    trace = simlib.simulate(simlib.scenario(steps=steps))
    assert [(i.step, i.bytes) for i in trace.items if i.kind == "context"] == [
        (0, 4_000),
        (2, 9_000),
        (3, 9_000),
    ]
    assert trace.turns[1].active_tokens == trace.requests[0].active_tokens


def test_records_go_straight_into_pandas_and_polars():
    trace = simlib.simulate(
        simlib.change(simlib.scenario(turn(tools=[4000], repeat=400)), route="local")
    )
    for table in (trace.requests, trace.compactions, trace.turns, trace.items, trace.fates):
        shape = (len(table), len(table[0]._fields))
        assert pandas.DataFrame(table).shape == polars.DataFrame(table).shape == shape


def test_displays_keep_users_text_as_text():
    scenario = simlib.scenario(EXAMPLE, about="<b>", config={"model": "<script>"})
    trace = simlib.simulate(scenario)
    for shown in (scenario, trace, trace.requests):
        assert "&lt;script&gt;" in shown._repr_html_() and "<script>" not in shown._repr_html_()
