"""Which route a compaction takes, and what it writes.

Mirrors core/src/session/turn.rs, core/src/compact.rs and prompts/templates/compact/.
"""

from simlib.model.vocabulary import Route

COMPACT_PROMPT_BYTES = 426
SUMMARY_PREFIX_BYTES = 400  # With the newline that follows it.
MAX_STREAM_RETRIES = 100


def choose_route(token_budget: bool, remote_compaction: bool) -> Route:
    """Token-budget mode wins; otherwise the provider decides. Remote never falls back to local."""
    if token_budget:
        return Route.TOKEN_BUDGET
    return Route.REMOTE if remote_compaction else Route.LOCAL
