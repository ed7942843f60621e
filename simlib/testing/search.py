"""Finding the smallest scenario in which a property fails."""

from typing import NamedTuple

from simlib.engine.simulate import simulate
from simlib.formats.scenarios import dumps
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.rules import retention
from simlib.rules.retention import Retain
from simlib.rules.triggers import Trigger, limit_reached
from simlib.testing.bounds import route_of
from simlib.testing.checking import Choice, Violation, chosen, violations
from simlib.testing.finding import first_failure
from simlib.testing.shrinking import shrink
from simlib.testing.strategies import scenarios
from simlib.testing.views import Invariant


class Counterexample(NamedTuple):
    scenario: Scenario
    trace: Trace
    violation: Violation
    path: tuple[Scenario, ...]  # From the scenario that Hypothesis found down to this one.

    def __repr__(self) -> str:
        return f"{self.violation}\n\n{dumps(self.scenario)}"


def counterexample(
    *,
    trigger: Trigger = limit_reached,
    retain: Retain = retention.retain,
    only: Choice | None = None,
    skip: Choice = (),
    route: str | None = None,
    faults: bool = True,
    examples: int = 300,
    seed: int = 0,
) -> Counterexample | None:
    """A small scenario in which these policies break a property; None if the search finds none.

    `only` and `skip` are those of `check`; `route` and `faults` are those of `scenarios`.
    The same `seed` tries the same `examples`.
    """
    properties = chosen(only, skip)

    def violation(scenario: Scenario, among: list[Invariant]) -> Violation | None:
        trace = simulate(scenario, trigger=trigger, retain=retain)
        return next(violations(trace, only=among), None)

    def fails(scenario: Scenario) -> bool:
        return violation(scenario, properties) is not None

    first = first_failure(
        scenarios(route=route, faults=faults), fails, examples, seed, shrink=False
    )
    if first is None:
        return None
    broken = [next(one for one in properties if violation(first, [one]))]

    def still_fails(smaller: Scenario) -> bool:
        return route in (None, route_of(smaller)) and violation(smaller, broken) is not None

    path = (first, *shrink(first, still_fails))
    trace = simulate(path[-1], trigger=trigger, retain=retain)
    return Counterexample(path[-1], trace, next(violations(trace, only=broken)), path)
