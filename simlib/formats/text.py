"""Real text as a size, counted by tiktoken."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simlib.model.errors import InputError
from simlib.model.steps import Facts, Size

if TYPE_CHECKING:
    from tiktoken import Encoding

ENCODING = "o200k_base"
CHUNK_CHARACTERS = 100_000  # A much longer run of one character makes tiktoken panic.


def measure(text: str, *, facts: Facts = (), encoding: Encoding | None = None) -> Size:
    """The size of `text`, for use wherever a scenario takes one. The text itself is not kept."""
    counter = encoding or token_table()
    tokens = sum(len(counter.encode_ordinary(chunk)) for chunk in chunks(text))
    return Size(len(text.encode(errors="replace")), tokens, tuple(facts))


def token_table() -> Encoding:
    import tiktoken

    try:
        return tiktoken.get_encoding(ENCODING)
    except (OSError, ValueError):
        raise InputError(
            f"tiktoken could not fetch its {ENCODING} table; go online once, or point "
            "TIKTOKEN_CACHE_DIR at a folder that holds it"
        ) from None


def chunks(text: str) -> list[str]:
    """Split where no token can span: before a space that stands alone between two letters."""
    pieces, start = [], 0
    while len(text) - start > CHUNK_CHARACTERS:
        end = start + CHUNK_CHARACTERS
        gaps = (i for i in range(end - 1, start + 1, -1) if is_word_gap(text, i))
        end = next(gaps, end)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def is_word_gap(text: str, index: int) -> bool:
    return text[index] == " " and text[index - 1].isalpha() and text[index + 1].isalpha()
