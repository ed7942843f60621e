"""Handing jobs to workers, each in a network namespace of its own."""

import contextlib
import json
import queue
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from .isolation import in_namespace
from .scenario import ROOT

WORKERS = 2


def run_jobs(binary, jobs, workers=WORKERS):
    """Yield the answer to each job, in order. `worker.JOBS` lists what a job can be."""
    command = in_namespace(sys.executable, "-m", "tests.recorder.worker", binary)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    idle = queue.SimpleQueue()

    def ask(job):
        worker = idle.get()
        try:
            print(json.dumps(job), file=worker.stdin, flush=True)
            answer = worker.stdout.readline()
        finally:
            idle.put(worker)
        if not answer:
            raise RuntimeError("a recorder process died; its error is on stderr")
        return json.loads(answer)

    with contextlib.ExitStack() as stack:
        for _ in range(min(workers, len(jobs))):
            idle.put(stack.enter_context(subprocess.Popen(command, cwd=ROOT, text=True, **pipes)))
        yield from stack.enter_context(ThreadPoolExecutor(workers)).map(ask, jobs)
