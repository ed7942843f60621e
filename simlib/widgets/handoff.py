"""Panels on what the next model still knows."""

from collections import Counter
from typing import Any

from simlib.analysis.facts import Standing, standings
from simlib.analysis.geometry import geometry
from simlib.engine.simulate import simulate
from simlib.figures import handoff as figures
from simlib.formats.changes import change
from simlib.formats.scenarios import example, scenario
from simlib.formats.toml_lines import config_lines
from simlib.model.scenario import Scenario
from simlib.widgets.controls import fraction, route_choice, slider
from simlib.widgets.panel import Panel, View

COMPACTIONS = 8
HOMES = ("a tool output", "a user message", "AGENTS.md", "a state file, reopened")


def fact_grid(session: Scenario | None = None) -> Panel:
    """The standing of each fact of a scenario, under any route and limit."""
    start = session or example("handoff")
    shape = geometry(start)

    def view(**settings: Any) -> View:
        changed = change(start, settings)
        rows = standings(simulate(changed))
        last = max((row.window for row in rows), default=0)
        final = {row.fact: row for row in rows if row.window == last}
        counts = Counter(row.standing for row in final.values())
        summary = ", ".join(f"{count} {standing}" for standing, count in counts.items())
        sentence = f"In window {last}: {summary or 'no fact is stated'}. {upsets(final)}"
        return View(figures.fact_grid.spec(rows), sentence, config=config_lines(changed))

    step = max(1, round(shape.window // 50, -2))
    lowest = min(shape.auto_compact_limit, shape.window // 2)
    controls = {
        "limit": slider(
            "limit",
            shape.auto_compact_limit,
            lowest,
            max(shape.clamp, shape.auto_compact_limit),
            step,
        ),
        "route": route_choice(shape.route),
    }
    return Panel(view, controls)


def upsets(final: dict[str, Standing]) -> str:
    return " ".join(
        f"“{row.fact}” was overruled, yet it is better preserved than “{row.superseded_by}”."
        for row in final.values()
        if row.superseded_by and row.rank < final[row.superseded_by].rank
    )


def rule_kept_in(home: str, route: str, user_tokens: int) -> Scenario:
    """A rule is stated in one of `HOMES`; then come turns with a compaction after each."""
    rule = {"bytes": 200, "facts": ["rule"]}
    reading = {"user": 200, "responses": [{"tools": [rule]}]}
    opening = {"a user message": {"user": rule}, "AGENTS.md": {"user": 200}}.get(home, reading)
    turn = {
        "user": 4 * user_tokens,
        "responses": reading["responses"] if "reopened" in home else [],
    }
    context = {"bytes": rule if home == "AGENTS.md" else 4_000}
    steps = [opening, *[{"compact": True}, turn] * COMPACTIONS]
    return change(scenario(context=context, steps=steps), route=route)


def compounding() -> Panel:
    """One rule in four places. The chance that a summary keeps it is the reader's assumption."""

    def view(survival: float, route: str, user_tokens: int) -> View:
        traces = {home: simulate(rule_kept_in(home, route, user_tokens)) for home in HOMES}
        chances = {h: [row.chance(survival) for row in standings(t)] for h, t in traces.items()}
        chances["a fresh thread, restated"] = [1.0] * (COMPACTIONS + 1)  # Always its window 0.
        odds = ", ".join(f"{chances[home][-1]:.0%} in {home}" for home in HOMES)
        return View(
            figures.compounding.spec(chances, COMPACTIONS),
            f"After {COMPACTIONS} compactions: {odds}.",
        )

    controls = {
        "survival": fraction("survival", 0.85, 0.5, 1.0, 0.01),
        "route": route_choice("local"),
        "user_tokens": slider("user text", 6_000, 0, 30_000, 500),
    }
    return Panel(view, controls)
