"""Properties of single rules, for what a trace shows too seldom or not at all.

Where a rule cuts text, the reference here really cuts a string and measures it.
"""

from fractions import Fraction
from math import ceil, floor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import simlib
from simlib.engine.setup import lower_models
from simlib.model.records import Entry
from simlib.model.settings import Budget, Gauge, Limits, Rates
from simlib.model.vocabulary import UNSET, Kind, Mail, Route, Scope
from simlib.rules import (
    billing,
    ciphertext,
    estimates,
    fates,
    fitting,
    limits,
    notices,
    overflow,
    parts,
    placement,
    retention,
    triggers,
    truncation,
)
from simlib.rules.estimates import new_item, with_images
from simlib.testing import histories
from tests.generated import seeded

BLANK = simlib.scenario(models=[{"slug": "m", "context_window": 100_000}], steps=[])
MODEL, SETTINGS = lower_models(BLANK)[0], simlib.simulate(BLANK).settings
LOCAL = SETTINGS._replace(route=Route.LOCAL, retain_client_developer_messages=True)

tiny = st.integers(0, 3)  # So that comparisons often tie.
sizes = st.integers(0, 500)
offsets = st.sampled_from([0, 1, -1])
stored_texts = st.lists(
    st.tuples(st.integers(1, 999), st.integers(1, 9)), min_size=1, max_size=3
).map(lambda cuts: ["x" * 140, *(t for k, n in cuts for t in (f"…{k} tokens truncated…", "x" * n))])


def tokens(text):
    return ceil(len(text.encode()) / 4)


def cut_text(text, budget):
    data = text.encode()
    if tokens(text) <= budget:
        return [text]
    marker = f"…{ceil((len(data) - 4 * budget) / 4)} tokens truncated…"
    ends = data[: 2 * budget], data[len(data) - 2 * budget :]
    head, tail = (end.decode(errors="ignore") for end in ends)
    return [head, marker, tail]


def cut_stored(texts, budget):
    """The local route's cut of a message in parts: the tail keeps its own divisions."""
    head, marker, tail = cut_text("".join(texts), budget)
    kept, wanted = [], len(tail)
    for text in reversed(texts):
        if text and wanted > 0:
            kept.insert(0, text[-wanted:])
        wanted -= len(text)
    return [head, marker, *kept]


def stored(texts):
    return parts.with_parts(message(0), [size_of(text) for text in texts])


def sizes_in(item):
    return [size for size in parts.text_parts(item) if size]


def size_of(texts):
    return len("".join(texts).encode())


def message(size, kind=Kind.USER, **fields):
    return new_item(kind, size, 0, 4.0)._replace(**fields)


@seeded
@given(st.integers(0, 6), offsets)
def test_digits_are_those_of_the_written_number(power, offset):
    assert truncation.digits(10**power + offset) == len(str(10**power + offset))


@seeded
@given(sizes, st.integers(0, 60), st.sampled_from([4.0, 2.5]))
def test_a_cut_has_the_size_of_the_cut_text(size, budget, density):
    texts = cut_text("x" * size, budget)
    item = truncation.cut(new_item(Kind.OUTPUT, size, 29, density), budget)
    assert (item.bytes, item.marker_bytes) == (size_of(texts), size_of(texts[1:2]))
    assert (item.tokens, item.estimate) == (ceil(item.bytes / density), ceil((item.bytes + 29) / 4))


@seeded
@given(st.integers(41, 500), st.integers(1, 20))
def test_a_cut_text_is_one_part_however_it_was_stored(size, head):
    item = truncation.cut(parts.with_parts(message(size), [head, size - head]), 10)
    assert parts.text_parts(item) == [item.bytes]


