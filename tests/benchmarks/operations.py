"""Each function, command and panel, on a small and a large input.

python -m tests.benchmarks.operations
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import simlib
from simlib import figures, testing, widgets
from tests.benchmarks.timing import SIMLIB, running, seconds
from tests.logs import LogWriter

SIZES = (500, 50_000)  # Requests.
NOT_PANELS = {"recorded_log", "reveal", "show_rule", "shrinking", "table"}


def write_log(folder, requests):
    log = LogWriter()
    for number in range(requests):
        size = 20_000 + 1_400 * (number % 160)
        if number % 10 == 0:
            log.turn()
        if number % 10 == 9:
            log.answer(size)
        else:
            call = {"call_id": f"call_{number}", "name": "shell", "arguments": f"[{number}]"}
            log.item(call | {"type": "function_call"}).count(size, cached=size - 1_400)
            log.item(
                {"type": "function_call_output", "call_id": call["call_id"], "output": "o" * 5_000}
            )
        if number % 160 == 158:
            log.compact()
    return log.save(folder)


def operations(folder, requests):
    session = simlib.workload(seed=7, requests=requests, limit=180_000)
    trace, file = simlib.simulate(session), folder / "scenario.json"
    file.write_text(simlib.dumps(session))
    log, grid = write_log(folder, requests), {"limit": range(100_000, 200_000, 1_000)}
    explorer = simlib.explore(session)
    messages = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes"},
    ] * requests
    return {
        "workload": lambda: simlib.workload(seed=requests, requests=requests),
        "dumps": lambda: simlib.dumps(session),
        "load": lambda: simlib.load(file),
        "change": lambda: simlib.change(session, route="local"),
        "simulate": lambda: simlib.simulate(session),
        "sweep, 100 runs": lambda: simlib.sweep(session, grid, compiled=True),
        "record": lambda: simlib.record(trace),
        "standings": lambda: simlib.standings(trace),
        "from_messages": lambda: simlib.from_messages(messages),
        "read_log": lambda: simlib.read_log(log),
        "explain": lambda: simlib.explain(log),
        "import_log": lambda: simlib.import_log(log),
        "scan": lambda: simlib.scan(folder),
        "advise": lambda: simlib.advise(folder),
        "testing.check": lambda: testing.check(trace),
        "figures.timeline": lambda: figures.timeline(trace),
        "export": lambda: simlib.export(trace, folder / "page.html"),
        "explore": lambda: simlib.explore(session),
        "explore, a new limit": lambda: explorer.set(limit=170_000),
        "explore, a step": lambda: explorer.set(request=requests // 2),
        "simlib run": running(*SIMLIB, "run", file),
        "simlib run --json": running(*SIMLIB, "run", "--json", file),
        "simlib explain": running(*SIMLIB, "explain", log),
        "simlib scan": running(*SIMLIB, "scan", folder),
        "simlib import": running(*SIMLIB, "import", log),
        "simlib sweep": running(*SIMLIB, "sweep", file, "--vary", "limit=100k:200k:100"),
        "simlib advise": running(*SIMLIB, "advise", folder),
    }


def time_panel(name):
    panel = getattr(widgets, name)()
    return seconds(panel.refresh, 5)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.environ["CODEX_HOME"] = str(Path(scratch, "no-home"))
        columns = []
        for requests in (20, *SIZES):  # The first round only pays for the imports.
            (folder := Path(scratch, str(requests))).mkdir()
            columns.append(
                {name: seconds(work) for name, work in operations(folder, requests).items()}
            )
        print(f"{'seconds, at requests':24}", *(f"{size:8,}" for size in SIZES))
        for name in columns[0]:
            print(f"{name:24}", *(f"{column[name]:8.3f}" for column in columns[1:]))
        print("\nmilliseconds of Python in one redraw")
        for name in sorted(set(widgets.__all__) - NOT_PANELS):
            print(f"{name:24} {1000 * time_panel(name):8.0f}")
