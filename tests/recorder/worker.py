"""The process inside the namespace: a job on each line of input, its answer on a line of output."""

import json
import sys

from .catalog import play_exactly
from .errors import Unrecordable
from .isolation import start_loopback
from .results import result
from .scenario import Scenario


def record(binary, source, keep_log):
    try:
        scenario = Scenario(source)
        evidence = play_exactly(scenario, binary)
        answer = result(scenario, evidence)
    except Unrecordable as problem:
        return {"unrecordable": str(problem)}
    return answer | {"log": evidence.rollout} if keep_log else answer


JOBS = {"record": record}


def main(binary):
    start_loopback()
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(JOBS[name](binary, *arguments)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
