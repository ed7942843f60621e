"""Listing the recordings of the real Codex, and comparing a trace with one."""

import json

import simlib
from simlib.cli.run import as_json
from tests.support import ROOT

RECORDINGS = ROOT / "data" / "recordings"
NAMES = sorted(path.parent.name for path in RECORDINGS.glob("*/expected.json"))
SECTIONS = ("requests", "compactions", "turns")


def scenario_of(name):
    return simlib.load(RECORDINGS / name / "scenario.json")


def expected_of(name):
    return json.loads((RECORDINGS / name / "expected.json").read_bytes())


def disagreements(trace, expected):
    """Each place where the trace, as `simlib run --json` prints it, departs from a recording."""
    printed = json.loads(json.dumps(as_json(trace)))
    found = []
    for section in SECTIONS:
        ours, theirs = printed[section], expected[section]
        for index, (row, recorded) in enumerate(zip(ours, theirs, strict=False)):
            found += [
                f"{section}[{index}].{key}: Codex {value}, simulator {row.get(key)}"
                for key, value in recorded.items()
                if row.get(key) != value
            ]
        if len(ours) != len(theirs):
            found.append(f"{section}: Codex {len(theirs)} of them, simulator {len(ours)}")
    return found
