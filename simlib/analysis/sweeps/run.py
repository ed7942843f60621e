"""Runs a sweep's batches, on threads or on the caller's executor."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import numpy as np

from simlib.analysis.progress import cores, notify, progress_bar
from simlib.analysis.sweeps.axes import checked_axes
from simlib.analysis.sweeps.plan import Grid, Plan, length_of
from simlib.analysis.sweeps.result import Sweep
from simlib.engine.batch import TALLY, Batch, kernel_is_loaded, load_kernel
from simlib.engine.native.layout import Memory
from simlib.formats.validation import refusal
from simlib.model.scenario import Scenario
from simlib.rules import Retain, Trigger, limit_reached, retention

SMALL_SWEEP_REQUESTS = 100_000  # Interpreted, they take about as long as loading numba does.
REQUESTS_PER_JOB = {True: 1_000_000, False: 20_000}  # Compiled or not; short enough for Ctrl-C.
JOBS_AHEAD = 256

Sessions = Scenario | Sequence[Scenario] | Mapping[str, Scenario]


def sweep(
    scenario: Sessions,
    vary: Mapping[str, Any],
    *,
    trigger: Trigger = limit_reached,
    retain: Retain = retention.retain,
    executor: Executor | None = None,
    compiled: bool | None = None,
    progress: bool = True,
) -> Sweep:
    """Simulate every combination of the values in `vary`.

    Its keys are settings, named as for `simlib.change`, or parameters of `simlib.workload` such as
    `seed`. Several scenarios, in a list or a dict, add a first axis called `session`. The engine is
    compiled unless the sweep is small, or `compiled` says otherwise.
    """
    labelled = sessions_in(scenario)
    axes = checked_axes(vary, len(labelled))
    plan = Plan(list(labelled.values()), axes)
    if compiled is None:
        compiled = plan.requests() > SMALL_SWEEP_REQUESTS or kernel_is_loaded(trigger, retain)
    kernel = load_kernel(trigger, retain, notify) if compiled else None
    runner = Runner(plan, trigger, retain, kernel)
    with ExitStack() as stack:
        advance = stack.enter_context(progress_bar("Sweeping", runner.tallies.size, progress))
        if executor is None:
            executor = stack.enter_context(ThreadPoolExecutor(cores() if kernel else 1))
        runner.run(executor, advance)
    tallies = runner.tallies.transpose(0, *(1 + plan.order.index(name) for name in axes))
    if isinstance(scenario, Scenario):
        return Sweep(axes, tallies[0, ...], runner.simulated_requests)
    return Sweep({"session": list(labelled)} | axes, tallies, runner.simulated_requests)


def sessions_in(given: Sessions) -> Mapping[Any, Scenario]:
    listed = [given] if isinstance(given, Scenario) else given
    sessions = dict(enumerate(listed)) if isinstance(listed, Sequence) else listed
    if not isinstance(sessions, Mapping) or not all(
        isinstance(session, Scenario) for session in sessions.values()
    ):
        raise TypeError("sweep takes scenarios: see simlib.load, workload and import_log")
    if not sessions:
        raise refusal("", "", "a sweep needs at least one scenario")
    return sessions


class Runner:
    def __init__(self, plan: Plan, trigger: Trigger, retain: Retain, kernel: Any) -> None:
        self.plan, self.trigger, self.retain, self.kernel = plan, trigger, retain, kernel
        shape = (len(plan.sessions), *(len(plan.axes[name]) for name in plan.order))
        self.tallies = np.empty(shape, TALLY)
        self.simulated_requests = 0

    def run(self, executor: Executor, advance: Callable[[float], None]) -> None:
        """An interruption or an error cancels the rest, so no result is ever partial."""
        on_threads = isinstance(executor, ThreadPoolExecutor)
        waiting: deque[tuple[Grid, int, Future[Memory]]] = deque()
        try:
            for grid, batch, start, end in self.jobs():
                future = executor.submit(
                    batch, grid.rows(start, end), self.kernel if on_threads else None
                )
                waiting.append((grid, start, future))
                if len(waiting) > (4 * cores() if on_threads else JOBS_AHEAD):
                    advance(self.collect(*waiting.popleft()))
            while waiting:
                advance(self.collect(*waiting.popleft()))
        finally:
            for _, _, future in waiting:
                future.cancel()

    def jobs(self) -> Iterator[tuple[Grid, Batch, int, int]]:
        compiled = self.kernel is not None
        # A policy of the user's can read the settings as given, so to it none are equivalent.
        for grid in self.plan.grids(merge_equivalents=self.retain is retention.retain):
            batch = Batch(grid.scenario, self.plan.paths, self.trigger, self.retain, compiled)
            runs = len(grid.tallies)
            fitting = REQUESTS_PER_JOB[compiled] // length_of(grid.scenario)
            size = max(1, min(fitting, -(-runs // (2 * cores()))))
            for start in range(0, runs, size):
                yield grid, batch, start, min(start + size, runs)

    def collect(self, grid: Grid, start: int, future: Future[Memory]) -> float:
        """Store a job's tallies, and say how many of the sweep's runs they stand for."""
        tallies = future.result()
        grid.tallies[start : start + len(tallies)] = tallies
        self.simulated_requests += int(tallies["requests"].sum())
        grid.unfinished -= len(tallies)
        if grid.unfinished == 0:
            self.tallies[grid.place] = grid.expanded()
        return self.plan.runs_per_grid * len(tallies) / len(grid.tallies)
