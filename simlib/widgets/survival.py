"""Panels on what each route keeps."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from simlib.analysis.survival import Journey, first_compactions
from simlib.figures import survival as figures
from simlib.figures.style import Spec
from simlib.formats.changes import change
from simlib.formats.scenarios import example
from simlib.formats.toml_lines import config_lines
from simlib.model.scenario import Scenario
from simlib.model.steps import bytes_of
from simlib.rules.estimates import BYTES_PER_TOKEN, tokens_in
from simlib.widgets.controls import slider, toggle
from simlib.widgets.panel import Panel, View

LARGEST_PASTE = 80_000
PRESETS: dict[str, dict[str, Any]] = {
    "as written": {},
    "everything fits": {"paste": 4_000},
    "too much for any route": {"paste": 70_000},
    "developer messages kept": {"retain_client_developer_messages": True},
}


def survival_panel(given: Scenario | None, draw: Callable[[dict[str, Journey]], Spec]) -> Panel:
    start = given or example("mixed-history")
    sizes = [bytes_of(step.user or 0) for step in start.steps]
    longest, features = sizes.index(max(sizes)), start.config.features

    def view(paste: int, **settings: Any) -> View:
        steps = list(start.steps)
        steps[longest] = replace(steps[longest], user=paste * BYTES_PER_TOKEN)
        scenario = change(replace(start, steps=tuple(steps)), settings)
        journeys = first_compactions(scenario)
        kept = (f"{route} {sum(f.kept_estimate for _, f in j):,}" for route, j in journeys.items())
        total = sum(fate.estimate for _, fate in journeys["remote"])
        sentence = f"Of {total:,} tokens of history, kept word for word: {', '.join(kept)}."
        return View(draw(journeys), sentence, config=config_lines(scenario))

    paste = tokens_in(sizes[longest])
    controls = {
        "paste": slider("paste (tokens)", paste, 0, max(paste, LARGEST_PASTE), 1_000),
        "retain_client_developer_messages": toggle(
            "keep developer messages", features.retain_client_developer_messages
        ),
        "compaction_image_budget": toggle("images cost budget", features.compaction_image_budget),
    }
    return Panel(view, controls, PRESETS)


def item_by_item(scenario: Scenario | None = None) -> Panel:
    """One history through the three routes. The slider resizes its longest user message."""
    return survival_panel(
        scenario, lambda journeys: figures.item_by_item.spec(journeys, LARGEST_PASTE)
    )


def flows(scenario: Scenario | None = None) -> Panel:
    """The same history, as flows of tokens."""
    return survival_panel(scenario, figures.flows.spec)
