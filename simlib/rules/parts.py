"""The parts in which Codex stores a message that the local route cut: text, marker, text, ...

Mirrors core/src/compact.rs and compact_remote_v2.rs.
"""

from simlib.model.item import Item
from simlib.rules.estimates import BYTES_PER_TOKEN, resized, tokens_in
from simlib.rules.truncation import marker_bytes

ELLIPSIS_BYTES = len("…".encode())
BITS = (24, 6)
"""For the size of a text and of a marker. An item holds only numbers, so all go into one."""


def text_parts(message: Item) -> list[int]:
    """Their sizes. The last is what the others leave over."""
    parts: list[int] = []
    seams, rest = message.seams, message.bytes
    while seams > 0:
        seams, size = divmod(seams, 1 << BITS[len(parts) % 2])
        parts.append(size)
        rest -= size
    parts.append(rest)
    return parts


def with_parts(message: Item, parts: list[int]) -> Item:
    """The same message, made of these parts."""
    seams = 0
    for position in range(len(parts) - 2, -1, -1):
        bits = BITS[position % 2]
        if seams << bits >> bits != seams:
            raise OverflowError  # Only compiled, where a number has 64 bits: room for two markers.
        seams = (seams << bits) + parts[position]
    return resized(message, sum(parts))._replace(seams=seams)


def cost_of_parts(message: Item) -> int:
    cost = 0
    for size in text_parts(message):
        cost += tokens_in(size)
    return cost


def cut_into_parts(message: Item, tokens: int) -> Item:
    """Like `cut`, but the marker is a part by itself, and older parts in the tail stay apart."""
    half = tokens * BYTES_PER_TOKEN // 2
    marker = marker_bytes(message.bytes, tokens)
    parts = [half, marker]
    lost = message.bytes - half
    for position, size in enumerate(text_parts(message)):
        if lost < size:
            is_marker = position % 2 == 1
            if is_marker and len(parts) == 2:
                parts.append(0)  # No text lies between the two markers.
            kept = size - max(0, lost)
            parts.append(end_of_marker(size, kept) if is_marker else kept)
        lost -= size
    return with_parts(message, parts)._replace(marker_bytes=marker)


def end_of_marker(size: int, wanted: int) -> int:
    """The bytes that a cut leaves of a marker's end: it never splits either "…"."""
    if wanted < ELLIPSIS_BYTES:
        return 0
    return size if wanted == size else min(wanted, size - ELLIPSIS_BYTES)


def fit_parts(message: Item, left: int) -> Item:
    """Keep parts from the front, cut the one that overflows and drop the rest."""
    parts = []
    for position, size in enumerate(text_parts(message)):
        if tokens_in(size) <= left:
            parts.append(size)
        elif left > 0:
            half = left * BYTES_PER_TOKEN // 2
            each_end = end_of_marker(size, half) if position % 2 == 1 else half
            parts.append(2 * each_end + marker_bytes(size, left))
        left -= tokens_in(size)
    return with_parts(message, parts)
