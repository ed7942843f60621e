"""Batches of generated scenarios, for tests that look at many at once."""

import functools

from hypothesis import HealthCheck, Phase, given, seed, settings

from simlib.testing.strategies import scenarios

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@functools.cache
def generated(count, number=0):
    """`count` scenarios under the seed `number`. No two share their steps or their settings."""
    found, seen = [], set()

    @seed(number)
    @settings(seeded, max_examples=20 * count, phases=[Phase.generate])
    @given(scenarios(min_steps=2))
    def collect(scenario):
        parts = {scenario.steps, (scenario.config, scenario.models)}
        if seen.isdisjoint(parts):
            found.append(scenario)
            seen.update(parts)
        if len(found) >= count:
            raise Enough

    try:
        collect()
    except Enough:
        return tuple(found)
    raise AssertionError(f"only {len(found)} different scenarios")


class Enough(BaseException):
    """Ends the search. Hypothesis would take an ordinary exception for a failure."""


def corpus():
    """The batch that most property tests share, since drawing costs far more than simulating."""
    return generated(400)
