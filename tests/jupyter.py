"""Running the notebooks: in a clean offline kernel, and in real JupyterLab in headless Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

from tests.support import ROOT, missing

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"
PATIENCE_MS = 300_000
OFFLINE = """
import socket

def _only_loopback(host, *rest, _look_up=socket.getaddrinfo, **more):
    if host not in (None, "localhost", "127.0.0.1"):
        raise OSError("offline")
    return _look_up(host, *rest, **more)

socket.getaddrinfo = _only_loopback
"""
SETTINGS = {
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},
}
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


def clean_environment(folder):
    """No Codex home, no settings of the developer's, and a kernel that cannot reach the network."""
    startup = folder / "ipython/profile_default/startup"
    startup.mkdir(parents=True, exist_ok=True)
    (startup / "offline.py").write_text(OFFLINE)
    for name, values in SETTINGS.items():
        file = folder / "settings" / f"{name.replace(':', '/')}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    places = {
        "CODEX_HOME": "codex",
        "IPYTHONDIR": "ipython",
        "JUPYTER_CONFIG_DIR": "jupyter",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    }
    return os.environ | {name: str(folder / place) for name, place in places.items()}


def execute(path, folder):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False, timeout=600)
    return client.execute(env=clean_environment(folder), cwd=str(folder))


@contextmanager
def chromium(width=1280, height=900):
    """A page whose requests to anything but this machine are refused, and listed in `refused`."""
    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if path is None:
        missing("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE_MS)
        page.refused = []
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1", "file:", "blob:", "data:")),
            lambda route: (page.refused.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()


@contextmanager
def lab(folder, command=(sys.executable, "-m", "simlib"), arguments=None):
    """Runs `simlib lab` in `folder`, and gives a function from a path to its address."""
    token = secrets.token_hex()
    options = [
        "--no-browser",
        "--ip=127.0.0.1",
        "--allow-root",
        f"--IdentityProvider.token={token}",
    ]
    own = ["--folder", str(folder / "notebooks")] if arguments is None else arguments
    exposed = ["--LabApp.expose_app_in_browser=True", "--LabApp.extension_manager=readonly"]
    with (folder / "lab.log").open("w") as log:
        server = subprocess.Popen(
            [*command, "lab", *own, *options, *exposed],
            env=clean_environment(folder),
            cwd=folder,
            stdout=log,
            stderr=log,
        )
    try:
        address = wait_for_address(server, folder)
        yield lambda path="": f"{address}{path}?token={token}&reset"
    finally:
        server.terminate()
        server.wait()


def wait_for_address(server, folder):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        if "is running at" in (folder / "lab.log").read_text():
            (announcement,) = (folder / "runtime").glob("jpserver-*.json")
            return json.loads(announcement.read_text())["url"]
        time.sleep(0.1)
    raise AssertionError((folder / "lab.log").read_text())


def run_in_lab(page, address, name, theme="JupyterLab Light"):
    """Open a notebook, run all of it, and wait until every panel is painted."""
    page.goto(address(f"lab/tree/{name}"))
    page.wait_for_function(
        f"{KERNEL}?.status === 'idle' && {KERNEL}.connectionStatus === 'connected'"
    )
    page.evaluate("theme => jupyterapp.commands.execute('apputils:change-theme', {theme})", theme)
    page.evaluate("jupyterapp.shell.collapseLeft()")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    errors = page.locator("[data-mime-type='application/vnd.jupyter.stderr']:has-text('Traceback')")
    assert errors.all_inner_texts() == []
    outputs = page.evaluate(
        "jupyterapp.shell.currentWidget.model.toJSON().cells.flatMap(c => c.outputs ?? [])"
    )
    count = sum(WIDGET in output.get("data", {}) for output in outputs)
    painted = "document.querySelectorAll('.simlib-panel .js-plotly-plot .cartesianlayer').length"
    page.wait_for_function(f"{painted} >= {count}")
    return page.locator(".simlib-panel")


def close_notebook(page):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.evaluate("jupyterapp.shell.currentWidget.model.dirty = false")


def figure_data(panel):
    """The numbers of each trace, as the browser holds them."""
    return panel.locator(".js-plotly-plot").first.evaluate(
        """plot => plot._fullData.map(trace => Object.fromEntries(
            [["name", trace.name], ...["x", "y", "z"].map(
                key => [key, Array.from(trace[key] ?? trace._input[key] ?? [])])]))"""
    )
