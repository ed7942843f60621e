"""Records what the real Codex binary does with a scenario.

Codex runs in a network namespace that has only loopback, with a throw-away home and a dummy key,
against a scripted server. See docs/new-codex-release.md.
"""

import os
import shutil
from pathlib import Path

from .isolation import namespace_problem
from .pool import run_jobs

__all__ = ["find_binary", "record", "unavailable"]


def find_binary(codex=None):
    """The given executable, else $CODEX_BINARY, else that of the openai-codex-cli-bin package."""
    if not (chosen := codex or os.environ.get("CODEX_BINARY")):
        try:
            from codex_cli_bin import bundled_codex_path
        except ImportError:
            raise FileNotFoundError(
                "no Codex binary: install openai-codex-cli-bin or set CODEX_BINARY"
            ) from None
        chosen = bundled_codex_path()
    if not (path := shutil.which(chosen)):
        raise FileNotFoundError(f"no Codex binary at {chosen}")
    return Path(path).resolve()


def unavailable(codex=None):
    """Why nothing can be recorded on this machine, or None."""
    try:
        find_binary(codex)
    except FileNotFoundError as error:
        return str(error)
    return namespace_problem()


def record(scenarios, codex=None):
    """For each scenario dict, what an expected.json holds, or {"unrecordable": reason}."""
    return list(run_jobs(find_binary(codex), [("record", each, False) for each in scenarios]))
