"""One history through all three routes."""

from typing import NamedTuple

from simlib.analysis.histories import fates_at, history_before
from simlib.engine.simulate import simulate
from simlib.formats.changes import change
from simlib.model.display import Table
from simlib.model.errors import InputError
from simlib.model.records import Entry, Fate
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Kind, Route

Journey = list[tuple[Entry, Fate]]


class KindFates(NamedTuple):
    """The fates that items of one kind met on each route."""

    kind: str
    local: str
    remote: str
    token_budget: str


def first_compactions(scenario: Scenario) -> dict[str, Journey]:
    """For each route, every item at the scenario's first compaction, with its fate."""
    journeys = {}
    for route in map(str, Route):
        trace = simulate(change(scenario, route=route))
        if not trace.compactions:
            raise InputError(f'nothing compacts on the {route} route; end with {{"compact": true}}')
        journeys[route] = list(zip(history_before(trace, 0), fates_at(trace, 0), strict=True))
    return journeys


def fates_by_kind(journeys: dict[str, Journey]) -> Table[KindFates]:
    def met(kind: str, journey: Journey) -> str:
        return ", ".join(dict.fromkeys(f.fate for _, f in reversed(journey) if f.kind == kind))

    rows = (KindFates(kind, *(met(kind, j) for j in journeys.values())) for kind in map(str, Kind))
    return Table(row for row in rows if any(row[1:]))
