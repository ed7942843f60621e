"""Checks plain data against a record type, and words any mistake as one line."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec

from simlib.model.errors import InputError

T = TypeVar("T")

PLAIN_WORDS = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "`null`": "null",
}


def validated(data: Any, shape: type[T], source: str, within: str = "") -> T:
    """`data` as a `shape`. `source` names the file and `within` the place of `data` in it."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `")
        place = place.removeprefix("key` in `").removeprefix("$").removesuffix("`")
        cause = plain_cause(cause, shapes_at(shape, place))
        raise refusal(source, (within + place).lstrip("."), cause) from None
    except UnicodeError:
        raise refusal(source, within, "a text holds half of a surrogate pair") from None


def refusal(source: str, place: str, cause: str) -> InputError:
    return InputError(": ".join(part for part in (source, place, cause) if part))


def plain_cause(cause: str, shapes: list[Any]) -> str:
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        keys = [key for shape in shapes for key in getattr(shape, "__struct_fields__", ())]
        return unknown_key(unknown[1], keys)
    if cause.startswith("Invalid enum value"):
        choices = [str(c) for shape in shapes for c in get_args(shape) if isinstance(c, str)]
        return f"expected one of {', '.join(choices)}"
    cause = cause.replace("got `float`", "got a fraction")
    cause = cause.replace("Object missing required field", "missing the key")
    cause = re.sub(r"`(\w+) \| ", r"`\1` or `", cause.replace(" | null`", "`"))
    cause = re.sub(r"`\w+`", lambda name: PLAIN_WORDS.get(name[0], name[0]), cause)
    cause = re.sub(r"(?<== )\d{5,}$", lambda number: f"{int(number[0]):,}", cause)
    return cause[:1].lower() + cause[1:]


def unknown_key(key: str, keys: Iterable[str]) -> str:
    keys = list(keys)
    guess = nearest(key, keys)
    hint = f"did you mean `{guess}`?" if guess else f"expected one of {', '.join(keys)}"
    return f"unknown key `{key[:80]}`; {hint}"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches  # Kept off the start-up of commands.

    return next(iter(get_close_matches(word[:200].lower(), list(choices), 1, cutoff)), None)


def shapes_at(shape: Any, place: str) -> list[Any]:
    """The types that may stand at a place such as `.steps[3].user`."""
    shapes = members(shape)
    for key in re.findall(r"\.(\w+)", place):
        hints = [get_type_hints(s) for s in shapes if hasattr(s, "__struct_fields__")]
        shapes = [member for hint in hints if key in hint for member in members(hint[key])]
    return shapes


def members(shape: Any) -> list[Any]:
    """A type and all that it is made of: the members of a union, the elements of a list."""
    inner = get_args(shape) if get_origin(shape) else ()
    return [shape, *(member for argument in inner for member in members(argument))]
