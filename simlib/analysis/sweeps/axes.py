"""The axes of a sweep: checking their values, and finding those that come to the same thing."""

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlib.analysis.workloads import WORKLOAD_KEYS
from simlib.engine.batch import COLUMNS
from simlib.engine.setup import lower_models, lower_settings
from simlib.formats.changes import change, setting_path
from simlib.formats.validation import refusal
from simlib.model.fields import MAX_TOKENS
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import UNSET, Scope, Word
from simlib.rules.limits import clamp, context_window

MAX_COMBINATIONS = 10_000_000
LIMIT = "config.model_auto_compact_token_limit"
WINDOW = "config.model_context_window"

Column = NDArray[np.int64]


def path_of(name: str) -> str:
    return name if name in WORKLOAD_KEYS else setting_path(name, WORKLOAD_KEYS)


def refuse_above_limit(sizes: Iterable[int]) -> None:
    if (count := prod(sizes)) > MAX_COMBINATIONS:
        raise refusal("", "", f"{count:,} combinations; a sweep takes at most {MAX_COMBINATIONS:,}")


def checked_axes(vary: Mapping[str, Any], sessions: int) -> dict[str, list[Any]]:
    """Plain values for each name. A single value makes an axis of one."""
    paths = [path_of(name) for name in vary]
    for name, path in zip(vary, paths, strict=True):
        if paths.count(path) > 1:
            raise refusal("", name, "this setting is varied twice")
    given = {name: as_sequence(values) for name, values in vary.items()}
    refuse_above_limit([sessions, *map(len, given.values())])
    for name, values in given.items():
        if len(values) == 0:
            raise refusal("", name, "expected at least one value")
    return {name: plain_values(values, path_of(name)) for name, values in given.items()}


def as_sequence(values: Any) -> Any:
    if isinstance(values, str | dict) or not isinstance(values, Iterable):
        return [values]
    return values if isinstance(values, Sequence | np.ndarray) else list(values)


def plain_values(values: Any, path: str) -> list[Any]:
    """`linspace` gives floats, so a count of tokens is rounded, and a whole float is an integer."""
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if set(map(type, listed)) == {int}:
        return listed
    return [plain_value(value, rounds=path in COLUMNS) for value in listed]


def plain_value(value: Any, rounds: bool) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and np.isfinite(value) and (rounds or value.is_integer()):
        return round(value)
    return str(value) if isinstance(value, Word) else value


def lowered_column(scenario: Scenario, path: str, values: list[Any]) -> Column:
    """The values as the engine takes them. Only the extremes and the oddities need checking."""
    numbers = [value for value in values if type(value) is int]
    odd = [value for value in values if type(value) is not int]
    for value in (*odd, *((min(numbers), max(numbers)) if numbers else ())):
        change(scenario, {path: value})
    return np.array([UNSET if v is None else min(v, MAX_TOKENS) for v in values], np.int64)


def without_slack(scenario: Scenario, columns: dict[str, Column]) -> dict[str, Column]:
    """Values past a clamp, brought down to it, so that equivalent settings become equal."""
    settings, models, columns = lower_settings(scenario), lower_models(scenario), dict(columns)
    if WINDOW in columns:
        ceiling = max(model.max_context_window for model in models)
        columns[WINDOW] = at_most(columns[WINDOW], ceiling)
    if LIMIT in columns and settings.model_auto_compact_token_limit_scope is Scope.TOTAL:
        given = columns.get(WINDOW, np.array([settings.model_context_window]))
        candidates = {int(given.max()), int(given[given != UNSET].max(initial=1))}
        choices = [settings._replace(model_context_window=window) for window in candidates]
        widest = max(context_window(model, choice) for model in models for choice in choices)
        columns[LIMIT] = at_most(columns[LIMIT], clamp(widest))
    return columns


def at_most(column: Column, ceiling: int) -> Column:
    return np.where(column == UNSET, UNSET, np.minimum(column, ceiling))
