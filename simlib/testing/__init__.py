"""Property tests for budget logic: Codex's, a policy of yours in the simulator, or your agent's.

See docs/invariants.md and docs/testing-your-agent.md.
"""

from simlib.testing.checking import Violation, check, violations
from simlib.testing.compactor import CompactorFailure, check_compactor
from simlib.testing.invariants import CODEX_CHOICES, INVARIANTS
from simlib.testing.messages import conversations
from simlib.testing.myths import MYTHS
from simlib.testing.policies import compact_at, keep_recent_tail, mask_old_output
from simlib.testing.search import Counterexample, counterexample
from simlib.testing.strategies import configs, histories, models, scenarios
from simlib.testing.views import Finding

__all__ = [
    "CODEX_CHOICES",
    "INVARIANTS",
    "MYTHS",
    "CompactorFailure",
    "Counterexample",
    "Finding",
    "Violation",
    "check",
    "check_compactor",
    "compact_at",
    "configs",
    "conversations",
    "counterexample",
    "histories",
    "keep_recent_tail",
    "mask_old_output",
    "models",
    "scenarios",
    "violations",
]
