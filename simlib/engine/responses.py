"""One ordinary request, and what its response adds to history."""

from simlib.engine.context import front_load, plus
from simlib.engine.history import (
    accept_usage,
    append,
    count_generated,
    count_text,
    enter,
    history_load,
    mark_full,
    mark_mail_seen,
    numbered,
    written,
)
from simlib.engine.script import Reply
from simlib.engine.server import send
from simlib.engine.state import Session
from simlib.model.item import Item
from simlib.model.vocabulary import Error, Kind, Route
from simlib.rules.estimates import BYTES_PER_TOKEN, new_item, resized
from simlib.rules.notices import (
    ABORT_NOTICE_BYTES,
    NEW_CONTEXT_OUTPUT_BYTES,
    NEW_CONTEXT_REFUSAL_BYTES,
)
from simlib.rules.truncation import cut


def sample(s: Session) -> Reply:
    """Nothing checks the size of this request first, and an overflow does not compact."""
    reply = send(s, s.responses, s.model, plus(front_load(s, s.model), history_load(s)))
    if reply.error is Error.NONE:
        record_response(s, reply)
    elif reply.error is Error.CONTEXT_LENGTH_EXCEEDED:
        mark_full(s, s.limits.usable)
    return reply


def record_abort(s: Session) -> None:
    """Waiting input is lost. The marker has the user's role, but only the server minds that."""
    s.aborted = False
    s.queued.clear()
    enter(s, written(s, Kind.NOTICE, ABORT_NOTICE_BYTES))
    s.sums.earlier_reasoning_tokens = s.sums.reasoning_tokens


def record_response(s: Session, reply: Reply) -> None:
    """The model's items, then its usage, then the outputs, which that usage does not cover."""
    if s.sums.unseen > 0:
        mark_mail_seen(s)
    for row in range(reply.first_item, reply.first_output):
        item = s.script.items[row]
        s.history.append(numbered(s, item, s.next_id if item.kind is Kind.CALL else 0))
        count_generated(s, item)
    if reply.has_usage:
        accept_usage(s, s.model.use_responses_lite)
    calls = reply.end_item - reply.first_output
    for row in range(reply.first_output, reply.end_item):
        output = scaled(s, s.script.items[row])
        if reply.new_context and row == reply.end_item - 1:
            output = new_context_output(s, output)
        output = cut(output, s.output_limit)
        s.history.append(numbered(s, output, s.next_id - calls))
        count_text(s, output)
    s.responses_in_window += 1
    if s.responses_in_window == 1 and s.tally.compactions > 0 and s.assumptions.reread_tokens > 0:
        reread(s)


def scaled(s: Session, output: Item) -> Item:
    percent = s.assumptions.tool_output_percent
    return output if percent == 100 else resized(output, output.bytes * percent // 100)


def new_context_output(s: Session, output: Item) -> Item:
    offered = s.settings.route is Route.TOKEN_BUDGET
    return resized(output, NEW_CONTEXT_OUTPUT_BYTES if offered else NEW_CONTEXT_REFUSAL_BYTES)


def reread(s: Session) -> None:
    """The assumed price of forgetting: the agent fetches again what it needs."""
    call_id = s.next_id
    size = s.assumptions.reread_tokens * BYTES_PER_TOKEN
    append(s, numbered(s, written(s, Kind.CALL, 0), call_id))
    append(s, numbered(s, new_item(Kind.OUTPUT, size, 0, float(BYTES_PER_TOKEN)), call_id))


def enter_user_input(s: Session, message: Item) -> None:
    s.tally.user_bytes += message.bytes
    enter(s, message)


def enter_queued_input(s: Session) -> None:
    for message in s.queued[:]:
        enter_user_input(s, message)
    s.queued.clear()
