"""One compaction: hook, request, replacement, recount, hook."""

from simlib.engine import events
from simlib.engine.context import add_context, add_prefix, text_load
from simlib.engine.history import append_some, clear_history, numbered, recount, written
from simlib.engine.script import NOTHING
from simlib.engine.state import Session
from simlib.engine.summaries import ask_locally, ask_remotely
from simlib.model.settings import Model
from simlib.model.vocabulary import Hook, Kind, Phase, Reason, Route, Status
from simlib.rules.placement import context_position, first_unseen, summary_position


def compact(s: Session, phase: Phase, reason: Reason, model: Model) -> Status:
    """`model` writes the summary; the new context is always for the selected one."""
    events.compaction_began(s, phase, reason, model)
    if s.settings.pre_compact is Hook.STOP:
        events.compaction_failed(s, Status.INTERRUPTED)
        return Status.INTERRUPTED
    summary_bytes = 0
    if s.settings.route is Route.REMOTE:
        summary_bytes = ask_remotely(s, model)
    elif s.settings.route is Route.LOCAL:
        summary_bytes = ask_locally(s, model, phase)
    if summary_bytes == NOTHING:
        status = Status.INTERRUPTED if s.aborted else Status.FAILED
        events.compaction_failed(s, status)
        return status
    count_window(s, reason)
    install(s, summary_bytes)
    recount(s)
    s.logged_model = s.previous_model  # The checkpoint names it, until its turn has ended.
    events.compaction_installed(s)
    return Status.INTERRUPTED if s.settings.post_compact is Hook.STOP else Status.COMPLETED


def count_window(s: Session, reason: Reason) -> None:
    at_once = s.tally.compactions > 0 and s.responses_in_window <= 1
    if at_once and reason is Reason.CONTEXT_LIMIT:
        s.tally.loops += 1
    s.tally.compactions += 1
    s.responses_in_window = 0


def install(s: Session, summary_bytes: int) -> None:
    events.replacement_began(s)
    items = s.retain(s.history[:], s.settings)
    position = 0
    if s.settings.route is not Route.TOKEN_BUDGET:
        kind = Kind.OPAQUE if s.settings.route is Route.REMOTE else Kind.SUMMARY
        position = len(items)
        if s.sums.unseen > 0:
            position = summary_position(items, first_unseen(s.history[:]))
        items.insert(position, numbered(s, written(s, kind, summary_bytes), 0))
        position = context_position(items, position)
    clear_history(s)
    add_prefix(s)
    append_some(s, items, 0, position)
    add_context(s)
    append_some(s, items, position, len(items))
    s.server.extra_tokens = 0
    s.server.cache_tokens = min(s.server.cache_tokens, unchanged_tokens(s))


def unchanged_tokens(s: Session) -> int:
    """Only the tools and the instructions start the next request as they did the last."""
    size = s.assumptions.tool_bytes + s.model.instructions_bytes
    return text_load(s, size).tokens + s.assumptions.overhead_tokens
