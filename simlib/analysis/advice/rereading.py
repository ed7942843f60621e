"""What an agent fetched again after its compactions, measured as growth above the usual."""

from collections import defaultdict
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from simlib.model.trace import Trace

CATCH_UP_REQUESTS = 20


class Reread(NamedTuple):
    tokens: float
    lines: list[int | None]  # In the log, of the requests that brought them in.


def rereads(trace: Trace) -> list[Reread]:
    """For each compaction, how much faster than usual the context grew just after it."""
    sizes, lines = defaultdict(list), defaultdict(list)
    for request in trace.requests:
        if request.kind == "turn" and request.input_tokens and not request.inherited:
            sizes[request.window].append(request.input_tokens)
            lines[request.window].append(request.line)
    growth = {window: [b - a for a, b in pairwise(each)] for window, each in sizes.items()}
    usual = mean([step for steps in growth.values() for step in steps] or [0])
    return [
        Reread(sum(steps) - usual * len(steps), lines[each.window][1 : len(steps) + 1])
        for each in trace.compactions
        if not each.inherited and (steps := growth.get(each.window, [])[:CATCH_UP_REQUESTS])
    ]


def offsets(found: list[Reread]) -> dict[int, int]:
    """Tokens, by line, that take it out of a replay, which re-reads after its own compactions."""
    return {line: -round(tokens / len(lines)) for tokens, lines in found for line in lines if line}
