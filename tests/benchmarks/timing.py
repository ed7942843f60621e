"""What the benchmarks share."""

import subprocess
import sys
import time
from statistics import median

SIMLIB = (sys.executable, "-m", "simlib")


def seconds(work, times=1):
    """The median time of calling `work`."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return median(taken)


def running(*words, **options):
    return lambda: subprocess.run(list(map(str, words)), check=True, capture_output=True, **options)
