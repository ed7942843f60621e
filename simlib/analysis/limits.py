"""The limits in force under a user's config, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from simlib.analysis.geometry import Geometry, geometry
from simlib.analysis.sentences import ROUTES
from simlib.formats.changes import change
from simlib.formats.config import PROMPT_FILE, Setup, read_config
from simlib.formats.config_keys import Note
from simlib.formats.files import Pathish
from simlib.model.display import html_table
from simlib.model.scenario import Scenario
from simlib.model.vocabulary import Route, Scope, known

BOUNDS = {
    "limit": "the limit",
    "clamp": "90% of the window",
    "cap": "the cap on the usable window, which comes before the limit",
}


@dataclass(frozen=True)
class LimitsReport:
    geometry: Geometry
    notes: tuple[Note, ...]
    scenario: Scenario  # The config, with no steps.

    def to_dict(self) -> dict[str, Any]:
        figures = self.geometry._asdict().items()
        plain = {key: known(value) if isinstance(value, int) else value for key, value in figures}
        return plain | {"notes": [note._asdict() for note in self.notes]}

    def rows(self) -> list[tuple[str, str]]:
        shape = self.geometry
        rows = [("Model", shape.model), ("Route", f"{shape.route}: {ROUTES[shape.route]}")]
        if not shape.has_window:
            limit = known(shape.auto_compact_limit)
            return [
                *rows,
                ("Window", "unknown"),
                ("Limit", "none" if limit is None else f"{limit:,}"),
            ]
        buffer = f", plus a buffer of {shape.buffer:,}" if shape.buffer else ""
        return [
            *rows,
            ("Window", f"{shape.window:,} tokens, of which {shape.usable:,} are usable"),
            ("Limit", f"{shape.auto_compact_limit:,} in {shape.scope} scope{buffer}"),
            ("Compacts at", fires_at_text(shape)),
            ("Meter then", meter_text(shape)),
            ("Just after", floor_text(shape)),
            ("Safe step", f"{shape.safe_step:,} tokens; a larger message or step can overflow"),
        ]

    def note_rows(self) -> list[tuple[str, str]]:
        return [(note.key or "Note", note.text) for note in self.notes]

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.rows() + self.note_rows())

    def _repr_html_(self) -> str:
        return html_table((), self.rows() + self.note_rows())


def limits(
    config: Pathish | None = None, *, profile: str | None = None, **settings: Any
) -> LimitsReport:
    """The limits under a config.toml (by default the user's own), with any `settings` on top."""
    setup = read_config(config, profile)
    scenario = change(setup.scenario, settings) if settings else setup.scenario
    shape = geometry(scenario)
    remarks = (Note(None, text) for text in (*scenario.caveats, *warnings(shape)))
    notes = (*clamped_keys(scenario, shape), *idle_keys(setup, shape), *setup.notes, *remarks)
    return LimitsReport(shape, notes, scenario)


def fires_at_text(shape: Geometry) -> str:
    if shape.scope == Scope.BODY_AFTER_PREFIX and shape.bound != "cap":
        return (
            f"about {shape.fires_at:,} tokens: the limit, above a first request of {shape.prefix:,}"
        )
    buffer = " and the buffer" if shape.buffer and shape.bound != "cap" else ""
    return f"{shape.fires_at:,} tokens: {BOUNDS[shape.bound]}{buffer}"


def meter_text(shape: Geometry) -> str:
    return f"{shape.meter}% left, or more: it misses pending output and earlier reasoning"


def floor_text(shape: Geometry) -> str:
    best, worst = (
        f"{floor:,} ({floor / max(1, shape.window):.0%})"
        for floor in (shape.best_floor, shape.worst_floor)
    )
    if best == worst:
        return f"about {best} of the window is in use"
    return f"from about {best} of the window, to {worst} once user text has piled up"


def clamped_keys(scenario: Scenario, shape: Geometry) -> Iterator[Note]:
    config = scenario.config
    if (config.model_context_window or 0) > shape.window:
        text = (
            f"Clamped to {shape.window:,}, this model's maximum. Only a catalog entry raises that."
        )
        yield Note("model_context_window", text)
    if shape.scope == Scope.TOTAL and (config.model_auto_compact_token_limit or 0) > shape.clamp:
        text = f"Clamped to {shape.clamp:,}, which is 90% of the window."
        yield Note("model_auto_compact_token_limit", text)


def idle_keys(setup: Setup, shape: Geometry) -> Iterator[Note]:
    """Keys that Codex reads, but that do nothing on this route."""
    config, route = setup.scenario.config, shape.route
    budget = config.features.budget
    only_local = f"Only the local route sends a prompt, and this route is {route}."
    only_remote = f"It applies to the remote route only, and this route is {route}."
    reasons = {
        "compact_prompt": route != Route.LOCAL and only_local,
        PROMPT_FILE: (route != Route.LOCAL and only_local)
        or ("compact_prompt" in setup.keys and "compact_prompt wins over it."),
        "model_post_turn_compact_threshold_percent": route == Route.TOKEN_BUDGET
        and config.model_post_turn_compact_threshold_percent > 0
        and "Token-budget mode never compacts after a turn.",
        "features.async_compaction": route != Route.REMOTE
        and config.features.async_compaction
        and only_remote,
        "features.compaction_image_budget": route != Route.REMOTE and only_remote,
        "features.token_budget": route != Route.TOKEN_BUDGET
        and budget != type(budget)()
        and "Its keys do nothing without enabled = true.",
        "features.token_budget.auto_compact_fallback_buffer_tokens": route == Route.TOKEN_BUDGET
        and not budget.auto_compact_fallback_prompt
        and "There is no buffer without auto_compact_fallback_prompt.",
    }
    return (Note(key, reason) for key, reason in reasons.items() if reason and key in setup.keys)


def warnings(shape: Geometry) -> Iterator[str]:
    in_total = shape.scope == Scope.TOTAL
    ceiling = min(shape.clamp + shape.buffer, shape.usable) if in_total else shape.usable
    trigger = shape.fires_at if in_total else shape.usable
    if shape.auto_compact_limit == 0:
        yield "0 or less does not mean off: Codex compacts before every request."
    elif shape.best_floor >= trigger:
        yield "A fresh window is already at the limit, so Codex compacts after every step."
    elif trigger <= shape.worst_floor < ceiling:
        yield (
            f"Once about {trigger - shape.best_floor:,} tokens of user text have piled up, Codex "
            f"compacts after every step. A limit well above {shape.worst_floor:,} prevents that."
        )
    if shape.worst_floor >= ceiling:
        yield (
            f"No limit can work once about {max(0, ceiling - shape.best_floor):,} tokens of user "
            f"text have piled up: Codex retains up to {shape.worst_floor - shape.best_floor:,}, "
            "so a fresh window is already full. Start a new thread before then, or use a larger "
            "window."
        )
    if shape.surcharge_above:
        yield (
            f"At API prices a request above {shape.surcharge_above:,} input tokens carries a "
            "long-context surcharge on all of it, and this model crosses that line before it "
            "compacts."
        )
