"""Making a failing scenario smaller by editing it as its file would hold it.

Hypothesis shrinks the choices behind a scenario, and must draw it again for each try. Deleting
from the scenario itself takes a fraction of the tries, which suits a notebook.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from simlib.formats.scenarios import dumps, scenario
from simlib.model.errors import InputError
from simlib.model.scenario import Scenario

PLAIN_BYTES = 400  # Sizes go no lower, so that every item can still be seen in a figure.
COUNTS = ("repeat", "images")


def shrink(failing: Scenario, fails: Callable[[Scenario], bool]) -> Iterator[Scenario]:
    """Yield ever simpler scenarios that still fail, until no single edit gives another."""
    data, tried, start = json.loads(dumps(failing)), set(), 0
    del data["version"]
    while True:
        edits = list(simpler(data, "", False))
        for place in (*range(start, len(edits)), *range(min(start, len(edits)))):
            if (key := repr(edits[place])) not in tried:
                tried.add(key)
                if (smaller := valid(edits[place])) and fails(smaller):
                    data, start = edits[place], place
                    yield smaller
                    break
        else:
            return


def valid(data: dict[str, Any]) -> Scenario | None:
    try:
        return scenario(data)
    except InputError:
        return None


def simpler(value: Any, key: str, in_steps: bool) -> Iterator[Any]:
    """Each value that is one edit away: a part deleted, or a number made plainer."""
    if isinstance(value, list):
        yield from (value[:n] + value[n + 1 :] for n in reversed(range(len(value))))
        for n, element in enumerate(value):
            for edit in simpler(element, key, in_steps):
                yield [*value[:n], edit, *value[n + 1 :]]
    elif isinstance(value, dict):
        for name in reversed(value):  # Steps come last in a file, and most is gained there.
            yield {other: element for other, element in value.items() if other != name}
            for edit in simpler(value[name], name, in_steps or name == "steps"):
                yield value | {name: edit}
    elif type(value) is int:
        yield from plainer(value, key, in_steps)


def plainer(number: int, key: str, in_steps: bool) -> Iterator[int]:
    """Sizes in the script get smaller. Settings only get rounder, so that they stay lifelike."""
    if key in COUNTS:
        yield from range(1, min(number, 10))
        return
    if in_steps and number != PLAIN_BYTES:
        yield PLAIN_BYTES
        yield from (n for n in (rounded(number // 2), rounded(number - 1)) if n > PLAIN_BYTES)
    if number > 100 and rounded(number) != number:  # Less than that may be a percentage.
        yield from (rounded(number), rounded(number) + 10 ** (len(str(number)) - 1))


def rounded(number: int) -> int:
    """Down to one significant digit."""
    return int(number - number % 10 ** (len(str(number)) - 1))
