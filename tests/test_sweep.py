"""`simlib.sweep` and its command."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas
import polars
import pytest
from distributed import Client, LocalCluster

import simlib
from tests.logs import recorded
from tests.support import ROOT

SESSION = simlib.workload(requests=120)
FIRST_STEPS = ROOT / "data/examples/first-steps.json"


@pytest.mark.parametrize("compiled", [False, True])
def test_axes_of_every_kind_keep_their_order_and_each_run_is_the_simulation(compiled):
    axes = {
        "limit": [60_000, None, 900_000],
        "route": ["local", "remote"],
        "seed": [5, 6],
        "window": [64_000, 10**7],
    }
    result = simlib.sweep(SESSION, axes, compiled=compiled)
    assert result["cost"].shape == (3, 2, 2, 2) and list(result.axes) == list(axes)
    for record, cost in zip(result, result["cost"].flat, strict=True):
        session = simlib.workload(requests=120, **{name: record[name] for name in axes})
        assert record["cost"] == cost == simlib.simulate(session).totals.cost
    assert pandas.DataFrame(result).shape[0] == polars.DataFrame(result.records).height == 24


def test_equivalent_settings_run_once_but_only_in_total_scope():
    limits = {"limit": np.linspace(244_800, 300_000, 20)}
    once = simlib.simulate(SESSION).totals.requests
    assert simlib.sweep(SESSION, limits).simulated_requests == once
    assert (
        simlib.sweep(simlib.change(SESSION, scope="body_after_prefix"), limits).simulated_requests
        > 19 * once
    )


def test_several_sessions_make_a_first_axis():
    result = simlib.sweep({"short": SESSION, "long": simlib.workload()}, {"limit": [50_000]})
    assert result.axes["session"] == ["short", "long"]
    assert result["compactions"][0, 0] < result["compactions"][1, 0]


def test_loops_and_runs_that_were_cut_short_are_flagged():
    result = simlib.sweep(
        SESSION, {"limit": [5_000, 100_000], "server.windows": [{}, {"gpt-6.3-astra": 60_000}]}
    )
    assert result["looping"].tolist() == [[True, True], [False, False]]
    assert result["complete"].tolist() == [[True, True], [True, False]]


def test_other_processes_and_a_dask_cluster_give_the_same_result():
    axes = {"limit": range(40_000, 120_000, 10_000), "route": ["local", "remote"]}
    expected = simlib.sweep(SESSION, axes, compiled=True).records
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert simlib.sweep(SESSION, axes, executor=pool, compiled=False).records == expected
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert (
            simlib.sweep(SESSION, axes, executor=client.get_executor(), compiled=True).records
            == expected
        )


def test_a_small_sweep_never_loads_numba():
    program = (
        "import simlib, sys; simlib.sweep(simlib.workload(), {'seed': [1, 2]}); print('numba' in "
        "sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_ctrl_c_stops_a_long_sweep_and_leaves_no_result():
    program = """
import signal, simlib, simlib.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
simlib.sweep(simlib.workload(), {}, compiled=True)
print(flush=True)
simlib.cli.main("sweep everyday-coding --vary limit=1:3k:3k --vary reread_tokens=1:3k:3k".split())
"""
    child = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)
    child.stdout.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        child.wait(3)
    child.send_signal(signal.SIGINT)
    assert (child.communicate(timeout=120)[0], child.returncode) == ("", 130)


def test_the_command_prints_a_line_for_each_combination(command):
    key = "model_auto_compact_token_limit"
    _, out, _ = command(
        "sweep",
        FIRST_STEPS,
        "--vary",
        f"{key}=50k:100001:3",
        "--vary",
        "route=local,remote",
        "--json",
    )
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row[key], row["route"]) for row in rows] == [
        (n, r) for n in (50_000, 75_000, 100_001) for r in ("local", "remote")
    ]
    trace = simlib.simulate(simlib.change(simlib.load(FIRST_STEPS), limit=100_001))
    assert rows[-1]["input_tokens"] == sum(r.input_tokens for r in trace.requests if r.accepted)


def test_the_command_takes_a_log_and_names_trouble(command):
    log, config = recorded("report-server-window-below-catalog")
    status, out, _ = command("sweep", log, "--config", config, "--vary", "limit=5k,200k,900k")
    assert status == 0
    assert [("loops" in line, "cut short" in line) for line in out.splitlines()[2:5]] == [
        (True, False),
        (False, False),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        (["limt=1,2"], "did you mean `limit`"),
        (["limit"], "KEY=FROM:TO:COUNT"),
        (["limit=1:2"], "FROM:TO:COUNT"),
        (["limit=100,000"], "a comma separates"),
        (["limit=-5,5"], ">= 0"),
        (["limit=big"], "a whole number"),
        (["route=fast"], "local, remote"),
        (["seed=1,2"], "only a generated workload"),
        (["limit=1", "model_auto_compact_token_limit=2"], "varied twice"),
        (["limit=1:2:99999999999"], "at most 10,000,000"),
        (["limit=1:9999:4000", "window=1:9999:4000"], "16,000,000 combinations"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_starts(command, axes, cause):
    status, out, error = command("sweep", FIRST_STEPS, *(f"--vary={axis}" for axis in axes))
    assert (status, out, error.count("\n")) == (2, "", 1) and cause in error
