"""Sweeps against a bare threshold loop: `python -m tests.benchmarks.sweeps`."""

import os
import sys
from functools import partial
from itertools import pairwise
from tempfile import TemporaryDirectory

import numpy as np

import simlib
from tests.benchmarks.timing import running, seconds

REQUESTS = 5_000
LIMITS = np.linspace(100_000, 244_800, 100)  # None is clamped, so no two runs are equivalent.
FIRST_SWEEP = "import simlib; simlib.sweep(simlib.workload(), {'limit': [99_000]}, compiled=True)"


def bare_loop(growths, limit):
    """Adds growth, prices it with a cache, and resets at a threshold. Nothing else."""
    size = cached = 0
    cost = 0.0
    for growth in growths:
        size += growth
        cost += (size - cached) * 10.0 + cached * 0.4
        cached = size
        if size >= limit:
            size, cached = 20_000, 0
    return cost


def compare(name, session, axes):
    inputs = [request.input_tokens for request in simlib.simulate(session).requests]
    growths = [max(0, after - before) for before, after in pairwise(inputs)]
    limits = [int(limit) for limit in LIMITS]
    bare = len(growths) * len(limits) / seconds(lambda: [bare_loop(growths, n) for n in limits], 9)
    work = partial(simlib.sweep, session, axes, progress=False)
    rate = work().simulated_requests / seconds(work, 3)
    print(
        f"{name}: {rate / 1e6:.0f} M requests a second, {rate / bare:.1f}× the loop's "
        f"{bare / 1e6:.0f} M"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        start = running(
            sys.executable, "-c", FIRST_SWEEP, env=os.environ | {"NUMBA_CACHE_DIR": cache}
        )
        print(f"first compile: {seconds(start):.1f} s; warm start: {seconds(start, 5):.2f} s")
    grid = {"limit": LIMITS, "tool_output_percent": range(51, 151)}
    for route in ("remote", "local", "token_budget"):
        compare(f"100 × 100, {route}", simlib.workload(requests=REQUESTS, route=route), grid)
    low = grid | {
        "limit": np.linspace(30_000, 244_800, 100),
        "tool_output_percent": range(51, 151, 5),
    }
    compare("100 × 20, remote, a fifth of the limits loop", simlib.workload(requests=REQUESTS), low)
    steps = [{"user": 500, "responses": [{"tools": [5_000], "repeat": 9}, {}]}] * (REQUESTS // 10)
    compare("100 × 100, remote, even steps", simlib.scenario(steps=steps), grid)
