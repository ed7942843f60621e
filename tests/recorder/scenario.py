"""A scenario dict with its defaults filled in.

The recorder is the simulator's judge, so it shares no code with it, not even these defaults.
"""

import functools
import json
from pathlib import Path

from .errors import Unrecordable

ROOT = Path(__file__).resolve().parents[2]
MODELS_FILE = ROOT / "data" / "models.json"

SERVER_DEFAULTS = {
    "bytes_per_token": 4,
    "call_id_bytes": 29,
    "compactions": [],
    "image_tokens": 1844,
    "overhead_tokens": 0,
    "reasoning_included": True,
    "summary_bytes": 4000,
    "windows": {},
}
SETTINGS = {
    "compact_prompt",
    "model",
    "model_auto_compact_token_limit",
    "model_auto_compact_token_limit_scope",
    "model_context_window",
    "model_post_turn_compact_threshold_percent",
    "tool_output_token_limit",
}
FEATURES = {
    "compaction_image_budget",
    "instant_interrupt",
    "retain_client_developer_messages",
    "token_budget",
}


@functools.cache
def bundled_models():
    return json.loads(MODELS_FILE.read_text())["models"]


def only(keys, table):
    return {key: value for key, value in table.items() if key in keys}


def refuse_simulator_only_keys(value):
    match value:
        case {"bytes": _} | {"extra_tokens": _}:
            raise Unrecordable(f"sizes must be plain bytes, without extra_tokens: {value!r:.80}")
        case dict():
            refuse_simulator_only_keys(list(value.values()))
        case list():
            for each in value:
                refuse_simulator_only_keys(each)


class Scenario:
    def __init__(self, source):
        self.steps = source["steps"]
        refuse_simulator_only_keys(self.steps)
        self.hooks = source.get("hooks", {})
        self.server = SERVER_DEFAULTS | source.get("server", {})
        self.context = {"bytes": 4000, "tool_bytes": 18000} | source.get("context", {})
        self.provider = {"remote_compaction": True, "stream_max_retries": 5}
        self.provider |= source.get("provider", {})

        self.is_bundled = "models" not in source
        catalog = {model["slug"]: model for model in source.get("models") or bundled_models()}
        config = source.get("config", {})
        self.settings = {"model": next(iter(catalog))} | only(SETTINGS, config)
        self.features = only(FEATURES, config.get("features", {}))

        slugs = [self.settings["model"]] + [step["model"] for step in self.steps if "model" in step]
        if unknown := set(slugs) - set(catalog):
            raise Unrecordable(f"not in the catalog: {', '.join(sorted(unknown))}")
        self.models = {slug: catalog[slug] for slug in slugs}  # Those in use, by first use.

    @property
    def lite_slugs(self):
        """The models in use that keep their tool schemas inside history."""
        return [slug for slug, model in self.models.items() if model.get("use_responses_lite")]

    @property
    def has_hook_prompts(self):
        return any("hook_prompt" in reply for s in self.steps for reply in s.get("responses", []))

    def real_window(self, slug):
        """The most tokens that the server accepts for a model."""
        if slug in self.server["windows"]:
            return self.server["windows"][slug]
        model, configured = self.models[slug], self.settings.get("model_context_window")
        if configured is None:
            return model["context_window"]
        return min(configured, model.get("max_context_window") or configured)
