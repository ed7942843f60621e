"""Hypothesis strategies for models, configs, histories and whole scenarios.

Choices are listed simplest first and every optional key shrinks away, so a failure ends up as a
few steps with round sizes, on one model, under Codex's defaults.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy
from msgspec.structs import replace

from simlib.formats.scenarios import dumps, scenario
from simlib.model.catalog import CatalogEntry, TruncationPolicy
from simlib.model.config import Config, Features, TokenBudget
from simlib.model.item import Item
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Kind, Mail, Route
from simlib.rules.estimates import IMAGE_BYTES, NAMESPACE_BYTES, new_item, with_images
from simlib.testing.bounds import bounds_of, counts_body_only, tokens

Keys = dict[str, Any]

SLUGS = ("model-a", "model-b", "model-c")
CALL_ID_BYTES = 29
PINNED_PREFIX_TOKENS = 1_000


def near(*edges: int, by: Sequence[int] = (0, 1, -1)) -> SearchStrategy[int]:
    return st.sampled_from([edge + offset for offset in by for edge in edges])


def some_of(most: int, /, **choices: SearchStrategy[Any]) -> SearchStrategy[Keys]:
    """A few of these keys, with their values. It shrinks to none."""
    pairs = [st.tuples(st.just(key), value) for key, value in choices.items()]
    return st.lists(st.one_of(pairs), max_size=most).map(dict)


def merged(*parts: SearchStrategy[Keys]) -> SearchStrategy[Keys]:
    return st.tuples(*parts).map(lambda drawn: {k: v for keys in drawn for k, v in keys.items()})


def keys(**values: SearchStrategy[Any]) -> SearchStrategy[Keys]:
    return st.fixed_dictionaries(values)


# Alone, doubled, or beside a 400-byte message or an image, these just fill a retention budget.
RETENTION_EDGES = (80_000, 40_000, 79_600, 256_000, 128_000, 255_600, 248_624)
MESSAGE_BYTES = st.one_of(
    st.sampled_from([400, 4_000, 40_000, 100_000, 300_000]),
    near(*RETENTION_EDGES, by=(0, 1, -4, 5)),
    st.integers(1, 3_000),
    st.integers(1, 100_000),
)
AGENT_BYTES = st.one_of(st.just(400), near(40_000), st.integers(50, 45_000))
OUTPUT_BYTES = st.one_of(
    st.sampled_from([4_000, 40_000, 100_000]), near(48_000, 12_000), st.integers(0, 60_000)
)
REASONING_BYTES = st.one_of(st.just(20_000), near(868), st.integers(1, 60_000))
MAIL_TYPES = st.sampled_from(["task", "progress", "final"])
WINDOWS = st.sampled_from([100_000, 30_000, 272_000, 60_000]) | st.integers(12_000, 150_000)
LIMITS = st.sampled_from([20_000, 12_000, 50_000, 1_000_000]) | st.integers(0, 100_000)
ERRORS = st.sampled_from(["context_length_exceeded", "server_error", "invalid_prompt"])
SWITCHES = st.integers(1, len(SLUGS) - 1)  # How many places further on in the catalog.
YES, NO = st.just(True), st.just(False)


def models() -> SearchStrategy[CatalogEntry]:
    """Catalog entries. They shrink to a plain model with a window of 100,000 tokens."""
    policies = st.builds(
        TruncationPolicy, st.sampled_from(["tokens", "bytes"]), near(10_000, 2_001, 30_000)
    )
    rare = some_of(
        4,
        instructions_bytes=st.sampled_from([2_000, 18_001]) | st.integers(1, 30_000),
        max_context_window=WINDOWS,
        effective_context_window_percent=st.sampled_from([100, 80]) | st.integers(50, 100),
        auto_compact_token_limit=LIMITS,
        truncation_policy=policies,
        supports_image_detail_original=YES,
    )
    hashes = st.sampled_from([None, "1", "2"])
    usual = keys(context_window=WINDOWS, use_responses_lite=st.booleans(), comp_hash=hashes)
    return merged(usual, rare).map(lambda given: CatalogEntry(slug=SLUGS[0], **given))


def token_budgets() -> SearchStrategy[bool | TokenBudget]:
    notices = some_of(
        6,
        reminder_threshold_tokens=st.sampled_from([5_000, 50_000]),
        reminder_message_template=st.sampled_from(["{n_remaining} left", "Hurry."]),
        guidance_message=st.just("Keep notes."),
        auto_compact_fallback_prompt=st.just("Save your notes now."),
    )

    def table(given: Keys, buffer: int) -> bool | TokenBudget:
        if "auto_compact_fallback_prompt" in given:
            given = given | {"auto_compact_fallback_buffer_tokens": buffer}
        return TokenBudget(enabled=True, **given) if given else True

    return st.builds(table, notices, st.sampled_from([2_000, 1, 16_384]))


def configs() -> SearchStrategy[Config]:
    """The keys of config.toml but `model` and `token_budget`. They shrink to Codex's defaults."""
    limit = some_of(
        3,
        model_auto_compact_token_limit=LIMITS,
        model_auto_compact_token_limit_scope=st.just("body_after_prefix"),
    )
    rare = some_of(
        3,
        model_post_turn_compact_threshold_percent=st.sampled_from([50, 1, 100, 20]),
        model_context_window=WINDOWS,
        tool_output_token_limit=st.sampled_from([1_000, 50_000]) | st.integers(0, 20_000),
        compact_prompt=st.sampled_from(["Summarise.", " Be brief.\n"]),
    )
    features = some_of(2, retain_client_developer_messages=YES, compaction_image_budget=NO)
    given = merged(limit, rare, keys(features=features.map(lambda on: Features(**on))))
    return given.map(lambda chosen: Config(**chosen))


