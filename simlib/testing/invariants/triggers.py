"""When Codex compacts, and with which model."""

from collections.abc import Iterator
from typing import NamedTuple

from simlib.model.records import Compaction, Request, Turn
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.testing.bounds import bounds_of, counts_body_only, entry_for, route_of
from simlib.testing.views import Attempt, Finding, at, attempts, selected_models, simulated

SWITCH_REASONS = ("comp_hash_changed", "model_downshift")


@simulated
def clamp(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """The limit is cut to 90% of the window, unless it is configured for `body_after_prefix`."""
    for turn in trace.turns:
        if turn.limit != (limit := bounds_of(scenario, turn.model).limit):
            yield at(turn, f"the limit is {turn.limit}, not {limit}")


@simulated
def cap(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """The cap is the model's usable share of the window, which is never above its maximum."""
    for turn in trace.turns:
        if turn.usable != (usable := bounds_of(scenario, turn.model).cap):
            yield at(turn, f"the cap is {turn.usable}, not {usable}")


class Occasion(NamedTuple):
    """A moment at which Codex asks whether to compact."""

    step: int
    phase: str
    request: int | None = None  # A turn has many mid-turn occasions; this one follows that request.


def occasion_of(attempt: Attempt) -> Occasion:
    mid_turn = attempt.phase == "mid_turn"
    return Occasion(attempt.step, attempt.phase, attempt.request - 1 if mid_turn else None)


def is_full(scenario: Scenario, reading: Turn | Request) -> bool:
    active = counted = reading.active_tokens or 0
    if counts_body_only(scenario):
        counted = 0 if reading.baseline is None else active - reading.baseline
    buffer = bounds_of(scenario, reading.model).buffer
    at_limit = reading.limit is not None and counted >= reading.limit + buffer
    return at_limit or (reading.usable is not None and active >= reading.usable)


def due_before_turns(trace: Trace, scenario: Scenario) -> Iterator[tuple[Occasion, Turn]]:
    switches = {one.step: one for one in attempts(trace) if one.reason in SWITCH_REASONS}
    for turn in trace.turns:
        if switch := switches.get(turn.step):
            if not isinstance(switch, Compaction) or scenario.hooks.post_compact == "stop":
                continue
            turn = turn._replace(active_tokens=switch.recount, baseline=switch.recount)
        if turn.kind == "compact":
            yield Occasion(turn.step, "standalone_turn"), turn
        elif is_full(scenario, turn):
            yield Occasion(turn.step, "pre_turn"), turn


def due_after_responses(trace: Trace, scenario: Scenario) -> Iterator[tuple[Occasion, Request]]:
    percent = scenario.config.model_post_turn_compact_threshold_percent
    last = {}
    for number, request in enumerate(trace.requests):
        if request.kind == "turn":
            last[request.step] = request
        if request.follow_up and (request.new_context or is_full(scenario, request)):
            yield Occasion(request.step, "mid_turn", number), request
    for step, request in last.items():
        if percent and request.follow_up is False and route_of(scenario) != "token_budget":
            share = 100 * (request.active_tokens or 0)
            if is_full(scenario, request) or (request.usable and share >= request.usable * percent):
                yield Occasion(step, "post_turn"), request


def due(trace: Trace, scenario: Scenario) -> dict[Occasion, Turn | Request]:
    return dict([*due_before_turns(trace, scenario), *due_after_responses(trace, scenario)])


def counts(reading: Turn | Request | Compaction) -> str:
    baseline = "" if reading.baseline is None else f", baseline {reading.baseline}"
    return f"count {reading.active_tokens}{baseline}, limit {reading.limit}, cap {reading.usable}"


@simulated
def compacts_when_due(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """At the limit or the cap, Codex compacts before a new turn and before any follow-up."""
    taken = {occasion_of(one) for one in attempts(trace) if one.reason not in SWITCH_REASONS}
    for occasion, reading in due(trace, scenario).items():
        if occasion not in taken:
            problem = f"no {occasion.phase} compaction at {counts(reading)}"
            yield Finding(problem, occasion.step, request=occasion.request)


@simulated
def compacts_only_when_due(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Nothing compacts but a threshold, a model switch, `/compact` or `new_context`."""
    occasions = due(trace, scenario)
    for attempt in attempts(trace):
        if attempt.reason not in SWITCH_REASONS and not occasions.pop(occasion_of(attempt), None):
            figures = f" at {counts(attempt)}" if isinstance(attempt, Compaction) else ""
            yield at(attempt, f"a {attempt.phase} compaction was not due{figures}")


def previous_models(trace: Trace, scenario: Scenario) -> dict[int, str | None]:
    """By step, the model of the last turn that sampled, or the one that a resume finds logged."""
    sampled = {request.step for request in trace.requests if request.kind == "turn"}
    compacted = {compaction.step: compaction.phase for compaction in trace.compactions}
    turns = {turn.step: turn for turn in trace.turns}
    previous: dict[int, str | None] = {}
    model = logged = None
    selected, has_context = scenario.first_model, False
    for number, step in enumerate(scenario.steps):
        previous[number], selected = model, step.model or selected
        injected = step.developer is not None or step.agent is not None
        if step.resume:
            model = logged
        elif number in compacted and turns[number].status == "interrupted":
            logged = selected if compacted[number] in ("mid_turn", "post_turn") else model
        elif number in sampled or number in compacted or (injected and not has_context):
            logged = selected
        model = selected if number in sampled else model
        has_context = has_context or injected or number in sampled or number in compacted
    return previous


def switch_reason(scenario: Scenario, old: str | None, turn: Turn) -> str | None:
    if old in (None, turn.model) or turn.kind == "compact":
        return None
    hashes = {entry_for(scenario, model).comp_hash for model in (old, turn.model)}
    if len(hashes - {None}) == 2:
        return "comp_hash_changed"
    active, old_cap = turn.active_tokens or 0, bounds_of(scenario, old).cap
    if turn.usable is None or turn.limit is None or (old_cap and old_cap <= turn.usable):
        return None
    over_limit = active > turn.limit and not counts_body_only(scenario)
    return "model_downshift" if over_limit or active >= turn.usable else None


@simulated
def model_switch(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A switch compacts if the hash differs, or if the new window is smaller and over its limit."""
    previous = previous_models(trace, scenario)
    reasons = {one.step: one.reason for one in attempts(trace) if one.reason in SWITCH_REASONS}
    for turn in trace.turns:
        wanted = switch_reason(scenario, previous[turn.step], turn)
        if (reason := reasons.get(turn.step)) != wanted:
            yield at(turn, f"the switch's compaction is {reason}, not {wanted}, at {counts(turn)}")


@simulated
def who_summarises(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """The previous model does a switch's compaction, and the selected model does every other."""
    previous, selected = previous_models(trace, scenario), selected_models(trace)
    for compaction in trace.compactions:
        wanted = (previous if compaction.reason in SWITCH_REASONS else selected)[compaction.step]
        if compaction.route != "token_budget" and compaction.model != wanted:
            yield at(compaction, f"{compaction.model} was asked, not {wanted}")


@simulated
def route_order(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Token-budget mode wins, then remote if the provider can, then local, with no fallback."""
    for attempt in attempts(trace):
        if attempt.route != route_of(scenario):
            yield at(attempt, f"the route is {attempt.route}, not {route_of(scenario)}")


INVARIANTS = (
    clamp,
    cap,
    compacts_when_due,
    compacts_only_when_due,
    model_switch,
    who_summarises,
    route_order,
)
