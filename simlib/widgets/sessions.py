"""The panel on the reader's own sessions."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from simlib.analysis.geometry import geometry
from simlib.analysis.logs.explanation import Explanation, explain
from simlib.analysis.logs.replay import import_log
from simlib.analysis.sentences import counted, outcome_sentence
from simlib.engine.batch import lowered
from simlib.engine.simulate import simulate, traced
from simlib.figures.sessions import real_and_what_if
from simlib.figures.style import figure
from simlib.formats.changes import change
from simlib.formats.files import Pathish, codex_home, shipped
from simlib.formats.logs.files import find_logs
from simlib.formats.toml_lines import config_lines
from simlib.model.errors import InputError
from simlib.model.records import Totals
from simlib.model.scenario import Scenario
from simlib.model.trace import Trace
from simlib.rules import limit_reached, retain
from simlib.widgets.controls import choice, fit_limit_slider, route_choice, slider, wide
from simlib.widgets.panel import Panel, View

LISTED_LOGS = 50
EXAMPLES = (
    "report-compacts-with-room-on-the-meter",
    "long-0900-stock-remote",
    "report-little-room-after-compaction",
)

Source = tuple[Path, Path | None]
"""A log, and its config if that is not the user's own."""


def recorded_log(name: str = EXAMPLES[0]) -> Source:
    """A log that the real Codex wrote while a scenario was recorded, and its config."""
    folder = shipped("data") / "recordings" / name
    return folder / "rollout.jsonl.zst", folder / "config.toml"


def sources(home: Pathish | None) -> list[tuple[str, Source]]:
    logs = find_logs(home) if home is not None or codex_home().is_dir() else []
    own: list[tuple[str, Source]] = [
        (log.name.removeprefix("rollout-")[:28], (log, None)) for log in logs[:LISTED_LOGS]
    ]
    return own + [(f"example: {name}", recorded_log(name)) for name in EXAMPLES]


class OwnSessions(Panel):
    def __init__(self, home: Pathish | None) -> None:
        self.opened = lru_cache(maxsize=4)(open_log)
        self.controls = {
            "log": wide(choice("log", sources(home))),
            "limit": slider("limit", 0, 0, 1),
            "route": route_choice(),
            "reread_tokens": slider("re-read tokens", 0, 0, 40_000, 1_000),
        }
        self.adjust("log")
        super().__init__(self.view_of, self.controls)

    def adjust(self, moved: str) -> None:
        """Another log starts from its own settings."""
        if moved == "log":
            with suppress(InputError):  # Drawing it says why.
                _, scenario, _ = self.opened(*self.controls["log"].value)
                fit_limit_slider(self.controls["limit"], scenario)
                self.controls["route"].value = geometry(scenario).route

    def view_of(self, log: Source, **settings: Any) -> View:
        try:
            explanation, imported, baseline = self.opened(*log)
        except InputError as error:
            return View(figure([], 60), str(error))
        scenario = change(imported, settings)
        real, what_if = (
            explanation.trace,
            traced(scenario, lowered(scenario).writer, limit_reached, retain),
        )
        top = 1.05 * max(real.totals.peak_tokens, self.controls["limit"].max)
        sentence = comparison(real.totals, what_if, baseline)
        rows = [
            row
            for heading, rows in explanation.sections(2)[1:]
            for row in (("", heading.upper()), *rows)
        ]
        return View(
            real_and_what_if.spec(real, what_if, top),
            sentence,
            rows,
            config_lines(scenario, limits_only=True),
        )


def open_log(log: Path, config: Path | None) -> tuple[Explanation, Scenario, float | None]:
    """With the cost of replaying it unchanged: only that can be set against another replay's."""
    scenario = import_log(log, config)
    return explain(log, config), scenario, simulate(scenario).totals.cost


def comparison(real: Totals, what_if: Trace, baseline: float | None) -> str:
    against = "" if baseline is None else f" Replayed unchanged, it costs ${baseline:,.2f}."
    return (
        f"Real: {counted(real.compactions, 'compaction')}, {real.input_tokens:,} input tokens. "
        f"What if: {outcome_sentence(what_if)}{against}"
    )


def own_sessions(home: Pathish | None = None) -> Panel:
    """Pick one of your newest logs, or a recorded example, and replay it under other settings."""
    return OwnSessions(home)