class Aim(NamedTuple):
    """Usage that puts Codex's count on a threshold, or one token to either side of it."""

    threshold: str
    offset: int
    of_next_model: bool


AIMS = st.builds(
    Aim,
    st.sampled_from(["limit", "cap", "post_turn", "reminder", "fallback"]),
    near(0),
    st.booleans(),
)


def responses(faults: bool, route: str) -> SearchStrategy[list[Keys]]:
    """The responses of one turn: some that call tools, then perhaps one that does not."""
    either: dict[str, SearchStrategy[Any]] = {"reasoning": REASONING_BYTES}
    if faults:
        either |= {"usage": AIMS | NO, "error": ERRORS, "abort": YES}
    events = some_of(2, **either) | keys(input=MESSAGE_BYTES)  # Input needs a tool to be running.
    if route == "token_budget":
        events |= keys(new_context=YES)
    tools = keys(tools=st.lists(OUTPUT_BYTES, min_size=1, max_size=3))
    usual = some_of(2, repeat=st.integers(2, 6), reasoning=REASONING_BYTES, text=st.just(400))
    work = [merged(tools, usual), merged(tools, usual, events)]
    answer = [some_of(2, text=MESSAGE_BYTES, hook_prompt=st.integers(400, 9_000), **either)]
    if faults:
        work.append(keys(tools=st.just([400]), usage=AIMS))
        answer.append(keys(usage=AIMS))
    turn = st.tuples(st.lists(st.one_of(work), max_size=3), st.lists(st.one_of(answer), max_size=2))
    return turn.map(lambda both: [*both[0], *both[1]])


def user_steps(faults: bool, route: str) -> SearchStrategy[Keys]:
    step = keys(user=MESSAGE_BYTES, responses=responses(faults, route))
    return merged(step, some_of(1, images=st.sampled_from([1, 3, 9]), model=SWITCHES))


def scripts(faults: bool, route: str, fewest: int, most: int) -> SearchStrategy[list[Keys]]:
    turn = user_steps(faults, route)
    aside = st.one_of(
        keys(resume=YES), keys(agent=AGENT_BYTES, type=MAIL_TYPES), keys(developer=MESSAGE_BYTES)
    )
    switch = merged(turn, keys(model=SWITCHES))
    compact = keys(compact=YES)
    # Branches that are listed twice come up twice as often.
    singles = (turn, turn, compact, switch, aside, aside)
    moves: list[SearchStrategy[tuple[Keys, ...]]] = [st.tuples(step) for step in singles]
    moves.append(st.tuples(keys(user=near(80_000, 256_000) | near(79_600, 255_600)), compact))
    if faults:
        aim = st.builds(Aim, st.sampled_from(["limit", "cap"]), near(0), YES)
        moves.append(
            st.tuples(aim.map(lambda a: {"user": 400, "responses": [{"usage": a}]}), switch)
        )
    drawn = st.lists(st.one_of(moves), min_size=fewest, max_size=most)
    return drawn.map(lambda listed: [step for move in listed for step in move][:most])


