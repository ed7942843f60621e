"""The door of the engine, for settings: names, texts and optional values become numbers."""

from math import nan

from simlib.model.catalog import CatalogBudget, CatalogEntry, Price, find_model, find_price
from simlib.model.config import TokenBudget
from simlib.model.fields import MAX_TOKENS
from simlib.model.scenario import Scenario
from simlib.model.settings import Budget, Model, Rates, Settings
from simlib.model.vocabulary import UNSET, Hook, Scope
from simlib.rules.notices import DEFAULT_REMINDER_BYTES, PLACEHOLDER
from simlib.rules.routes import COMPACT_PROMPT_BYTES, MAX_STREAM_RETRIES, choose_route


def or_unset(number: int | None) -> int:
    return UNSET if number is None else min(number, MAX_TOKENS)


def text_bytes(text: str | None) -> int:
    """A blank text counts as none."""
    return len(text.encode()) if text and text.strip() else 0


def lower_settings(scenario: Scenario) -> Settings:
    config, features, hooks = scenario.config, scenario.config.features, scenario.hooks
    own_budget = find_model(scenario.models, scenario.first_model).token_budget
    token_budget = features.budget.enabled or (own_budget is not None and own_budget.enabled)
    scope = Scope[config.model_auto_compact_token_limit_scope.upper()]
    prompt_bytes = text_bytes((config.compact_prompt or "").strip())
    return Settings(
        model_context_window=or_unset(config.model_context_window),
        model_auto_compact_token_limit=or_unset(config.model_auto_compact_token_limit),
        model_auto_compact_token_limit_scope=scope,
        model_post_turn_compact_threshold_percent=config.model_post_turn_compact_threshold_percent,
        tool_output_token_limit=or_unset(config.tool_output_token_limit),
        stream_max_retries=min(scenario.provider.stream_max_retries, MAX_STREAM_RETRIES),
        compact_prompt_bytes=prompt_bytes or COMPACT_PROMPT_BYTES,
        route=choose_route(token_budget, scenario.provider.remote_compaction),
        pre_compact=Hook[(hooks.pre_compact or "none").upper()],
        post_compact=Hook[(hooks.post_compact or "none").upper()],
        retain_client_developer_messages=features.retain_client_developer_messages,
        compaction_image_budget=features.compaction_image_budget,
        instant_interrupt=features.instant_interrupt,
    )


def lower_models(scenario: Scenario) -> list[Model]:
    """Every model that the session uses, in the order of `scenario.model_names`."""
    hashes: dict[str, int] = {}
    models = []
    for number, name in enumerate(scenario.model_names):
        entry = find_model(scenario.models, name)
        comp_hash = UNSET if entry.comp_hash is None else hashes.setdefault(entry.comp_hash, number)
        models.append(lower_model(scenario, entry, name, number, comp_hash))
    return models


def lower_model(
    scenario: Scenario, entry: CatalogEntry, name: str, number: int, comp_hash: int
) -> Model:
    return Model(
        number=number,
        slug_bytes=len(name.encode()),
        context_window=or_unset(entry.context_window),
        max_context_window=or_unset(entry.max_context_window),
        effective_context_window_percent=entry.effective_context_window_percent,
        auto_compact_token_limit=or_unset(entry.auto_compact_token_limit),
        comp_hash=comp_hash,
        truncation_limit=entry.truncation_policy.limit,
        instructions_bytes=entry.instructions_bytes,
        estimated_instructions_bytes=entry.estimated_instructions_bytes or entry.instructions_bytes,
        server_window=or_unset(scenario.server.windows.get(name)),
        truncates_by_bytes=entry.truncation_policy.mode == "bytes",
        use_responses_lite=entry.use_responses_lite,
        supports_image_detail_original=entry.supports_image_detail_original,
        budget=lower_budget(scenario.config.features.budget, entry.token_budget or CatalogBudget()),
        rates=lower_price(find_price(scenario.prices, name)),
    )


def lower_budget(given: TokenBudget, own: CatalogBudget) -> Budget:
    """The config's notices if it sets any at all, otherwise the model's own."""
    stock_reminder = DEFAULT_REMINDER_BYTES - len(PLACEHOLDER)
    if given == TokenBudget(enabled=given.enabled):
        own_reminder = own.reminder_message_template_bytes or DEFAULT_REMINDER_BYTES
        return Budget(
            reminder_threshold_tokens=or_unset(own.reminder_threshold_tokens),
            reminder_bytes=max(0, own_reminder - len(PLACEHOLDER)),
            reminder_placeholders=1,
            guidance_bytes=own.guidance_message_bytes,
            fallback_bytes=own.auto_compact_fallback_prompt_bytes,
            fallback_buffer_tokens=own.auto_compact_fallback_buffer_tokens,
        )
    template = given.reminder_message_template
    return Budget(
        reminder_threshold_tokens=or_unset(given.reminder_threshold_tokens),
        reminder_bytes=len(template.replace(PLACEHOLDER, "").encode())
        if template
        else stock_reminder,
        reminder_placeholders=template.count(PLACEHOLDER) if template else 1,
        guidance_bytes=text_bytes(given.guidance_message),
        fallback_bytes=text_bytes((given.auto_compact_fallback_prompt or "").strip()),
        fallback_buffer_tokens=given.auto_compact_fallback_buffer_tokens or 0,
    )


def lower_price(price: Price | None) -> Rates:
    if price is None:
        return Rates(nan, nan, nan, UNSET, nan, nan)
    return Rates(
        fresh_input=price.input if price.cache_write is None else price.cache_write,
        cached_input=price.cached_input,
        output=price.output,
        long_context_tokens=or_unset(price.long_context_tokens),
        long_input_factor=price.long_input_factor,
        long_output_factor=price.long_output_factor,
    )
