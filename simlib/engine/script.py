"""A scenario's script as flat tables of numbers. Rows refer to each other by position."""

from typing import NamedTuple

from simlib.model.item import Item
from simlib.model.vocabulary import Error, Word

NOTHING = -1  # In place of a position.
STOCK_REPLY = 0  # Every table of replies opens with the answer of an exhausted script,
TOO_LONG_REPLY = 1  # and then the refusal of a request that exceeds the server's window.
FIRST_SCRIPTED_REPLY = 2


class Action(Word):
    USER = 0
    COMPACT = 1
    RESUME = 2
    INJECT = 3
    CONTEXT = 4


class Cue(NamedTuple):
    """One step."""

    action: Action
    item: int
    images: int
    model: int
    first_reply: int
    end_reply: int
    responses: int  # After `repeat`.
    after_seconds: float


class Reply(NamedTuple):
    """One answer of the server. The model's items come first in its rows, then the outputs."""

    first_item: int
    first_output: int
    end_item: int
    repeat: int
    output_tokens: int
    pinned_input_tokens: int
    pinned_total_tokens: int
    extra_tokens: int
    hook_prompt: int
    user_input: int
    summary_bytes: int
    summaries: int
    after_seconds: float
    error: Error
    has_usage: bool
    new_context: bool


class Script(NamedTuple):
    cues: list[Cue]
    replies: list[Reply]
    items: list[Item]  # Here an item's id is its row.


class Assumptions(NamedTuple):
    """The scenario's `server`, `assume` and tool schemas."""

    bytes_per_token: float
    cache_seconds: float
    overhead_tokens: int
    image_tokens: int
    tool_bytes: int
    tool_output_percent: int
    reread_tokens: int
    reasoning_included: bool
