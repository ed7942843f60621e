"""Adding to history, and keeping Codex's count of it."""

from simlib.engine import events
from simlib.engine.state import Load, Session
from simlib.model.item import Item
from simlib.model.settings import Gauge
from simlib.model.vocabulary import UNSET, Kind, Scope
from simlib.rules.estimates import new_item, tokens_in
from simlib.rules.overflow import reported_after_overflow
from simlib.rules.triggers import read_gauge, starts_turn


def written(s: Session, kind: Kind, size: int) -> Item:
    """An item that is not in the script, because Codex or the summariser wrote it."""
    return new_item(kind, size, 0, s.assumptions.bytes_per_token)


def numbered(s: Session, item: Item, call_id: int) -> Item:
    """Give a newcomer its id."""
    newcomer = item._replace(id=s.next_id, call_id=call_id)
    s.next_id += 1
    events.item_arrived(s, newcomer, item.id)
    return newcomer


def enter(s: Session, item: Item) -> None:
    append(s, numbered(s, item, 0))


def append(s: Session, item: Item) -> None:
    s.history.append(item)
    count(s, item)


def append_some(s: Session, items: list[Item], start: int, end: int) -> None:
    first = len(s.history)
    extend_history(s, items, start, end)
    for position in range(first, len(s.history)):
        count(s, s.history[position])


def extend_history(s: Session, items: list[Item], start: int, end: int) -> None:
    s.history += items[start:end]


def count_text(s: Session, item: Item) -> None:
    """Add an item to the sums. This is enough for a tool's output."""
    s.sums.bytes += item.bytes
    s.sums.estimate += item.estimate
    s.sums.tokens += item.tokens


def count_generated(s: Session, item: Item) -> None:
    """This is enough for whatever the model writes."""
    count_text(s, item)
    s.sums.generated_estimate = s.sums.estimate
    s.sums.reasoning_estimate += item.estimate if item.kind is Kind.REASONING else 0
    s.sums.reasoning_tokens += item.tokens if item.kind is Kind.REASONING else 0


def count(s: Session, item: Item) -> None:
    """And this for any item."""
    if item.kind in (Kind.ASSISTANT, Kind.REASONING, Kind.CALL, Kind.OPAQUE):
        count_generated(s, item)
    else:
        count_text(s, item)
    sums = s.sums
    sums.tokens += item.images * s.assumptions.image_tokens
    sums.unseen += item.unseen
    if starts_turn(item.kind):
        sums.earlier_reasoning_estimate = sums.reasoning_estimate
    if item.kind is Kind.USER or item.kind is Kind.HOOK or item.kind is Kind.SUMMARY:
        sums.earlier_reasoning_tokens = sums.reasoning_tokens


def clear_history(s: Session) -> None:
    s.history.clear()
    sums = s.sums
    sums.bytes = sums.estimate = sums.tokens = sums.unseen = 0
    sums.reasoning_estimate = sums.reasoning_tokens = 0
    sums.earlier_reasoning_estimate = sums.earlier_reasoning_tokens = 0
    sums.generated_estimate = UNSET


def mark_mail_seen(s: Session) -> None:
    position = len(s.history)
    while s.sums.unseen > 0:
        position -= 1
        if s.history[position].unseen:
            s.history[position] = s.history[position]._replace(unseen=False)
            s.sums.unseen -= 1


def abandon_oldest_mail(s: Session) -> None:
    """Unread mail that the summariser's request sheds is no longer waited for, and so is lost."""
    for position in range(len(s.history)):
        if s.history[position].unseen:
            s.history[position] = s.history[position]._replace(unseen=False)
            s.sums.unseen -= 1
            return


def history_load(s: Session) -> Load:
    """A server that does not count earlier reasoning has thrown it away."""
    free = 0 if s.assumptions.reasoning_included else s.sums.earlier_reasoning_tokens
    return Load(len(s.history), s.sums.bytes, s.sums.tokens - free)


def gauge(s: Session) -> Gauge:
    sums, usage = s.sums, s.usage
    pending = sums.estimate - sums.covered_estimate
    earlier = min(sums.earlier_reasoning_estimate, sums.covered_reasoning_estimate)
    if usage.includes_reasoning:
        earlier = 0
    return read_gauge(usage.reported_tokens, pending, earlier, usage.baseline, s.limits.scope)


def cover_history(s: Session) -> None:
    s.sums.covered_estimate = s.sums.estimate
    s.sums.covered_reasoning_estimate = s.sums.reasoning_estimate


def accept_usage(s: Session, lite: bool) -> None:
    """Take the server's figures for the latest response. They cover all of history so far."""
    usage = s.usage
    usage.reported_tokens = s.server.input_tokens + s.server.output_tokens
    usage.cumulative_tokens += usage.reported_tokens
    usage.includes_reasoning = lite or s.assumptions.reasoning_included
    cover_history(s)
    if not usage.baseline_is_final and s.limits.scope is Scope.BODY_AFTER_PREFIX:
        usage.baseline = s.server.input_tokens
        usage.baseline_is_final = True


def mark_full(s: Session, usable: int) -> None:
    """Codex's rewrite of usage after the server refused a request as too long."""
    s.usage.reported_tokens = reported_after_overflow(usable, s.usage.cumulative_tokens)
    s.usage.cumulative_tokens = usable
    s.usage.includes_reasoning = False


def full_estimate(s: Session) -> int:
    """All of history, and the instructions where they travel outside it. Tool schemas do not."""
    if s.prefix_model >= 0:
        return s.sums.estimate
    return s.sums.estimate + tokens_in(s.models[0].estimated_instructions_bytes)


def start_afresh(s: Session) -> None:
    """After a compaction or a resume: re-arm the notices, and let an estimate be the baseline."""
    s.reminded = s.fallback_sent = False
    s.usage.baseline_is_final = False
    if s.limits.scope is Scope.BODY_AFTER_PREFIX:
        s.usage.baseline = full_estimate(s)


def recount(s: Session) -> None:
    s.usage.reported_tokens = full_estimate(s)
    s.usage.includes_reasoning = True
    cover_history(s)
    start_afresh(s)


def resume(s: Session) -> None:
    """A restart takes the last usage to end at the model's last item, or else to cover all."""
    cover_history(s)
    if s.sums.generated_estimate != UNSET:
        s.sums.covered_estimate = s.sums.generated_estimate
    s.previous_model = s.logged_model
    start_afresh(s)
