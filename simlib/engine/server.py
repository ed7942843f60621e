"""The stand-in server: it counts a request, refuses it or answers from the script, and bills it."""

from simlib.engine import events
from simlib.engine.script import NOTHING, STOCK_REPLY, TOO_LONG_REPLY, Reply
from simlib.engine.state import Load, Queue, Session
from simlib.model.settings import Model
from simlib.model.vocabulary import UNSET, Error
from simlib.rules.billing import cached_tokens, request_cost
from simlib.rules.limits import context_window


def send(s: Session, queue: Queue, model: Model, load: Load) -> Reply:
    """Send a request, and again after each transient error while retries last."""
    retries = s.settings.stream_max_retries
    while True:
        reply = answer(s, queue, model, load)
        events.request_answered(s, queue, model, load, reply)
        s.server.idle_seconds = 0.0
        s.aborted = reply.error is Error.ABORTED
        if reply.user_input != NOTHING:
            s.queued.append(s.script.items[reply.user_input])
        if reply.error is not Error.SERVER_ERROR or retries == 0:
            return reply
        retries -= 1


def answer(s: Session, queue: Queue, model: Model, load: Load) -> Reply:
    server = s.server
    reply = queue.replies[queue.position if queue.position < queue.end else STOCK_REPLY]
    extra_tokens = server.extra_tokens + reply.extra_tokens
    server.input_tokens = max(0, load.tokens + s.assumptions.overhead_tokens + extra_tokens)
    if server.input_tokens > server_window(s, model):
        reply = queue.replies[TOO_LONG_REPLY]
    elif queue.position < queue.end:
        advance(queue, reply)
        server.extra_tokens = extra_tokens
        server.idle_seconds += reply.after_seconds
    if reply.error is Error.NONE:
        report_usage(s, reply)
        bill(s, model)
    elif reply.error is Error.CONTEXT_LENGTH_EXCEEDED:
        s.tally.overflows += 1
    return reply


def server_window(s: Session, model: Model) -> int:
    if model.server_window != UNSET:
        return model.server_window
    return context_window(model, s.settings)


def advance(queue: Queue, reply: Reply) -> None:
    queue.played += 1
    queue.repeated += 1
    if queue.repeated == reply.repeat:
        queue.position += 1
        queue.repeated = 0


def report_usage(s: Session, reply: Reply) -> None:
    server = s.server
    server.output_tokens = reply.output_tokens
    if reply.pinned_input_tokens != UNSET:
        server.input_tokens = reply.pinned_input_tokens
    if reply.pinned_total_tokens != UNSET:
        server.output_tokens = reply.pinned_total_tokens - server.input_tokens


def bill(s: Session, model: Model) -> None:
    server, tally = s.server, s.tally
    shared = min(server.cache_tokens, server.input_tokens)
    if model.number != server.cache_model:
        shared = 0
    cached = cached_tokens(shared, server.idle_seconds, s.assumptions.cache_seconds)
    server.cached_tokens = cached
    server.cost = request_cost(model.rates, server.input_tokens, cached, server.output_tokens)
    server.cache_tokens = server.input_tokens
    server.cache_model = model.number
    tally.requests += 1
    tally.input_tokens += server.input_tokens
    tally.cached_input_tokens += cached
    tally.output_tokens += server.output_tokens
    tally.cost += server.cost
    tally.peak_tokens = max(tally.peak_tokens, server.input_tokens)
