"""Check the reader on a folder of real logs: `python -m tests.real_logs DIR`.

DIR holds the logs and an expected.json. Exit status 1 means that a target was missed.
"""

import json
import os
import sys
from pathlib import Path
from statistics import median

import simlib

TOTALS = ("requests", "input_tokens", "cached_input_tokens", "output_tokens")
NO_CONFIG = os.devnull  # Codex's defaults, whatever this machine's user has set.
NEAR_LIMIT = (0.99, 1.02)
NEAR_SHARE = 11 / 14
LOWER_LIMIT = 150_000
FEW = 6


def agrees(explanation, expected):
    printed, own = explanation.to_dict(), expected.get("own", expected)
    keys = ("line", "route", "phase", "inherited")
    ours = [[each[key] for key in keys] for each in printed["compactions"]]
    theirs = [
        [{"manual": "standalone_turn"}.get(each[key], each[key]) for key in keys]
        for each in expected["compactions"]
    ]
    return ours == theirs and all(printed[key] == own[key] for key in TOTALS)


def requests_to_first_compaction(trace):
    first = next((each for each in trace.compactions if not each.inherited), None)
    before = trace.requests[: first.request] if first else trace.requests
    return sum(r.kind == "turn" and r.accepted and not r.inherited for r in before)


def reading_targets(explanations, expected):
    wrong = [name for name, each in explanations.items() if not agrees(each, expected[name])]
    right = f"{len(explanations) - len(wrong)} of {len(explanations)}"
    yield bool(explanations) and not wrong, " ".join([f"{right} logs read as expected", *wrong])
    ratios = [
        ours.active_tokens / theirs["limit"]
        for name, each in explanations.items()
        for ours, theirs in zip(each.trace.compactions, expected[name]["compactions"], strict=False)
        if not ours.inherited
    ]
    near = sum(NEAR_LIMIT[0] <= ratio <= NEAR_LIMIT[1] for ratio in ratios)
    yield near >= NEAR_SHARE * len(ratios), f"{near} of {len(ratios)} sums lie at the limit"


def replay_targets(folder, traces):
    scenarios = {name: simlib.import_log(folder / name, NO_CONFIG) for name in traces}
    replays = {name: simlib.simulate(scenario) for name, scenario in scenarios.items()}
    replayed, real = (sum(t.totals.input_tokens for t in of.values()) for of in (replays, traces))
    error = replayed / real - 1
    yield abs(error) <= 0.05, f"replayed input tokens are off by {error:+.1%}"
    modelled, logged = (
        sum(t.totals.input_tokens - t.totals.cached_input_tokens for t in of.values())
        for of in (replays, traces)
    )
    error = modelled / logged - 1
    yield abs(error) <= 0.25, f"modelled uncached input is off by {error:+.1%}"
    gaps = [
        abs(requests_to_first_compaction(replays[name]) - requests_to_first_compaction(trace))
        for name, trace in traces.items()
        if trace.totals.compactions
    ]
    spread = f"{median(gaps):g} at the median, {max(gaps)} at most"
    yield (
        median(gaps) <= 2,
        f"requests between the real and the replayed first compaction: {spread}",
    )
    lower = {"model_auto_compact_token_limit": LOWER_LIMIT}
    counts = [len(simlib.simulate(simlib.change(s, lower)).compactions) for s in scenarios.values()]
    yield 0 < max(counts) <= FEW, f"at {LOWER_LIMIT:,}, at most {max(counts)} compactions a session"


def targets(folder):
    expected = json.loads((folder / "expected.json").read_bytes())
    explained = {name: simlib.explain(folder / name, NO_CONFIG) for name in expected}
    real = {name: each for name, each in explained.items() if not expected[name].get("stitched")}
    for name in explained.keys() - real.keys():
        lines = [each.line for each in explained[name].trace.compactions]
        wanted = [each["line"] for each in expected[name]["compactions"]]
        yield lines == wanted, f"the stitched log reads, with {len(lines)} compactions"
    yield from reading_targets(real, expected)
    totals = simlib.scan(folder, NO_CONFIG).totals
    wanted = {key: sum(each.get("own", each)[key] for each in expected.values()) for key in TOTALS}
    yield wanted.items() <= totals.items(), f"a scan counts {totals['requests']:,} requests"
    yield from replay_targets(folder, {name: each.trace for name, each in real.items()})


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = list(targets(Path(sys.argv[1])))
    for met, text in results:
        print("ok  " if met else "MISS", text)
    sys.exit(0 if all(met for met, _ in results) else 1)


if __name__ == "__main__":
    main()
