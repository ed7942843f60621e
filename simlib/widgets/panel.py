"""Controls, a sentence and a figure, kept in step by one function."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, NamedTuple

import ipywidgets

from simlib.figures.style import Spec
from simlib.model.display import html_table
from simlib.model.errors import InputError
from simlib.widgets.controls import choice
from simlib.widgets.live import Fitter, LiveFigure

STYLE = """<style>
.simlib-panel .widget-html-content { line-height: 1.45; }
.simlib-panel .simlib-sentence { min-height: 2.9em; margin: 6px 0 0; font-size: 1.08em; }
.simlib-panel table { border-collapse: collapse; margin: 4px 0; }
.simlib-panel td, .simlib-panel th { padding: 1px 14px 1px 0; vertical-align: top; }
.simlib-panel pre { margin: 6px 0; padding: 6px 10px; background: rgba(128, 135, 145, .13); }
.simlib-panel .widget-readout { min-width: 62px; }
.simlib-panel .simlib-wide { grid-column: 1 / -1; width: auto; }
.simlib-panel text[style*="rgb(116, 123, 133)"] {
  fill: var(--jp-ui-font-color1, #747b85) !important;
}
</style>"""  # The last rule gives text drawn in `INK` the colour of the theme.


class View(NamedTuple):
    """What a panel shows for one position of its controls. All of it is shown as plain text."""

    spec: Spec
    sentence: str
    rows: Sequence[Sequence[object]] = ()  # A small table under the figure.
    config: str = ""  # The config.toml lines for these settings.


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """Calls `view` with the value of each control, by name, whenever one of them moves."""

    children: tuple[Any, ...]

    def __init__(
        self,
        view: Callable[..., View],
        controls: Mapping[str, Any],
        presets: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.draw, self.controls, self.holding = view, dict(controls), False
        self.defaults = self.values
        self.view = view(**self.values)  # A mistake raises here, where a notebook run sees it.
        self.live = LiveFigure(self.view.spec)
        self.sentence, self.details = ipywidgets.HTML(), ipywidgets.HTML()
        self.write(self.view)
        for name, control in self.controls.items():
            control.observe(lambda change, name=name: self.moved(name), "value")
        shown = [*self.preset_menu(presets or {}), *self.shown_controls()]
        columns = {"grid_template_columns": "repeat(auto-fill, minmax(290px, 1fr))"}
        grid = ipywidgets.GridBox(shown, layout=columns)
        super().__init__([grid, self.sentence, self.figure, self.details, Fitter()])
        self.add_class("simlib-panel")

    @property
    def figure(self) -> Any:
        return self.live.widget

    @property
    def values(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def set(self, **values: Any) -> None:
        """Move several controls, and redraw once."""
        with self.held():
            for name, value in values.items():
                self.controls[name].value = value
                self.adjust(name)
        self.refresh()

    def adjust(self, moved: str) -> None:
        """For panels in which one control changes the range of another."""

    def shown_controls(self) -> list[Any]:
        return list(self.controls.values())

    def preset_menu(self, presets: Mapping[str, Mapping[str, Any]]) -> list[Any]:
        if not presets:
            return []
        self.presets = menu = choice("preset", presets)
        menu.observe(lambda change: self.set(**self.defaults | dict(presets[menu.value])), "value")
        return [menu]

    @contextmanager
    def held(self) -> Iterator[None]:
        """Controls that the program moves in here cause no redraw."""
        was_holding, self.holding = self.holding, True
        try:
            yield
        finally:
            self.holding = was_holding

    def moved(self, name: str) -> None:
        if not self.holding:
            self.set(**{name: self.controls[name].value})

    def refresh(self) -> None:
        try:
            self.show(self.draw(**self.values))
        except InputError as error:
            self.write(View(self.view.spec, f"{error} (The figure is still the last one.)"))

    def show(self, view: View) -> None:
        self.view = view
        self.live.show(view.spec)
        self.write(view)

    def write(self, view: View) -> None:
        self.sentence.value = f"{STYLE}<p class='simlib-sentence'>{escape(view.sentence)}</p>"
        table = html_table((), view.rows) if view.rows else ""
        config = f"<pre># config.toml\n{escape(view.config)}</pre>" if view.config else ""
        self.details.value = table + config

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        return super()._repr_mimebundle_(**keywords) | {"text/plain": self.view.sentence}
