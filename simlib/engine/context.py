"""What Codex puts around the conversation: tools, instructions, context and notices."""

from simlib.engine.history import enter, written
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
    return plus(tools, instructions_load(s))


def instructions_load(s: Session) -> Load:
    size = s.models[0].instructions_bytes
    return text_load(s, size) if size > 0 else Load(0, 0, 0)


def enter_text(s: Session, kind: Kind, size: int) -> None:
    """Codex sends no empty message."""
    if size > 0:
        enter(s, written(s, kind, size))


def add_prefix(s: Session) -> None:
    """A lite model's window opens with its tools and instructions."""
    s.prefix_model = NOTHING
    if s.model.use_responses_lite:
        s.prefix_model = s.model.number
        enter(s, written(s, Kind.TOOLS, s.assumptions.tool_bytes))
        enter_text(s, Kind.INSTRUCTIONS, s.model.instructions_bytes)


def add_context(s: Session) -> None:
    """Build the initial context from the present settings."""
    added = carried_switch_bytes(s, s.model)
    if s.settings.route is Route.TOKEN_BUDGET:
        added += notices.guidance_bytes(s.model.budget)
    context = resized(s.context, s.context.bytes + added) if added > 0 else s.context
    if context.bytes > 0:
        enter(s, context)
    if s.settings.route is Route.TOKEN_BUDGET:
        enter(s, written(s, Kind.CONTEXT, notices.window_ids_bytes(s.tally.compactions)))
    s.described_model = s.model.number
    s.context_changed = False


def is_switch(s: Session, model: Model) -> bool:
    """Until a turn has sampled there is no model to compare with, only the instructions."""
    if s.previous_model == NOTHING:
        return model.instructions_bytes != s.models[0].instructions_bytes
    return model.number != s.previous_model


def carried_switch_bytes(s: Session, model: Model) -> int:
    """With no prefix to hold them, a new model's instructions ride in the fresh context."""
    if is_switch(s, model) and not model.use_responses_lite:
        return notices.wrapped_instructions_bytes(model)
    return 0


def ensure_context(s: Session) -> None:
    """The first turn builds the initial context, unless a message from a client comes sooner."""
    if s.described_model == NOTHING:
        add_prefix(s)
        add_context(s)
        s.logged_model = s.model.number


def update_context(s: Session) -> None:
    """Before the user's input: the whole context the first time, afterwards only what changed."""
    ensure_context(s)
    if s.described_model != s.model.number:
        old = s.models[s.described_model]
        if s.model.use_responses_lite and s.prefix_model != NOTHING:
            if not old.use_responses_lite:  # Codex has forgotten that history holds the tools.
                enter(s, written(s, Kind.TOOLS, s.assumptions.tool_bytes))
            enter(s, written(s, Kind.NOTICE, notices.lite_switch_bytes(old, s.model)))
        elif is_switch(s, s.model) or carried_switch_bytes(s, old) > 0:
            enter_text(s, Kind.NOTICE, notices.wrapped_instructions_bytes(s.model))
        if s.settings.route is Route.TOKEN_BUDGET:
            enter_text(s, Kind.NOTICE, notices.guidance_change_bytes(old.budget, s.model.budget))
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