@seeded
@given(st.sampled_from([Kind.REASONING, Kind.OPAQUE]), st.integers(0, 200), st.integers(-1, 1))
def test_ciphertext_is_estimated_at_less_than_its_length_when_resized_too(kind, dozens, offset):
    size = max(0, 12 * dozens + offset)
    plain = floor(size * 0.75) - 650 if kind is Kind.REASONING else size / 3
    estimate = estimates.resized(message(1, kind), size).estimate
    assert (estimate, type(estimate)) == (max(0, ceil(plain / 4)), int)


@seeded
@given(st.sampled_from(Kind), sizes, st.sampled_from([4.0, 2.5]))
def test_a_new_item_is_plain_text_that_belongs_to_no_history(kind, size, density):
    item = new_item(kind, size, 9, density)
    assert item[:3] == (-1, kind, size)
    assert item[4:] == (ceil(size / density), density, 9, 0, 0, 0, 0, Mail.NONE, False)


@seeded
@given(st.integers(1, 4_000), st.integers(1, 4_000))
def test_an_original_image_costs_a_token_for_each_patch_up_to_ten_thousand(width, height):
    patches = len(range(0, width, 32)) * len(range(0, height, 32))
    assert estimates.patch_bytes(width, height) == 4 * min(patches, 10_000)


@seeded
@given(st.integers(0, 50_000))
def test_the_assumed_ciphertext_is_estimated_on_the_fitted_line(count):
    size = ciphertext.reasoning_bytes(count)
    assert isinstance(size, int)
    assert estimates.estimate(Kind.REASONING, size) == round(1.144 * count + 9)


@seeded
@given(stored_texts)
def test_a_local_cut_keeps_the_divisions_of_the_tail(texts):
    for budget in range(1, tokens("".join(texts))):
        wanted, item = cut_stored(texts, budget), parts.cut_into_parts(stored(texts), budget)
        assert sizes_in(item) == [size_of(text) for text in wanted]
        markers = [size for size in parts.text_parts(item)[1::2] if size]
        assert markers == [size_of(text) for text in wanted if "…" in text]
        assert item.marker_bytes == markers[0]


@seeded
@given(stored_texts)
def test_a_message_in_parts_is_priced_and_fitted_part_by_part(texts):
    item, cost = stored(texts), sum(map(tokens, texts))
    assert fitting.retention_cost(item, False) == cost
    for budget in range(tokens(texts[0]) - 1, cost + 1):
        left, wanted = budget, []
        for text in texts:
            wanted += [size_of(cut_text(text, left))] if left > 0 else []
            left -= tokens(text)
        assert parts.text_parts(*fitting.newest_within([item], budget, False)) == wanted


@seeded
@given(st.integers(1, 200), st.integers(1, 20))
def test_a_developer_message_pays_for_its_marker_or_gives_way_to_older_ones(size, budget):
    text = "".join(cut_text("x" * size, budget))
    if 0 < (excess := tokens(text) - budget) < budget - 1:
        text = "".join(cut_text(text, budget - excess - 1))
    older, developer = message(4 * budget, id=0), message(size, Kind.DEVELOPER, id=1)
    newest = fitting.newest_within([older, developer], budget, False)[-1]
    assert newest[:3] == (older[:3] if tokens(text) > budget else (1, "developer", size_of([text])))


@seeded
@given(st.integers(0, 24), tiny, st.integers(1, 9), st.integers(1, 12), st.booleans())
def test_text_comes_first_and_then_whole_images(size, images, each, budget, counted):
    item = with_images(message(size), images, each)
    price = ceil(each / 4) * counted
    assert fitting.retention_cost(item, counted) == max(1, ceil(size / 4) + images * price)
    (kept,) = fitting.newest_within([item], budget, counted)
    room = max(0, budget - ceil(size / 4))
    assert kept.bytes == size_of(cut_text("x" * size, budget))
    assert kept.images == max(n for n in range(images + 1) if n * price <= room)
    assert kept.estimate == ceil((kept.bytes + kept.images * each) / 4)


