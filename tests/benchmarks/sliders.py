"""From a key press to the repaint, in JupyterLab: `python -m tests.benchmarks.sliders`.

Each panel is set against a bare slider whose callback does nothing but hand plotly the same
figure's data, worked out beforehand, in one `batch_update`.
"""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nbformat

from tests.jupyter import KERNEL, chromium, close_notebook, lab, run_in_lab

PRESSES = 24
PANELS = {
    "timeline, 1,000 requests": "simlib.explore(simlib.workload(requests=1_000, limit=150_000))",
    "heat map, while dragging": "widgets.cost_map()",
    "cost curve, while dragging": "widgets.cost_curve()",
    "trigger map": "widgets.trigger_map()",
    "item by item": "widgets.item_by_item()",
    "switch map": "widgets.switch_map()",
    "own sessions": "widgets.own_sessions()",
}
SETUP = """
import ipywidgets, plotly.graph_objects as go, simlib
from simlib import widgets
from simlib.widgets import live, sweeps

sweeps.REST_SECONDS = 600  # As if the drag never ended.
panel = {}
moved = next(control for control in panel.controls.values() if hasattr(control, "max"))
specs = []
for _ in range({} + 1):
    moved.value += moved.step * (1 if len(specs) % 2 else -1) * (1 + len(specs) % 3)
    specs.append(panel.view.spec)
panel
"""
BARE = """
figure, slider = go.FigureWidget(specs[0]), ipywidgets.IntSlider(50)

def update(change, turns=iter(specs[1:])):
    with figure.batch_update():
        for trace, new in zip(figure.data, next(turns)["data"]):
            for key in new.keys() & set("xyz"):
                trace[key] = new[key]

slider.observe(update, "value")
ipywidgets.VBox([slider, figure, live.Fitter()]).add_class("simlib-panel")
"""
PRESS = """(panel, key) => new Promise(done => {
    const start = performance.now();
    setTimeout(() => done(null), 3000);  // The figure did not change.
    panel.querySelector(".js-plotly-plot").once("plotly_update", () =>
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))));
    panel.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", {key}));
})"""


def repaint_ms(page, panels):
    """The panels take turns, so that both meet the same load."""
    times = [[] for _ in panels]
    for press in range(PRESSES):
        for panel, taken in zip(panels, times, strict=True):
            taken.append(
                panel.evaluate(PRESS, "ArrowLeft" if press < PRESSES / 2 else "ArrowRight")
            )
            page.wait_for_function(f"{KERNEL}.status === 'idle'")
            page.wait_for_timeout(250)
    return [median(each for each in taken if each) for taken in times]


if __name__ == "__main__":
    with (
        TemporaryDirectory() as scratch,
        lab(Path(scratch)) as address,
        chromium(height=2400) as page,
    ):
        for number, (name, source) in enumerate(PANELS.items()):
            cells = [
                nbformat.v4.new_code_cell(text) for text in (SETUP.format(source, PRESSES), BARE)
            ]
            notebook = nbformat.v4.new_notebook(
                cells=cells, metadata={"kernelspec": {"name": "python3", "display_name": "Python"}}
            )
            nbformat.write(notebook, Path(scratch, "notebooks", f"{number}.ipynb"))
            ours, bare = repaint_ms(page, run_in_lab(page, address, f"{number}.ipynb").all())
            print(
                f"{name}: {ours:.0f} ms, {ours / bare:.2f}× a bare update's {bare:.0f} ms",
                flush=True,
            )
            close_notebook(page)
