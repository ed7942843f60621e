"""`KEY=FROM:TO:COUNT` and `KEY=A,B`, as typed after --vary."""

import re
from typing import Any, NamedTuple

import numpy as np

from simlib.formats.validation import refusal

WORDS = {"true": True, "false": False, "none": None, "null": None}
NUMBER = re.compile(r"([-+]?\d[\d_]*(?:\.\d*)?(?:e[-+]?\d{1,2})?)([km]?)", re.IGNORECASE)
MULTIPLES = {"": 1, "k": 1_000, "m": 1_000_000}


class Span(NamedTuple):
    """Evenly spaced whole numbers, both ends included."""

    first: float
    last: float
    size: int

    def values(self) -> list[int]:
        points: list[int] = np.rint(np.linspace(*self)).astype(np.int64).tolist()
        return points


def parse_axis(text: str) -> tuple[str, Span | list[Any]]:
    key, _, values = (part.strip() for part in text.partition("="))
    place = f"--vary {text[:100]}"
    if not key or not all(value.strip() for value in values.split(",")):
        raise refusal("", place, "expected KEY=FROM:TO:COUNT or KEY=A,B")
    if re.search(r"(^|,)\d{1,3},0\d\d(\D|$)", values):
        raise refusal("", place, "a comma separates values; write 150000, 150_000 or 150k")
    ends = [parse_value(part) for part in values.split(":")]
    if len(ends) == 1 or type(ends[0]) not in (int, float):  # A model's name may hold a colon.
        return key, [parse_value(part) for part in values.split(",")]
    numeric = all(type(end) in (int, float) and abs(end) < 1e18 for end in ends)
    if len(ends) != 3 or not numeric or type(ends[2]) is not int or ends[2] < 1:
        raise refusal("", place, "a range is FROM:TO:COUNT, with a COUNT of at least 1")
    return key, Span(*ends)


def parse_value(text: str) -> Any:
    text = text.strip()
    if len(text) < 100 and (number := NUMBER.fullmatch(text)):
        value = float(number[1].replace("_", "")) * MULTIPLES[number[2].lower()]
        return int(value) if value.is_integer() else value
    return WORDS.get(text.lower(), text)
