"""Compiles the engine into one function that plays many sessions."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from types import CellType, FunctionType
from typing import Any

import numba
from numba import types
from numba.core import event
from numba.extending import overload, register_jitable

from simlib.engine.native import blocks, mirror
from simlib.engine.native.layout import dtype_of, word_of
from simlib.engine.native.mirror import INLINED, OPTIONS, SESSION_TYPES, session_at
from simlib.engine.native.sources import (
    fingerprint,
    is_event,
    is_ours,
    names_in,
    reachable,
    uses_text,
    watch,
)
from simlib.engine.policies import checked
from simlib.engine.state import Session
from simlib.engine.turns import play
from simlib.rules import Retain, Trigger, limit_reached, retain

Kernel = Callable[[Any, Any, Any, Any], None]
"""(a packed session, the words to vary, a row of their values for each run, a tally for each)."""

SIGNATURE = "void(int64[::1], int64[::1], int64[:, ::1], int64[:, ::1])"
PER_REQUEST = {
    *("sample", "send", "answer", "bill", "record_response", "gauge"),
    *("append", "count", "count_text", "count_generated", "numbered", "scaled", "cut", "resized"),
}
"""Inlined by force. Doing so to every function only makes the compile slower."""

stock: list[Kernel] = []  # Codex's own rules, once they are compiled or loaded.
custom: dict[str, Kernel | None] = {}
registered: set[FunctionType] = set()
lock = Lock()
engine_is_unchanged = watch(reachable(play, limit_reached, retain))
"""numba keeps what it has compiled for the life of the process, so an edit cannot reach it."""


def kernel_for(trigger: Trigger, keep: Retain, notify: Callable[[str], None]) -> Kernel | None:
    """The engine compiled with these policies, or None if numba cannot take them."""
    if not engine_is_unchanged():
        notify("a rule has changed since it was compiled; sweeps run interpreted until a restart")
        return None
    trigger, keep = getattr(trigger, "py_func", trigger), getattr(keep, "py_func", keep)
    is_stock = trigger is limit_reached and keep is retain
    if is_stock and stock:
        return stock[0]
    keep = keep if keep is retain else checked(keep)
    functions = reachable(play, trigger, keep)
    bridge = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    label = fingerprint(functions, type(trigger), dtype_of(Session), bridge)
    with lock, event.install_listener("numba:compile", Announcer(notify, is_stock)):
        register([function for function in functions if is_ours(function)])
        if is_stock:
            stock.append(compiled(jitted(trigger), jitted(keep), label, on_disk=True))
            return stock[0]
        if label not in custom:
            custom[label] = with_own_policies(trigger, keep, label)
    if custom[label] is None:
        notify("numba cannot compile this policy, so the sweep runs interpreted, and slowly")
    return custom[label]


def with_own_policies(trigger: Any, keep: Any, label: str) -> Kernel | None:
    functions = reachable(trigger, keep)
    if any(uses_text(function) for function in functions if not is_ours(function)):
        return None  # Compiled, `item.kind == "user"` would be False without a word.
    try:
        return compiled(jitted(trigger), jitted(keep), label, on_disk=False)
    except Exception:  # What numba raises at foreign code has no common base.
        return None


def register(functions: list[FunctionType]) -> None:
    for function in set(functions) - registered:
        registered.add(function)
        if is_event(function):
            overload(function, INLINED, strict=False)(lambda *arguments: skip)
        elif function not in blocks.REPLACED:
            options = INLINED if function.__name__ in PER_REQUEST else OPTIONS
            register_jitable(**options)(function)


def skip(*arguments: Any) -> None:
    pass


def jitted(function: Any) -> Any:
    """A compiled copy of a policy, in which the user's own helpers are compiled copies too."""
    if is_ours(function):
        return numba.njit(**INLINED if function is limit_reached else OPTIONS)(function)
    helpers = [helper for helper in reachable(function)[1:] if not is_ours(helper)]

    def swapped(value: Any) -> Any:
        return jitted(value) if any(value is helper for helper in helpers) else value

    scope = function.__globals__
    used = {name: swapped(scope[name]) for name in names_in(function) if name in scope}
    cells = tuple(CellType(swapped(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, scope | used, None, function.__defaults__, cells)
    return numba.njit(boundscheck=True)(copy)


def compiled(trigger: Any, keep: Any, label: str, on_disk: bool) -> Kernel:
    policies = {"trigger": types.Dispatcher(trigger), "retain": types.Dispatcher(keep)}
    SESSION_TYPES[label] = mirror.type_of(Session, label, **policies)
    tally_at = word_of(("tally",))

    # numba keys its disk cache on the closure, so `label` makes an edited rule a new entry.
    def play_all(template: Any, places: Any, values: Any, tallies: Any) -> None:
        words = template.copy()
        for run in range(len(values)):
            for word in range(len(words)):
                words[word] = template[word]
            for column in range(len(places)):
                words[places[column]] = values[run, column]
            play(session_at(label, words.ctypes.data))
            for word in range(tallies.shape[1]):
                tallies[run, word] = words[tally_at + word]

    kernel: Kernel = numba.njit(SIGNATURE, nogil=True, cache=on_disk, no_cfunc_wrapper=True)(
        play_all
    )
    return kernel


class Announcer(event.Listener):  # type: ignore[misc]
    """Speaks up once, and only when numba really compiles."""

    def __init__(self, notify: Callable[[str], None], kept: bool) -> None:
        self.tell = notify
        self.message = "compiling the engine" + (", this once" if kept else " with your policy")

    def on_start(self, compile_event: Any) -> None:
        if self.message:
            self.tell(f"{self.message} (about 15 seconds)")
            self.message = ""

    def on_end(self, compile_event: Any) -> None:
        pass
