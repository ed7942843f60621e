"""The order of events in a session. Mirrors core/src/session/turn.rs.

A turn compacts for a change of model, then for the limit, and only then takes the user's input.
It samples until nothing is left to do, checking the limit between responses, never before one.
"""

from simlib.engine import events
from simlib.engine.compaction import compact
from simlib.engine.context import add_budget_notices, ensure_context, select_model, update_context
from simlib.engine.history import enter, gauge, resume
from simlib.engine.responses import enter_queued_input, enter_user_input, record_abort, sample
from simlib.engine.script import NOTHING, Action, Cue
from simlib.engine.state import Session
from simlib.model.vocabulary import Error, Kind, Phase, Reason, Route, Status
from simlib.rules.estimates import image_bytes, with_images
from simlib.rules.limits import limits_for
from simlib.rules.triggers import downshift_due, hash_changed, post_turn_due


def play(s: Session) -> None:
    select_model(s, 0)
    for cue in s.script.cues[:]:
        events.step_began(s)
        s.server.idle_seconds += cue.after_seconds
        if cue.action is Action.USER or cue.action is Action.COMPACT:
            play_turn(s, cue)
        elif cue.action is Action.INJECT:
            ensure_context(s)
            enter(s, s.script.items[cue.item])
        elif cue.action is Action.CONTEXT:
            s.context = s.script.items[cue.item]
            s.context_changed = True
        else:
            resume(s)
    for item in s.history[:]:
        if item.kind is Kind.USER:
            s.tally.verbatim_user_bytes += item.bytes - item.marker_bytes


def play_turn(s: Session, cue: Cue) -> None:
    if cue.model != NOTHING:
        select_model(s, cue.model)
    queue = s.responses
    queue.position, queue.end, queue.repeated, queue.played = cue.first_reply, cue.end_reply, 0, 0
    events.turn_began(s)
    window = s.tally.compactions
    if cue.action is Action.COMPACT:
        status = compact(s, Phase.STANDALONE_TURN, Reason.USER_REQUESTED, s.model)
    else:
        status = user_turn(s, cue)
    if s.aborted:
        record_abort(s)
    enter_queued_input(s)
    if s.tally.compactions > window and status is not Status.INTERRUPTED:
        s.logged_model = s.model.number
    if status is not Status.COMPLETED:
        s.tally.unplayed_responses += cue.responses - queue.played
    if status is Status.FAILED:
        s.tally.failed_turns += 1
    events.turn_ended(s, cue.action, status)


def user_turn(s: Session, cue: Cue) -> Status:
    window = s.tally.compactions
    status = compact_for_new_model(s)
    if status is Status.COMPLETED and s.trigger(gauge(s), s.limits):  # Blind to the new message.
        status = compact(s, Phase.PRE_TURN, Reason.CONTEXT_LIMIT, s.model)
    if status is Status.COMPLETED:
        update_context(s)
        s.previous_model = s.model.number
        if s.tally.compactions == window:
            s.logged_model = s.model.number
    enter_user_input(s, with_images(s.script.items[cue.item], cue.images, image_bytes(s.model)))
    return sample_until_done(s) if status is Status.COMPLETED else status


def compact_for_new_model(s: Session) -> Status:
    """The previous model does this work: only it is sure to fit and to read the history."""
    if s.previous_model == NOTHING or s.previous_model == s.model.number:
        return Status.COMPLETED
    old = s.models[s.previous_model]
    if hash_changed(old, s.model):
        return compact(s, Phase.PRE_TURN, Reason.COMP_HASH_CHANGED, old)
    if downshift_due(gauge(s).active_tokens, limits_for(old, s.settings), s.limits):
        return compact(s, Phase.PRE_TURN, Reason.MODEL_DOWNSHIFT, old)
    return Status.COMPLETED


def sample_until_done(s: Session) -> Status:
    token_budget = s.settings.route is Route.TOKEN_BUDGET
    while True:
        reply = sample(s)
        if reply.error is not Error.NONE:
            return Status.INTERRUPTED if reply.error is Error.ABORTED else Status.FAILED
        called_tools = reply.end_item > reply.first_output
        follow_up = called_tools or len(s.queued) > 0
        reading = gauge(s)
        reached = s.trigger(reading, s.limits)
        compacting = follow_up and (reached or (token_budget and reply.new_context))
        events.response_measured(s, reading, follow_up, token_budget and reply.new_context)
        if token_budget:
            add_budget_notices(s, reading, reached, compacting)
        if compacting:
            status = compact(s, Phase.MID_TURN, Reason.CONTEXT_LIMIT, s.model)
            if status is not Status.COMPLETED:
                return status
        if not follow_up:
            if reply.hook_prompt == NOTHING:
                due = post_turn_due(reached, reading, s.limits, s.settings) and not token_budget
                return compact_after_turn(s) if due else Status.COMPLETED
            enter(s, s.script.items[reply.hook_prompt])  # No compaction, even at the limit.
        elif len(s.queued) > 0:
            finishes_first = compacting and called_tools and not s.settings.instant_interrupt
            if not finishes_first:
                enter_queued_input(s)


def compact_after_turn(s: Session) -> Status:
    """The answer stands even if this fails; a hook or the user can still interrupt the turn."""
    status = compact(s, Phase.POST_TURN, Reason.CONTEXT_LIMIT, s.model)
    return Status.COMPLETED if status is Status.FAILED else status
