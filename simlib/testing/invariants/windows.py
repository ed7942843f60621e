"""The shape of a new window, and the bookkeeping around it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from simlib.model.records import Compaction, Entry, Fate
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.testing.views import (
    Finding,
    at,
    attempts,
    replacements,
    simulated,
    window_before,
)

WRITTEN = {"local": ["summary"], "remote": ["opaque"], "token_budget": []}
REBUILT = ("tools", "instructions", "context")


@simulated
def one_summary(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A compaction writes one summary (local), one opaque item (remote) or neither (a reset)."""
    for one in replacements(trace):
        written = [
            item for item in one.after if item.kind not in REBUILT and item.id not in one.kept
        ]
        if (kinds := [item.kind for item in written]) != WRITTEN[one.compaction.route]:
            problem = f"the {one.compaction.route} route wrote {kinds}"
            yield at(one.compaction, problem, (item.id for item in written))


@simulated
def placement(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Only unread mail and its sequel follow the summary; context precedes the latest request."""
    for one in replacements(trace):
        unread = min((fate.item for fate in one.fates if fate.unseen), default=len(trace.items))
        made = [item for item in one.after if item.id not in one.kept]
        summary = [item for item in made if item.kind not in REBUILT]
        earlier = [item for item in one.kept.values() if item.id < unread]
        wanted = [*earlier, *summary, *(item for item in one.kept.values() if item.id >= unread)]
        asks = [
            n for n, x in enumerate(wanted) if x.kind == "user" or x.mail in ("task", "progress")
        ]
        place = 0 if one.compaction.route == "token_budget" else max(asks, default=len(earlier))
        wanted[place:place] = [item for item in made if item.kind == "context"]
        wanted[:0] = [item for item in made if item.kind in ("tools", "instructions")]
        if moved := [x.id for x, y in zip(one.after, wanted, strict=True) if x is not y]:
            yield at(one.compaction, f"the order is {[item.kind for item in one.after]}", moved)


def window_numbers(trace: Trace) -> Iterator[Finding]:
    """Each compaction opens the next window, and names the one before as its predecessor."""
    if trace.scenario and trace.compactions and trace.compactions[0].window != 1:
        yield at(trace.compactions[0], "the first compaction does not open window 1")
    for earlier, later in pairwise(trace.checkpoints):
        if later.window != earlier.window + 1:
            yield Finding(f"it follows window {earlier.window}", window=later.window)
        elif earlier.window_id and later.previous_window_id not in (None, earlier.window_id):
            yield Finding("it names another predecessor", window=later.window)


@simulated
def hook_order(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """PreCompact runs before each attempt and can stop it; PostCompact follows each success."""
    hooks, wanted = scenario.hooks, []
    statuses = {turn.step: turn.status for turn in trace.turns}
    for attempt in attempts(trace):
        installed = isinstance(attempt, Compaction)
        trigger = "manual" if attempt.phase == "standalone_turn" else "auto"
        if hooks.pre_compact:
            wanted.append((attempt.step, "pre_compact", trigger, window_before(attempt)))
        if hooks.post_compact and installed:
            wanted.append((attempt.step, "post_compact", trigger, attempt.window))
        if hooks.pre_compact == "stop" and installed:
            yield at(attempt, "history was replaced although PreCompact said stop")
        stopped = "stop" in (hooks.pre_compact, installed and hooks.post_compact)
        if stopped and statuses[attempt.step] != "interrupted":
            yield at(attempt, "a hook said stop, and the turn was not interrupted")
    ran = [(hook.step, hook.event, hook.trigger, hook.window) for hook in trace.hooks]
    for event, expected in zip_longest(ran, wanted):
        if event != expected:
            yield Finding(f"the hook was {event}, not {expected}", (event or expected)[0])


def fate_for(item: Entry, fate: Fate, kept: Entry | None, route: str) -> str:
    if kept:
        return "kept" if kept.extent == item.extent else "cut"
    if item.kind in REBUILT:
        return "rebuilt"
    if route == "token_budget":
        return "discarded"
    return "dropped" if fate.shown is False else "summarised" if route == "local" else "folded"


def fates_are_true(trace: Trace) -> Iterator[Finding]:
    """An item's fate tells its size before and after, and what the compaction did with it."""
    for one in replacements(trace):
        for item, fate in zip(one.before, one.fates, strict=False):
            kept = one.kept.get(item.id)
            sizes = (item.bytes, item.estimate, *((kept.bytes, kept.estimate) if kept else (0, 0)))
            wanted = (item.kind, fate_for(item, fate, kept, one.compaction.route), *sizes)
            if fate[2:8] != wanted:
                yield at(one.compaction, f"a fate reads {fate[2:8]}, not {wanted}", [item.id])


@simulated
def every_token_accounted(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Whatever a window held meets exactly one fate when it closes, or is still in history."""
    held: dict[int, Counter[tuple[int, int]]] = defaultdict(Counter)
    for item in trace.items:
        held[item.window][item.id, item.estimate] += not item.built
    for checkpoint in trace.checkpoints:
        held[checkpoint.window].update((x.id, x.estimate) for x in checkpoint.history or ())
    for fate in trace.fates:
        held[fate.window - 1][fate.item, fate.estimate] -= 1
    held[len(trace.compactions)].subtract((item.id, item.estimate) for item in trace.history)
    for window, balance in held.items():
        if stray := sorted({item for (item, _), count in balance.items() if count}):
            yield Finding("its items and their fates differ", window=window, items=tuple(stray))


INVARIANTS = (
    one_summary,
    placement,
    window_numbers,
    hook_order,
    fates_are_true,
    every_token_accounted,
)
