"""`simlib.advise`."""

from dataclasses import dataclass
from typing import Any

from simlib.analysis.advice.curve import replay
from simlib.analysis.advice.evidence import (
    Evidence,
    Fitted,
    from_logs,
    from_workload,
    public_reread,
)
from simlib.analysis.advice.report import ModelAdvice
from simlib.analysis.geometry import geometry
from simlib.analysis.sentences import counted
from simlib.analysis.sweeps.sources import with_prices
from simlib.formats.catalogs import bundled_prices
from simlib.formats.changes import change
from simlib.formats.config import config_of, read_config
from simlib.formats.files import Pathish
from simlib.formats.validation import refusal
from simlib.model.display import html_table
from simlib.model.errors import printable
from simlib.model.scenario import Scenario

NEWEST_LOGS = 200
QUALITY = (
    "Answer quality is not modelled. Each compaction forgets something, and so may a long context."
)
CARRIED_OVER = ("model_auto_compact_token_limit", "model_auto_compact_token_limit_scope")
CARRIED_IF_SET = ("model_context_window", "tool_output_token_limit")


@dataclass(frozen=True, repr=False)
class Advice:
    models: tuple[ModelAdvice, ...]  # The most used first.
    evidence: Evidence
    own_prices: bool

    def remarks(self) -> list[tuple[str, str]]:
        cache, date = self.evidence.cache_seconds, bundled_prices().date
        prices = (
            "yours, over " * self.own_prices
            + f"API prices of {date}; ChatGPT plans are metered otherwise"
        )
        return [
            ("Cache", f"lasts {cache.value:,} seconds, {cache.source} [assumed]"),
            ("Prices", f"{prices} [assumed]"),
            ("Quality", QUALITY),
            *(("Note", note) for note in self.evidence.notes),
        ]

    def sections(self) -> list[tuple[str, list[tuple[str, str]]]]:
        origin = self.evidence.origin
        each = [
            (f"{m.model}: {counted(m.sessions, 'session')} from {origin}", m.rows())
            for m in self.models
        ]
        return [*each, ("Throughout", self.remarks())]

    def files(self) -> list[tuple[str, str]]:
        """Where to paste what. A limit applies to every model, so several need a profile each."""
        if len(self.models) == 1:
            return [("At the very top of config.toml:", m.config) for m in self.models if m.config]
        return [
            (
                f"As {m.profile}.config.toml beside config.toml, for codex --profile {m.profile}:",
                m.config,
            )
            for m in self.models
            if m.config
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "models": [model.to_dict() for model in self.models],
            "cache_seconds": self.evidence.cache_seconds.value,
            "notes": [f"{name}: {text}" for name, text in self.remarks()],
        }

    def __repr__(self) -> str:
        sections = [
            [h, *(f"  {name}: {text}" for name, text in rows)] for h, rows in self.sections()
        ]
        sections += [[heading, *lines.splitlines()] for heading, lines in self.files()]
        return "\n\n".join("\n".join(map(printable, lines)) for lines in sections)

    def _repr_html_(self) -> str:
        tables = [html_table(("", heading), rows) for heading, rows in self.sections()]
        tables += [
            html_table((h,), ([line] for line in text.splitlines())) for h, text in self.files()
        ]
        return "".join(tables)


def advise(
    home: Pathish | None = None,
    config: Pathish | None = None,
    profile: str | None = None,
    *,
    workload: str | None = None,
    model: str | None = None,
    window: int | None = None,
    reread_tokens: int | None = None,
    prices: Pathish | None = None,
    last: int = NEWEST_LOGS,
) -> Advice:
    """Replay the newest logs of a Codex home, or a generated `workload`, over a range of limits."""
    if workload is not None and home is not None:
        raise refusal("", "", "give a Codex home or a workload, not both")
    if last < 1:
        raise refusal("", "last", "expected at least 1")
    today = read_config(config_of(home, config), profile).scenario
    wanted: dict[str, Any] = {"model": model, "window": window}
    overrides = {name: value for name, value in wanted.items() if value is not None}
    if workload is None:
        evidence, overrides = from_logs(home, today, last), present_limits(today) | overrides
        overrides.pop("model", None)
        if model is not None and model not in evidence.sessions:
            raise refusal("", "model", f"the logs have only {', '.join(evidence.sessions)}")
    else:
        evidence = from_workload(workload, change(today, overrides), model)
    if reread_tokens is not None:
        evidence = evidence._replace(reread=Fitted(reread_tokens, "as you set it"))
    overrides["cache_seconds"] = evidence.cache_seconds.value
    advice = [
        advice_on(
            name, [with_prices(change(each, overrides), prices) for each in sessions], evidence
        )
        for name, sessions in evidence.sessions.items()
        if model in (None, name)
    ]
    return Advice(
        tuple(sorted(advice, key=lambda each: -each.sessions)), evidence, prices is not None
    )


def present_limits(today: Scenario) -> dict[str, Any]:
    """Today's settings, whatever each session ran under: the saving is measured against these."""
    values = {key: getattr(today.config, key) for key in (*CARRIED_OVER, *CARRIED_IF_SET)}
    return {key: value for key, value in values.items() if value is not None or key in CARRIED_OVER}


def advice_on(model: str, sessions: list[Scenario], evidence: Evidence) -> ModelAdvice:
    newest = change(sessions[0], model=model)
    shape = geometry(newest)
    if not shape.has_window:
        raise refusal(
            "", "", f"{model} has no context window in its catalog; give one with --window"
        )
    reread = evidence.reread or public_reread(shape.window)
    return ModelAdvice(model, len(sessions), replay(sessions, shape, reread.value), reread, newest)
