"""Where compaction fires under given settings, and how much room it leaves."""

from typing import NamedTuple

from msgspec.structs import replace

from simlib.engine.setup import lower_models, lower_settings
from simlib.engine.simulate import simulate
from simlib.model.fields import MAX_TOKENS
from simlib.model.scenario import Hooks, Scenario
from simlib.model.settings import Limits
from simlib.model.steps import Step
from simlib.model.vocabulary import Route, Scope, known
from simlib.rules.estimates import BYTES_PER_TOKEN, tokens_in
from simlib.rules.limits import clamp, limits_for, percent_left
from simlib.rules.retention import REMOTE_BUDGET


class Geometry(NamedTuple):
    """In tokens, for the configured model. From `prefix` on, assumed sizes play a part."""

    model: str
    route: str
    scope: str
    window: int
    usable: int
    auto_compact_limit: int
    buffer: int
    clamp: int
    prefix: int  # The first request of a new thread.
    fires_at: int  # The size of the context at which that first window compacts.
    bound: str  # What puts it there: "limit", "clamp" or "cap".
    meter: int  # "% context left" then, if the server has reported all of it.
    best_floor: int  # The first request after a compaction, with next to no user text,
    worst_floor: int  # and with as much as the route retains.
    later_fires_at: int  # In a window that starts from the worst floor.
    safe_step: int  # The most that one step or message can add and be sure to fit.
    surcharge_above: int | None  # Where the price rises, if that comes before `fires_at`.

    @property
    def has_window(self) -> bool:
        return known(self.usable) is not None


def geometry(scenario: Scenario, first_message_tokens: int = 0) -> Geometry:
    settings, model = lower_settings(scenario), lower_models(scenario)[0]
    limits = limits_for(model, settings)
    prefix, best_floor = first_requests(scenario, first_message_tokens * BYTES_PER_TOKEN)
    _, worst_floor = first_requests(scenario, (REMOTE_BUDGET + 1) * BYTES_PER_TOKEN)

    fires_at, later_fires_at = trigger_point(limits, prefix), trigger_point(limits, worst_floor)
    prompt = tokens_in(settings.compact_prompt_bytes) if settings.route is Route.LOCAL else 0
    surcharge = model.rates.long_context_tokens
    return Geometry(
        model=scenario.first_model,
        route=str(settings.route),
        scope=str(limits.scope),
        window=limits.window,
        usable=limits.usable,
        auto_compact_limit=limits.auto_compact_limit,
        buffer=limits.buffer,
        clamp=clamp(limits.window),
        prefix=prefix,
        fires_at=fires_at,
        bound=winning_bound(limits, prefix),
        meter=percent_left(fires_at, limits.usable),
        best_floor=best_floor,
        worst_floor=worst_floor,
        later_fires_at=later_fires_at,
        safe_step=max(0, limits.window - (later_fires_at - 1) - prompt),
        surcharge_above=surcharge if surcharge < fires_at else None,
    )


def limits_in(scenario: Scenario) -> list[Limits]:
    """For each model that the scenario uses, the configured one first."""
    settings = lower_settings(scenario)
    return [limits_for(model, settings) for model in lower_models(scenario)]


def trigger_point(limits: Limits, prefix: int) -> int:
    """The size of the context at which a window with this first request compacts."""
    start = prefix if limits.scope is Scope.BODY_AFTER_PREFIX else 0
    return min(start + limits.auto_compact_limit + limits.buffer, limits.usable)


def winning_bound(limits: Limits, prefix: int) -> str:
    if trigger_point(limits, prefix) == limits.usable:
        return "cap"
    return "clamp" if limits.auto_compact_limit == clamp(limits.window) else "limit"


def first_requests(scenario: Scenario, user_bytes: int) -> tuple[int, int]:
    """The input of a thread's first request, and of the first after a compaction."""
    roomy = replace(scenario.server, windows={scenario.first_model: MAX_TOKENS}, compactions=())
    steps = (Step(user=user_bytes), Step(compact=True), Step(user=0))
    config = replace(scenario.config, model_post_turn_compact_threshold_percent=0)
    probe = replace(scenario, config=config, server=roomy, hooks=Hooks(), steps=steps)
    requests = simulate(probe, trigger=lambda gauge, limits: False).requests
    return requests[0].input_tokens or 0, requests[-1].input_tokens or 0
