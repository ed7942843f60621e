"""A figure on the page that is sent only what has changed."""

from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from plotly.basedatatypes import Undefined
from plotly.graph_objects import FigureWidget

from simlib.figures.style import Spec


class Fitter(AnyWidget):
    """Invisible. It makes the figure of the panel that holds it as wide as that panel."""

    _esm = Path(__file__).with_name("fitter.js").read_text(encoding="utf-8")


class LiveFigure:
    def __init__(self, spec: Spec) -> None:
        self.widget = FigureWidget(spec)
        self.widget._config = {"responsive": True, "displaylogo": False}  # It has no public name.
        self.spec = spec

    def show(self, spec: Spec) -> None:
        old, new = self.spec["data"], spec["data"]
        if [trace["type"] for trace in old] != [trace["type"] for trace in new]:
            self.widget.data = []
            self.widget.add_traces(new)
            old = new
        changes = [differences(before, after) for before, after in zip(old, new, strict=True)]
        indexes = [index for index, change in enumerate(changes) if change]
        keys = {key for change in changes for key in change}
        # Before it is first drawn, a widget deletes what is left undefined; so a trace that has a
        # key is sent it, changed or not.
        sent = [new[index] | changes[index] for index in indexes]
        restyle = {key: [trace.get(key, Undefined) for trace in sent] for key in keys}
        self.widget.plotly_update(
            restyle, differences(self.spec["layout"], spec["layout"]), indexes
        )
        self.spec = spec


def differences(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    return {key: new.get(key) for key in old | new if not same(old.get(key), new.get(key))}


def same(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return np.array_equal(old, new, equal_nan=True)
    return type(old) is type(new) and bool(old == new)
