"""Real JupyterLab and the exported page, in headless Chromium."""

import json
import re

import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from playwright.sync_api import expect

import simlib
from simlib.widgets import sweeps
from simlib.widgets.panel import Panel
from tests.jupyter import (
    NOTEBOOKS,
    PATIENCE_MS,
    chromium,
    close_notebook,
    figure_data,
    lab,
    run_in_lab,
)
from tests.logs import recorded

pytestmark = pytest.mark.browser
expect.set_options(timeout=PATIENCE_MS / 5)


@pytest.fixture(scope="module")
def page():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with lab(tmp_path_factory.mktemp("lab")) as served:
        yield served


def first_panel(path):
    """The notebook's first panel, made here, to say what the browser should show."""
    shell = InteractiveShell()
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code" and isinstance(
            result := shell.run_cell(cell.source).result, Panel
        ):
            return result
    raise AssertionError("no panel")


def uploads(figure):
    """Whether plotly offers its button that sends a figure to its makers' cloud."""
    assert figure.locator(".modebar-btn").count() > 0
    return figure.locator(".modebar-btn[data-title^='Share']").count() > 0


def numbers_of(data):
    return json.dumps([[numeric(trace.get(key, [])) for key in "xyz"] for trace in data])


def numeric(values):
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if isinstance(values, list):
        return [numeric(value) for value in values]
    return round(float(values), 3) if isinstance(values, int | float) and values == values else None


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_slider_moves_the_figure_as_the_simulator_says(path, page, address, monkeypatch):
    monkeypatch.setattr(sweeps, "COARSE", sweeps.FINE)  # The browser must come to rest on this.
    twin, panel = first_panel(path), run_in_lab(page, address, path.name).first
    before = numbers_of(figure_data(panel))
    name = next(name for name, control in twin.controls.items() if hasattr(control, "max"))
    handle = panel.locator(".noUi-handle").first
    for _ in range(2):
        handle.press(
            "PageDown" if twin.controls[name].value > twin.controls[name].min else "PageUp"
        )
    value = round(float(handle.get_attribute("aria-valuenow")))
    twin.controls[name].value = value
    expect(panel.locator(".simlib-sentence")).to_have_text(twin.view.sentence)
    for _ in range(200):  # The figure's message may be handled after the sentence's.
        if (after := numbers_of(figure_data(panel))) == numbers_of(twin.view.spec["data"]):
            break
        page.wait_for_timeout(150)
    assert before != after == numbers_of(twin.view.spec["data"])
    if path == NOTEBOOKS[0]:
        trace = simlib.simulate(simlib.workload(seed=1, limit=value))
        shown = next(part for part in figure_data(panel) if part["name"] == "Codex's count")
        assert numeric(shown["y"]) == [request.active_tokens for request in trace.requests]
    assert page.refused == [] and not uploads(panel)
    close_notebook(page)


def click_on(panel, selector):
    box = panel.locator(selector).last.bounding_box()
    panel.page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    panel.page.wait_for_timeout(300)
    panel.page.mouse.click(x, y)


def test_clicking_a_compaction_selects_it_and_play_steps(page, address):
    panel = run_in_lab(page, address, NOTEBOOKS[0].name).first
    panel.locator(".js-plotly-plot").scroll_into_view_if_needed()
    click_on(panel, ".scatterlayer .point")
    expect(panel).to_contain_text("Window 3 opens")
    panel.locator(".widget-play button").first.click()
    expect(panel.locator(".simlib-sentence")).to_contain_text(re.compile(r"Request \d+ sent"))
    close_notebook(page)


def test_clicking_a_cell_of_the_map_opens_its_run(page, address):
    panel = run_in_lab(page, address, NOTEBOOKS[9].name).nth(1)
    panel.locator(".js-plotly-plot").scroll_into_view_if_needed()
    click_on(panel, ".nsewdrag")
    expect(panel).to_contain_text("The run at a limit of")
    close_notebook(page)


def test_the_exported_page_steps_with_no_network(page, tmp_path):
    trace = simlib.simulate(simlib.example("first-steps"))
    page.goto(
        simlib.export(trace, tmp_path / "run.html", title="</title><script>x</script>").as_uri()
    )
    assert page.inner_text("h1") == "</title><script>x</script>"
    page.fill("#stop", str(trace.compactions[0].request - 2))
    assert page.inner_text("#moves") == ""
    page.click("#next")
    assert f"{trace.compactions[0].active_tokens:,} ≥" in page.inner_text("#sentence")
    assert "Window 1 opens" in page.inner_text("#moves")
    shown = next(part for part in figure_data(page) if part["name"] == "Codex's count")
    assert shown["y"] == [r.active_tokens for r in trace.requests[: trace.compactions[0].request]]
    assert page.refused == [] and not uploads(page)


def test_explain_writes_one_page_without_the_conversation(page, command, tmp_path):
    log, config = recorded("report-compacts-with-room-on-the-meter")
    assert command("explain", log, "--config", config, "--html", tmp_path / "why.html")[0] == 0
    page.goto((tmp_path / "why.html").as_uri())
    assert "37,464 earlier reasoning" in page.inner_text("body")
    assert len(figure_data(page)[0]["x"]) > 50 and "user-0" not in page.content()
    assert page.refused == []
