"""How Codex counts tokens."""

from collections import Counter
from collections.abc import Iterator
from math import ceil

from simlib.model.records import Entry, FailedCompaction
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.testing.bounds import counts_body_only, entry_for, shortened, tokens
from simlib.testing.views import (
    Finding,
    answered,
    at,
    at_request,
    attempts_with_requests,
    replacements,
    selected_models,
    simulated,
)


def charged_bytes(item: Entry, scenario: Scenario, model: str | None) -> int:
    if item.kind == "reasoning":
        return max(0, 3 * item.bytes // 4 - 650)
    if item.kind == "opaque":
        return ceil(item.bytes / 3)
    if item.images:
        entry = entry_for(scenario, model)
        original = entry.use_responses_lite or entry.supports_image_detail_original
        return item.bytes + item.images * (4_096 if original else 7_373)
    return item.bytes + {"call": 9, "output": scenario.server.call_id_bytes}.get(item.kind, 0)


def scripted_items(trace: Trace, scenario: Scenario) -> list[Entry]:
    """An assumed re-read is not Codex's doing, and a trace does not tell it from other calls."""
    assumed = ("call", "output") if scenario.assume.reread_tokens else ()
    return [item for item in trace.items if item.kind not in assumed]


@simulated
def estimates(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """An item is estimated at a token per four bytes, and ciphertext at less than its length."""
    models = selected_models(trace)
    for item in scripted_items(trace, scenario):
        wanted = tokens(charged_bytes(item, scenario, models.get(item.step)))
        if item.estimate != wanted:
            problem = f"{item.bytes} bytes of {item.kind} cost {item.estimate} tokens, not {wanted}"
            yield at(item, problem, [item.id])


@simulated
def output_truncation(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A tool's output is cut as it arrives, to the truncation limit plus a fifth and a marker."""
    models, configured = selected_models(trace), scenario.config.tool_output_token_limit
    for item in scripted_items(trace, scenario):
        if item.kind == "output":
            policy = entry_for(scenario, models[item.step]).truncation_policy
            unit = 4 if policy.mode == "bytes" else 1
            limit = policy.limit if configured is None else configured * unit
            wanted = shortened(item.original_bytes, -(-limit * 6 // (5 * unit)))
            if item.bytes != wanted:
                yield at(item, f"an output has {item.bytes} bytes, not {wanted}", [item.id])


def earlier_reasoning(trace: Trace) -> list[int]:
    """As each item arrives, the estimate of the live reasoning before the latest turn's start."""
    openings = {one.compaction.window: one.after for one in replacements(trace)}
    sums, window, every, earlier = [], 0, 0, 0
    for item in trace.items:
        arrivals = () if item.built else (item,)
        if item.window != window:
            window, every, earlier = item.window, 0, 0
        for entry in (*openings.pop(window, ()), *arrivals):
            every += entry.estimate * (entry.kind == "reasoning")
            earlier = every if entry.kind in ("user", "summary", "agent") else earlier
        sums.append(earlier)
    return sums


@simulated
def count_adds_up(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """The count is the server's last total, the outputs since, and reasoning that it left out."""
    outputs: Counter[int] = Counter()
    for item in trace.items:
        outputs[item.request - 1] += item.estimate * (item.kind == "output")
    reasoning = earlier_reasoning(trace)
    for number, request, response in answered(trace, scenario):
        wanted = (request.input_tokens or 0) + (request.output_tokens or 0) + outputs[number]
        lite = entry_for(scenario, request.model).use_responses_lite
        if not (lite or scenario.server.reasoning_included):
            wanted += reasoning[request.entered - 1]
        if response.usage and request.active_tokens != wanted:
            yield at_request(trace, number, f"the count is {request.active_tokens}, not {wanted}")


@simulated
def recount(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """After a compaction the count is the estimate of the new history and the instructions."""
    first = entry_for(scenario, None)
    outside = tokens(first.estimated_instructions_bytes or first.instructions_bytes)
    for compaction, _, _, after, _ in replacements(trace):
        has_prefix = any(item.kind == "tools" for item in after)
        wanted = sum(item.estimate for item in after) + (0 if has_prefix else outside)
        if compaction.recount != wanted:
            yield at(compaction, f"the recount is {compaction.recount}, not {wanted}")


@simulated
def baseline_life_cycle(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A window's first usage fixes the `body_after_prefix` baseline; until then it is a recount."""
    recounts = {compaction.window: compaction.recount for compaction in trace.compactions}
    # A resume, or usage from a compaction that then fails, sets a figure that no record shows.
    unsettling = [step for step, given in enumerate(scenario.steps) if given.resume]
    for attempt, sent in attempts_with_requests(trace):
        if isinstance(attempt, FailedCompaction) and sent and sent[-1].accepted:
            unsettling.append(attempt.step + 1)
    unsettling.sort(reverse=True)
    window, baseline, fixed = 0, None, False
    for number, request, response in answered(trace, scenario):
        if request.window != window:
            window, baseline, fixed = request.window, recounts.get(request.window), False
        while unsettling and unsettling[-1] <= request.step:
            if not scenario.steps[unsettling.pop()].resume:
                fixed = fixed or request.baseline != request.input_tokens
            else:
                fixed = False
            baseline = request.baseline
        if response.usage and not fixed:
            baseline, fixed = request.input_tokens, True
        if request.baseline != (wanted := baseline if counts_body_only(scenario) else None):
            yield at_request(trace, number, f"the baseline is {request.baseline}, not {wanted}")


def meter(trace: Trace) -> Iterator[Finding]:
    """The "% context left" meter shows the server's last total against the cap, less 12,000."""
    for number, request in enumerate(trace.requests):
        if request.meter is not None and request.usable and request.reported_tokens is not None:
            room, free = request.usable - 12_000, request.usable - request.reported_tokens
            exact = 100 * min(max(free / room, 0), 1) if room > 0 else 0
            if abs(request.meter - exact) > 0.5 + 1e-9:
                yield at_request(
                    trace, number, f"the meter shows {request.meter}%, not {exact:.1f}%"
                )


INVARIANTS = (estimates, output_truncation, count_adds_up, recount, baseline_life_cycle, meter)
