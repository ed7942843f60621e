"""What a compaction did to each item, told from the histories before and after it.

Mirrors core/src/{compact,compact_remote_v2,compact_token_budget}.rs.
"""

from collections.abc import Collection, Iterable

from simlib.model.records import Entry, Fate
from simlib.model.vocabulary import Kind
from simlib.rules.placement import is_rebuilt

FATES = {
    "kept": "carried over word for word",
    "cut": "carried over without its middle or its images",
    "summarised": "survives only as far as the summary tells of it",
    "folded": "survives only inside the opaque item",
    "dropped": "removed from the request before the summariser saw it",
    "discarded": "thrown away by a reset, with no summary",
    "rebuilt": "made afresh from the settings",
}
FATE_OF_THE_REST = {"local": "summarised", "remote": "folded", "token_budget": "discarded"}
REBUILT_KINDS = frozenset(str(kind) for kind in Kind if is_rebuilt(kind))


def fate_of(before: Entry, after: Entry | None, route: str, shown: bool | None) -> str:
    if after is not None:
        return "kept" if after.extent == before.extent else "cut"
    if before.kind in REBUILT_KINDS:
        return "rebuilt"
    if shown is False and route != "token_budget":
        return "dropped"
    return FATE_OF_THE_REST[route]


def fates_between(
    before: Iterable[Entry],
    after: Iterable[Entry],
    window: int,
    route: str,
    hidden: Collection[int] | None,
    unseen: Collection[int] = (),
) -> list[Fate]:
    """`hidden` holds the ids that the summariser was not shown; None if that is unknown."""
    survivors = {entry.id: entry for entry in after}
    fates = []
    for entry in before:
        kept = survivors.get(entry.id)
        shown = route != "token_budget" and (None if hidden is None else entry.id not in hidden)
        sizes = (entry.bytes, entry.estimate, *((kept.bytes, kept.estimate) if kept else (0, 0)))
        fate = fate_of(entry, kept, route, shown)
        fates.append(Fate(window, entry.id, entry.kind, fate, *sizes, shown, entry.id in unseen))
    return fates
