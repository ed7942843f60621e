"""The config.toml and the model catalog that make Codex play a scenario."""

import json

from .items import filler
from .scenario import only

PORT = 18080  # Each worker has a network to itself, so this is always free.
BASE_URL = f"http://127.0.0.1:{PORT}/v1"
STOP_VERDICT = "stop.json"
HOOK_EVENTS = {"pre_compact": "PreCompact", "post_compact": "PostCompact"}

NETWORK_FEATURES = (
    "api_key_model_discovery", "apps", "daemon_auto_start", "daemon_updates",
    "enable_request_compression", "in_app_updates", "plugin_sharing", "plugins", "remote_plugin",
    "skill_mcp_dependency_install", "system_proxy_fallback", "unbounded_connection_retries",
)  # fmt: skip
# These add tools or text whose size depends on the machine, the path or the date.
WORDY_FEATURES = (
    "browser_use", "computer_use", "deferred_tool_world_state", "goals", "image_generation",
    "memories", "shell_snapshot", "shell_tool", "sleep_tool", "tool_suggest", "view_image",
    "workspace_dependencies",
)  # fmt: skip
BARE_CODEX = {
    "agents": {"enabled": False},
    "analytics": {"enabled": False},
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "feedback": {"enabled": False},
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "otel": dict.fromkeys(["exporter", "metrics_exporter", "trace_exporter"], "none"),
    "project_doc_max_bytes": 0,
    "sandbox_mode": "read-only",
    "skills": {"bundled": {"enabled": False}, "include_instructions": False},
    "suppress_unstable_features_warning": True,
    "web_search": "disabled",
}
# The keys that mean the same in data/models.json and in Codex's catalog.
MODEL_FACTS = (
    "slug",
    "context_window",
    "max_context_window",
    "effective_context_window_percent",
    "auto_compact_token_limit",
    "comp_hash",
    "truncation_policy",
    "use_responses_lite",
    "supports_image_detail_original",
)


def toml_value(value):
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {toml_value(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def toml(config):
    """A line for each key, with tables inline."""
    return "".join(f"{key} = {toml_value(value)}\n" for key, value in config.items() if value != {})


def budget_texts(sizes):
    texts = {"enabled": False, "use_history_notes_extension": False}
    for key, value in sizes.items():
        if key.endswith("_bytes"):
            value = filler(value, "{n_remaining}" if "template" in key else "")
        texts[key.removesuffix("_bytes")] = value
    return texts


def catalog_entry(model):
    entry = {
        "base_instructions": filler(model.get("instructions_bytes", 18000)),
        "description": "",
        "display_name": model["slug"],
        "experimental_supported_tools": [],
        "input_modalities": ["text", "image"],
        "priority": 1,
        "shell_type": "unified_exec",
        "support_verbosity": False,
        "supported_in_api": True,
        "supported_reasoning_levels": [],
        "truncation_policy": {"mode": "tokens", "limit": 10000},
        "visibility": "list",
    }
    if model.get("token_budget"):
        entry["model_messages"] = {"token_budget": budget_texts(model["token_budget"])}
    return entry | only(MODEL_FACTS, model)


def filler_catalog(scenario):
    return {"models": [catalog_entry(model) for model in scenario.models.values()]}


def compaction_config(scenario):
    """The settings that bear on compaction; they are kept beside a log."""
    provider = {
        "name": "mock",
        "base_url": BASE_URL,
        "env_key": "MOCK_KEY",
        "wire_api": "responses",
        "supports_websockets": False,
        "request_max_retries": 0,
        "stream_max_retries": scenario.provider["stream_max_retries"],
    }
    if scenario.provider["remote_compaction"]:
        provider["capabilities"] = {"remote_compaction": "v2"}
    return scenario.settings | {
        "features": scenario.features,
        "model_catalog_json": "catalog.json",
        "model_provider": "mock",
        "model_providers": {"mock": provider},
    }


def hook_table(scenario, home):
    replies = {
        HOOK_EVENTS[name]: f"echo '{json.dumps({'continue': verdict != 'stop'})}'"
        for name, verdict in scenario.hooks.items()
        if verdict
    }
    if scenario.has_hook_prompts:
        replies["Stop"] = f"cat '{home / STOP_VERDICT}'"
    # A hook that exits before reading its input counts as failed.
    return {
        event: [{"hooks": [{"type": "command", "command": f"cat >/dev/null; {reply}"}]}]
        for event, reply in replies.items()
    }


def full_config(scenario, home):
    features = dict.fromkeys(NETWORK_FEATURES + WORDY_FEATURES, False) | scenario.features
    return (
        compaction_config(scenario)
        | BARE_CODEX
        | {
            "developer_instructions": filler(scenario.context["bytes"], "context:"),
            "features": features,
            "hooks": hook_table(scenario, home),
        }
    )


def furnish(home, config, catalog):
    """Write Codex's files. Without a catalog it uses the one in its binary."""
    if catalog is None:
        config = only(config.keys() - {"model_catalog_json"}, config)
    else:
        (home / "catalog.json").write_text(json.dumps(catalog))
    (home / "config.toml").write_text(toml(config))
