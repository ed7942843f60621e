"""A session laid out in flat memory, by its own annotations."""

from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from simlib.engine.script import Script
from simlib.engine.state import Session
from simlib.engine.tracer import Tracer

Memory = NDArray[np.void]

BUFFER = np.dtype([("address", np.int64), ("length", np.int64)])
"""A list: where its elements are, and how many."""
ITEMS_PER_RESPONSE = 8  # At most: notices, a hook's prompt, queued input, a summary, a re-read.
ITEMS_PER_STEP = 16


@cache
def fields_of(shape: type) -> dict[str, Any]:
    hints = get_type_hints(shape, localns={"Tracer": Tracer})
    return {name: hint for name, hint in hints.items() if name != "tracer"}


def is_record(shape: Any) -> bool:
    return is_dataclass(shape) or hasattr(shape, "_fields")


@cache
def dtype_of(shape: Any) -> np.dtype[Any]:
    if get_origin(shape) is list:
        return BUFFER
    if is_record(shape):
        return np.dtype([(name, dtype_of(h)) for name, h in fields_of(shape).items()], align=True)
    return np.dtype(shape if shape in (bool, float) else np.int64)


def pack_table(rows: list[Any]) -> Memory:
    return np.array(rows, dtype_of(rows[0].__class__) if rows else BUFFER)


def pack(session: Session, tables: dict[int, Memory]) -> Memory:
    """`tables` maps the id of each list to its packed rows. It must outlive the result."""

    def plain(value: Any, shape: Any) -> Any:
        if get_origin(shape) is list:
            if id(value) not in tables:
                tables[id(value)] = pack_table(value)
            return tables[id(value)].ctypes.data, len(value)
        if is_record(shape):
            return tuple(plain(getattr(value, n), h) for n, h in fields_of(shape).items())
        return 0 if callable(value) else value  # A policy is compiled in, not stored.

    return np.array([plain(session, Session)], dtype_of(Session))


def history_capacity(script: Script) -> int:
    """More items than history can ever hold, so that appending needs no check."""
    sizes = (r.repeat * (r.end_item - r.first_item + ITEMS_PER_RESPONSE) for r in script.replies)
    return sum(sizes) + ITEMS_PER_STEP * (len(script.cues) + 1)


def word_of(path: tuple[str, ...]) -> int:
    """The place of a field of the session, counted in 64-bit words."""
    dtype, offset = dtype_of(Session), 0
    for name in path:
        assert dtype.fields is not None
        dtype, inner = dtype.fields[name][:2]
        offset += inner
    return offset // 8
