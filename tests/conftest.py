import os

import pytest

from simlib.cli import main
from tests.support import TOKEN_TABLES

os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(TOKEN_TABLES))


@pytest.fixture(autouse=True, scope="session")
def no_real_codex_home(tmp_path_factory):
    """No test may read the developer's own config or logs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CODEX_HOME", str(tmp_path_factory.mktemp("codex-home")))
        yield


@pytest.fixture
def command(capfd):
    """Runs `simlib ...` in this process, and gives its exit status, output and error output."""

    def run(*words):
        try:
            main([str(word) for word in words])
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run
