"""The trace: what happened in one session, simulated or real."""

from collections.abc import Iterable
from dataclasses import dataclass

from simlib.model.display import Table, html_facts, html_table
from simlib.model.records import (
    Checkpoint,
    Compaction,
    Entry,
    FailedCompaction,
    Fate,
    HookEvent,
    Mention,
    Request,
    Totals,
    Turn,
)
from simlib.model.scenario import Scenario
from simlib.model.settings import Settings

HEADLINE = ("window", "step", "route", "phase", "reason", "active_tokens", "limit", "recount")


@dataclass(frozen=True, kw_only=True, repr=False)
class Trace:
    requests: Table[Request]
    compactions: Table[Compaction]
    turns: Table[Turn]
    items: Table[Entry]  # Everything that ever entered history, as it arrived.
    fates: Table[Fate]
    checkpoints: Table[Checkpoint]  # One for each compaction.
    history: Table[Entry]  # The live history at the end.
    totals: Totals
    settings: Settings | None
    failed_compactions: Table[FailedCompaction] = Table()  # noqa: RUF009 (immutable)
    hooks: Table[HookEvent] = Table()  # noqa: RUF009
    mentions: Table[Mention] = Table()  # noqa: RUF009
    scenario: Scenario | None = None  # What was simulated; None for a log.
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        counts = (len(self.turns), len(self.requests), len(self.compactions))
        return "<Trace: {:,} turns, {:,} requests, {:,} compactions>".format(*counts)

    def _repr_html_(self) -> str:
        totals = {name: value for name, value in self.totals._asdict().items() if value is not None}
        shown = self.compactions[:12]
        rows = [[getattr(compaction, name) for name in HEADLINE] for compaction in shown]
        if hidden := len(self.compactions) - len(shown):
            rows.append([f"… {hidden:,} more"])
        compactions = html_table(HEADLINE, rows) if rows else ""
        return html_facts(totals) + compactions + html_table((), ([note] for note in self.notes))


def with_fates(items: Iterable[Entry], fates: Iterable[Fate]) -> Table[Entry]:
    """Each item with the fate that it met last."""
    last = {fate.item: fate.fate for fate in fates}
    make = tuple.__new__  # A third of the time of `_replace`, for what may be millions of items.
    return Table([make(Entry, (*i[:-1], last[i.id])) if i.id in last else i for i in items])
