"""Asking for a summary, on the two routes that do. Each gives its size, or NOTHING on failure."""

from simlib.engine import events
from simlib.engine.context import front_load, instructions_load, plus, text_load
from simlib.engine.history import abandon_oldest_mail, accept_usage, history_load, mark_full
from simlib.engine.script import NOTHING, TOO_LONG_REPLY, Reply
from simlib.engine.server import send
from simlib.engine.state import Load, Session
from simlib.model.item import Item
from simlib.model.settings import Model
from simlib.model.vocabulary import Error, Kind, Phase
from simlib.rules.estimates import tokens_in
from simlib.rules.limits import usable_window
from simlib.rules.overflow import drop_order, outputs_to_stub, stub
from simlib.rules.routes import SUMMARY_PREFIX_BYTES


def ask_remotely(s: Session, model: Model) -> int:
    """History, the usual tools and an empty trigger. An overflow is final."""
    trigger = Load(1, 0, 0)
    load = plus(plus(front_load(s, model), with_stubs(s, model)), trigger)
    reply = send(s, s.summaries, model, load)
    if reply.error is not Error.NONE or reply.summaries != 1:
        return NOTHING
    return reply.summary_bytes


def with_stubs(s: Session, model: Model) -> Load:
    """History with its newest outputs blanked until, by Codex's estimate, it fits."""
    load = history_load(s)
    excess = s.sums.estimate - usable_window(model, s.settings)
    if s.prefix_model == NOTHING or not model.use_responses_lite:
        excess += tokens_in(s.models[0].instructions_bytes)
    if excess > 0 and len(s.history) > 0 and s.history[len(s.history) - 1].kind is Kind.OUTPUT:
        for back in range(outputs_to_stub(s.history[:], excess)):
            output = s.history[len(s.history) - 1 - back]
            blank = stub(output)
            load = plus(load, Load(0, blank.bytes - output.bytes, blank.tokens - output.tokens))
            events.item_hidden(s, output)
    return load


def ask_locally(s: Session, model: Model, phase: Phase) -> int:
    """History and the compact prompt, with no tools."""
    free = 0 if s.assumptions.reasoning_included else s.sums.reasoning_tokens
    load = Load(len(s.history), s.sums.bytes, s.sums.tokens - free)
    load = plus(load, text_load(s, s.settings.compact_prompt_bytes))
    if s.prefix_model == NOTHING:
        load = plus(load, instructions_load(s))
    if s.prefix_model == NOTHING or not model.use_responses_lite:
        s.server.cache_tokens = 0  # Without its tools, the request starts differently.
    reply = send(s, s.summaries, model, load)
    if reply.error is Error.CONTEXT_LENGTH_EXCEEDED:
        reply = retry_with_less(s, model, load)
    if reply.error is not Error.NONE:
        return NOTHING
    if reply.has_usage:
        accept_usage(s, model.use_responses_lite)
    if reply.summaries > 0 and reply.summary_bytes > 0:
        return SUMMARY_PREFIX_BYTES + reply.summary_bytes
    return NOTHING if phase is Phase.POST_TURN else SUMMARY_PREFIX_BYTES + last_answer_bytes(s)


def retry_with_less(s: Session, model: Model, load: Load) -> Reply:
    """Shed the oldest item from the request, not from history, until the server takes it."""
    order = drop_order(s.history[:])
    s.server.cache_tokens = 0
    shed_mail = 0
    for position in range(len(order)):
        item = order[position]
        load = without(s, load, item)
        shed_mail += item.unseen
        paired = item.call_id > 0 and position + 1 < len(order)
        if paired and order[position + 1].call_id == item.call_id:
            continue  # Its output goes too, in the same retry.
        reply = send(s, s.summaries, model, load)
        if reply.error is Error.NONE:
            for _ in range(shed_mail):
                abandon_oldest_mail(s)
        if reply.error is not Error.CONTEXT_LENGTH_EXCEEDED:
            return reply
    mark_full(s, usable_window(model, s.settings))
    return s.summaries.replies[TOO_LONG_REPLY]


def without(s: Session, load: Load, item: Item) -> Load:
    if item.kind is Kind.INSTRUCTIONS:
        return load  # They come straight back, in front of the request.
    s.tally.dropped_items += 1
    events.item_hidden(s, item)
    tokens = item.tokens + item.images * s.assumptions.image_tokens
    if item.kind is Kind.REASONING and not s.assumptions.reasoning_included:
        tokens = 0
    return plus(load, Load(-1, -item.bytes, -tokens))


def last_answer_bytes(s: Session) -> int:
    """When the summariser says nothing, an earlier answer is taken for the summary."""
    for item in s.history[::-1]:
        if item.kind is Kind.ASSISTANT:
            return item.bytes
    return 0
