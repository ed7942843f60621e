"""The package as a user gets it: from a wheel and from a git URL, outside the checkout."""

import json
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.jupyter import NOTEBOOKS, lab
from tests.logs import recorded
from tests.support import ROOT

pytestmark = pytest.mark.install
UV = (sys.executable, "-m", "uv", "--quiet")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_command_works(source, tmp_path):
    def run(*words):
        return subprocess.run(
            words, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    run(*UV, "venv", "--python", sys.executable, "env")
    if source == "wheel":
        run(*UV, "build", "--wheel", "--out-dir", ".", ROOT)
    run(
        *UV,
        "pip",
        "install",
        "--python",
        "env",
        *(tmp_path.glob("*.whl") if source == "wheel" else [f"git+{ROOT.as_uri()}"]),
    )
    simlib, (log, config) = tmp_path / "env/bin/simlib", recorded("stock-default-model-remote")
    (tmp_path / "s.json").write_text(run(simlib, "import", log, "--config", config))
    expected = json.loads(
        run(simlib, "explain", log, "--config", config, "--json", "--html", "why.html")
    )
    assert len(json.loads(run(simlib, "run", "s.json", "--json"))["compactions"]) == len(
        expected["compactions"]
    )
    assert json.loads(run(simlib, "scan", log.parent, "--json"))["requests"] == expected["requests"]
    assert json.loads(run(simlib, "limits", "--json"))["auto_compact_limit"] == 244_800
    assert (
        len(run(simlib, "sweep", "s.json", "--vary", "route=local,remote", "--json").splitlines())
        == 2
    )
    assert "Too little data" in run(simlib, "advise", log.parent)

    (edited := tmp_path / "simlib-notebooks" / NOTEBOOKS[1].name).parent.mkdir()
    edited.write_text("mine")
    with lab(tmp_path, [simlib], []) as address:
        listing = json.load(build_opener(ProxyHandler({})).open(address("api/contents")))
    assert sorted(entry["name"] for entry in listing["content"]) == [
        path.name for path in NOTEBOOKS
    ]
    assert edited.read_text() == "mine"
