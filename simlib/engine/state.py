"""The engine's private, mutable state. Its running sums make a request O(1)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from simlib.engine.script import NOTHING, Assumptions, Reply, Script
from simlib.model.item import Item
from simlib.model.settings import Limits, Model, Settings
from simlib.model.vocabulary import UNSET
from simlib.rules.triggers import Trigger

if TYPE_CHECKING:
    from simlib.engine.tracer import Tracer


class Load(NamedTuple):
    """The size of a request, or of a part of one, as the server sees it."""

    items: int
    bytes: int
    tokens: int


@dataclass(slots=True)
class Queue:
    """The scripted replies that the server has yet to give."""

    replies: list[Reply]
    position: int = 0
    end: int = 0
    repeated: int = 0  # Times that the reply at `position` has been given.
    played: int = 0


@dataclass(slots=True)
class Sums:
    """Running sums over history, and their values at the places that matter."""

    bytes: int = 0
    estimate: int = 0
    tokens: int = 0
    reasoning_estimate: int = 0
    reasoning_tokens: int = 0
    generated_estimate: int = UNSET  # Up to the model's last item.
    covered_estimate: int = 0  # Up to where the latest usage reaches.
    covered_reasoning_estimate: int = 0
    earlier_reasoning_estimate: int = 0  # Up to the start of the latest turn.
    earlier_reasoning_tokens: int = 0  # Up to the latest message in the user's role.
    unseen: int = 0


@dataclass(slots=True)
class Usage:
    """What Codex remembers of the server's figures."""

    reported_tokens: int = 0
    cumulative_tokens: int = 0
    baseline: int = UNSET
    baseline_is_final: bool = False
    includes_reasoning: bool = False


@dataclass(slots=True)
class Exchange:
    """The server's side: its count of the latest request, and its cache."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    extra_tokens: int = 0
    cache_tokens: int = 0  # How much of the next request's start is in the cache.
    cache_model: int = NOTHING
    idle_seconds: float = 0.0


@dataclass(slots=True)
class Tally:
    """The totals, kept here because a compiled run has no trace to add up."""

    requests: int = 0
    compactions: int = 0  # Which is also the number of the present window.
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    peak_tokens: int = 0
    failed_turns: int = 0
    overflows: int = 0
    dropped_items: int = 0
    loops: int = 0
    unplayed_responses: int = 0
    user_bytes: int = 0
    verbatim_user_bytes: int = 0


@dataclass(slots=True)
class Session:
    settings: Settings
    assumptions: Assumptions
    script: Script
    models: list[Model]
    responses: Queue
    summaries: Queue
    trigger: Trigger
    retain: Callable[[Sequence[Item], Settings], list[Item]]
    tracer: Tracer | None

    context: Item  # What the next window's initial context is built from.
    model: Model  # The selected one,
    limits: Limits  # and what follows from it.
    output_limit: int = 0
    previous_model: int = NOTHING  # Of the last turn that got as far as sampling.
    described_model: int = NOTHING  # The one that history was last told of.
    logged_model: int = NOTHING  # What a restart would take for the previous one.
    prefix_model: int = NOTHING  # Whose instructions open history, if any do.

    history: list[Item] = field(default_factory=list)
    queued: list[Item] = field(default_factory=list)  # Input that arrived during this turn.
    sums: Sums = field(default_factory=Sums)
    usage: Usage = field(default_factory=Usage)
    server: Exchange = field(default_factory=Exchange)
    tally: Tally = field(default_factory=Tally)

    next_id: int = 0
    responses_in_window: int = 0
    context_changed: bool = False
    aborted: bool = False  # The user has interrupted this turn.
    reminded: bool = False
    fallback_sent: bool = False
