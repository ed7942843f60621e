"""Generated scenarios go through the real Codex and the simulator, and every request agrees.

CODEX_SCENARIOS and CODEX_SEED choose another batch; CODEX_BINARY chooses another Codex.
"""

import json
import os

import pytest

import simlib
from tests import recorder
from tests.generated import generated
from tests.recordings import disagreements
from tests.support import missing

pytestmark = pytest.mark.codex

COUNT = int(os.environ.get("CODEX_SCENARIOS", 40))
SEED = int(os.environ.get("CODEX_SEED", 1))


def test_generated_scenarios_agree_with_the_real_codex():
    if reason := recorder.unavailable():
        missing(reason)
    batch = generated(COUNT, SEED)
    answers = recorder.record([json.loads(simlib.dumps(scenario)) for scenario in batch])
    failures = []
    for scenario, answer in zip(batch, answers, strict=True):
        if problem := answer.get("unrecordable"):
            failures.append(f"unrecordable: {problem}\n{simlib.dumps(scenario)}")
        elif found := disagreements(simlib.simulate(scenario), answer):
            failures.append(f"{found[0]}\n{simlib.dumps(scenario)}")
    assert not failures, f"{len(failures)} of {COUNT}; the shortest:\n{min(failures, key=len)}"
    requests, compactions = (
        sum(len(a[key]) for a in answers) for key in ("requests", "compactions")
    )
    assert compactions > 0
    print(f"Codex {answers[0]['codex_version']}: {requests} requests, {compactions} compactions")
