"""What Codex does when the server refuses a request as too long."""

from collections.abc import Iterator
from itertools import pairwise

from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.testing.invariants.retention import walks
from simlib.testing.views import (
    Finding,
    Replacement,
    at,
    at_request,
    attempts_with_requests,
    replacements,
    simulated,
)

TOO_LONG = "context_length_exceeded"


def hidden(one: Replacement) -> set[int]:
    """The items that were taken out of the summariser's request, or blanked in it."""
    asked = one.compaction.route != "token_budget"
    return {fate.item for fate in one.fates if asked and fate.shown is False}


def overflow_ends_turn(trace: Trace) -> Iterator[Finding]:
    """An ordinary request that overflows is neither retried nor followed by a compaction."""
    for number, (request, following) in enumerate(pairwise(trace.requests)):
        if (request.kind, request.error, request.step) == ("turn", TOO_LONG, following.step):
            yield at_request(trace, number, "the turn went on after an overflow")


@simulated
def overflow_retries_end(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Only the local route retries an overflow, each time with fewer items, so retries end."""
    for attempt, sent in attempts_with_requests(trace):
        steps = [(a.items or 0) - (b.items or 0) for a, b in pairwise(sent) if a.error == TOO_LONG]
        if steps and attempt.route != "local":
            yield at(attempt, f"the {attempt.route} route retried an overflow")
        elif sum(1 - step for step in steps if step <= 0) > 1:  # Dropped instructions return once.
            yield at(attempt, "a retry was no shorter than the request that overflowed")


def overflow_drops_oldest(trace: Trace) -> Iterator[Finding]:
    """Local retries drop the oldest items first; remote only blanks outputs at the very end."""
    for one in replacements(trace):
        gone = hidden(one)
        if one.compaction.route == "local":
            line = [item.id for item in one.before if item.kind not in ("output", "instructions")]
            allowed = {item.id for item in one.before} - set(line)
            allowed |= set(line[: len(gone - allowed)])
        else:
            newest = one.before[len(one.before) - len(gone) :]
            allowed = {item.id for item in newest if item.kind == "output"}
        if early := gone - allowed:
            yield at(one.compaction, "an item was hidden out of turn", sorted(early))


def overflow_keeps_pairs(trace: Trace) -> Iterator[Finding]:
    """A local retry drops a call and its output together."""
    for one in replacements(trace):
        gone = hidden(one) if one.compaction.route == "local" else set()
        split = {item.call_id for item in one.before if item.call_id and item.id in gone}
        if left := [
            item.id for item in one.before if item.call_id in split and item.id not in gone
        ]:
            yield at(one.compaction, "half of a call and its output stayed in the request", left)


@simulated
def overflow_spares_retention(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A message that retries dropped from the request is retained all the same."""
    for one, _, reached in walks(trace, scenario):
        if lost := hidden(one) & {item.id for item in reached} - one.kept.keys():
            yield at(one.compaction, "a message dropped from the request was lost", sorted(lost))


INVARIANTS = (
    overflow_ends_turn,
    overflow_retries_end,
    overflow_drops_oldest,
    overflow_keeps_pairs,
    overflow_spares_retention,
)
