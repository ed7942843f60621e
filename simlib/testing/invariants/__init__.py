"""The catalogue of what always holds in Codex.

Each invariant reads only a trace and its scenario. None calls the rule that it checks.
"""

from simlib.testing.invariants import counting, overflow, retention, triggers, windows
from simlib.testing.views import Invariant

INVARIANTS: dict[str, Invariant] = {
    invariant.__name__: invariant
    for group in (triggers, counting, retention, overflow, windows)
    for invariant in group.INVARIANTS
}

CODEX_CHOICES = (
    "compacts_when_due",
    "compacts_only_when_due",
    "retains_only_messages",
    "retention_budget",
    "retention_newest_first",
    "retention_cuts_to_fit",
    "overflow_spares_retention",
)
"""What Codex's `trigger` and `retain` happen to choose. Any sound policy keeps all the others."""
