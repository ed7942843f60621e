"""The fields of a log's lines that bear on compaction. The decoder passes over all others."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from simlib.model.fields import Name, Tokens

Count = Annotated[int, Meta(ge=0, le=2**30)]
ABSENT = Raw(b"")


class Shape(Struct, gc=False):
    pass


class Usage(Shape):
    input_tokens: Annotated[int, Meta(ge=-(2**30), le=2**30)] = 0  # With the cached ones.
    cached_input_tokens: Count = 0
    output_tokens: Count = 0  # With the reasoning.
    reasoning_output_tokens: Count = 0
    total_tokens: Count = 0


class Cumulative(Shape):
    input_tokens: int = 0
    total_tokens: Tokens = 0


class TokenCount(Shape):
    last_token_usage: Usage
    total_token_usage: Cumulative
    model_context_window: Count | None = None  # The usable part of it.
    last_usage_includes_reasoning: bool | None = None


class UsageRecord(Shape):
    usage: Usage
    response_id: str | None = None


class Truncation(Shape):
    mode: str
    limit: Count


class TurnSettings(Shape):
    model: Name | None = None
    comp_hash: str | None = None
    truncation_policy: Truncation | None = None


class Event(Shape):
    type: str = ""
    info: TokenCount | None = None
    turn_id: Any = None
    model_context_window: Count | None = None
    error: Any = None
    codex_error_info: Any = None
    num_turns: Count = 0
    thread_settings: TurnSettings | None = None


class Part(Shape):
    text: str | None = None
    image_url: Raw = ABSENT  # Megabytes, perhaps, so it stays in the line.
    detail: str | None = None
    encrypted_content: str | None = None
    type: str = ""


class Passthrough(Shape):
    content_item_kinds: list[str] | None = None


class Payload(Shape):
    """An item of history, of any type."""

    type: str = "agent_message"  # The one item that may come without.
    role: str = ""
    content: list[Part] | str | None = None
    name: str | None = None
    namespace: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: str | None = None
    action: Any = None
    output: list[Part] | dict[str, Any] | str | None = None
    encrypted_content: str | None = None
    author: str = ""
    recipient: str = ""
    tools: Raw = ABSENT
    revised_prompt: str | None = None
    result: Raw = ABSENT
    internal_chat_message_metadata_passthrough: Passthrough | None = None


class ItemMetadata(Shape):
    history_sequence: int | None = None
    fallback_token_limit_override: Count | None = None
    client_authored: bool = False
    compaction_output: bool = False


class ResumeMetadata(Shape):
    previous_turn_settings: TurnSettings | None = None


class Compacted(Shape):
    message: str = ""
    replacement_history: list[Raw] | None = None
    replacement_history_metadata: list[ItemMetadata | None] | None = None
    window_number: Count | None = None
    window_id: str | Count | None = None
    previous_window_id: str | None = None
    first_window_id: str | None = None
    compaction_response_id: str | None = None
    resume_metadata: ResumeMetadata | None = None


class Instructions(Shape):
    text: str = ""
    provenance: TurnSettings | None = None


class HistoryBase(Shape):
    thread_id: str
    end_ordinal_exclusive: int | None = None
    end_byte_offset: int | None = None


class SessionMeta(Shape):
    id: str = ""
    cli_version: str | None = None
    model_provider: str | None = None
    base_instructions: Instructions | None = None
    forked_from_id: str | None = None
    history_base: HistoryBase | None = None
    subagent_history_start_ordinal: int | None = None


class Line(Shape, tag_field="type", kw_only=True):
    timestamp: str = ""
    ordinal: int | None = None


class MetaLine(Line, tag="session_meta"):
    payload: SessionMeta


class ItemLine(Line, tag="response_item"):
    payload: Raw  # Older versions estimate an item from the length of this.
    metadata: ItemMetadata | None = None


class MailLine(ItemLine, tag="inter_agent_communication"):
    pass


class EventLine(Line, tag="event_msg"):
    payload: Event


class UsageLine(Line, tag="token_usage_record"):
    payload: UsageRecord


class SettingsLine(Line, tag="turn_context"):
    payload: TurnSettings


class CompactedLine(Line, tag="compacted"):
    payload: Compacted


KnownLine = MetaLine | ItemLine | MailLine | EventLine | UsageLine | SettingsLine | CompactedLine


class OtherLine(Shape):
    """A type that we pass over, or a line from before September 2025, which has no envelope."""

    type: str | None = None
    payload: Raw = ABSENT
    id: Any = None
    instructions: Raw = ABSENT
