"""What Codex puts around the conversation: tools, instructions, context and notices."""

from simlib.engine.history import append_some, clear_history, enter, written
from simlib.engine.script import NOTHING
from simlib.engine.state import Load, Session
from simlib.model.settings import Gauge, Model
from simlib.model.vocabulary import Kind, Route
from simlib.rules import notices
from simlib.rules.estimates import resized, server_tokens
from simlib.rules.limits import limits_for
from simlib.rules.truncation import tool_output_limit


def select_model(s: Session, number: int) -> None:
    """Switch models, and work out once what every request under this one needs."""
    s.model = s.models[number]
    s.limits = limits_for(s.model, s.settings)
    s.output_limit = tool_output_limit(s.model, s.settings)


def text_load(s: Session, size: int) -> Load:
    return Load(1, size, server_tokens(size, s.assumptions.bytes_per_token))


def plus(some: Load, more: Load) -> Load:
    return Load(some.items + more.items, some.bytes + more.bytes, some.tokens + more.tokens)


def front_load(s: Session, model: Model) -> Load:
    """What a request carries in front of history. The instructions stay the first model's."""
    if model.use_responses_lite and s.prefix_model != NOTHING:
        return Load(0, 0, 0)
    tools = text_load(s, s.assumptions.tool_bytes)
    if not model.use_responses_lite:
        tools = Load(0, 0, tools.tokens)  # The schemas travel outside the input.
    return plus(tools, text_load(s, s.models[0].instructions_bytes))


def open_window(s: Session) -> None:
    """Empty history. A lite model's then starts with its tools and instructions."""
    clear_history(s)
    s.prefix_model = NOTHING
    if s.model.use_responses_lite:
        s.prefix_model = s.model.number
        enter(s, written(s, Kind.TOOLS, s.assumptions.tool_bytes))
        enter(s, written(s, Kind.INSTRUCTIONS, s.model.instructions_bytes))


def add_context(s: Session) -> None:
    """Build the initial context from the present settings."""
    added = carried_switch_bytes(s)
    if s.settings.route is Route.TOKEN_BUDGET:
        added += notices.guidance_bytes(s.model.budget)
    context = resized(s.context, s.context.bytes + added) if added > 0 else s.context
    if context.bytes > 0:
        enter(s, context)
    if s.settings.route is Route.TOKEN_BUDGET:
        enter(s, written(s, Kind.CONTEXT, notices.window_ids_bytes(s.tally.compactions)))
    s.described_model = s.model.number
    s.context_changed = False


def carried_switch_bytes(s: Session) -> int:
    """With no prefix to hold them, a new model's instructions ride in the fresh context."""
    if s.previous_model == NOTHING:
        switched = s.model.instructions_bytes != s.models[0].instructions_bytes
    else:
        switched = s.model.number != s.previous_model
    if switched and not s.model.use_responses_lite:
        return notices.SWITCH_WRAPPER_BYTES + s.model.instructions_bytes
    return 0


def update_context(s: Session) -> None:
    """Before the user's input: the whole context the first time, afterwards only what changed."""
    if s.described_model == NOTHING:
        injected = list(s.history[:])
        open_window(s)
        append_some(s, injected, 0, len(injected))
        add_context(s)
    if s.described_model != s.model.number:
        old = s.models[s.described_model]
        size = notices.switch_notice_bytes(old, s.model, s.prefix_model != NOTHING)
        enter(s, written(s, Kind.NOTICE, size))
        s.described_model = s.model.number
    if s.context_changed:
        enter(s, s.context)
        s.context_changed = False


def add_budget_notices(s: Session, reading: Gauge, reached: bool, resetting: bool) -> None:
    """Token-budget mode warns the model, each way at most once in a window."""
    budget = s.model.budget
    remaining = notices.tokens_remaining(reading, s.limits)
    if not s.reminded and notices.reminder_due(remaining, budget):
        enter(s, written(s, Kind.NOTICE, notices.reminder_bytes(remaining, budget)))
        s.reminded = True
    if not s.fallback_sent and notices.fallback_due(remaining, budget, reached, resetting):
        enter(s, written(s, Kind.NOTICE, budget.fallback_bytes))
        s.fallback_sent = True
