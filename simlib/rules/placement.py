"""Where the summary and the fresh context go among the retained items.

Mirrors core/src/compact.rs and compact_pending_input.rs.
"""

from collections.abc import Sequence

from simlib.model.item import Item
from simlib.model.vocabulary import UNSET, Kind, Mail


def is_rebuilt(kind: Kind) -> bool:
    """These are never carried over: each window makes them afresh from the settings."""
    return kind is Kind.TOOLS or kind is Kind.INSTRUCTIONS or kind is Kind.CONTEXT


def first_unseen(history: Sequence[Item]) -> int:
    """The id of the oldest message from an agent that the model has yet to read."""
    for item in history:
        if item.unseen:
            return item.id
    return UNSET


def summary_position(kept: list[Item], first_unseen_id: int) -> int:
    """Last, except that unread mail and whatever followed it still come after the summary."""
    for position in range(len(kept)):
        if kept[position].id >= first_unseen_id:
            return position
    return len(kept)


def context_position(items: list[Item], summary_at: int) -> int:
    """Just before the latest request from a user or an agent; with none, before the summary."""
    for position in range(len(items) - 1, -1, -1):
        item = items[position]
        if item.kind is Kind.USER or (item.kind is Kind.AGENT and item.mail is not Mail.FINAL):
            return position
    return summary_at
