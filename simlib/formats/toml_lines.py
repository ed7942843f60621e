"""The config.toml lines that give a scenario's settings."""

import json
from typing import Any

from simlib.formats.scenarios import settings_of
from simlib.model.scenario import Scenario

LIMIT_KEYS = (
    "model",
    "model_context_window",
    "model_auto_compact_token_limit",
    "model_auto_compact_token_limit_scope",
    "tool_output_token_limit",
)


def config_lines(scenario: Scenario, limits_only: bool = False) -> str:
    """To paste at the very top of config.toml: below a table, a key belongs to that table."""
    config = {"model": scenario.first_model} | settings_of(scenario).get("config", {})
    if limits_only:
        return "\n".join(assignments({k: v for k, v in config.items() if k in LIMIT_KEYS}, ""))
    features = config.get("features", {})
    if not scenario.config.features.budget.enabled:
        features.pop("token_budget", None)
    lines = assignments(config, "")
    if not scenario.provider.remote_compaction and "token_budget" not in features:
        lines.append("# The local route comes with a provider that cannot compact remotely.")
    return "\n".join(lines)


def assignments(table: dict[str, Any], prefix: str) -> list[str]:
    lines = []
    for key, value in table.items():
        if isinstance(value, dict):
            lines += assignments(value, f"{prefix}{key}.")
        else:
            lines.append(f"{prefix}{key} = {json.dumps(value, ensure_ascii=False)}")
    return lines
