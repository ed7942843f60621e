"""What happened, in a sentence."""

from collections import Counter

from simlib.analysis.histories import fates_at
from simlib.model.records import Compaction, Request
from simlib.model.trace import Trace

ROUTES = {
    "remote": "the server folds history into an encrypted item",
    "local": "the model writes a summary",
    "token_budget": "history is thrown away, with no summary",
}
WHEN = {
    "pre_turn": "before a turn",
    "mid_turn": "mid-turn",
    "post_turn": "after a turn",
    "standalone_turn": "on /compact",
}
WHY = {
    "model_downshift": "the new model's window is smaller, and {active:,} tokens fill it",
    "comp_hash_changed": "the new model has another compatibility hash, so {active:,} tokens "
    "compact whatever the limit",
    "user_requested": "the user asked, at {active:,} tokens",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def outcome_sentence(trace: Trace) -> str:
    totals = trace.totals
    parts = [
        counted(totals.requests, "request"),
        counted(totals.compactions, "compaction"),
        f"{totals.input_tokens:,} input tokens",
    ]
    if totals.cost is not None:
        parts.append(f"${totals.cost:,.2f} at API prices")
    sentence = ", ".join(parts) + "."
    if totals.failed_turns:
        cause = " because a request overflowed" if totals.overflows else ""
        sentence += f" {counted(totals.failed_turns, 'turn')} failed{cause}."
    if totals.unplayed_responses:
        sentence += f" {counted(totals.unplayed_responses, 'scripted response')} never ran."
    if totals.loops:
        sentence += f" It loops: {counted(totals.loops, 'compaction')} came straight after another."
    return sentence


def sum_text(reading: Compaction | Request) -> str:
    """Codex's count as the sum that it is."""
    terms = [f"{reading.reported_tokens or 0:,} reported"]
    if reading.pending_tokens:
        terms.append(f"{reading.pending_tokens:,} pending")
    if reading.earlier_reasoning_tokens:
        terms.append(f"{reading.earlier_reasoning_tokens:,} earlier reasoning")
    total = f" = {reading.active_tokens:,}" if len(terms) > 1 else ""
    return " + ".join(terms) + total


def comparison_text(reading: Compaction | Request) -> str | None:
    """The bound that Codex's count has reached, if it has reached one."""
    active, baseline = reading.active_tokens or 0, reading.baseline or 0
    if reading.limit is not None and active - baseline >= reading.limit:
        above = f" above the baseline of {baseline:,}" if baseline else ""
        return f"{sum_text(reading)} ≥ the limit of {reading.limit:,}{above}"
    if reading.usable is not None and active >= reading.usable:
        return f"{sum_text(reading)} ≥ the cap of {reading.usable:,}"
    return None


def compaction_sentence(compaction: Compaction) -> str:
    if compaction.reason in WHY:
        why = WHY[compaction.reason].format(active=compaction.active_tokens or 0)
    else:
        why = (
            comparison_text(compaction)
            or f"{sum_text(compaction)}, {under_limit_cause(compaction)}"
        )
    when = WHEN.get(compaction.phase, "at an unknown point")
    meter = "" if compaction.meter is None else f" The meter showed {compaction.meter}% left."
    return f"Compacted {when}, after request {compaction.request:,}: {why}.{meter}"


def under_limit_cause(compaction: Compaction) -> str:
    if compaction.reason == "context_limit" and compaction.phase == "post_turn":
        return "past the post-turn threshold"
    if compaction.reason == "context_limit" and compaction.route == "token_budget":
        return "and the model asked for a new window"
    return "short of the limit" if compaction.limit is None else f"short of {compaction.limit:,}"


def request_sentence(trace: Trace, number: int) -> str:
    """What happened at a request, counting from 1."""
    request = trace.requests[number - 1]
    size = "an unknown number of" if request.input_tokens is None else f"{request.input_tokens:,}"
    opening = f"Request {number:,} sent {size} tokens"
    if not request.accepted:
        return f"{opening} and got no answer: {(request.error or 'error').replace('_', ' ')}."
    if request.kind == "compaction":
        return f"{opening} to ask for a summary."
    if request.active_tokens is None:
        return f"{opening}."
    meter = "" if request.meter is None else f" The meter shows {request.meter}% left."
    return f"{opening}. Codex now counts {comparison_text(request) or sum_text(request)}.{meter}"


def four_moves(trace: Trace, index: int) -> list[tuple[str, str]]:
    """Measure, route, replace, checkpoint: one compaction, a sentence for each."""
    compaction = trace.compactions[index]
    fates = Counter(fate.fate for fate in fates_at(trace, index))
    outcome = ", ".join(f"{count:,} {fate}" for fate, count in fates.most_common())
    before, after = counted(fates.total(), "item"), len(compaction.replacement)
    recount = "an unknown count" if compaction.recount is None else f"{compaction.recount:,} tokens"
    return [
        ("Measure", compaction_sentence(compaction)),
        ("Route", f"{compaction.route}: {ROUTES.get(compaction.route, 'the log does not say')}."),
        ("Replace", f"{before} became {after:,}{': ' if outcome else ''}{outcome}."),
        ("Checkpoint", f"Window {compaction.window} opens at {recount}; the log keeps the rest."),
    ]
