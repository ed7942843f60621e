"""What a switch of models does, over every new window and every level of usage."""

from collections.abc import Sequence
from typing import Any

from simlib.engine.setup import lower_models, lower_settings
from simlib.engine.simulate import simulate
from simlib.formats.changes import change
from simlib.formats.scenarios import scenario
from simlib.model.fields import MAX_TOKENS
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.model.vocabulary import UNSET, Scope
from simlib.rules.estimates import BYTES_PER_TOKEN
from simlib.rules.limits import limits_for
from simlib.rules.triggers import downshift_due, hash_changed, limit_reached, read_gauge

OUTCOMES = {
    (): "no compaction",
    ("context_limit",): "limit: new model",
    ("model_downshift",): "downshift: old model",
    ("comp_hash_changed",): "hash change: old model",
}
TWICE = "two in a row"


def switch(
    old_window: int, new_window: int, usage: int, user_tokens: int = 100, same_hash: bool = True
) -> Scenario:
    """One turn on `old` that ends at exactly `usage` tokens, then one on `new`."""
    models = [
        {"slug": "old", "context_window": old_window, "comp_hash": "a"},
        {"slug": "new", "context_window": new_window, "comp_hash": "a" if same_hash else "b"},
    ]
    answer = {"usage": {"total_tokens": usage, "output_tokens": 0}}
    steps: list[dict[str, Any]] = [
        {"user": user_tokens * BYTES_PER_TOKEN, "responses": [answer]},
        {"user": 400, "model": "new"},
    ]
    roomy = {"windows": {"old": MAX_TOKENS, "new": MAX_TOKENS}}  # Overflow is another lesson.
    return scenario(models=models, server=roomy, steps=steps)


def outcome_of(trace: Trace) -> str:
    return OUTCOMES.get(tuple(compaction.reason for compaction in trace.compactions), TWICE)


def outcomes(
    example: Scenario, new_windows: Sequence[int], usages: Sequence[int]
) -> list[list[str]]:
    """For a `switch`, a row for each usage. It asks the engine's own rules, in the same order."""
    settings, (old, new) = lower_settings(example), lower_models(example)
    recount = simulate(change(example, limit=0)).compactions[-1].recount or 0
    old_limits = limits_for(old, settings)
    new_limits = [limits_for(new._replace(context_window=w), settings) for w in new_windows]
    afterwards = read_gauge(recount, 0, 0, UNSET, Scope.TOTAL)
    rows = []
    for usage in usages:
        before, row = read_gauge(usage, 0, 0, UNSET, Scope.TOTAL), []
        for limits in new_limits:
            reasons: tuple[str, ...] = ()
            if hash_changed(old, new):
                reasons = ("comp_hash_changed",)
            elif downshift_due(usage, old_limits, limits):
                reasons = ("model_downshift",)
            if limit_reached(afterwards if reasons else before, limits):
                reasons += ("context_limit",)
            row.append(OUTCOMES.get(reasons, TWICE))
        rows.append(row)
    return rows