@seeded
@given(st.lists(st.tuples(st.sampled_from([Kind.USER, Kind.AGENT]), tiny), max_size=6), tiny)
def test_the_walk_passes_over_mail_and_stops_at_other_messages(shapes, budget):
    items = [message(4 * count, kind, id=n) for n, (kind, count) in enumerate(shapes)]
    wanted, left = [], budget
    for item in reversed(items):
        if left > 0 and (item.kind is Kind.USER or max(1, item.estimate) <= left):
            wanted.insert(0, item.id)
            left -= max(1, item.estimate)
    assert [item.id for item in fitting.newest_within(items, budget, True)] == wanted


@seeded
@given(st.sampled_from([0, 1, 4, 5, 40_000]), st.sampled_from([79_996, 80_000, 80_001]), tiny)
def test_the_local_route_keeps_20_000_tokens_of_text_and_no_images(older, newer, images):
    history = [message(older, id=0), with_images(message(newer, id=1), images, 7_373)]
    wanted = [cut_text("x" * newer, 20_000)]
    if left := max(0, 20_000 - ceil(newer / 4)):
        wanted.insert(0, cut_text("x" * older, left))
    kept = retention.retain(history, LOCAL)
    assert [parts.text_parts(item) for item in kept] == [[*map(size_of, text)] for text in wanted]
    assert all(item.estimate == ceil(item.bytes / 4) and not item.images for item in kept)


@seeded
@given(offsets, st.sampled_from([SETTINGS, LOCAL]), st.sampled_from(Mail), st.booleans())
def test_mail_survives_up_to_10_000_tokens_if_it_is_unread_or_a_task(
    offset, settings, mail, unseen
):
    item = message(40_000 + offset, Kind.AGENT, mail=mail, unseen=unseen)
    wanted = unseen or (mail is Mail.TASK and settings is SETTINGS)
    assert retention.retain([item], settings) == [item] * (wanted and offset <= 0)


@seeded
@given(histories(), st.sampled_from(Route))
def test_retention_keeps_order_and_unread_mail_shares_the_local_budget(history, route):
    kept = retention.retain(history, LOCAL._replace(route=route))
    ids = [item.id for item in kept]
    assert ids == sorted(set(ids))
    if route is Route.LOCAL and any(item.unseen for item in history):
        assert sum(item.estimate for item in kept) <= 20_008


@seeded
@given(histories(), st.sampled_from(Route))
def test_retained_sizes_are_whole_numbers(history, route):
    for item in retention.retain(history, LOCAL._replace(route=route)):
        counts = (item.bytes, item.estimate, item.extra_bytes, item.images, item.seams)
        assert {type(count) for count in counts} == {int}


@seeded
@given(st.sampled_from(Kind))
def test_each_kind_is_rebuilt_or_retained_by_the_remote_route_or_neither(kind):
    assert placement.is_rebuilt(kind) == (kind in ("tools", "instructions", "context"))
    assert bool(retention.retain([message(400, kind)], SETTINGS)) == (
        kind in ("user", "hook", "summary")
    )


