"""Splits a sweep into batches: one for each scenario that the engine has to be set up for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlib.analysis.sweeps.axes import Column, lowered_column, path_of, without_slack
from simlib.analysis.workloads import WORKLOAD_KEYS, regenerated
from simlib.engine.batch import COLUMNS, TALLY
from simlib.engine.native.layout import Memory
from simlib.formats.changes import change
from simlib.model.scenario import Scenario


@dataclass
class Grid:
    """One scenario under every distinct combination of the settings that a batch can vary."""

    place: tuple[int, ...]  # Along the sweep's other axes.
    scenario: Scenario
    distinct: list[Column]
    repeats: list[NDArray[np.intp]]  # For each value asked for, its place in `distinct`.
    tallies: Memory
    unfinished: int

    def rows(self, start: int, end: int) -> NDArray[np.int64]:
        if not self.distinct:
            return np.empty((1, 0), np.int64)
        places = np.unravel_index(np.arange(start, end), [len(d) for d in self.distinct])
        return np.stack([d[place] for d, place in zip(self.distinct, places, strict=True)], axis=1)

    def expanded(self) -> Memory:
        shaped = self.tallies.reshape([len(values) for values in self.distinct])
        in_order = all(np.array_equal(each, np.arange(len(each))) for each in self.repeats)
        return shaped if in_order else shaped[np.ix_(*self.repeats)]


class Plan:
    def __init__(self, sessions: Sequence[Scenario], axes: dict[str, list[Any]]) -> None:
        self.sessions, self.axes = sessions, axes
        self.drawn = [name for name in axes if name in WORKLOAD_KEYS]
        self.inner = [name for name in axes if path_of(name) in COLUMNS]
        self.outer = [name for name in axes if name not in (*self.drawn, *self.inner)]
        self.paths = tuple(path_of(name) for name in self.inner)
        self.columns = {
            path: lowered_column(sessions[0], path, axes[name])
            for name, path in zip(self.inner, self.paths, strict=True)
        }
        for name in self.outer:  # A bad value is refused now, not hours into the sweep.
            for value in axes[name]:
                change(sessions[0], {name: value})

    @property
    def order(self) -> list[str]:
        return [*self.drawn, *self.outer, *self.inner]

    @property
    def runs_per_grid(self) -> int:
        return prod(len(self.axes[name]) for name in self.inner)

    def requests(self) -> int:
        """About how many the whole sweep has."""
        lengths = self.axes.get("requests")
        runs = prod(len(values) for values in self.axes.values())
        return runs * sum(max(lengths) if lengths else length_of(s) for s in self.sessions)

    def grids(self, merge_equivalents: bool) -> Iterator[Grid]:
        for number, session in enumerate(self.sessions):
            for drawn_at, keys in self.combinations(self.drawn):
                script = regenerated(session, keys) if keys else session
                for outer_at, settings in self.combinations(self.outer):
                    scenario = change(script, settings) if settings else script
                    yield self.grid((number, *drawn_at, *outer_at), scenario, merge_equivalents)

    def combinations(self, names: list[str]) -> Iterator[tuple[tuple[int, ...], dict[str, Any]]]:
        for place in product(*(range(len(self.axes[name])) for name in names)):
            yield place, {name: self.axes[name][i] for name, i in zip(names, place, strict=True)}

    def grid(self, place: tuple[int, ...], scenario: Scenario, merge_equivalents: bool) -> Grid:
        columns = without_slack(scenario, self.columns) if merge_equivalents else self.columns
        found = [np.unique(column, return_inverse=True) for column in columns.values()]
        runs = prod(len(distinct) for distinct, _ in found)
        distinct, repeats = [pair[0] for pair in found], [pair[1] for pair in found]
        return Grid(place, scenario, distinct, repeats, np.empty(runs, TALLY), runs)


def length_of(scenario: Scenario) -> int:
    return 1 + sum(1 + sum(r.repeat for r in step.responses) for step in scenario.steps)
