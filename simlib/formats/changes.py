"""A scenario with other settings. Sweeps, sliders and `--vary` all name settings this way."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import replace

from simlib.formats.scenarios import check_models, parse, plain, settings_of
from simlib.formats.validation import nearest, refusal
from simlib.model.config import TokenBudget
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Route, Word

SHORT_NAMES = {
    "limit": "config.model_auto_compact_token_limit",
    "window": "config.model_context_window",
    "scope": "config.model_auto_compact_token_limit_scope",
    "route": "route",
}
BUDGET = "config.features.token_budget"


@cache
def setting_paths() -> dict[str, str]:
    """Every name of every setting: its dotted path, any ending of that, or a short name."""
    paths = [*paths_in(Scenario(steps=()), ""), *paths_in(TokenBudget(), f"{BUDGET}.")]
    endings = {path.split(".", dots)[-1]: path for path in paths for dots in range(4)}
    for vague in ("version", "workload", "steps", "bytes", "enabled"):
        del endings[vague]
    return endings | SHORT_NAMES


def paths_in(record: msgspec.Struct, prefix: str) -> list[str]:
    paths = []
    for key, value in msgspec.structs.asdict(record).items():
        nested = isinstance(value, msgspec.Struct)
        paths += paths_in(value, f"{prefix}{key}.") if nested else [prefix + key]
    return paths


def setting_path(name: str, other_names: tuple[str, ...] = ()) -> str:
    if name not in setting_paths():
        guess = nearest(name, (*setting_paths(), *other_names), 0)
        raise refusal("", "", f"no setting is called `{name}`; did you mean `{guess}`?")
    return setting_paths()[name]


def change(
    scenario: Scenario, settings: Mapping[str, Any] | None = None, /, **named: Any
) -> Scenario:
    """The same script under other settings. `None` unsets a config key.

    change(scenario, limit=150_000, route="local")
    change(scenario, {"server.summary_bytes": 8_000, "model": "gpt-5.5"})
    """
    data: dict[str, Any] = settings_of(scenario) | {"steps": []}
    for name, value in {**(settings or {}), **named}.items():
        given = str(value) if isinstance(value, Word) else plain(value)
        if (path := setting_path(name)) == "route":
            put_route(data, given)
        else:
            put(data, path, given)
    changed = replace(parse(data, ""), steps=scenario.steps)
    check_models(changed, "")
    return changed


def put(data: dict[str, Any], path: str, value: Any) -> None:
    *tables, key = path.split(".")
    for table in tables:
        inner = data.get(table, {})
        data[table] = {"enabled": inner} if isinstance(inner, bool) else inner
        data = data[table]
    data[key] = value


def put_route(data: dict[str, Any], route: object) -> None:
    if route not in list(Route):
        raise refusal("", "route", f"expected one of {', '.join(map(str, Route))}")
    put(data, f"{BUDGET}.enabled", route == Route.TOKEN_BUDGET)
    if route != Route.TOKEN_BUDGET:
        put(data, "provider.remote_compaction", route == Route.REMOTE)
