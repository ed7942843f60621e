"""Finds keys in a config.toml that look like compaction settings but that Codex does not read."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from simlib.formats.validation import nearest, refusal, unknown_key
from simlib.model.config import Config, Features, TokenBudget

TOP_LEVEL = (
    *(key for key in Config.__struct_fields__ if key not in ("model", "features")),
    "experimental_compact_prompt_file",
    "model_catalog_json",
)
FEATURES = (*Features.__struct_fields__, "async_compaction_root_only", "context_management")
FEATURE_TABLES = {
    "async_compaction": ("enabled", "model_async_compact_threshold_percent"),
    "token_budget": (
        *TokenBudget.__struct_fields__,
        "use_history_notes_extension",
        "context_window_as_tool_output",
    ),
}
"""Codex refuses any other key in these."""
LOOKS_RELEVANT = re.compile(
    r"compact|context.?(window|length|limit|size)|max.?context|token.?(limit|budget)|num.?ctx|truncat",
    re.IGNORECASE,
)

# Patterns of paths, joined by tabs because a key may itself hold a dot.
READ_ELSEWHERE = (
    "features\tcode_mode_*",
    "features\tcompact_filesystem_context",
    "features\tguardian*",
    "features\tsubagent_default_context_limits",
    "hooks\tP*Compact",
    "hooks\tstate",
    "model_providers\t*\tcapabilities\tremote_compaction",
    "mcp_servers\t*\toutput_token_limit",
    "skills\tmax_context_tokens",
    "tui\tkeymap",
)
TABLES_OF_TABLES = ("agents", "apps", "marketplaces", "mcp_servers", "permissions", "plugins")
USER_NAMED = (*TABLES_OF_TABLES, "model_providers", "projects", "tools")
"""The keys of these tables are names that the user chose."""
TABLES_OF_TEXT = (
    "env",
    "env_http_headers",
    "http_headers",
    "model_migrations",
    "query_params",
    "set",
)


class Note(NamedTuple):
    key: str | None  # The dotted path of a key that is ignored or clamped; None for a remark.
    text: str


def stray_keys(table: dict[str, Any], source: str) -> list[Note]:
    notes: list[Note] = []
    for key, value in table.items():
        if key == "profiles":
            notes += legacy_profiles(value)
        elif key == "features":
            notes += stray_features(value, source)
        elif key not in TOP_LEVEL:
            notes += strays_under((key,), value, source)
    return notes


def legacy_profiles(profiles: dict[str, dict[str, Any]]) -> Iterator[Note]:
    for name, table in profiles.items():
        advice = f"Codex no longer reads this table. Move it to {name}.config.toml."
        if any(strays_under(("profiles", "_"), table, "")):
            yield Note(f"profiles.{name}", advice)
        elif "model" in table:
            yield Note(None, f"[profiles.{name}]: {advice}")


def stray_features(features: dict[str, Any], source: str) -> Iterator[Note]:
    for key, value in features.items():
        strays = [] if key in FEATURES else list(strays_under(("features", key), value, source))
        if isinstance(value, dict) and strays:
            raise refusal(source, f"features.{key}", "Codex refuses this table")
        yield from strays
        if isinstance(value, dict) and key in FEATURE_TABLES:
            for inner in sorted(value.keys() - FEATURE_TABLES[key]):
                raise refusal(source, f"features.{key}", unknown_key(inner, FEATURE_TABLES[key]))


def strays_under(path: tuple[str, ...], value: Any, source: str) -> Iterator[Note]:
    key, parent = path[-1], path[-2] if len(path) > 1 else ""
    if any(fnmatchcase("\t".join(path), pattern) for pattern in READ_ELSEWHERE):
        return
    needs_text = parent in TABLES_OF_TEXT and not isinstance(value, str)
    needs_table = len(path) == 2 and parent in (*TABLES_OF_TABLES, "projects")
    if key in TOP_LEVEL and (needs_text or needs_table):
        raise refusal(
            source, ".".join(path), "Codex refuses this key here; move it above every table"
        )
    chosen = parent in TABLES_OF_TEXT or (parent in USER_NAMED and isinstance(value, dict))
    if key in TOP_LEVEL or (not chosen and looks_relevant(key)):
        yield Note(".".join(path), advice_for(path))
    elif isinstance(value, dict):
        for inner, inner_value in value.items():
            yield from strays_under((*path, inner), inner_value, source)
    elif isinstance(value, list):
        for element in value:
            if isinstance(element, dict):
                yield from strays_under(path, element, source)


def looks_relevant(key: str) -> bool:
    if LOOKS_RELEVANT.search(key):
        return True
    return ("window" in key or "limit" in key) and nearest(key, TOP_LEVEL, 0.85) is not None


def advice_for(path: tuple[str, ...]) -> str:
    key = path[-1]
    if key in TOP_LEVEL:
        return f"Here it belongs to [{'.'.join(path[:-1])}]. Move it above every table."
    if key in FEATURES:
        return "It is ignored here. Move it under [features]."
    guess = nearest(key, (*TOP_LEVEL, *FEATURES), 0.7)
    return "Codex has no such setting." + (f" Did you mean {guess}?" if guess else "")