def surroundings(faults: bool) -> SearchStrategy[Keys]:
    """The server, the hooks and the initial context."""
    server: dict[str, SearchStrategy[Any]] = {
        "bytes_per_token": st.sampled_from([3, 5, 2.5]),
        "reasoning_included": NO,
        "summary_bytes": st.sampled_from([400, 40_000]) | st.integers(1, 90_000),
        "overhead_tokens": st.integers(1, 2_000),
    }
    verdicts = st.sampled_from(["continue", "stop"] if faults else ["continue"])
    if faults:
        mishap = some_of(2, error=ERRORS, items=st.sampled_from([0, 2]), usage=NO)
        server["compactions"] = st.lists(mishap, min_size=1, max_size=3)
    rare = some_of(
        1,
        hooks=some_of(3, pre_compact=verdicts, post_compact=verdicts),
        context=keys(bytes=st.integers(0, 60_000)),
    )
    return merged(keys(server=some_of(4, **server)), rare)


@st.composite
def _openings(
    draw: st.DrawFn,
    route: str,
    faults: bool,
    entries: SearchStrategy[CatalogEntry],
    settings: SearchStrategy[Config],
) -> Keys:
    """Everything in a scenario but its steps."""
    config = draw(settings)
    if route == "token_budget":
        config = replace(config, features=replace(config.features, token_budget=draw(BUDGETS)))
    catalog = [draw(entries) for _ in SLUGS]
    retries = draw(st.sampled_from([5, 0, 1])) if faults else 5
    return draw(SURROUNDINGS[faults]) | {
        "config": config,
        "models": [replace(entry, slug=slug) for entry, slug in zip(catalog, SLUGS, strict=True)],
        "provider": {"remote_compaction": route != "local", "stream_max_retries": retries},
    }


BUDGETS = token_budgets()
SURROUNDINGS = {faults: surroundings(faults) for faults in (False, True)}


def openings(
    route: str,
    faults: bool,
    entries: SearchStrategy[CatalogEntry] | None = None,
    settings: SearchStrategy[Config] | None = None,
) -> SearchStrategy[Keys]:
    entries = models() if entries is None else entries
    return _openings(route, faults, entries, configs() if settings is None else settings)


