"""A log as a scenario of sizes only, to be replayed under other settings.

The script is simulated with the compactions where the log has them. What each request then lacks
of the server's real count becomes its `extra_tokens`, which holds under any other limit too.
"""

from collections import Counter
from collections.abc import Mapping
from statistics import median_low

from msgspec.structs import replace

from simlib.analysis.logs.beats import OVERFLOW, Exchange, LogTurn, Rewrite
from simlib.analysis.logs.circumstances import opening_items, with_config
from simlib.analysis.logs.script import Script, ScriptMaker, context_bytes
from simlib.analysis.logs.session import Session, open_session
from simlib.engine.simulate import simulate
from simlib.formats.catalogs import BUDGET_TEXTS, Catalog, bundled_models
from simlib.formats.files import Pathish
from simlib.formats.logs.items import LogItem
from simlib.model.catalog import find_model
from simlib.model.collector import collector_paused
from simlib.model.config import TokenBudget
from simlib.model.fields import MAX_BYTES, MAX_TOKENS
from simlib.model.scenario import Context, Scenario, Server
from simlib.model.steps import CompactionResponse
from simlib.model.trace import Trace
from simlib.rules.estimates import BYTES_PER_TOKEN, tokens_in
from simlib.rules.notices import PLACEHOLDER

MAX_PASSES = 6  # A downshift depends on the counts, so each one may take a pass to appear.
MAX_CALL_ID_BYTES = 10_000


def import_log(
    path: Pathish, config: Pathish | None = None, profile: str | None = None
) -> Scenario:
    """The session's own work, under the settings that it is inferred to have had."""
    return scenario_of(open_session(path, config, profile))


@collector_paused()
def scenario_of(session: Session, offsets: Mapping[int, int] | None = None) -> Scenario:
    """`offsets` moves the count away from the log's, at the requests on those lines."""
    base = surroundings(session)
    own = [turn for turn in session.turns if not turn.inherited]
    inherited = [turn for turn in session.turns if turn.inherited]
    assert isinstance(base.context.bytes, int)
    maker = ScriptMaker(session, base.context.bytes, refusals(own))
    if inherited and own:
        maker.inherit(inherited, front_tokens(base))
    for turn in own:
        maker.add_turn(turn)
    script = maker.script
    for _ in range(MAX_PASSES):
        rehearsal = rehearse(base, script)
        if not correct(script, rehearsal):
            break
    for target in script.targets:
        if offsets and target.line:
            target.add_tokens(offsets.get(target.line, 0))
    scenario = without_text(with_script(base, script))
    windows = server_windows(session, own, rehearsal)
    return replace(scenario, server=replace(scenario.server, windows=windows))


def surroundings(session: Session) -> Scenario:
    """The settings, the context and the server, as far as the log shows them."""
    scenario, turns = session.rules.scenario, session.turns
    items = [arrival.held.item for arrival in session.ledger.arrivals]
    schemas = next((item.bytes for item in items if item.kind == "tools"), None)
    outside = unlogged_tokens(session, has_prefix=schemas is not None)
    tool_bytes = Context().tool_bytes if outside is None else outside * BYTES_PER_TOKEN
    answers = [each for turn in turns for each in turn.exchanges if each.counted]
    plain = [each.includes_reasoning for each in answers]
    ids = Counter(len(item.call_id) for item in items if item.kind == "output" and item.call_id)
    server = Server(
        overhead_tokens=0 if schemas is None else outside or 0,
        reasoning_included=all(plain),
        call_id_bytes=min(ids.most_common(1)[0][0], MAX_CALL_ID_BYTES)
        if ids
        else Server().call_id_bytes,
    )
    context = Context(first_context(turns), min(schemas or tool_bytes, MAX_BYTES))
    return replace(scenario, context=context, server=server, models=catalog_of(session))


def first_context(turns: list[LogTurn]) -> int:
    """A fork starts from its parent's latest context, which a compaction shows in full."""
    rebuilt = [each for turn in turns if turn.inherited for each in turn.rewrites][-1:]
    sizes = (
        *(context_bytes(rewrite.record.history or []) for rewrite in rebuilt),
        *(context_bytes(before_first_answer(turn)) for turn in turns[:2]),
    )
    return next((size for size in sizes if size), 0)


def before_first_answer(turn: LogTurn) -> list[LogItem]:
    if turn.beats and isinstance(turn.beats[0], Rewrite):
        return turn.beats[0].record.history or []
    items = list(opening_items(turn))
    return items[: next((n for n, item in enumerate(items) if item.kind == "user"), len(items))]


def unlogged_tokens(session: Session, has_prefix: bool) -> int | None:
    """What the server counts that the log lacks, mostly tool schemas: the least gap seen."""
    instructions = 0 if has_prefix else tokens_in(session.rules.model(None).instructions_bytes)
    gaps, opens_window = [], True
    for beat in (beat for turn in session.turns for beat in turn.beats):
        if isinstance(beat, Rewrite):
            opens_window = True
        elif opens_window and isinstance(beat, Exchange) and beat.usage is not None:
            gaps.append(beat.usage.input_tokens - beat.held_tokens - instructions)
            opens_window = False
    return max(0, min(gaps)) if gaps else None


