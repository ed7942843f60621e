"""Which items survive a compaction word for word.

Mirrors core/src/{compact,compact_remote_v2,compact_pending_input,compact_token_budget}.rs.
"""

from collections.abc import Callable, Sequence

from simlib.model.item import Item
from simlib.model.settings import Settings
from simlib.model.vocabulary import Kind, Mail, Route
from simlib.rules.estimates import tokens_in, with_images
from simlib.rules.fitting import newest_within, trim
from simlib.rules.parts import cut_into_parts

LOCAL_BUDGET = 20_000
REMOTE_BUDGET = 64_000
AGENT_MESSAGE_LIMIT = 10_000

Retain = Callable[[Sequence[Item], Settings], Sequence[Item]]
"""The items of history to keep, oldest first, whole or shortened. Codex's is `retain`.

The engine adds the summary and rebuilds the tools, the instructions and the context.
"""


def retain(history: Sequence[Item], settings: Settings) -> list[Item]:
    if settings.route is Route.REMOTE:
        return retain_remote(history, settings)
    if settings.route is Route.LOCAL:
        return retain_local(history, settings)
    return client_messages(history, settings)  # A reset keeps no user message, even mid-turn.


def retain_remote(history: Sequence[Item], settings: Settings) -> list[Item]:
    """The newest 64,000 tokens of what people, hooks and other agents asked for."""
    kept = select(history, eligible_for_remote, settings)
    trim(kept, REMOTE_BUDGET, settings.compaction_image_budget)
    return kept


def select(
    history: Sequence[Item], wanted: Callable[[Item, Settings], bool], settings: Settings
) -> list[Item]:
    return [item for item in history if wanted(item, settings)]


def eligible_for_remote(item: Item, settings: Settings) -> bool:
    if item.kind is Kind.AGENT:
        return (item.unseen or item.mail is Mail.TASK) and item.estimate <= AGENT_MESSAGE_LIMIT
    if item.kind is Kind.DEVELOPER:
        return settings.retain_client_developer_messages
    return item.kind is Kind.USER or item.kind is Kind.HOOK or item.kind is Kind.SUMMARY


def retain_local(history: Sequence[Item], settings: Settings) -> list[Item]:
    """The newest 20,000 tokens of user text. Unread mail must squeeze into the same budget."""
    kept = in_order(newest_user_text(history), client_messages(history, settings))
    unseen = [item for item in history if item.unseen]
    if len(unseen) == 0:
        return kept
    mail = [item for item in unseen if item.estimate <= AGENT_MESSAGE_LIMIT]
    return newest_within(in_order(kept, mail), LOCAL_BUDGET, False)


def newest_user_text(history: Sequence[Item]) -> list[Item]:
    """Walk back through the user's messages, without their images, and cut the last to fit."""
    kept = []
    left = LOCAL_BUDGET
    for item in history[::-1]:
        if item.kind is Kind.USER and left > 0:
            text = with_images(item, 0, 0)
            if tokens_in(text.bytes) <= left:
                kept.append(text)
            else:
                kept.append(cut_into_parts(text, left))
            left -= tokens_in(text.bytes)
    return kept[::-1]


def client_messages(history: Sequence[Item], settings: Settings) -> list[Item]:
    """A client's developer messages survive on request, under a budget of their own."""
    wanted = settings.retain_client_developer_messages
    messages = [item for item in history if wanted and item.kind is Kind.DEVELOPER]
    return newest_within(messages, REMOTE_BUDGET, False)


def in_order(some: list[Item], others: list[Item]) -> list[Item]:
    """Merge two selections from one history back into order of arrival."""
    merged = []
    taken = 0
    for item in some:
        while taken < len(others) and others[taken].id < item.id:
            merged.append(others[taken])
            taken += 1
        merged.append(item)
    return merged + others[taken:]