def aimed(response: Keys, setting: Scenario, model: str, next_model: str) -> Keys:
    """The response with its `Aim` turned into the usage that the server is to report."""
    aim = response.get("usage")
    if not isinstance(aim, Aim):
        return response
    config = setting.config
    limit, cap, buffer = bounds_of(setting, next_model if aim.of_next_model else model)
    prefix = PINNED_PREFIX_TOKENS * counts_body_only(setting)
    limit, cap = prefix + (limit or 0), cap or 0
    count = {
        "limit": limit + buffer,
        "cap": cap,
        "post_turn": -(-cap * (config.model_post_turn_compact_threshold_percent or 100) // 100),
        "reminder": min(limit, cap) - (config.features.budget.reminder_threshold_tokens or 0),
        "fallback": limit,
    }[aim.threshold]
    pending = sum(tokens(size + CALL_ID_BYTES) for size in response.get("tools", ()))
    total = max(PINNED_PREFIX_TOKENS, count + aim.offset - pending)
    return response | {"usage": {"input_tokens": PINNED_PREFIX_TOKENS, "total_tokens": total}}


def assembled(opening: Keys, drawn: Sequence[Mapping[str, Any]]) -> Scenario:
    """The scenario, without the models that it never uses or a resume before its first turn."""
    setting = scenario(opening, steps=[])
    places = list(accumulate(step.get("model", 0) for step in drawn))
    slugs = [SLUGS[place % len(SLUGS)] for place in places]
    script: list[Keys] = []
    for position, (given, slug) in enumerate(zip(drawn, slugs, strict=True)):
        step = dict(given)
        if "model" in step:
            step["model"] = slug
        if "responses" in step:
            next_slug = next((other for other in slugs[position:] if other != slug), slug)
            step["responses"] = [aimed(r, setting, slug, next_slug) for r in step["responses"]]
        if "resume" not in step or any("user" in earlier for earlier in script):
            script.append(step)
    used = [entry for entry in setting.models if entry.slug in (SLUGS[0], *slugs)]
    return scenario(opening, models=used, steps=script)


def scenarios(
    *,
    route: str | None = None,
    faults: bool = True,
    min_steps: int = 1,
    max_steps: int = 10,
    models: SearchStrategy[CatalogEntry] | None = None,
    configs: SearchStrategy[Config] | None = None,
) -> SearchStrategy[Scenario]:
    """Whole scenarios. When a test fails, Hypothesis prints its scenario as `simlib run` takes it.

    Args:
        route: "remote", "local" or "token_budget"; by default all three.
        faults: With False the server counts honestly and fails only what is too long for it, and
            nothing interrupts. With True it also reports usage that lands exactly on a threshold.
        min_steps: The fewest steps to draw. A resume before the first turn is then left out.
        max_steps: The most steps in a scenario.
        models: A strategy to use instead of `models()`.
        configs: A strategy to use instead of `configs()`.
    """
    if route is not None and route not in list(Route):
        raise ValueError(f"no route {route!r}; there are {', '.join(map(str, Route))}")
    routes = ("remote", "local", "token_budget", "local") if route is None else (str(route),)
    choices = []
    for name in routes:
        script = scripts(faults, name, min_steps, max_steps)
        choices.append(st.tuples(openings(name, faults, models, configs), script))

    @st.composite
    def scenarios(draw: st.DrawFn) -> Scenario:
        opening, script = draw(st.one_of(choices))
        if not any("user" in step for step in script):
            script = [{"user": 400}, *script[: max_steps - 1]]
        drawn = assembled(opening, script)
        note(dumps(drawn))
        return drawn

    return scenarios()


def histories(max_events: int = 12) -> SearchStrategy[list[Item]]:
    """What a `retain` policy is given: items in order of arrival, each call with its output."""

    def said(kind: Kind, size: int) -> list[Item]:
        return [new_item(kind, size, 0, 4.0)]

    def pictured(size: int, images: int) -> list[Item]:
        return [with_images(new_item(Kind.USER, size, 0, 4.0), images, IMAGE_BYTES)]

    def mailed(size: int, mail: str, unseen: bool) -> list[Item]:
        return [new_item(Kind.AGENT, size, 0, 4.0)._replace(mail=Mail[mail.upper()], unseen=unseen)]

    def called(outputs: list[int]) -> list[Item]:
        calls = [new_item(Kind.CALL, 100, NAMESPACE_BYTES, 4.0) for _ in outputs]
        return calls + [new_item(Kind.OUTPUT, size, CALL_ID_BYTES, 4.0) for size in outputs]

    others = st.sampled_from([Kind.ASSISTANT, Kind.REASONING, Kind.DEVELOPER, Kind.HOOK])
    event = st.one_of(
        st.builds(said, st.just(Kind.USER), MESSAGE_BYTES),
        st.builds(called, st.lists(OUTPUT_BYTES, min_size=1, max_size=3)),
        st.builds(said, others, MESSAGE_BYTES),
        st.builds(mailed, AGENT_BYTES, MAIL_TYPES, st.booleans()),
        st.builds(pictured, MESSAGE_BYTES, st.integers(1, 40)),
    )
    return st.lists(event, max_size=max_events).map(numbered)


def numbered(events: list[list[Item]]) -> list[Item]:
    history = [new_item(Kind.CONTEXT, 4_000, 0, 4.0)._replace(id=0)]
    for event in events:
        for item in event:
            number = len(history)
            call_id = {Kind.CALL: number, Kind.OUTPUT: number - len(event) // 2}.get(item.kind, 0)
            history.append(item._replace(id=number, call_id=call_id))
    return history
