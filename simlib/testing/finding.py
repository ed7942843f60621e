"""One quiet, repeatable Hypothesis search."""

import contextlib
import warnings
from collections.abc import Callable
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

T = TypeVar("T")


def first_failure(
    strategy: SearchStrategy[T], fails: Callable[[T], bool], examples: int, seed: int, shrink: bool
) -> T | None:
    quietly = settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,  # The seed decides, whatever profile is loaded.
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    with contextlib.suppress(NoSuchExample), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Generating overly large repr")  # It is never shown.
        return find(strategy, fails, settings=quietly, random=Random(seed))
    return None
