"""Where each fact stands in each window. This is exact; what a summary keeps of it is not known."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from simlib.analysis.histories import fates_at
from simlib.model.display import Table
from simlib.model.records import Entry
from simlib.model.trace import Trace

STANDINGS = {
    "verbatim": "stated word for word by an item in history",
    "cut": "in an item that has lost its middle, perhaps with the fact",
    "summary": "only as far as a summary tells of it",
    "opaque": "only as far as the opaque item holds it",
    "never shown": "dropped before the summariser saw it",
    "gone": "discarded by a reset",
}
RANKS = {standing: rank for rank, standing in enumerate(STANDINGS)} | {"opaque": 2}
SUMMARY_KINDS = ("summary", "opaque")


class Standing(NamedTuple):
    """A fact at its best, within one window."""

    fact: str
    window: int
    standing: str
    generation: int  # How many summaries it has passed through.
    superseded_by: str | None  # A fact stated by then that overrules it.

    @property
    def rank(self) -> tuple[int, int]:
        """Lower is better."""
        return RANKS[self.standing], self.generation

    def chance(self, survival: float) -> float:
        """That the model has it, if a summary or a cut keeps a fact with chance `survival`."""
        if self.standing in ("never shown", "gone"):
            return 0.0
        return survival if self.standing == "cut" else survival**self.generation


Carriers = dict[int, dict[str, int]]
"""For each item of history that holds facts, the generation of each."""


def standings(trace: Trace) -> Table[Standing]:
    """A record for every fact in every window, from the one in which it is first stated."""
    stated = defaultdict(list)
    for mention in trace.mentions:
        stated[trace.items[mention.item].window].append(mention)
    carriers: Carriers = {}
    lost: dict[str, str] = {}  # Every fact so far, and what it falls to without a carrier.
    overruled: dict[str, str] = {}
    rows: list[Standing] = []
    for window in range(len(trace.compactions) + 1):
        entries = carry_over(trace, window - 1, carriers, lost) if window else {}
        for mention in stated[window]:
            carriers.setdefault(mention.item, {})[mention.fact] = 0
            entries[mention.item] = trace.items[mention.item]
            lost[mention.fact] = "gone"
            overruled.pop(mention.fact, None)
            if mention.supersedes:
                overruled[mention.supersedes] = mention.fact
        best = {fact: Standing(fact, window, state, 0, None) for fact, state in lost.items()}
        for held in held_in(carriers, entries, window):
            best[held.fact] = min(best[held.fact], held, key=lambda standing: standing.rank)
        rows += (each._replace(superseded_by=overruled.get(each.fact)) for each in best.values())
    return Table(rows)


def held_in(carriers: Carriers, entries: dict[int, Entry], window: int) -> Iterable[Standing]:
    for item, facts in carriers.items():
        entry = entries[item]
        whole = "cut" if entry.truncated else "verbatim"
        for fact, generation in facts.items():
            yield Standing(fact, window, entry.kind if generation else whole, generation, None)


def carry_over(
    trace: Trace, index: int, carriers: Carriers, lost: dict[str, str]
) -> dict[int, Entry]:
    """Take `carriers` through one compaction, and give the items that open the next window."""
    after = {entry.id: entry for entry in trace.checkpoints[index].history}
    window = trace.compactions[index].window
    summary = next(
        (e.id for e in after.values() if e.window == window and e.kind in SUMMARY_KINDS), None
    )
    told: dict[str, int] = {}
    for fate in fates_at(trace, index):
        for fact, generation in carriers.get(fate.item, {}).items():
            lost[fact] = "gone" if summary is None else "never shown"
            if fate.shown:
                told[fact] = min(told.get(fact, generation + 1), generation + 1)
        if fate.item not in after:
            carriers.pop(fate.item, None)
    if summary is not None and told:
        carriers[summary] = told
    return after
