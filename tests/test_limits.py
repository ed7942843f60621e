"""`simlib limits`, on configs as people write them."""

import json

import pytest

import simlib
from simlib.analysis.geometry import geometry

LIMIT = "model_auto_compact_token_limit"
CUSTOM = 'model_provider = "p"\n[model_providers.p]\n'


@pytest.fixture
def limits(command, tmp_path):
    def run(text, *words):
        (tmp_path / "config.toml").write_bytes(text.encode())
        status, out, error = command(
            "limits", "--json", "--config", tmp_path / "config.toml", *words
        )
        return json.loads(out) if status == 0 else error

    return run


def noted(report):
    return [note["key"] for note in report["notes"] if note["key"]]


def remarks(report):
    return " ".join(note["text"] for note in report["notes"])


@pytest.mark.parametrize(
    ("text", "window", "limit", "route", "keys"),
    [
        ("", 272_000, 244_800, "remote", []),
        (f"{LIMIT} = 244_801", 272_000, 244_800, "remote", [LIMIT]),
        (f"{LIMIT} = 244_800", 272_000, 244_800, "remote", []),
        (f"{LIMIT} = -1", 272_000, 0, "remote", []),
        (f'{LIMIT} = 300000\n{LIMIT}_scope = "body_after_prefix"', 272_000, 300_000, "remote", []),
        ("model_context_window = 1000000", 872_000, 784_800, "remote", ["model_context_window"]),
        ('model = "x/gpt-6.2-sol-preview"', 500_000, 450_000, "remote", []),
        ('model_provider = "ollama"\ncompact_prompt = "x"', 272_000, 244_800, "local", []),
        ('compact_prompt = "x"', 272_000, 244_800, "remote", ["compact_prompt"]),
        (CUSTOM + 'name = "Azure"', 272_000, 244_800, "remote", []),
        (CUSTOM + 'name = "openai"', 272_000, 244_800, "local", []),
        (CUSTOM + 'capabilities.remote_compaction = "v2"', 272_000, 244_800, "remote", []),
        ("features.token_budget = true", 272_000, 244_800, "token_budget", []),
        (f"[tui]\n{LIMIT} = 9", 272_000, 244_800, "remote", [f"tui.{LIMIT}"]),
        ("model_contex_window = 9", 272_000, 244_800, "remote", ["model_contex_window"]),
        ("[compaction]\noff = true", 272_000, 244_800, "remote", ["compaction"]),
        (f"[profiles.a]\n{LIMIT} = 9", 272_000, 244_800, "remote", ["profiles.a"]),
    ],
)
def test_limits_and_notes(limits, text, window, limit, route, keys):
    report = limits(text)
    assert (report["window"], report["auto_compact_limit"], report["route"]) == (
        window,
        limit,
        route,
    )
    assert noted(report) == keys


def test_valid_keys_draw_no_note_and_secrets_are_never_printed(limits):
    text = """model_reasoning_effort = "high"
[projects."/src/compact-disc"]
trust_level = "trusted"
[mcp_servers.compactor]
env = { MAX_CONTEXT_TOKENS = "sk-secret" }
[[hooks.PreCompact]]
matcher = "auto"
[features]
code_mode_host_output_truncation = true
"""
    assert limits(text)["notes"] == []
    for broken in (
        'model_context_window = "sk-secret"',
        f'{LIMIT}_scope = "sk-secret"',
        "a = sk-secret",
    ):
        assert "config.toml" in limits(broken) and "sk-secret" not in limits(broken)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('profile = "a"', "profile"),
        (f"[features]\n{LIMIT} = 9", "features"),
        (f"[mcp_servers.a.env]\n{LIMIT} = 9", "mcp_servers.a.env"),
        ("[features.auto_compact]\nenabled = false", "features.auto_compact"),
        (f"[features.async_compaction]\n{LIMIT} = 9", "features.async_compaction"),
        ('[features.token_budget]\nenabled = true\nauto_compact_fallback_prompt = "x"', "buffer"),
        ('model_provider = "nobody"', "model_provider"),
        ('model_catalog_json = "absent.json"', "absent.json"),
        ("model_post_turn_compact_threshold_percent = 101", "percent"),
        ("model = ", "line 1"),
    ],
)
def test_what_codex_refuses_is_refused_by_name(limits, text, name):
    error = limits(text + "\n")
    assert name in error and error.count("\n") == 1


def test_a_config_as_windows_saves_it_reads_the_same(limits):
    assert limits(f"\ufeff\r\n{LIMIT} = 99_000\r\n\r\n") == limits(f"{LIMIT} = 99000")


def test_a_profile_is_layered_over_the_config(limits, tmp_path):
    (tmp_path / "big.config.toml").write_text("model_context_window = 400000")
    assert limits(f"{LIMIT} = 300000", "--profile", "big")["auto_compact_limit"] == 300_000
    assert "no small.config.toml" in remarks(limits("", "--profile", "small"))


def test_a_catalog_beats_the_cache_which_beats_the_bundled_models(limits, tmp_path):
    for name, window in (("models_cache.json", 100_000), ("own.json", 200_000)):
        entry = {"slug": "gpt-5.5", "context_window": window, "base_instructions": "Hello"}
        (tmp_path / name).write_text(json.dumps({"etag": "x", "models": [entry]}))
    assert limits('model = "gpt-5.5"')["window"] == 100_000
    assert limits('model = "gpt-5.5"\nmodel_catalog_json = "own.json"')["window"] == 200_000
    (tmp_path / "models_cache.json").write_text("{")
    assert limits('model = "gpt-5.5"')["window"] == 272_000


def test_remarks_on_small_windows_the_surcharge_and_async(limits):
    assert "No limit can work" in remarks(
        limits("", "--model", "local", "--window", "32768", "--route", "local")
    )
    assert "surcharge" in remarks(limits('model = "gpt-6.2-sol"'))
    assert "surcharge" not in remarks(limits(f'model = "gpt-6.2-sol"\n{LIMIT} = 200000'))
    assert "not modelled" in remarks(limits("features.async_compaction = true"))


@pytest.mark.parametrize("route", ["local", "remote"])
def test_the_safe_step_is_safe_and_a_little_more_is_not(route):
    def overflows(step):
        fill = {"usage": {"total_tokens": shape.fires_at - 1}}
        padding = 4 * (shape.fires_at - 1 - shape.prefix - 100)
        steps = [{"user": padding, "responses": [fill]}, {"user": 4 * step}]
        return simlib.simulate(
            simlib.change(simlib.scenario(steps=steps), route=route)
        ).totals.overflows

    shape = geometry(simlib.change(simlib.scenario(steps=[]), route=route))
    assert (overflows(shape.safe_step), overflows(shape.safe_step + 200)) == (0, 1)
