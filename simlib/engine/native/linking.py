"""Links the code of a compaction in once, at the top.

numba optimises every function anew with all that it calls. Six functions stand between the top and
`compact`, and sparing them that work takes about a quarter off the first compile.
"""

# numba's extension API has no annotations.
# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic, overload

from simlib.engine.compaction import compact
from simlib.engine.native.mirror import INLINED, OPTIONS, SESSION_TYPES

compiled_compact = numba.njit(forceinline=False, **OPTIONS)(compact)  # Else it follows its caller.


@intrinsic
def call_compact(typing: Any, s: Any, phase: Any, reason: Any, model: Any) -> Any:
    """A call by name only."""
    compiled_compact.compile((s, phase, reason, model))
    target = compiled_compact.overloads[s, phase, reason, model]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.call_internal(builder, target.fndesc, signature, arguments)

    return target.signature, emit


@overload(compact, INLINED, strict=False)
def compact_by_name(s: Any, phase: Any, reason: Any, model: Any) -> Callable[..., Any]:
    return lambda s, phase, reason, model: call_compact(s, phase, reason, model)


@intrinsic(prefer_literal=True)
def link_compact(typing: Any, label: Any) -> Any:
    """Give the calling function the code that those names stand for."""
    session = SESSION_TYPES[label.literal_value]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        found = compiled_compact.overloads.items()
        context.add_linking_libs([each.library for shapes, each in found if shapes[0] == session])

    return types.none(label), emit
