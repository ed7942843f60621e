"""Holding a trace to the catalogue, or to properties of your own."""

from collections.abc import Iterable, Iterator

from simlib.formats.validation import nearest
from simlib.model.collector import collector_paused
from simlib.model.trace import Trace
from simlib.testing.invariants import INVARIANTS
from simlib.testing.myths import MYTHS
from simlib.testing.views import Finding, Invariant

Choice = str | Invariant | Iterable[str | Invariant]
"""Names from `INVARIANTS` or `MYTHS`, or functions like those: one, or several."""

SHOWN_ITEMS = 8


class Violation(AssertionError):
    """A broken property. `step`, `window`, `request` and `items` say where, if they apply."""

    def __init__(self, invariant: str, sentence: str, finding: Finding) -> None:
        super().__init__(invariant, sentence, finding)
        self.invariant, self.sentence = invariant, sentence
        self.problem, self.step, self.window, self.request, self.items = finding

    def __str__(self) -> str:
        numbers = {"step": self.step, "window": self.window, "request": self.request}
        place = [f"{name} {number}" for name, number in numbers.items() if number is not None]
        if self.items:
            more = " …" * (len(self.items) > SHOWN_ITEMS)
            place.append(f"items {' '.join(map(str, self.items[:SHOWN_ITEMS]))}{more}")
        where = f" at {', '.join(place)}" if place else ""
        return f"{self.invariant}{where}: {self.problem}\n{self.sentence}".strip()


def resolved(choice: Choice) -> list[Invariant]:
    known = INVARIANTS | MYTHS
    given = [choice] if isinstance(choice, str) or callable(choice) else list(choice)
    for name in given:
        if not callable(name) and name not in known:
            guess = nearest(str(name), known, 0)
            raise ValueError(f"no invariant is called `{name}`; did you mean `{guess}`?")
    return [one if callable(one) else known[one] for one in given]


def chosen(only: Choice | None, skip: Choice) -> list[Invariant]:
    wanted, skipped = resolved(INVARIANTS if only is None else only), resolved(skip)
    if not (left := [invariant for invariant in wanted if invariant not in skipped]):
        raise ValueError("`only` and `skip` leave nothing to check")
    return left


def violations(
    trace: Trace, *, only: Choice | None = None, skip: Choice = ()
) -> Iterator[Violation]:
    """Every violation, invariant by invariant. The arguments are those of `check`."""
    if not isinstance(trace, Trace):
        raise TypeError("expected a trace, from simlib.simulate or simlib.read_log")
    return (
        Violation(getattr(invariant, "__name__", "property"), invariant.__doc__ or "", finding)
        for invariant in chosen(only, skip)
        for finding in invariant(trace)
    )


@collector_paused()
def check(trace: Trace, *, only: Choice | None = None, skip: Choice = ()) -> None:
    """Raise a `Violation`, which is an AssertionError, if the trace breaks one of Codex's rules.

    A trace from a log is held only to the invariants that its records can settle.

    Args:
        only: What to check; by default all of `INVARIANTS`.
        skip: What to leave out, such as `CODEX_CHOICES` for a policy of your own.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    for violation in violations(trace, only=only, skip=skip):
        raise violation
