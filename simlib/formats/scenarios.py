"""Scenarios: from a file, from Python, and back to JSON."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from simlib.formats.catalogs import bundled_models, bundled_prices
from simlib.formats.files import Pathish, read_json, shipped, whole_if_it_can
from simlib.formats.validation import nearest, refusal, unknown_key, validated
from simlib.model.catalog import UNKNOWN_MODEL, find_model
from simlib.model.collector import collector_paused
from simlib.model.config import Config, Features, TokenBudget
from simlib.model.fields import MAX_REQUESTS
from simlib.model.scenario import FORMAT_VERSION, Scenario
from simlib.model.steps import Step

MAX_TOOL_CALLS = 5 * MAX_REQUESTS
MISSPELT = 0.87  # How like one of our keys an unknown config key must be to count as a slip.


@collector_paused()
def load(path: Pathish) -> Scenario:
    """Read a scenario file. Bad input raises `InputError`, with the place and the cause."""
    return parse(read_json(path), str(path))


def scenario(data: Mapping[str, Any] | None = None, /, **keys: Any) -> Scenario:
    """Build a scenario in Python, from the keys of the file format.

    >>> scenario(steps=[{"user": 2000, "responses": [{"tools": [40000], "repeat": 30}]}])
    <Scenario: 1 steps on gpt-6.3-astra>
    """
    return parse(plain({**(data or {}), **keys}), "")


def example(name: str) -> Scenario:
    """A scenario that ships with simlib: an example, or any of the recordings."""
    data = shipped("data")
    paths = {path.parent.name: path for path in data.glob("recordings/*/scenario.json")}
    paths |= {path.stem: path for path in data.glob("examples/*.json")}
    if name not in paths:
        guess = nearest(name, paths, 0)
        raise refusal("", "", f"no example is called `{name}`; did you mean `{guess}`?")
    return load(paths[name])


def plain(value: Any) -> Any:
    """Records, numpy numbers and enumerations as the plain data that a file would hold."""
    try:
        data = msgspec.to_builtins(value, enc_hook=lambda number: number.tolist())
        return json.loads(json.dumps(data), parse_float=whole_if_it_can)
    except (AttributeError, TypeError) as error:
        raise refusal(
            "", "", f"a scenario holds only numbers, text, lists and dicts ({error})"
        ) from None


def parse(data: Any, source: str) -> Scenario:
    if isinstance(data, dict):
        check_version(data.get("version", FORMAT_VERSION), source)
        if isinstance(data.get("config"), dict):
            data = data | {"config": modelled_keys(data["config"], source)}
        if data.get("models") in ([], ()):
            raise refusal(source, "models", "expected at least one model")
    parsed = validated(data, Scenario, source)
    check_length(parsed.steps, source)
    check_texts(parsed, source)
    models = parsed.models or bundled_models().models
    resolved = replace(parsed, models=models, prices=bundled_prices().prices | parsed.prices)
    check_models(resolved, source)
    return resolved


def check_version(version: object, source: str) -> None:
    if isinstance(version, int) and version != FORMAT_VERSION:
        cause = f"this simlib reads version {FORMAT_VERSION} of the format, not {version}"
        raise refusal(source, "version", cause)


def modelled_keys(config: dict[str, Any], source: str | None) -> dict[str, Any]:
    """A config has many other keys. Given a `source`, one that looks like a slip is refused."""
    config = known_keys(config, Config.__struct_fields__, source, "config")
    if isinstance(features := config.get("features"), dict):
        features = known_keys(features, Features.__struct_fields__, source, "config.features")
        if isinstance(budget := features.get("token_budget"), dict):
            place = "config.features.token_budget"
            features["token_budget"] = known_keys(
                budget, TokenBudget.__struct_fields__, source, place
            )
        if isinstance(background := features.get("async_compaction"), dict):
            features["async_compaction"] = background.get("enabled", False)
        config["features"] = features
    return config


def known_keys(
    table: dict[str, Any], keys: tuple[str, ...], source: str | None, place: str
) -> dict[str, Any]:
    for key in table:
        if source is not None and key not in keys and nearest(str(key), keys, MISSPELT):
            raise refusal(source, place, unknown_key(key, keys))
    return {key: value for key, value in table.items() if key in keys}


def check_length(steps: tuple[Step, ...], source: str) -> None:
    requests = calls = 0
    for index, step in enumerate(steps):
        requests += max(1, sum(response.repeat for response in step.responses))
        calls += sum(response.repeat * len(response.tools) for response in step.responses)
        if requests > MAX_REQUESTS:
            raise refusal(source, f"steps[{index}]", f"more than {MAX_REQUESTS:,} requests in all")
        if calls > MAX_TOOL_CALLS:
            raise refusal(source, f"steps[{index}]", f"more than {MAX_TOOL_CALLS:,} calls in all")


def check_texts(parsed: Scenario, source: str) -> None:
    try:
        msgspec.json.encode(parsed)
    except UnicodeError:
        raise refusal(source, "", "a text holds half of a surrogate pair") from None


def check_models(resolved: Scenario, source: str) -> None:
    """Codex accepts any name, but one that the scenario's own catalog lacks is surely a slip."""
    if resolved.models == bundled_models().models:
        return
    for name in resolved.model_names:
        if find_model(resolved.models, name) is UNKNOWN_MODEL:
            steps = (f"steps[{i}]" for i, step in enumerate(resolved.steps) if step.model == name)
            place = "config" if name == resolved.config.model else next(steps)
            guess = nearest(name, [entry.slug for entry in resolved.models], 0)
            cause = f"`{name}` is not in `models`; did you mean `{guess}`?"
            raise refusal(source, f"{place}.model", cause)


def settings_of(resolved: Scenario) -> dict[str, Any]:
    """All but the steps, as a file would hold it: without defaults, bundled models or prices."""
    bundled = bundled_prices().prices
    own = replace(
        resolved,
        models=() if resolved.models == bundled_models().models else resolved.models,
        prices={name: p for name, p in resolved.prices.items() if bundled.get(name) != p},
        steps=(),
    )
    return {"version": FORMAT_VERSION, **differences(own, Scenario(steps=()))}


def differences(record: msgspec.Struct, blank: msgspec.Struct) -> dict[str, Any]:
    """msgspec omits a default only if it is the very same object; this omits an equal one too."""
    data = {}
    for key, value in msgspec.structs.asdict(record).items():
        if value != (usual := getattr(blank, key)):
            nested = isinstance(usual, msgspec.Struct)
            data[key] = (
                differences(value, usual)
                if nested
                else msgspec.json.decode(msgspec.json.encode(value))
            )
    return data


def dumps(resolved: Scenario) -> str:
    """JSON that `load` and `simlib run` take, with a line for each step."""

    def compact(value: Any) -> str:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

    head = "".join(f' "{key}": {compact(value)},\n' for key, value in settings_of(resolved).items())
    steps = ",\n".join(f"  {compact(step)}" for step in resolved.steps)
    return f'{{\n{head} "steps": [\n{steps}\n ]\n}}\n'
