"""What the scenario's records are made of, with the range of each number."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_BYTES = 2**30
MAX_REQUESTS = 1_000_000
MAX_TOKENS = 10**12  # Keeps every sum of a million requests inside 64 bits.

Bytes = Annotated[int, Meta(ge=0, le=MAX_BYTES)]
Tokens = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]
Window = Annotated[int, Meta(ge=1, le=MAX_TOKENS)]
Limit = Annotated[int, Meta(ge=0, le=2**63 - 1)]  # People type absurd limits to mean "never".
Percent = Annotated[int, Meta(ge=0, le=100)]
Repeat = Annotated[int, Meta(ge=0, le=MAX_REQUESTS)]
Seconds = Annotated[float, Meta(ge=0, le=1e12)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]
Name = Annotated[str, Meta(min_length=1, max_length=1000)]


class Record(
    Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, repr_omit_defaults=True
):
    """An immutable part of a scenario, written without its defaults."""
