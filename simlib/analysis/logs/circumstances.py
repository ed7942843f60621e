"""The models, window and route that a session ran under: today's, except where the log differs."""

import re
from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Literal

from msgspec.structs import replace

from simlib.analysis.logs.beats import Exchange, LogTurn, Rewrite
from simlib.analysis.logs.ledger import output_limit_of
from simlib.engine.setup import lower_model, lower_settings
from simlib.formats.logs.items import WINDOW_IDS, LogItem, size
from simlib.formats.logs.schema import SessionMeta
from simlib.model.catalog import TruncationPolicy, find_model
from simlib.model.config import TokenBudget
from simlib.model.scenario import Scenario
from simlib.model.settings import Limits, Model
from simlib.model.vocabulary import UNSET
from simlib.rules.limits import limits_for
from simlib.rules.truncation import tool_output_limit

FIRST_LOGGING_USABLE = (0, 48)  # Earlier versions log the whole window.
NOT_LITE: dict[str, object] = {"use_responses_lite": False}


class Rulebook:
    """The rules under one scenario's settings, at whatever window each turn logged."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.settings = scenario, lower_settings(scenario)
        self.models: dict[str | None, Model] = {}
        self.bounds: dict[tuple[str | None, int | None], Limits] = {}

    def model(self, name: str | None) -> Model:
        if name not in self.models:
            slug = name or self.scenario.first_model
            entry = find_model(self.scenario.models, slug)
            self.models[name] = lower_model(self.scenario, entry, slug, 0, UNSET)
        return self.models[name]

    def limits(self, name: str | None, usable: int | None) -> Limits:
        if (name, usable) not in self.bounds:
            model = self.model(name)
            limits = limits_for(model, self.settings)
            if usable is not None and usable != limits.usable:
                window = window_behind(usable, model.effective_context_window_percent)
                settings = self.settings._replace(model_context_window=window)
                limits = limits_for(model._replace(max_context_window=UNSET), settings)
            self.bounds[name, usable] = limits
        return self.bounds[name, usable]

    def of(self, turn: LogTurn) -> Limits:
        return self.limits(turn.model, turn.usable)

    def output_limit(self, turn: LogTurn) -> int:
        return tool_output_limit(self.model(turn.model), self.settings)


def window_behind(usable: int, percent: int) -> int:
    return ceil(usable * 100 / percent)


def version_of(meta: SessionMeta) -> tuple[int, int] | None:
    found = re.match(r"(\d{1,4})\.(\d{1,4})", meta.cli_version or "")
    version = (int(found[1]), int(found[2])) if found else None
    return None if version == (0, 0) else version  # A build from source.


def with_config(scenario: Scenario, **keys: object) -> Scenario:
    return replace(scenario, config=replace(scenario.config, **keys))


def with_entry(scenario: Scenario, name: str, **facts: object) -> Scenario:
    """The same catalog, with these facts for one model."""
    entry = find_model(scenario.models, name)
    changed = replace(entry, **facts)
    if changed == entry:
        return scenario
    others = (other for other in scenario.models if other.slug != name)
    return replace(scenario, models=(replace(changed, slug=name), *others))


def opening_items(turn: LogTurn) -> Iterator[LogItem]:
    """The items of a turn that are neither the model's nor a tool's."""
    for beat in (*turn.before, *turn.beats):
        if isinstance(beat, LogItem):
            yield beat
        elif isinstance(beat, Rewrite):
            yield from beat.record.history or ()


def fit(today: Scenario, meta: SessionMeta, turns: list[LogTurn], notes: list[str]) -> Scenario:
    """Today's settings, corrected by all that the log states outright."""
    instructions = meta.base_instructions
    origin = instructions.provenance.model if instructions and instructions.provenance else None
    first = origin or next((turn.model for turn in turns if turn.model), today.first_model)
    scenario = fit_catalog(with_config(today, model=first), turns)
    entry = find_model(scenario.models, first)
    logged = size(instructions.text) if instructions else 0
    if logged and logged not in (entry.instructions_bytes, entry.estimated_instructions_bytes):
        sizes = {"instructions_bytes": logged, "estimated_instructions_bytes": None}
        scenario = with_entry(scenario, first, **sizes)
    if (version_of(meta) or FIRST_LOGGING_USABLE) < FIRST_LOGGING_USABLE:
        for turn in turns:
            percent = find_model(
                scenario.models, turn.model or first
            ).effective_context_window_percent
            turn.usable = (turn.usable or 0) * percent // 100 or None
    scenario = fit_window(scenario, turns, notes)
    return fit_route(fit_truncation(scenario, turns, notes), meta, turns, notes)


