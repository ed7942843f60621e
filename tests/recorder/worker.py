"""The process inside the namespace: a job on each line of input, its answer on a line of output."""

import json
import sys

from .catalog import play_exactly
from .errors import Unrecordable
from .facts import model_facts
from .home import compaction_config, filler_catalog, toml
from .isolation import codex_output, start_loopback
from .items import dense
from .results import result
from .scenario import Scenario
from .scrub import scrubbed_log


def record(binary, source, keep_log):
    try:
        scenario = Scenario(source)
        evidence = play_exactly(scenario, binary)
        answer = result(scenario, evidence)
    except Unrecordable as problem:
        return {"unrecordable": str(problem)}
    if keep_log:
        answer["files"] = {
            "rollout.jsonl.zst": scrubbed_log(evidence.rollout, evidence.home),
            "config.toml": toml(compaction_config(scenario)),
            "catalog.json": dense(filler_catalog(scenario)) + "\n",
        }
    return answer


def version(binary):
    return codex_output(binary, "--version").split()[-1]


JOBS = {"record": record, "models": model_facts, "version": version}


def main(binary):
    start_loopback()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(JOBS[name](binary, *arguments)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
