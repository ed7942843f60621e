"""One compaction's account: what filled the window, what survived, and what it cost afterwards."""

from collections import Counter, defaultdict
from heapq import nlargest
from typing import Any, NamedTuple

from simlib.analysis.logs.beats import Rewrite
from simlib.analysis.logs.session import Session
from simlib.model.records import Compaction, Entry, Fate, Request
from simlib.model.trace import Trace

LARGEST_ITEMS = 3
POLLS = frozenset(
    ("write_stdin", "wait", "wait_agent", "list_agents", "update_plan", "new_context")
)
"""Tools that are called again and again with the same arguments, without fetching anything."""


class Account(NamedTuple):
    """Tokens are Codex's estimates, except those of the cache, which the server reported."""

    compaction: Compaction
    filled: dict[str, int]  # Tokens of each kind of item, the largest first.
    largest: tuple[Entry, ...]
    survived: dict[str, int]  # Tokens of each kind that were kept, whole or cut.
    cached_before: int | None
    first_after: Request | None
    repeated_calls: dict[str, int]  # By tool: calls of the last window that this one made again.
    refetched_tokens: int  # Of the outputs of those calls.
    requested: bool  # The model called `new_context`.
    doubt: str | None  # What the log cannot tell apart.

    @property
    def uncached_tokens(self) -> int | None:
        """What the first request afterwards paid for in full."""
        if self.first_after is None:
            return None
        return (self.first_after.input_tokens or 0) - (self.first_after.cached_input_tokens or 0)

    def to_dict(self) -> dict[str, Any]:
        shown = ("line", "kind", "name", "estimate")
        own = self._asdict() | {
            "largest": [{key: getattr(entry, key) for key in shown} for entry in self.largest],
            "uncached_tokens": self.uncached_tokens,
        }
        del own["compaction"], own["first_after"]
        return self.compaction._asdict() | own


def accounts_of(session: Session, trace: Trace) -> tuple[Account, ...]:
    fates: dict[int, list[Fate]] = defaultdict(list)
    arrivals: dict[int, list[Entry]] = defaultdict(list)
    for fate in trace.fates:
        fates[fate.window].append(fate)
    for entry in trace.items:
        arrivals[entry.window].append(entry)
    billed = [r for r in trace.requests if r.kind == "turn" and r.input_tokens is not None]
    first = {request.window: request for request in reversed(billed)}
    last = {request.window: request.cached_input_tokens for request in billed}
    rewrites = (rewrite for turn in session.turns for rewrite in turn.rewrites)
    accounts, closed = [], 0
    for compaction, rewrite in zip(trace.compactions, rewrites, strict=True):
        window, met = compaction.window, fates[compaction.window]
        largest = nlargest(LARGEST_ITEMS, met, key=lambda fate: fate.estimate)
        account = Account(
            compaction,
            by_kind([(fate.kind, fate.estimate) for fate in met]),
            tuple(trace.items[fate.item]._replace(estimate=fate.estimate) for fate in largest),
            by_kind([(fate.kind, fate.kept_estimate) for fate in met]),
            last.get(closed),
            first.get(window),
            *repeats(session, rewrite, arrivals[window]),
            rewrite.requested,
            rewrite.doubt,
        )
        accounts.append(account)
        closed = window
    return tuple(accounts)


def by_kind(sizes: list[tuple[str, int]]) -> dict[str, int]:
    sums = Counter[str]()
    for kind, tokens in sizes:
        sums[kind] += tokens
    return dict((+sums).most_common())


def repeats(session: Session, rewrite: Rewrite, after: list[Entry]) -> tuple[dict[str, int], int]:
    """A forgotten call counts once: any later repeat is not the compaction's doing."""
    calls = (held.item for held in rewrite.before if held.item.kind == "call")
    forgotten = {item.digest for item in calls if item.name not in POLLS}
    names, again, tokens = Counter[str](), set(), 0
    for entry in after:
        digest = session.ledger.arrivals[entry.id].held.item.digest
        if entry.kind == "call" and digest in forgotten:
            forgotten.remove(digest)
            names[entry.name or "unnamed"] += 1
            again.add(entry.id)
        elif entry.kind == "output" and entry.call_id in again:
            tokens += entry.estimate
    return dict(names.most_common()), tokens
