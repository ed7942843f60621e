"""Properties that sound right and are false of Codex. Each has a recording, `myth-NAME`."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

from simlib.model.trace import Trace
from simlib.testing.bounds import tokens
from simlib.testing.views import Finding, Invariant, at, at_request, replacements


def under_limit_afterwards(trace: Trace) -> Iterator[Finding]:
    """After a compaction the count is under the limit."""
    in_total = trace.settings and trace.settings.model_auto_compact_token_limit_scope == "total"
    for one in trace.compactions:
        if in_total and one.reason == "context_limit" and (one.recount or 0) >= (one.limit or inf):
            yield at(one, f"the count is {one.recount} afterwards, and the limit {one.limit}")


def compaction_shrinks(trace: Trace) -> Iterator[Finding]:
    """A compaction at the limit lowers the count."""
    for one in trace.compactions:
        if one.reason == "context_limit" and (one.recount or 0) > (one.active_tokens or 0) > 0:
            yield at(one, f"the count rose from {one.active_tokens} to {one.recount}")


def requests_within_cap(trace: Trace) -> Iterator[Finding]:
    """No request exceeds the cap."""
    for number, request in enumerate(trace.requests):
        if request.usable and (request.input_tokens or 0) > request.usable:
            problem = f"{request.input_tokens} tokens were sent under a cap of {request.usable}"
            yield at_request(trace, number, problem)


def retains_at_most_20k(trace: Trace) -> Iterator[Finding]:
    """The local route retains at most 20,000 tokens of the user's text."""
    for one in replacements(trace):
        messages = [item for item in one.kept.values() if item.kind == "user"]
        total = sum(tokens(item.bytes) for item in messages)
        if one.compaction.route == "local" and total > 20_000:
            yield at(one.compaction, f"{total} tokens were kept", (item.id for item in messages))


def failed_turn_heals(trace: Trace) -> Iterator[Finding]:
    """After a turn overflows, the next one compacts or gets through."""
    compacted = {one.step for one in trace.compactions}
    compacted |= {one.step for one in trace.failed_compactions}
    for number, (one, following) in enumerate(pairwise(trace.requests), 1):
        both_refused = one.error == following.error == "context_length_exceeded"
        if both_refused and one.kind == "turn" and following.step not in compacted:
            yield at_request(trace, number, "it overflowed again, and nothing compacted")


def latest_message_survives(trace: Trace) -> Iterator[Finding]:
    """A compaction keeps at least a part of the user's latest message."""
    for one in replacements(trace):
        latest = [item.id for item in one.before if item.kind == "user"][-1:]
        if latest and latest[0] not in one.kept:
            yield at(one.compaction, "the user's latest message is gone", latest)


def summariser_sees_everything(trace: Trace) -> Iterator[Finding]:
    """Whatever a summary replaces was shown to the summariser."""
    for one in replacements(trace):
        if lost := [fate.item for fate in one.fates if fate.fate == "dropped"]:
            yield at(one.compaction, "items were neither shown nor kept", lost)


MYTHS: dict[str, Invariant] = {
    myth.__name__: myth
    for myth in (
        under_limit_afterwards,
        compaction_shrinks,
        requests_within_cap,
        retains_at_most_20k,
        failed_turn_heals,
        latest_message_survives,
        summariser_sees_everything,
    )
}
