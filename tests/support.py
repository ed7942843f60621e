"""What several test modules share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TOKEN_TABLES = ROOT / ".cache" / "tiktoken"  # Filled by .ci/run.


def missing(reason):
    """Skip a test that lacks a tool, except in CI, where every tool must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
