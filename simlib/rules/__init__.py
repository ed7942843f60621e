"""Codex's decisions, each a small pure function. Each module names the source that it mirrors.

Exported here is what a `trigger` or `retain` policy of your own is likely to build on.
"""

from simlib.rules.estimates import resized, tokens_in
from simlib.rules.fitting import newest_within
from simlib.rules.retention import Retain, retain
from simlib.rules.triggers import Trigger, limit_reached
from simlib.rules.truncation import cut

__all__ = [
    "Retain",
    "Trigger",
    "cut",
    "limit_reached",
    "newest_within",
    "resized",
    "retain",
    "tokens_in",
]