@seeded
@given(st.integers(30, 40), st.booleans())
def test_images_count_against_the_remote_budget_unless_that_is_switched_off(images, counted):
    settings = SETTINGS._replace(compaction_image_budget=counted)
    (kept,) = retention.retain([with_images(message(400), images, 7_373)], settings)
    assert kept.images == (min(images, (64_000 - 100) // 1_844) if counted else images)
    assert isinstance(kept.images, int)


@seeded
@given(st.lists(st.booleans(), max_size=8))
def test_two_selections_merge_back_into_their_history(sides):
    history = [message(400, id=number) for number in range(len(sides))]
    some, others = ([item for item in history if sides[item.id] is side] for side in (True, False))
    assert retention.in_order(some, others) == history


@seeded
@given(histories())
def test_retries_shed_the_oldest_item_and_an_output_right_after_its_call(history):
    wanted = sorted(history, key=lambda item: (item.call_id or item.id, item.id))
    assert overflow.drop_order(history) == wanted


@seeded
@given(histories(), st.lists(sizes, max_size=4), tiny, offsets)
def test_the_remote_route_blanks_as_few_outputs_as_make_it_fit(history, outputs, some, offset):
    history += [new_item(Kind.OUTPUT, size, 29, 4.0) for size in outputs]
    savings = []
    for item in reversed(history):
        if item.kind is not Kind.OUTPUT:
            break
        assert overflow.stub(item).bytes == 61
        savings.append(item.estimate - ceil((61 + 29) / 4))
    excess = sum(savings[:some]) + offset
    enough = (n for n in range(len(savings)) if sum(savings[:n]) >= excess)
    assert overflow.outputs_to_stub(history, excess) == next(enough, len(savings))


@seeded
@given(tiny, tiny)
def test_an_overflow_reports_what_takes_the_cumulative_total_to_the_cap(usable, cumulative):
    assert cumulative + overflow.reported_after_overflow(usable, cumulative) == max(
        usable, cumulative
    )


@seeded
@given(st.sampled_from([11_999, 12_000, 12_001, 12_008, 258_400]), st.integers(-2, 10), offsets)
def test_the_meter_rounds_half_up(usable, eighths, offset):
    room = usable - 12_000
    used = room * eighths // 8 + offset
    share = Fraction(min(max(room - used, 0), room), room) if room > 0 else 0
    assert limits.percent_left(12_000 + used, usable) == floor(100 * share + Fraction(1, 2))


@seeded
@given(st.integers(1, 10**6))
def test_a_model_without_a_window_has_its_maximum(maximum):
    model = MODEL._replace(context_window=UNSET, max_context_window=maximum)
    assert limits.limits_for(model, SETTINGS).window == maximum


@seeded
@given(st.sampled_from(Route), tiny, tiny)
def test_only_a_fallback_prompt_in_token_budget_mode_earns_a_buffer(route, prompt, buffer):
    model = MODEL._replace(budget=Budget(0, 0, 0, 0, prompt, buffer))
    wanted = buffer if prompt and route == "token_budget" else 0
    assert limits.limits_for(model, SETTINGS._replace(route=route)).buffer == wanted


@seeded
@given(tiny, tiny, tiny, tiny | st.just(UNSET), st.sampled_from(Scope))
def test_the_gauge_counts_from_the_baseline_only_in_its_scope(last, tail, old, baseline, scope):
    active = last + tail + old
    body = 0 if baseline == UNSET else active - baseline
    wanted = Gauge(active, active if scope == "total" else body, last, tail, old)
    assert triggers.read_gauge(last, tail, old, baseline, scope) == wanted


@seeded
@given(st.sampled_from(Kind))
def test_a_turn_starts_with_a_user_an_agent_or_a_summary(kind):
    assert triggers.starts_turn(kind) == (kind in ("user", "agent", "summary"))


@seeded
@given(st.sampled_from([0, 1, 50, 100]), offsets, st.booleans())
def test_the_post_turn_threshold_is_a_share_of_the_cap(percent, offset, reached):
    settings = SETTINGS._replace(model_post_turn_compact_threshold_percent=percent)
    gauge, bounds = Gauge(10 * percent + offset, 0, 0, 0, 0), Limits(0, 1_000, 0, 0, Scope.TOTAL)
    wanted = bool(percent) and (reached or offset >= 0)
    assert triggers.post_turn_due(reached, gauge, bounds, settings) == wanted


@seeded
@given(st.sampled_from([8, 9, 10, 11]), offsets, st.sampled_from(Scope))
def test_a_downshift_needs_a_smaller_cap_and_more_than_the_limit(active, larger_by, scope):
    new = Limits(0, 10, 8, 0, scope)
    wanted = larger_by == 1 and active >= (9 if scope == "total" else 10)
    assert triggers.downshift_due(active, new._replace(usable=10 + larger_by), new) == wanted


@seeded
@given(tiny, tiny, tiny, tiny)
def test_the_remaining_tokens_are_those_that_can_come_before_a_bound(active, counted, limit, cap):
    bounds = Limits(0, cap, limit, 0, Scope.BODY_AFTER_PREFIX)
    room = next(n for n in range(9) if counted + n >= limit or active + n >= cap)
    assert notices.tokens_remaining(Gauge(active, counted, 0, 0, 0), bounds) == room


@seeded
@given(tiny, tiny | st.just(UNSET), tiny, st.integers(0, 2_000))
def test_the_reminder_comes_at_its_threshold_with_the_figure_filled_in(left, threshold, holes, n):
    budget = Budget(threshold, len("left"), holes, 0, 0, 0)
    assert notices.reminder_due(left, budget) == (threshold in range(left, 4))
    assert notices.reminder_bytes(n, budget) == len(("{0}" * holes + "left").format(n))


@seeded
@given(tiny, tiny, st.booleans(), st.booleans())
def test_the_fallback_prompt_comes_inside_the_buffer(left, prompt, reached, resetting):
    due = notices.fallback_due(left, Budget(0, 0, 0, 0, prompt, 0), reached, resetting)
    assert due == (bool(prompt) and not any([left, reached, resetting]))


@seeded
@given(tiny, tiny, st.booleans(), st.integers(1, 20))
def test_a_switch_tells_the_model_only_what_is_new(old, new, was_lite, slug):
    before = MODEL._replace(instructions_bytes=old, use_responses_lite=was_lite)
    after = MODEL._replace(instructions_bytes=new, slug_bytes=slug)
    assert notices.wrapped_instructions_bytes(after) == (new and 155 + new)
    told = 65 if was_lite and old == new else 134 + new if new else 158
    assert notices.lite_switch_bytes(before, after) == told + slug


@seeded
@given(tiny, tiny)
def test_guidance_is_given_replaced_or_withdrawn(old, new):
    before, after = (Budget(0, 0, 0, size, 0, 0) for size in (old, new))
    assert notices.guidance_bytes(after) == (new and 53 + new)
    told = 0 if old == new else 119 if not new else 53 + new + 88 * bool(old)
    assert notices.guidance_change_bytes(before, after) == told


@seeded
@given(tiny)
def test_later_windows_also_name_their_predecessor(window):
    assert notices.window_ids_bytes(window) == (243 if window else 178)


@seeded
@given(st.sampled_from(["local", "remote", "token_budget"]), st.sampled_from([None, (), (7,)]))
def test_a_fate_admits_when_it_is_unknown_what_the_summariser_saw(route, hidden):
    entry = Entry(7, "assistant", 400, 100, 100, 400, 0, None, 0, 0, 0, False)
    (fate,) = fates.fates_between([entry], [], 1, route, hidden)
    shown = {None: None, (): True, (7,): False}[hidden]
    assert (fate.shown, fate.unseen) == (False if route == "token_budget" else shown, False)
    assert (fate.fate == "dropped") == (shown is False and route != "token_budget")


@seeded
@given(st.sampled_from([0, 1_024, 1_152, 50_000]), offsets, offsets)
def test_the_cache_holds_whole_blocks_from_1024_tokens_until_it_expires(start, offset, late):
    shared = max(0, start + offset)
    wanted = max(range(1_024, shared + 1, 128), default=0) if late <= 0 else 0
    assert billing.cached_tokens(shared, 300.0 + late, 300.0) == wanted


@seeded
@given(sizes, sizes, sizes, offsets)
def test_a_long_request_pays_the_surcharge_on_every_token(fresh, cached, output, over):
    rates = Rates(5.0, 0.5, 30.0, fresh + cached - over, 2.0, 1.5)
    on_input, on_output = (2, 1.5) if over > 0 else (1, 1)
    dollars = ((5 * fresh + cached / 2) * on_input + 30 * output * on_output) / 1_000_000
    assert billing.request_cost(rates, fresh + cached, cached, output) == pytest.approx(dollars)
