"""How long encrypted reasoning is. The server decides that, so this is assumed."""

from simlib.rules.estimates import BYTES_PER_TOKEN, REASONING_ENVELOPE_BYTES

# Codex's estimate against the server's count, fitted on 1,170 items of public logs (r = 0.994).
ESTIMATE_PER_TOKEN = 1.144
ESTIMATE_PER_ITEM = 9


def reasoning_bytes(tokens: int) -> int:
    """The likely length of the ciphertext that holds `tokens` of reasoning."""
    estimate = round(ESTIMATE_PER_TOKEN * tokens + ESTIMATE_PER_ITEM)
    return (estimate * BYTES_PER_TOKEN + REASONING_ENVELOPE_BYTES) * 4 // 3
