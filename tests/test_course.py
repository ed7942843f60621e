"""The library behind the course: checkpoints, facts, the switch map and the stacked figure."""

import json
from itertools import count, groupby, pairwise

import pytest
from msgspec.structs import replace

import simlib
from simlib.analysis.composition import composition
from simlib.analysis.record import replay, reverse_scan
from simlib.analysis.switching import outcome_of, outcomes, switch
from simlib.model.records import Checkpoint
from tests.generated import corpus
from tests.logs import LOGGED, recorded


def test_the_reverse_scan_equals_a_full_replay_and_live_history():
    traces = [
        *map(simlib.simulate, corpus()),
        *(simlib.read_log(*recorded(name)) for name in LOGGED),
    ]
    for trace in traces:
        lines = simlib.record(trace)
        live = tuple(entry._replace(fate="live") for entry in trace.history)
        assert reverse_scan(lines).history == replay(lines).history == live


def test_the_reverse_scan_reads_nothing_before_the_newest_checkpoint():
    class Guarded(list):
        def __reversed__(self):
            for place in range(len(self) - 1, -1, -1):
                assert place >= newest
                yield self[place]

    for scenario in corpus():
        lines = simlib.record(simlib.simulate(scenario))
        newest = max((n for n, line in enumerate(lines) if isinstance(line, Checkpoint)), default=0)
        assert reverse_scan(Guarded(lines)).lines_read == len(lines) - newest


def test_a_compaction_never_alters_an_earlier_record():
    for scenario in corpus():
        lines = simlib.record(simlib.simulate(scenario))
        for end in range(len(scenario.steps)):
            earlier = simlib.record(simlib.simulate(replace(scenario, steps=scenario.steps[:end])))
            assert lines[: len(earlier)] == earlier


def with_facts(scenario):
    """Five facts, stated in turn by every user message and tool output."""
    data, numbers = json.loads(simlib.dumps(scenario)), count()

    def stating(size):
        return (
            {"bytes": size, "facts": [f"f{next(numbers) % 5}"]} if isinstance(size, int) else size
        )

    for step in data["steps"]:
        step |= {key: stating(step[key]) for key in ("user", "agent", "developer") if key in step}
        for response in step.get("responses", []):
            response["tools"] = [stating(tool) for tool in response.get("tools", [])]
    return simlib.scenario(data)


def test_a_standing_never_improves_unless_the_fact_is_stated_again():
    seen = set()
    for scenario in corpus():
        trace = simlib.simulate(with_facts(scenario))
        stated = {(mention.fact, trace.items[mention.item].window) for mention in trace.mentions}
        for _, rows in groupby(
            sorted(simlib.standings(trace), key=lambda r: r[:2]), lambda r: r.fact
        ):
            for before, after in pairwise(rows):
                seen.add(after.standing)
                assert after.window == before.window + 1
                assert after.rank >= before.rank or after[:2] in stated
    assert seen == {"verbatim", "cut", "summary", "opaque", "never shown", "gone"}


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("local", [("verbatim", 0), ("summary", 1), ("summary", 2)]),
        ("remote", [("verbatim", 0), ("opaque", 1), ("opaque", 2)]),
        ("token_budget", [("verbatim", 0), ("gone", 0), ("gone", 0)]),
    ],
)
def test_a_fact_in_an_answer_fades_and_one_in_the_context_does_not(route, expected):
    answer = {"text": {"bytes": 40, "facts": [{"name": "verdict", "supersedes": "rule"}]}}
    steps = [{"user": 4, "responses": [answer]}, {"compact": True}, {"compact": True}]
    session = simlib.scenario(context={"bytes": {"bytes": 90, "facts": ["agents"]}}, steps=steps)
    rows = simlib.standings(simlib.simulate(simlib.change(session, route=route)))
    assert [row[2:4] for row in rows if row.fact == "verdict"] == expected
    assert [row.standing for row in rows if row.fact == "agents"] == ["verbatim"] * 3


def test_a_cut_counts_even_when_its_marker_fills_the_gap_exactly():
    def stating(size, fact):
        return {"bytes": size, "facts": [fact]}

    turn = {"user": stating(80_024, "goal"), "responses": [{"tools": [stating(48_024, "log")]}]}
    session = simlib.scenario(steps=[turn, {"compact": True}])
    trace = simlib.simulate(simlib.change(session, route="local"))
    message = next(fate for fate in trace.fates if fate.kind == "user")
    output = next(item for item in trace.items if item.kind == "output")
    assert (message.fate, message.kept_bytes, output.bytes) == ("cut", 80_024, 48_024)
    standing = {(row.fact, row.window): row.standing for row in simlib.standings(trace)}
    assert (standing["goal", 0], standing["goal", 1]) == ("verbatim", "cut")
    assert standing["log", 0] == "cut"


def test_a_rejected_plan_outlasts_its_rejection():
    final = {row.fact: row for row in simlib.standings(simlib.simulate(simlib.example("handoff")))}
    plan = final["plan: copy in one transaction"]
    assert plan.standing == "verbatim" and final[plan.superseded_by].chance(0.5) == 0.5**3


@pytest.mark.parametrize("same_hash", [True, False])
def test_the_switch_map_says_what_the_simulator_does(same_hash):
    windows, usages = [30_000, 100_000, 272_000, 400_000], [0, 89_999, 90_000, 90_001, 250_000]
    simulated = [
        [outcome_of(simlib.simulate(switch(272_000, w, usage, 40_000, same_hash))) for w in windows]
        for usage in usages
    ]
    assert outcomes(switch(272_000, 9_000, 5, 40_000, same_hash), windows, usages) == simulated
    assert len({cell for row in simulated for cell in row}) == (4 if same_hash else 2)


def test_the_stack_adds_up_to_each_requests_input():
    for scenario in corpus():
        trace = simlib.simulate(scenario)
        assert sum(composition(trace).values()).tolist() == [r.input_tokens for r in trace.requests]
    stack = composition(simlib.simulate(simlib.example("first-steps")))
    assert (stack["user"][0], stack["output"][2], stack["opaque"][-1], stack["outside"].max()) == (
        500,
        20_000,
        1_000,
        0,
    )


def test_every_belief_is_backed_by_its_recording():
    assert len(simlib.beliefs()) == 6
