"""The keys of Codex's config.toml that bear on compaction."""

from typing import Literal

from simlib.model.fields import Limit, Name, Percent, Record, Window


class TokenBudget(Record, frozen=True):
    """`[features.token_budget]`. Setting any key but `enabled` discards the model's own notices."""

    enabled: bool = False
    reminder_threshold_tokens: Window | None = None
    reminder_message_template: str | None = None
    guidance_message: str | None = None
    auto_compact_fallback_prompt: str | None = None
    auto_compact_fallback_buffer_tokens: Window | None = None

    def __post_init__(self) -> None:
        template, buffer = self.reminder_message_template, self.auto_compact_fallback_buffer_tokens
        if self.enabled and template is not None and not template.strip():
            raise ValueError("reminder_message_template must not be empty")
        if self.enabled and (self.auto_compact_fallback_prompt or "").strip() and buffer is None:
            raise ValueError("a fallback prompt needs auto_compact_fallback_buffer_tokens")


class Features(Record, frozen=True):
    token_budget: bool | TokenBudget = False
    retain_client_developer_messages: bool = False
    compaction_image_budget: bool = True
    instant_interrupt: bool = True
    async_compaction: bool = False  # Not modelled; it only earns a note.

    @property
    def budget(self) -> TokenBudget:
        """`token_budget` as a table, whichever way it was written."""
        given = self.token_budget
        return TokenBudget(enabled=given) if isinstance(given, bool) else given


class Config(Record, frozen=True):
    model: Name | None = None
    model_context_window: Limit | None = None
    model_auto_compact_token_limit: Limit | None = None
    model_auto_compact_token_limit_scope: Literal["total", "body_after_prefix"] = "total"
    model_post_turn_compact_threshold_percent: Percent = 0
    tool_output_token_limit: Limit | None = None
    compact_prompt: str | None = None
    features: Features = Features()