def fit_catalog(scenario: Scenario, turns: list[LogTurn]) -> Scenario:
    """Only a turn that asked the model is sure to have that model's facts in the log."""
    asking = [turn for turn in turns if turn.exchanges]
    facts: dict[str, dict[str, object]] = {}
    for turn in asking:
        facts.setdefault(turn.model or scenario.first_model, {}).update(model_facts(turn))
    has_prefix = any(item.kind == "tools" for turn in turns for item in opening_items(turn))
    should_have = find_model(scenario.models, scenario.first_model).use_responses_lite
    outdated = should_have and not has_prefix and scenario.first_model in facts
    for name, known in facts.items():
        scenario = with_entry(scenario, name, **known | (NOT_LITE if outdated else {}))
    return scenario


def model_facts(turn: LogTurn) -> dict[str, object]:
    facts: dict[str, object] = {"comp_hash": turn.settings.comp_hash}
    if (policy := turn.settings.truncation_policy) and policy.limit:
        mode: Literal["bytes", "tokens"] = "bytes" if policy.mode == "bytes" else "tokens"
        facts["truncation_policy"] = TruncationPolicy(mode, policy.limit)
    for item in opening_items(turn):
        if item.kind == "instructions":
            facts |= {"use_responses_lite": True, "instructions_bytes": item.bytes}
    return facts


def fit_window(scenario: Scenario, turns: list[LogTurn], notes: list[str]) -> Scenario:
    logged = {turn.model or scenario.first_model: turn.usable for turn in turns if turn.usable}
    today = Rulebook(scenario)
    wrong = [name for name in logged if today.limits(name, None).usable != logged[name]]
    if not wrong:
        return scenario
    notes.append(
        f"The log gives {wrong[0]} a usable window of {logged[wrong[0]]:,} tokens, which today's "
        "config and catalog do not. The log's is used."
    )
    windows = {name: today.limits(name, usable).window for name, usable in logged.items()}
    for window in (None, max(windows.values())):
        candidate = Rulebook(with_config(scenario, model_context_window=window))
        if all(candidate.limits(name, None).usable == logged[name] for name in logged):
            return candidate.scenario
    scenario = with_config(scenario, model_context_window=None)
    for name, window in windows.items():
        ceiling = max(window, find_model(scenario.models, name).max_context_window or 0)
        scenario = with_entry(scenario, name, context_window=window, max_context_window=ceiling)
    return scenario


def fit_truncation(scenario: Scenario, turns: list[LogTurn], notes: list[str]) -> Scenario:
    """Newer logs state where each output was cut. A tool may have its own limit, so most wins."""
    today, agreed = Rulebook(scenario), Counter[bool]()
    limits = Counter[int]()
    for turn in turns:
        for beat in turn.beats:
            if (
                type(beat) is Exchange
                and beat.outputs
                and (cut := output_limit_of(beat.outputs[0]))
            ):
                limits[cut] += 1
                agreed[cut == today.output_limit(turn)] += 1
    if agreed[True] >= agreed[False]:
        return scenario
    cut = limits.most_common(1)[0][0]
    notes.append(f"The log cuts tool outputs at {cut:,} tokens, which today's config does not.")
    policy = find_model(scenario.models, scenario.first_model).truncation_policy
    is_default = policy == TruncationPolicy("tokens", cut * 5 // 6)
    return with_config(scenario, tool_output_token_limit=None if is_default else cut * 5 // 6)


def fit_route(
    scenario: Scenario, meta: SessionMeta, turns: list[LogTurn], notes: list[str]
) -> Scenario:
    today = str(lower_settings(scenario).route)
    routes = [rewrite.route for turn in turns for rewrite in turn.rewrites]
    remote = scenario.provider.remote_compaction or meta.model_provider == "openai"
    if routes:
        route = routes[-1]
    elif any(item.name == WINDOW_IDS for turn in turns for item in opening_items(turn)):
        route = "token_budget"
    elif any(turn.exchanges for turn in turns):
        route = "remote" if remote else "local"
    else:
        route = today
    if route == today:
        return scenario
    notes.append(f"The session ran on the {route} route; today's config takes the {today} route.")
    budget = route == "token_budget" and replace(scenario.config.features.budget, enabled=True)
    plain = budget == TokenBudget(enabled=True)
    features = replace(scenario.config.features, token_budget=plain or budget)
    provider = replace(scenario.provider, remote_compaction=route != "local")
    return replace(with_config(scenario, features=features), provider=provider)
