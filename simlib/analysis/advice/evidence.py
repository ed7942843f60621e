"""The sessions that advice rests on, and the two assumptions that are fitted to them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from simlib.analysis.advice.rereading import Reread, offsets, rereads
from simlib.analysis.logs.replay import scenario_of
from simlib.analysis.logs.session import read_session
from simlib.analysis.logs.tracing import outline_of
from simlib.analysis.progress import progress_bar
from simlib.analysis.sweeps.run import sweep
from simlib.analysis.workloads import PRESETS, workload
from simlib.formats.changes import change
from simlib.formats.files import Pathish, codex_home
from simlib.formats.logs.files import Neighbours, find_logs
from simlib.model.errors import InputError
from simlib.model.scenario import Scenario, Server
from simlib.model.trace import Trace

PUBLIC_REREAD_TOKENS = 15_000  # The mean of `rereads` over the 14 compactions of the public logs.
FEWEST_REREADS = 3
CACHE_LIFETIMES = (300, 60, 120, 600, 1_800, 3_600, 43_200)  # On a tie, the first.
SEEDS = 8


class Fitted(NamedTuple):
    value: int
    source: str


class Evidence(NamedTuple):
    sessions: dict[str, list[Scenario]]  # By the model that did most of each one's work.
    reread: Fitted | None  # None where it is to follow from the model's window.
    cache_seconds: Fitted
    origin: str
    notes: tuple[str, ...] = ()


def from_logs(home: Pathish | None, today: Scenario, last: int) -> Evidence:
    logs = find_logs(home)
    neighbours, sessions, traces, skipped = Neighbours(logs), defaultdict(list), [], 0
    seen: list[Reread] = []
    with progress_bar("Reading logs", len(logs[:last])) as advance:
        for path in logs[:last]:
            advance(1)
            try:
                session = read_session(path, today, neighbours)
                trace = outline_of(session)
                if model := main_model(trace):
                    found = rereads(trace)
                    sessions[model].append(scenario_of(session, offsets(found)))
                    seen += found
                    traces.append((sessions[model][-1], trace))
            except InputError:
                skipped += 1
    if not traces:
        advice = "try --workload everyday-coding"
        raise InputError(f"{home or codex_home()}: no Codex logs with requests here; {advice}")
    origin = f"your newest {last:,} logs" if len(logs) > last else "your logs"
    notes = (f"Left out, as unreadable: {skipped:,} of the logs.",) if skipped else ()
    reread = fit_reread(seen)
    cache = fit_cache(traces, reread.value)
    return Evidence(sessions, reread if len(seen) >= FEWEST_REREADS else None, cache, origin, notes)


def from_workload(preset: str, today: Scenario, model: str | None) -> Evidence:
    """A preset that brings a model of its own keeps it; any other runs under today's config."""
    sessions = [workload(preset, seed=seed) for seed in range(SEEDS)]
    if model is not None or "model" not in PRESETS[preset].keys:
        own: dict[str, Any] = {key: getattr(today, key) for key in ("config", "provider", "models")}
        sessions = [replace(session, **own) for session in sessions]
    if model is not None and "route" in PRESETS[preset].keys:
        sessions = [change(session, route=PRESETS[preset].keys["route"]) for session in sessions]
    cache = Fitted(round(Server().cache_seconds), "as fitted to public logs")
    return Evidence({sessions[0].first_model: sessions}, None, cache, f"the {preset} workload")


def main_model(trace: Trace) -> str | None:
    models = Counter(r.model for r in trace.requests if r.input_tokens and not r.inherited)
    return models.most_common(1)[0][0] if models else None


def fit_reread(seen: Sequence[Reread]) -> Fitted:
    tokens = mean([each.tokens for each in seen] or [0])
    return Fitted(max(0, int(round(tokens, -2))), f"from {len(seen):,} of your compactions")


def public_reread(window: int) -> Fitted:
    """Those logs had windows of 272,000. An agent cannot read as much back into a small one."""
    tokens = min(PUBLIC_REREAD_TOKENS, round(PUBLIC_REREAD_TOKENS * window // 272_000, -2))
    scaled = ", scaled to this window" if tokens < PUBLIC_REREAD_TOKENS else ""
    return Fitted(tokens, f"as in public logs{scaled}")


def fit_cache(pairs: Sequence[tuple[Scenario, Trace]], reread_tokens: int) -> Fitted:
    """The lifetime under which the replays pay in full for as much input as the logs did."""
    logged = sum(t.totals.input_tokens - t.totals.cached_input_tokens for _, t in pairs)
    if not any(trace.totals.cached_input_tokens for _, trace in pairs):
        return Fitted(CACHE_LIFETIMES[0], "as fitted to public logs; yours show no cache")
    replays = [change(scenario, reread_tokens=reread_tokens) for scenario, _ in pairs]
    result = sweep(replays, {"cache_seconds": CACHE_LIFETIMES})
    modelled = (result["input_tokens"] - result["cached_input_tokens"]).sum(axis=0)
    best = int(np.argmin(np.abs(modelled - logged)))
    fit = f"{modelled[best] / max(1, logged):.0%} of the uncached input in your logs"
    return Fitted(CACHE_LIFETIMES[best], f"which gives {fit}")
