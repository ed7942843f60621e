"""How a traced run scales, and how fast a command starts: `python -m tests.benchmarks.engine`."""

import sys
import tracemalloc
from pathlib import Path

import simlib
from tests.benchmarks.timing import running, seconds


def peak_bytes(scenario):
    tracemalloc.start()
    simlib.simulate(scenario)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def overflowing(calls):
    """A compaction that has to shed nearly all of a history of this many calls."""
    work = {"user": 40, "responses": [{"tools": [40], "repeat": calls}]}
    refusals = [{"error": "context_length_exceeded", "repeat": calls}]
    return simlib.scenario(
        models=[{"slug": "vast", "context_window": 10**9}],
        provider={"remote_compaction": False},
        server={"compactions": refusals},
        steps=[work, {"compact": True}],
    )


def stuck(turns):
    """A thread in which every turn fails, and Codex is restarted after each."""
    return simlib.scenario(steps=[{"user": 2_000_000}, *[{"user": 40}, {"resume": True}] * turns])


def compare(name, small, large):
    short, long = (seconds(lambda s=s: simlib.simulate(s), 5) for s in (small, large))
    memory = peak_bytes(large) / peak_bytes(small)
    print(
        f"{name}: {short:.2f} s to {long:.2f} s, {long / short:.1f}× the time, {memory:.1f}× the "
        "memory"
    )


if __name__ == "__main__":
    # Under this limit no turn of either overflows, so both run to their end.
    compare(
        "10,000 to 100,000 requests",
        *(simlib.workload(requests=n, limit=200_000) for n in (10**4, 10**5)),
    )
    compare("10,000 to 100,000 overflow retries", overflowing(10**4), overflowing(10**5))
    compare("10,000 to 100,000 restarts of a stuck thread", stuck(10**4), stuck(10**5))
    bare = seconds(running(sys.executable, "-c", "pass"), 30)
    limits = seconds(running(Path(sys.executable).with_name("simlib"), "limits", "--json"), 30)
    print(f"simlib limits --json: {limits * 1000:.0f} ms, {limits / bare:.1f}× a bare interpreter")
