"""Model catalogs and price tables: the bundled ones, and the user's."""

from functools import cache
from typing import Any

import msgspec

from simlib.formats.files import Pathish, read_json, shipped
from simlib.formats.validation import refusal, validated
from simlib.model.catalog import CatalogEntry, Price

Catalog = tuple[CatalogEntry, ...]
BUDGET_TEXTS = ("reminder_message_template", "guidance_message", "auto_compact_fallback_prompt")
BUDGET_NUMBERS = ("enabled", "reminder_threshold_tokens", "auto_compact_fallback_buffer_tokens")


class BundledModels(msgspec.Struct):
    models: Catalog


class PriceTable(msgspec.Struct):
    prices: dict[str, Price]
    date: str = ""


class Messages(msgspec.Struct):
    instructions_template: str | None = None
    token_budget: dict[str, Any] | None = None


class CodexModel(msgspec.Struct):
    """The parts of an entry in Codex's own format that hold text, or rank it."""

    base_instructions: str | None = None
    model_messages: Messages | None = None
    priority: int = 0
    visibility: str = "list"


class CodexCatalog(msgspec.Struct):
    models: list[dict[str, Any]]


@cache
def bundled_models() -> BundledModels:
    return msgspec.json.decode((shipped("data") / "models.json").read_bytes(), type=BundledModels)


@cache
def bundled_prices() -> PriceTable:
    return msgspec.json.decode((shipped("data") / "prices.json").read_bytes(), type=PriceTable)


def read_prices(path: Pathish) -> dict[str, Price]:
    """A table shaped like data/prices.json."""
    return validated(read_json(path), PriceTable, str(path)).prices


def read_catalog(path: Pathish) -> Catalog:
    """A `model_catalog_json` file or a models_cache.json, with Codex's default model first."""
    models = validated(read_json(path), CodexCatalog, str(path)).models
    if not models:
        raise refusal(str(path), "models", "expected at least one model")
    ranked = []
    for index, raw in enumerate(models):
        place = (str(path), f"models[{index}]")
        model = validated(raw, CodexModel, *place)
        entry = validated(sizes_only(raw, model), CatalogEntry, *place)
        ranked.append((model.visibility != "list", model.priority, index, entry))
    return tuple(entry for *_, entry in sorted(ranked))


def sizes_only(raw: dict[str, Any], model: CodexModel) -> dict[str, Any]:
    facts = {key: raw[key] for key in CatalogEntry.__struct_fields__ if raw.get(key) is not None}
    facts.setdefault("context_window", None)
    messages = model.model_messages or Messages()
    if instructions := messages.instructions_template or model.base_instructions:
        facts["instructions_bytes"] = len(instructions.encode(errors="replace"))
    if budget := {key: value for key, value in (messages.token_budget or {}).items() if value}:
        facts["token_budget"] = {key: budget[key] for key in BUDGET_NUMBERS if key in budget} | {
            f"{key}_bytes": len(str(budget[key]).encode(errors="replace"))
            for key in BUDGET_TEXTS
            if key in budget
        }
    return facts
