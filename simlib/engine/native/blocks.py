"""Moves items between history and a list as blocks of memory.

numba copies a NamedTuple field by field and grows a list a quarter at a time, which takes a fifth
of the time of a sweep that retains much. This is the only code that reaches inside numba's lists.
"""

# numba's extension API has no annotations.
# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.cpython.listobj import ListInstance
from numba.extending import intrinsic, overload

from simlib.engine.history import extend_history
from simlib.engine.native.layout import dtype_of
from simlib.engine.native.mirror import LENGTH, OPTIONS, header
from simlib.model.item import Item
from simlib.rules.retention import select

ITEM_BYTES = dtype_of(Item).itemsize
REPLACED = (extend_history, select)


@intrinsic
def blank_list(typing: Any, like: Any, length: Any) -> Any:
    shape = types.List(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        made = ListInstance.allocate(context, builder, shape, arguments[1])
        made.size = arguments[1]
        return made.value

    return shape(like, types.int64), emit


@intrinsic
def address_of(typing: Any, items: Any) -> Any:
    """Of a list's first element. The caller must go on using the list, to keep it alive."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = ListInstance(context, builder, items, arguments[0]).data
        return builder.ptrtoint(data, context.get_value_type(types.int64))

    return types.int64(items), emit


@intrinsic
def move(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ends = [builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2]]
        cgutils.raw_memcpy(builder, *ends, arguments[2], ITEM_BYTES)

    return types.none(types.int64, types.int64, types.int64), emit


@overload(select, OPTIONS, strict=False)
def select_in_blocks(history: Any, wanted: Any, settings: Any) -> Callable[..., Any]:
    def from_view(history: Any, wanted: Any, settings: Any) -> Any:
        positions = np.empty(len(history) + 1, np.int64)
        count = 0
        for position in range(len(history)):
            positions[count] = position
            count += wanted(history[position], settings)
        chosen = blank_list(history, count)
        target, source = address_of(chosen), np.int64(history.ctypes.data)
        for index in range(count):
            move(target + index * ITEM_BYTES, source + positions[index] * history.strides[0], 1)
        return chosen

    return from_view if isinstance(history, types.Array) else select


@overload(extend_history, OPTIONS, strict=False)
def extend_in_one_block(s: Any, items: Any, start: Any, end: Any) -> Callable[..., int]:
    def extend(s: Any, items: Any, start: Any, end: Any) -> int:
        words = header(s.history)
        move(
            words[0] + words[LENGTH] * ITEM_BYTES,
            address_of(items) + start * ITEM_BYTES,
            end - start,
        )
        words[LENGTH] += end - start
        return len(items)

    return extend
