"""How a long text loses its middle.

Mirrors utils/string/src/truncate.rs and utils/output-truncation/src/lib.rs.
"""

from simlib.model.item import Item
from simlib.model.settings import Model, Settings
from simlib.model.vocabulary import UNSET
from simlib.rules.estimates import BYTES_PER_TOKEN, resized, tokens_in

MARKER_BYTES = len("… tokens truncated…".encode())


def digits(number: int) -> int:
    count = 1
    while number >= 10:
        number //= 10
        count += 1
    return count


def marker_bytes(size: int, tokens: int) -> int:
    """The size of "…K tokens truncated…", where K is what a cut to `tokens` removes."""
    return MARKER_BYTES + digits(tokens_in(size - tokens * BYTES_PER_TOKEN))


def cut(item: Item, tokens: int) -> Item:
    """Keep both ends of the text, `tokens` in all. The marker between them comes on top."""
    if tokens_in(item.bytes) <= tokens:
        return item
    marker = marker_bytes(item.bytes, tokens)
    shorter = resized(item, tokens * BYTES_PER_TOKEN + marker)
    return shorter._replace(marker_bytes=marker, seams=0)


def tool_output_limit(model: Model, settings: Settings) -> int:
    """The tokens to which an output is cut as it enters history: the policy, plus a fifth."""
    limit = model.truncation_limit
    if settings.tool_output_token_limit != UNSET:
        limit = settings.tool_output_token_limit
        if model.truncates_by_bytes:
            limit *= BYTES_PER_TOKEN
    with_slack = (limit * 6 + 4) // 5
    return tokens_in(with_slack) if model.truncates_by_bytes else with_slack
