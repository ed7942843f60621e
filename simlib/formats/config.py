"""A user's config.toml, with its profile file and its catalog. Values are never echoed."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from simlib.formats.catalogs import Catalog, bundled_models, bundled_prices, read_catalog
from simlib.formats.config_keys import Note, stray_keys
from simlib.formats.files import Pathish, codex_home, read_text
from simlib.formats.scenarios import modelled_keys
from simlib.formats.validation import refusal, validated
from simlib.model.config import Config
from simlib.model.errors import InputError
from simlib.model.fields import Tokens
from simlib.model.scenario import Provider, Scenario

BUILT_IN_PROVIDERS = {
    "openai": True,
    "amazon-bedrock": True,
    "amazon-bedrock-runtime": True,
    "ollama": False,
    "lmstudio": False,
}
"""Whether each compacts remotely."""
AZURE_HOST = r"(openai|cognitiveservices|aoai)\.azure\.|azure-api\.|azurefd\.|windows\.net/openai"
PROMPT_FILE = "experimental_compact_prompt_file"


class Setup(NamedTuple):
    """A user's Codex, as far as compaction goes."""

    scenario: Scenario  # With no steps.
    notes: tuple[Note, ...]
    keys: frozenset[str]  # The dotted path of every key that the files set.
    path: Path | None  # None when there is no config file.


class Capabilities(msgspec.Struct, frozen=True):
    remote_compaction: Literal["unsupported", "v2"] | None = None


class ProviderTable(msgspec.Struct):
    name: str = ""
    base_url: str = ""
    stream_max_retries: Tokens = Provider().stream_max_retries
    capabilities: Capabilities = Capabilities()


class Wiring(msgspec.Struct):
    """The keys that lead to a provider or to another file."""

    model_provider: str = "openai"
    model_providers: dict[str, dict[str, Any]] = {}
    model_catalog_json: str | None = None
    experimental_compact_prompt_file: str | None = None
    features: dict[str, bool | dict[str, Any]] = {}
    profiles: dict[str, dict[str, Any]] = {}


def read_config(path: Pathish | None = None, profile: str | None = None) -> Setup:
    """Read a config.toml; by default the user's own, or Codex's defaults if there is none."""
    file = codex_home() / "config.toml" if path is None else Path(path).expanduser()
    found = path is not None or file.exists()
    table = read_layer(file) if found else {}
    notes: list[Note] = []
    if profile is not None:
        table = with_profile(table, file, profile, notes)
    wiring = validated(table, Wiring, str(file))
    notes += stray_keys(table, str(file))
    scenario = Scenario(
        config=with_prompt_file(config_in(table, file), wiring, file),
        provider=provider_in(wiring, file),
        models=catalog_for(wiring, file, notes),
        prices=bundled_prices().prices,
        steps=(),
    )
    return Setup(scenario, tuple(notes), frozenset(key_paths(table)), file if found else None)


def config_of(home: Pathish | None, config: Pathish | None) -> Pathish | None:
    """The config that was named; else that of the home that was named, if it has one."""
    if config is None and home is not None:
        own = Path(home).expanduser() / "config.toml"
        return own if own.exists() else None
    return config


def read_layer(file: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(file))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None
    if "profile" in table:
        cause = (
            "Codex refuses this key; put the settings in NAME.config.toml and use --profile NAME"
        )
        raise refusal(str(file), "profile", cause)
    validated(table, Wiring, str(file))  # Checked layer by layer, so that a mistake names its file.
    config_in(table, file)
    return table


def with_profile(
    table: dict[str, Any], file: Path, profile: str, notes: list[Note]
) -> dict[str, Any]:
    if profile in table.get("profiles", {}):
        cause = f"Codex refuses --profile beside this table; move it to {profile}.config.toml"
        raise refusal(str(file), f"profiles.{profile}", cause)
    layer = file.parent / f"{profile}.config.toml"
    if not layer.exists():
        notes.append(Note(None, f"There is no {layer.name}, so Codex passes over --profile."))
        return table
    return merged(table, read_layer(layer))


def merged(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    both = {
        key for key in upper if isinstance(upper[key], dict) and isinstance(lower.get(key), dict)
    }
    return lower | upper | {key: merged(lower[key], upper[key]) for key in both}


def config_in(table: dict[str, Any], file: Path) -> Config:
    keys = modelled_keys(table, None)
    for key in ("model_auto_compact_token_limit", "model_context_window"):
        if isinstance(keys.get(key), int) and keys[key] < 0:
            keys[key] = 0  # Codex takes it, and compacts just as it does at 0.
    return validated(keys, Config, str(file))


def with_prompt_file(config: Config, wiring: Wiring, file: Path) -> Config:
    if wiring.experimental_compact_prompt_file is None:
        return config
    try:
        prompt = read_text(beside(file, wiring.experimental_compact_prompt_file))
    except InputError as error:
        raise refusal(str(file), PROMPT_FILE, str(error)) from None
    inline = (config.compact_prompt or "").strip()
    return msgspec.structs.replace(config, compact_prompt=inline or prompt)


def beside(file: Path, path: str) -> Path:
    return file.parent / os.path.expanduser(path)


def provider_in(wiring: Wiring, file: Path) -> Provider:
    name = wiring.model_provider
    if "openai" in wiring.model_providers:
        raise refusal(str(file), "model_providers.openai", "Codex reserves this name")
    if name in BUILT_IN_PROVIDERS:
        return Provider(remote_compaction=BUILT_IN_PROVIDERS[name])
    if name not in wiring.model_providers:
        raise refusal(str(file), "model_provider", "no table under [model_providers] has this name")
    table = validated(
        wiring.model_providers[name], ProviderTable, str(file), f"model_providers.{name}"
    )
    remote = (
        table.name in ("OpenAI", "Amazon Bedrock")
        or table.name.lower() == "azure"
        or re.search(AZURE_HOST, table.base_url.lower()) is not None
    )
    declared = table.capabilities.remote_compaction
    return Provider(remote if declared is None else declared == "v2", table.stream_max_retries)


def catalog_for(wiring: Wiring, file: Path, notes: list[Note]) -> Catalog:
    if wiring.model_catalog_json is not None:
        try:
            return read_catalog(beside(file, wiring.model_catalog_json))
        except InputError as error:
            raise refusal(str(file), "model_catalog_json", str(error)) from None
    bundled, cache = bundled_models().models, file.parent / "models_cache.json"
    if not cache.exists():
        return bundled
    try:
        served = read_catalog(cache)
    except InputError as error:
        notes.append(Note(None, f"Like Codex, this passes over a damaged cache ({error})."))
        return bundled
    notes.append(Note(None, "Models are as the server last listed them, in models_cache.json."))
    slugs = {entry.slug for entry in served}
    return (*served, *(entry for entry in bundled if entry.slug not in slugs))


def key_paths(table: dict[str, Any], prefix: str = "") -> list[str]:
    paths = [prefix + key for key in table]
    for key, value in table.items():
        if isinstance(value, dict):
            paths += key_paths(value, f"{prefix}{key}.")
    return paths
