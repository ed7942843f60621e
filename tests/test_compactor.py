"""check_compactor catches broken compactors, passes sound ones, and says why."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import convert_to_messages, convert_to_openai_messages, trim_messages

from simlib.formats.messages import contents, from_messages
from simlib.formats.scenarios import scenario
from simlib.testing.compactor import INVARIANTS, check_compactor
from simlib.testing.messages import conversations, estimate_tokens

BUDGET = 100
APIS = ["chat", "responses"]
check = partial(check_compactor, budget=BUDGET, examples=100)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def essentials(messages):
    latest = [m for m in messages if m.get("role") == "user"][-1]
    return [m for m in messages if m.get("role") == "system" or m is latest]


def sound(messages, budget=BUDGET, count=estimate_tokens):
    """Drop the oldest message that may go, and with a call its outputs, until the rest fits."""
    kept, needed = list(messages), essentials(messages)
    while count(kept) > budget and kept != needed:
        oldest = next(m for m in kept if m not in needed)
        kept = [
            m for m in kept if m is not oldest and contents(m).answers not in contents(oldest).calls
        ]
    return kept


def without(role):
    return lambda messages: [m for m in sound(messages) if contents(m).role != role]


def in_place(messages):
    messages[:] = sound(messages)
    return messages


def failure_of(fn, **options):
    with pytest.raises(AssertionError) as caught:
        check(fn, **options)
    return caught.value


BROKEN = {
    "fits_budget": partial(sound, budget=BUDGET + 1),
    "keeps_system": without("system"),
    "keeps_latest_user": without("user"),
    "no_orphans": without("tool"),
    "keeps_order": lambda messages: sorted(
        sound(messages), key=lambda m: m.get("role") == "system"
    ),
    "leaves_input_alone": in_place,
}


@pytest.mark.parametrize("api", APIS)
def test_a_sound_compactor_passes(api):
    assert check(sound, api=api) is None


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("invariant", INVARIANTS)
def test_each_invariant_catches_its_bug_with_a_small_example(invariant, api):
    failure = failure_of(BROKEN[invariant], api=api)
    assert str(failure).startswith(f"{invariant}: ")
    assert len(failure.messages) <= 3


@pytest.mark.parametrize("invariant", INVARIANTS)
def test_each_invariant_can_be_switched_off(invariant):
    assert check(BROKEN[invariant], skip=[invariant], examples=50) is None


@pytest.mark.parametrize("api", APIS)
def test_a_bug_that_needs_a_certain_total_still_shrinks_to_a_few_messages(api):
    def newest(messages):
        return messages if estimate_tokens(messages) <= BUDGET else newest(messages[1:])

    assert len(failure_of(newest, api=api, only=["no_orphans"]).messages) <= 4


def test_an_output_without_its_call_is_an_orphan():
    assert "has no call before it" in str(failure_of(without("assistant")))


def test_chat_allows_nothing_between_a_call_and_its_output():
    def interject(messages):
        return [*messages[:-1], {"role": "assistant", "content": "summary"}, messages[-1]]

    assert "not followed by its output" in str(failure_of(interject, only="no_orphans"))
    check(interject, only="no_orphans", api="responses")


def test_a_repeated_message_breaks_the_order():
    assert failure_of(lambda m: m + m[-1:], only=["keeps_order"]).invariant == "keeps_order"


def test_summaries_and_masked_outputs_are_allowed():
    def summarize(messages):
        masked = [m | {"content": ""} if m["role"] == "tool" else m for m in messages]
        result = [{"role": "assistant", "content": "summary"}, *sound(masked)]
        return result if estimate_tokens(result) <= BUDGET else result[1:]

    assert check(summarize) is None


def test_the_report_pastes_into_a_test_and_is_the_same_every_time():
    failure = failure_of(BROKEN["fits_budget"])
    pasted = {}
    exec(str(failure).split("\n", 1)[1], pasted)
    assert (pasted["messages"], pasted["result"]) == (failure.messages, failure.result)
    assert estimate_tokens(pasted["result"]) == BUDGET + 1
    assert len(str(failure)) < 500
    assert str(failure_of(BROKEN["fits_budget"])) == str(failure)


def when_impossible(fallback):
    def compact(messages):
        result = sound(messages)
        return result if estimate_tokens(result) <= BUDGET else fallback(messages)

    return compact


def refuse(messages):
    raise ValueError("too long")


@pytest.mark.parametrize(
    "fallback", [refuse, essentials, lambda _: [{"role": "user", "content": "…"}]]
)
def test_an_impossible_demand_may_be_refused_exceeded_or_cut(fallback):
    assert check(when_impossible(fallback)) is None


def test_an_impossible_demand_does_not_excuse_everything():
    assert failure_of(when_impossible(list)).invariant == "fits_budget"
    crash = failure_of(when_impossible(lambda messages: messages[99]))
    assert (crash.invariant, type(crash.__cause__)) == ("returns_messages", IndexError)


@pytest.mark.parametrize("fn", [refuse, lambda _: None, lambda _: ["text"]])
def test_a_compactor_must_return_messages(fn):
    assert failure_of(fn).invariant == "returns_messages"


@pytest.mark.parametrize(("count", "budget"), [(len, 6), (lambda m: len(str(m)), 2000)])
def test_sizes_follow_the_callers_counter(count, budget):
    options = {"budget": budget, "count_tokens": count}
    check(partial(sound, budget=budget, count=count), **options)
    assert failure_of(list, **options).invariant == "fits_budget"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"skip": ["fits"]}, "no invariant 'fits'"),
        ({"api": "messages"}, "api must be"),
        ({"budget": 0}, "at least 1"),
        ({"messages": st.just([{"role": "user", "content": "hi"}])}, "nothing was tested"),
    ],
)
def test_a_check_that_could_prove_nothing_is_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        check(sound, **options)


def langchain(**options):
    def count(messages):
        return estimate_tokens(convert_to_openai_messages(messages))

    def trim(messages):
        limits = {"max_tokens": BUDGET, "token_counter": count, "include_system": True}
        kept = trim_messages(convert_to_messages(messages), **limits, **options)
        return convert_to_openai_messages(kept)

    return trim


def test_langchain_orphans_an_output_unless_told_to_start_on_a_user():
    failure = failure_of(langchain(), only=["no_orphans"], examples=1000)
    assert "has no call before it" in str(failure)
    check(langchain(start_on="human"), skip=["keeps_latest_user"])


@pytest.mark.parametrize("options", [{}, {"start_on": "human"}])
def test_langchain_drops_the_question_when_what_follows_it_fills_the_budget(options):
    failure = failure_of(langchain(**options), only=["keeps_latest_user"])
    assert estimate_tokens(essentials(failure.messages)) <= BUDGET
    assert "user" not in [message["role"] for message in failure.result]


@pytest.mark.parametrize("api", APIS)
def test_conversations_have_parallel_calls_and_oversize_outputs(api):
    outputs = []

    @seeded
    @given(conversations(api, budget=BUDGET))
    def collect(messages):
        outputs.extend(m for m in messages if contents(m).role == "tool")

    collect()
    assert any(contents(m).answers.endswith("_2") for m in outputs)  # The third call of a response.
    assert any(estimate_tokens([m]) > BUDGET for m in outputs)


@seeded
@given(st.sampled_from(APIS).flatmap(conversations))
def test_a_scenario_accounts_for_every_byte_and_plays_every_response(messages):
    converted = from_messages(messages)
    total = converted.context.bytes
    for step in converted.steps:
        *working, last = step.responses
        assert all(r.tools for r in working) and not last.tools
        total += step.user + sum(r.text + r.reasoning for r in step.responses)
        total += sum(tool.call + tool.output for r in working for tool in r.tools)
    assert total == sum(len(c.text + "".join(c.calls.values())) for c in map(contents, messages))


def test_both_apis_give_the_same_scenario():
    function = {"name": "ls", "arguments": "{}"}
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": "café"}]},
        {"role": "assistant", "tool_calls": [{"id": c, "function": function} for c in "ab"]},
        {"role": "tool", "tool_call_id": "b", "content": "22"},
        {"role": "tool", "tool_call_id": "a", "content": "1"},
        {"role": "assistant", "content": "Done"},
        {"role": "developer", "content": "Go on"},
    ]
    responses = [
        *chat[:2],
        *({"type": "function_call", "call_id": c, **function} for c in "ab"),
        {"type": "function_call_output", "call_id": "b", "output": "22"},
        {"type": "function_call_output", "call_id": "a", "output": "1"},
        *chat[-2:],
    ]
    tools = [{"call": 4, "output": 1}, {"call": 4, "output": 2}]
    turn = {"user": 5, "images": 1, "responses": [{"text": 0, "tools": tools}, {"text": 4}]}
    expected = {"context": {"bytes": 9}, "steps": [turn, {"developer": 5}]}
    assert from_messages(chat) == from_messages(responses) == scenario(expected)


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [
        ([], "no turn"),
        ([{"role": "human", "content": "hi"}], r"messages\[0\]: not a Chat"),
        ([{"role": "user", "content": 7}], r"messages\[0\]: content is neither"),
        ([{"role": "assistant", "tool_calls": [{}]}], "not a tool call"),
        ([{"role": "tool", "tool_call_id": "a"}], "no call is waiting"),
    ],
)
def test_bad_messages_are_refused_by_place(messages, complaint):
    with pytest.raises(ValueError, match=complaint):
        from_messages(messages)