def catalog_of(session: Session) -> Catalog:
    """The bundled models, with the session's own in front where they differ."""
    scenario, bundled = session.rules.scenario, bundled_models().models
    names = dict.fromkeys((scenario.first_model, *(t.model for t in session.turns if t.model)))
    entries = {name: find_model(scenario.models, name) for name in names}
    if all(entry == find_model(bundled, name) for name, entry in entries.items()):
        return bundled
    own = (replace(entry, slug=name) for name, entry in entries.items())
    return (*own, *(entry for entry in bundled if entry.slug not in entries))


def front_tokens(scenario: Scenario) -> int:
    model = find_model(scenario.models, scenario.first_model)
    context = scenario.context
    assert isinstance(context.bytes, int)
    size = model.instructions_bytes + context.tool_bytes + context.bytes
    return tokens_in(size) + scenario.server.overhead_tokens


def largest_served(turns: list[LogTurn]) -> Counter[str | None]:
    peaks = Counter[str | None]()
    for turn in turns:
        for usage in (exchange.usage for exchange in turn.exchanges if exchange.usage):
            peaks[turn.model] = max(peaks[turn.model], usage.input_tokens)
    return peaks


def refusals(turns: list[LogTurn]) -> list[LogTurn]:
    """Overflows that a window explains. Under a lower limit they may not happen at all."""
    peaks = largest_served(turns)
    return [t for t in turns if t.error == OVERFLOW and t.last_size > peaks[t.model] > 0]


def server_windows(session: Session, turns: list[LogTurn], rehearsal: Trace) -> dict[str, int]:
    """Only where the server took more than the window, or refused less."""
    windows, scenario = dict[str, int](), session.rules.scenario
    local = session.rules.settings.route == "local"
    for request in rehearsal.requests:
        name, size = request.model or "", request.input_tokens or 0
        too_long = size > max(windows.get(name, 0), session.rules.limits(name, None).window)
        if too_long and request.accepted and not (local and request.kind == "compaction"):
            windows[name] = max(size, find_model(scenario.models, name).max_context_window or 0)
    peaks = largest_served(turns)
    for turn in reversed(refusals(turns)):
        name = turn.model or scenario.first_model
        if turn.last_size <= windows.get(name, session.rules.of(turn).window):
            windows[name] = (peaks[turn.model] + turn.last_size) // 2
    return windows


def with_script(base: Scenario, script: Script) -> Scenario:
    answers = tuple(
        CompactionResponse(error="invalid_prompt")
        if summary.bytes is None
        else CompactionResponse(summary.bytes)
        for summary in script.summaries
    )
    sizes = [
        summary.bytes if summary.fitted_bytes is None else min(summary.bytes, summary.fitted_bytes)
        for summary in script.summaries
        if summary.bytes is not None
    ]
    typical = median_low([size for size in sizes if size] or [base.server.summary_bytes])
    server = replace(base.server, compactions=answers, summary_bytes=typical)
    about = "Imported from a Codex log: sizes only."
    return replace(base, about=about, server=server, steps=script.frozen())


def rehearse(base: Scenario, script: Script) -> Trace:
    """Simulate, with a server that refuses nothing and compactions where the log has them."""
    scenario = with_script(base, script)
    windows = dict.fromkeys(scenario.model_names, MAX_TOKENS)
    scenario = replace(scenario, server=replace(scenario.server, windows=windows))
    if scenario.config.model_post_turn_compact_threshold_percent:
        scenario = with_config(scenario, model_post_turn_compact_threshold_percent=100)
    verdicts = iter(script.verdicts)
    return simulate(scenario, trigger=lambda gauge, limits: next(verdicts, False))


def correct(script: Script, rehearsal: Trace) -> bool:
    """Move each count to the log's. True if anything moved."""
    played = (r for r in rehearsal.requests if r.kind == "turn" and r.accepted)
    moved, window, carried = False, 0, 0
    for target, request in zip(script.targets, played, strict=False):
        opens, window = request.window != window, request.window
        carried = 0 if opens else carried
        if target.input_tokens is None:
            continue
        missing = target.input_tokens - (request.input_tokens or 0)
        step, carried = missing - carried, missing
        summary = target.summary
        if step == 0 or opens != (summary is not None):
            continue
        moved = True
        if summary is not None and summary.bytes is not None and summary.fitted_bytes is None:
            summary.fitted_bytes = min(max(0, summary.bytes + step * BYTES_PER_TOKEN), MAX_BYTES)
            if not summary.known:  # A stripped summary is as large as the next request needs.
                summary.bytes = summary.fitted_bytes
                continue
        target.add_tokens(step)
    return moved


def filler(text: str | None) -> str | None:
    """As many bytes, with the same placeholders."""
    if text is None or not text.strip():
        return text
    return PLACEHOLDER.join("x" * len(part.encode()) for part in text.split(PLACEHOLDER))


def without_text(scenario: Scenario) -> Scenario:
    config, features = scenario.config, scenario.config.features
    if isinstance(budget := features.token_budget, TokenBudget):
        texts = {key: getattr(budget, key) for key in BUDGET_TEXTS}
        if fallback := budget.auto_compact_fallback_prompt:
            texts["auto_compact_fallback_prompt"] = fallback.strip()
        budget = replace(budget, **{key: filler(text) for key, text in texts.items()})
    prompt = filler(config.compact_prompt and config.compact_prompt.strip())
    return with_config(
        scenario, compact_prompt=prompt, features=replace(features, token_budget=budget)
    )
