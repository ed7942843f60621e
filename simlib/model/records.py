"""The flat records of a trace. `None` means unknown, or that the field does not apply.

Enumerations are plain strings here; they equal the members of `simlib.model.vocabulary`.
`line` and `inherited` concern logs: where the record stands, and whether a fork copied it.
"""

from typing import NamedTuple


class Request(NamedTuple):
    """One attempt to ask the model. From `active_tokens` on, it is the state after the answer."""

    step: int
    kind: str  # "turn" or "compaction".
    model: str | None
    accepted: bool
    items: int | None
    bytes: int | None
    input_tokens: int | None
    cached_input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    error: str | None
    window: int
    entered: int  # How many of `trace.items` had arrived when it was sent.
    after_seconds: float | None
    limit: int | None
    usable: int | None
    active_tokens: int | None = None  # The sum of the next three.
    reported_tokens: int | None = None
    pending_tokens: int | None = None
    earlier_reasoning_tokens: int | None = None
    baseline: int | None = None
    meter: int | None = None  # "% context left".
    follow_up: bool | None = None  # More work remained: a tool call or queued input.
    new_context: bool | None = None  # The model asked for a new window.
    line: int | None = None
    inherited: bool = False


class Piece(NamedTuple):
    """One item of a replacement history."""

    kind: str
    bytes: int


class Compaction(NamedTuple):
    """One replacement of history. The token counts are those that Codex saw just before it."""

    step: int
    window: int  # The window that it opens.
    route: str
    phase: str
    reason: str
    model: str | None  # The one asked; a token-budget reset asks none.
    dropped: int | None  # Items of the first attempt, less those of the last.
    replacement: tuple[Piece, ...]
    recount: int | None
    request: int  # How many of `trace.requests` came before it began.
    active_tokens: int | None
    reported_tokens: int | None
    pending_tokens: int | None
    earlier_reasoning_tokens: int | None
    baseline: int | None
    limit: int | None
    usable: int | None
    meter: int | None
    line: int | None = None
    inherited: bool = False


class FailedCompaction(NamedTuple):
    """A compaction that fell due and left history as it was."""

    step: int
    window: int
    route: str
    phase: str
    reason: str
    status: str  # "failed", or "interrupted" by a pre-compact hook.
    request: int


class Turn(NamedTuple):
    """A user's turn or a `/compact`. The token counts are those at its start."""

    step: int
    status: str
    kind: str  # "user" or "compact".
    model: str | None
    active_tokens: int | None
    baseline: int | None
    limit: int | None
    usable: int | None
    line: int | None = None
    inherited: bool = False


class Entry(NamedTuple):
    """An item of history, as a trace shows it."""

    id: int  # Its place in `trace.items`.
    kind: str
    bytes: int
    estimate: int
    tokens: int | None  # The server's count, images included.
    original_bytes: int  # Before any cut.
    images: int
    call_id: int | None  # The same for a call and its output.
    step: int
    window: int
    request: int  # How many of `trace.requests` came before it.
    built: bool  # Made by a compaction, so it is stored inside that checkpoint.
    truncated: bool = False  # It has lost text, though with the marker it may be no shorter.
    mail: str | None = None  # The type of an agent's message.
    name: str | None = None  # A tool's name.
    line: int | None = None
    fate: str = "live"  # At the last compaction that met it.

    @property
    def extent(self) -> tuple[int, int, bool]:
        """How much of it there is. Any cut changes this."""
        return self.bytes, self.images, self.truncated


class Fate(NamedTuple):
    """What one compaction did to one item."""

    window: int  # That the compaction opened.
    item: int
    kind: str
    fate: str  # kept, cut, summarised, folded, dropped, discarded or rebuilt.
    bytes: int
    estimate: int
    kept_bytes: int
    kept_estimate: int
    shown: bool | None  # Whether the summariser saw it.
    unseen: bool = False  # An agent's message that the model had yet to read.


class Checkpoint(NamedTuple):
    """What a compaction appends to the log. Nothing before it is changed or removed."""

    window: int
    window_id: str | None
    previous_window_id: str | None
    first_window_id: str | None
    response_id: str | None
    total_tokens: int | None  # The thread's cumulative usage at that moment.
    history: tuple[Entry, ...]  # The replacement. For logs too old to store it, it is worked out.
    line: int | None = None


class HookEvent(NamedTuple):
    step: int
    event: str  # "pre_compact" or "post_compact".
    trigger: str  # "manual" or "auto".
    answer: str  # "continue" or "stop".
    window: int
    request: int


class Mention(NamedTuple):
    """An item states a fact."""

    fact: str
    item: int
    supersedes: str | None


class Totals(NamedTuple):
    """A whole session in one row. Requests and tokens are of accepted requests, of both kinds."""

    requests: int
    compactions: int
    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    cost: float | None  # Dollars; None if any model had no price.
    peak_tokens: int  # The largest input.
    failed_turns: int
    overflows: int | None = None  # Requests that were refused as too long.
    dropped_items: int | None = None  # By overflow retries.
    verbatim_share: float | None = None  # Of all the user's text, at the end.
    loops: int | None = None  # Compactions at the limit within one response of the last.
    unplayed_responses: int | None = None  # Left in the script by turns that ended early.
