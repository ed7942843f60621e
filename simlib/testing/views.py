"""What an invariant is, and the ways of looking at a trace that several of them share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import chain, repeat, takewhile, zip_longest
from typing import NamedTuple

from simlib.model.records import Compaction, Entry, FailedCompaction, Fate, Request, Turn
from simlib.model.scenario import Scenario
from simlib.model.steps import Response
from simlib.model.trace import Trace


class Finding(NamedTuple):
    """One place where a property fails."""

    problem: str
    step: int | None = None
    window: int | None = None  # For a compaction, the one that it opens.
    request: int | None = None  # A place in `trace.requests`.
    items: tuple[int, ...] = ()  # Places in `trace.items`.


Invariant = Callable[[Trace], Iterable[Finding]]
"""Yields a finding wherever a trace breaks the one sentence that is its docstring."""

Attempt = Compaction | FailedCompaction


def at(record: Attempt | Entry | Turn, problem: str, items: Iterable[int] = ()) -> Finding:
    return Finding(problem, record.step, getattr(record, "window", None), None, tuple(items))


def at_request(trace: Trace, number: int, problem: str) -> Finding:
    request = trace.requests[number]
    return Finding(problem, request.step, request.window, number)


def simulated(invariant: Callable[[Trace, Scenario], Iterable[Finding]]) -> Invariant:
    """For an invariant that needs the scenario. A log has none, so there it finds nothing."""

    @wraps(invariant)
    def where_possible(trace: Trace) -> Iterable[Finding]:
        return () if trace.scenario is None else invariant(trace, trace.scenario)

    return where_possible


class Replacement(NamedTuple):
    """A compaction with the histories on both sides of it."""

    compaction: Compaction
    fates: list[Fate]
    before: list[Entry]
    after: tuple[Entry, ...]
    kept: dict[int, Entry]  # What is in both, as it is afterwards and in that order.


def replacements(trace: Trace) -> Iterator[Replacement]:
    """Those whose new history is known."""
    fates: dict[int, list[Fate]] = defaultdict(list)
    for fate in trace.fates:
        fates[fate.window].append(fate)
    latest = {entry.id: entry for entry in trace.items}
    for compaction, checkpoint in zip(trace.compactions, trace.checkpoints, strict=False):
        if (after := checkpoint.history) is not None:
            met = fates[compaction.window]
            before = {fate.item: latest[fate.item] for fate in met}
            kept = {entry.id: entry for entry in after if entry.id in before}
            yield Replacement(compaction, met, list(before.values()), after, kept)
            latest |= kept


def window_before(attempt: Attempt) -> int:
    return attempt.window - isinstance(attempt, Compaction)


def attempts(trace: Trace) -> list[Attempt]:
    """Every compaction that fell due, installed or not, in order."""
    every: list[Attempt] = [*trace.compactions, *trace.failed_compactions]
    return sorted(every, key=lambda one: (one.step, one.request, window_before(one)))


def attempts_with_requests(trace: Trace) -> Iterator[tuple[Attempt, list[Request]]]:
    every = attempts(trace)
    for attempt, following in zip_longest(every, every[1:]):
        sent = trace.requests[attempt.request : following.request if following else None]
        yield attempt, list(takewhile(lambda request: request.kind == "compaction", sent))


def answered(trace: Trace, scenario: Scenario) -> Iterator[tuple[int, Request, Response]]:
    """Each accepted ordinary request, with its number and the response that the script gave."""
    scripts = [
        chain(*(repeat(response, response.repeat) for response in step.responses))
        for step in scenario.steps
    ]
    for number, request in enumerate(trace.requests):
        if request.kind == "turn":
            response = next(scripts[request.step], Response())
            if request.accepted:
                yield number, request, response


def selected_models(trace: Trace) -> dict[int, str | None]:
    """By step."""
    return {turn.step: turn.model for turn in trace.turns}
