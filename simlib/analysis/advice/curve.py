"""One model's sessions, replayed over a range of limits, and the best stretch of that range."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simlib.analysis.geometry import Geometry
from simlib.analysis.sweeps.result import Sweep
from simlib.analysis.sweeps.run import sweep
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Scope

CANDIDATES = 48
NEARLY_AS_CHEAP = 1.03
TIGHTER_OUTPUT_SHARES = (8, 16)  # Of the window: tried only when no limit is safe without.
SUMMED = ("compactions", "input_tokens", "failed_turns", "overflows", "loops", "unplayed_responses")


class Outcome(NamedTuple):
    """All the sessions under one limit. The cost is that of those whose models all have a price."""

    limit: int
    cost: float | None
    compactions: int
    input_tokens: int
    failed_turns: int
    overflows: int
    loops: int
    unplayed_responses: int
    sessions_compacted: int

    @property
    def safe(self) -> bool:
        return self.loops == 0 and self.overflows == 0


class Stretch(NamedTuple):
    """The limits that do nearly as well as the best. The highest forgets least, so it is chosen."""

    low: int
    chosen: Outcome


class Curve(NamedTuple):
    outcomes: list[Outcome]
    doubled: list[Outcome]  # With twice the re-reading.
    present: Outcome
    tool_output_token_limit: int | None  # A tighter one, where the outcomes needed it.


def candidates(shape: Geometry) -> list[int]:
    """Round numbers from a little above a fresh window up to the highest limit that has effect."""
    highest = shape.clamp if shape.scope == Scope.TOTAL else shape.usable
    spaced = np.linspace(min(shape.best_floor * 1.2, highest / 2), highest, CANDIDATES)
    rounded = np.round(spaced[:-1], -3 if highest > 100_000 else -2).astype(int).tolist()
    return sorted({*(limit for limit in rounded if 0 < limit < highest), highest})


def replay(sessions: Sequence[Scenario], shape: Geometry, reread: int) -> Curve:
    limits, own = candidates(shape), sessions[0].config
    axes = {
        "reread_tokens": [reread, 2 * reread],
        "limit": [*limits, own.model_auto_compact_token_limit],
    }
    result = sweep(sessions, axes)
    present = outcomes_in(result, 0, [*limits, shape.auto_compact_limit])[-1]
    first = curve = Curve(
        outcomes_in(result, 0, limits), outcomes_in(result, 1, limits), present, None
    )
    tighter = (round(shape.window // share, -2) for share in TIGHTER_OUTPUT_SHARES)
    for tokens in (t for t in tighter if 0 < t < (own.tool_output_token_limit or 10_000)):
        if best_stretch(curve.outcomes) is None:
            result = sweep(sessions, axes | {"tool_output_token_limit": tokens})
            curve = Curve(
                outcomes_in(result, 0, limits), outcomes_in(result, 1, limits), present, tokens
            )
    return curve if best_stretch(curve.outcomes) else first


def outcomes_in(result: Sweep, reread_index: int, limits: list[int]) -> list[Outcome]:
    def summed(values: np.ndarray) -> list[int]:
        sums: list[int] = values[:, reread_index].sum(axis=0).reshape(-1).tolist()
        return sums

    priced = ~np.isnan(result["cost"]).reshape(result.shape[0], -1).any(axis=1)
    costs = summed(result["cost"][priced]) if priced.any() else [None] * len(limits)
    columns = (*(summed(result[name]) for name in SUMMED), summed(result["compactions"] > 0))
    return [Outcome._make(row) for row in zip(limits, costs, *columns, strict=False)]


def best_stretch(outcomes: Sequence[Outcome]) -> Stretch | None:
    """None if every limit loops or overflows. Losing part of a session never counts as a saving."""
    safe = [outcome for outcome in outcomes if outcome.safe]
    if not safe:
        return None
    fewest = min((outcome.failed_turns, outcome.unplayed_responses) for outcome in safe)
    whole = [o for o in safe if (o.failed_turns, o.unplayed_responses) == fewest]
    burdens = [o.compactions if o.cost is None else o.cost for o in whole]
    good = [
        o
        for o, burden in zip(whole, burdens, strict=True)
        if burden <= NEARLY_AS_CHEAP * min(burdens)
    ]
    # A range must not pass over a limit that is unsafe.
    last_unsafe = max(
        (o.limit for o in outcomes if not o.safe and o.limit < good[-1].limit), default=-1
    )
    return Stretch(min(o.limit for o in good if o.limit > last_unsafe), good[-1])


def least_harmful(outcomes: Sequence[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: (outcome.failed_turns, outcome.compactions))
