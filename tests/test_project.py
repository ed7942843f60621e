"""The project's own shape: imports run one way, and the manual's examples run."""

import ast
import re
import shlex
import shutil
import subprocess
import sys

import pytest

import simlib
from simlib.cli import COMMANDS
from tests.logs import recorded
from tests.support import ROOT

LAYERS = ("model", "rules", "engine", "formats", "analysis", "testing", "figures", "widgets", "cli")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, path
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    allowed = tuple(f"simlib.{name}." for name in LAYERS[: LAYERS.index(layer) + 1])
    for path in (ROOT / "simlib" / layer).rglob("*.py"):
        for name in imports_of(path):
            assert not name.startswith("simlib") or name.startswith(allowed), (path, name)
            assert not name.startswith("numba") or path.parent.name == "native", path


def test_import_and_limits_load_only_what_they_use():
    program = "import simlib.cli, sys; simlib.cli.main(['limits']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"numpy", "numba", "plotly", "rich", "hypothesis", "tiktoken", "ipywidgets"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A scratch folder with the project's data, and a Codex home with one session."""
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "home/sessions").mkdir(parents=True)
    shutil.copy(recorded("report-compacts-with-room-on-the-meter")[0], tmp_path / "home/sessions")
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@each_page
def test_the_examples_run(page, checkout, command):
    scope = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(block, scope)
    for block in blocks(page, "json"):
        (path := ROOT.cwd() / "example.json").write_text(block)
        assert simlib.simulate(simlib.load(path)).requests
    for line in (line for block in blocks(page, "sh") for line in block.splitlines()):
        words = shlex.split(line.partition(" > ")[0], comments=True)
        if words[:1] == ["simlib"] and words[1] != "lab":
            status, out, error = command(*words[1:])
            assert status == 0 and out, (line, error)


@each_page
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_manual_names_every_command_and_public_name():
    commands, api = (
        (ROOT / "docs" / name).read_text() for name in ("commands.md", "python-api.md")
    )
    assert [name for name in COMMANDS if f"simlib {name}" not in commands] == []
    assert [
        name for name in simlib.HOMES if f"`{name}" not in api or not getattr(simlib, name)
    ] == []


def test_nothing_is_written_under_the_codex_home_or_over_another_file(
    command, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "home"))
    (scenario := tmp_path / "s.json").write_text('{"steps": [{"user": 1}]}')
    assert command("lab", "--folder", tmp_path / "home/notebooks")[0] == 2
    assert command("run", scenario, "--html", tmp_path / "home/page.html")[0] == 2
    assert command("run", scenario, "--html", scenario)[0] == 2
    assert list(tmp_path.iterdir()) == [scenario] and simlib.load(scenario).steps
