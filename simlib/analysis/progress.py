"""Long work: the cores that it may use, and keeping the user informed on standard error."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

from simlib.model.errors import printable

QUIET_SECONDS = 0.7  # Work that ends sooner shows no bar, and does not pay for importing one.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def notify(text: str) -> None:
    """A remark beside the result, kept out of what a pipe receives."""
    print(f"simlib: {printable(text)}", file=sys.stderr, flush=True)


@contextmanager
def progress_bar(
    label: str, total: float, wanted: bool = True
) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each amount done. Only terminals and notebooks see it."""
    watched = wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    start, done = monotonic(), 0.0
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is None and watched and monotonic() - start > QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(label, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance
