"""What survives a compaction word for word."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from simlib.model.records import Entry
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.testing.bounds import shortened, tokens
from simlib.testing.views import Finding, Replacement, at, replacements, simulated

LOCAL_TOKENS, REMOTE_TOKENS, AGENT_TOKENS = 20_000, 64_000, 10_000
MARKER_TOKENS = 8  # Enough for a cut of a gigabyte.


class Pool(NamedTuple):
    """Messages that share a budget, oldest first."""

    budget: int
    members: list[Entry]
    counts_images: bool = False
    least_cost: int = 1
    is_one_walk: bool = True  # False where what a first walk left goes through a second.

    def image_cost(self, item: Entry) -> int:
        if not (self.counts_images and item.images):
            return 0
        each = (item.estimate - tokens(item.bytes)) / item.images
        return min(1_024, 1_844, key=lambda rate: abs(rate - each))

    def cost(self, item: Entry) -> int:
        return max(self.least_cost, tokens(item.bytes) + item.images * self.image_cost(item))


def pools(one: Replacement, scenario: Scenario | None) -> list[Pool]:
    """Without a scenario, the most that any settings would allow."""
    features = scenario.config.features if scenario else None
    unseen = {fate.item for fate in one.fates if fate.unseen}
    clients = ["developer"] if not features or features.retain_client_developer_messages else []

    def of(*kinds: str) -> list[Entry]:
        return [item for item in one.before if item.kind in kinds and is_wanted(item)]

    def is_wanted(item: Entry) -> bool:
        is_task = item.mail == "task" and one.compaction.route == "remote"
        return item.kind != "agent" or (
            (item.id in unseen or is_task) and item.estimate <= AGENT_TOKENS
        )

    if one.compaction.route == "remote":
        images = bool(features and features.compaction_image_budget)
        return [Pool(REMOTE_TOKENS, of("user", "hook", "summary", "agent", *clients), images)]
    developers = Pool(REMOTE_TOKENS, of(*clients))
    if one.compaction.route == "token_budget":
        return [developers]
    users = Pool(LOCAL_TOKENS, of("user"), least_cost=0)
    if not unseen:
        return [users, developers]
    uncut = all(
        sum(map(pool.cost, pool.members)) < pool.budget
        and not any(item.truncated for item in pool.members)
        for pool in (users, developers)
    )
    return [Pool(LOCAL_TOKENS, of("user", "agent", *clients), is_one_walk=uncut)]


def walk(pool: Pool, kept: dict[int, Entry]) -> Iterator[tuple[Entry, int]]:
    """The members that the budget reaches, newest first, each with the tokens left for it."""
    left = pool.budget
    for item in reversed(pool.members):
        if left == 0:
            return
        if pool.cost(item) <= left:
            yield item, left
            left -= pool.cost(item)
        elif item.kind != "agent" and (item.kind != "developer" or item.id in kept):
            yield item, left
            return


def walks(trace: Trace, scenario: Scenario) -> Iterator[tuple[Replacement, Pool, dict[Entry, int]]]:
    for one in replacements(trace):
        for pool in pools(one, scenario):
            if pool.is_one_walk:
                yield one, pool, dict(walk(pool, one.kept))


@simulated
def retains_only_messages(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Only messages to the model survive, and an agent's only if it is at most 10,000 tokens."""
    for one in replacements(trace):
        eligible = {item.id for pool in pools(one, scenario) for item in pool.members}
        if others := [item for item in one.kept.values() if item.id not in eligible]:
            problem = f"the {one.compaction.route} route kept an item of kind {others[0].kind}"
            yield at(one.compaction, problem, (item.id for item in others))


def retention_budget(trace: Trace) -> Iterator[Finding]:
    """What survives fits in 20,000 tokens (local) or 64,000 (remote), plus one cut's marker."""
    for one in replacements(trace):
        for pool in pools(one, trace.scenario):
            pairs = [(item, one.kept[item.id]) for item in pool.members if item.id in one.kept]
            spent = sum(pool.cost(kept) for _, kept in pairs)
            # A cut can leave a message exactly as long as it was, so any may hold a marker.
            if spent > pool.budget + MARKER_TOKENS:
                problem = f"{spent} tokens were kept under a budget of {pool.budget}"
                yield at(one.compaction, problem, (item.id for item, _ in pairs))


@simulated
def retention_newest_first(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """Messages are kept from the newest back, until the budget is spent and no further."""
    for one, pool, reached in walks(trace, scenario):
        for item in pool.members:
            if (item in reached) != (item.id in one.kept):
                wrong = "lost within" if item in reached else "kept beyond"
                yield at(one.compaction, f"a {item.kind} message was {wrong} the budget", [item.id])


@simulated
def retention_cuts_to_fit(trace: Trace, scenario: Scenario) -> Iterator[Finding]:
    """A message that fits stays whole; the one at the edge is cut to the tokens that are left."""
    for one, pool, reached in walks(trace, scenario):
        for item, left in reached.items():
            if (kept := one.kept.get(item.id)) is None:
                continue
            images = item.images if one.compaction.route == "remote" else 0
            if each := pool.image_cost(item):
                images = min(images, max(0, left - tokens(item.bytes)) // each)
            if item.kind == "developer" and pool.cost(item) > left:  # It pays for its own marker.
                fits = left - MARKER_TOKENS <= kept.estimate <= left
            else:
                fits = (kept.bytes, kept.images) == (shortened(item.bytes, left), images)
            if not fits:
                problem = f"with {left} tokens left, {item.bytes} bytes became {kept.bytes}"
                yield at(one.compaction, f"{problem}, with {kept.images} images", [item.id])


def retention_keeps_order(trace: Trace) -> Iterator[Finding]:
    """What survives stays in the order in which it stood."""
    for one in replacements(trace):
        places = {item.id: place for place, item in enumerate(one.before)}
        for first, second in pairwise(one.kept):
            if places[first] > places[second]:
                yield at(one.compaction, "two items changed places", [first, second])


def no_orphans(trace: Trace) -> Iterator[Finding]:
    """A call and its output survive together or not at all."""
    for one in replacements(trace):
        before = Counter(item.call_id for item in one.before)
        after = Counter(item.call_id for item in one.kept.values())
        for item in one.kept.values():
            if item.call_id and after[item.call_id] < before[item.call_id]:
                lost = "call" if item.kind == "output" else "output"
                pair = (other.id for other in one.before if other.call_id == item.call_id)
                yield at(one.compaction, f"a tool's {item.kind} was kept without its {lost}", pair)


INVARIANTS = (
    retains_only_messages,
    retention_budget,
    retention_newest_first,
    retention_cuts_to_fit,
    retention_keeps_order,
    no_orphans,
)
