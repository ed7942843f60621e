"""Many runs of one scenario that differ only in some whole numbers. They keep totals, no trace."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlib.engine.lowering import ScriptWriter
from simlib.engine.native import layout
from simlib.engine.native.layout import Memory
from simlib.engine.simulate import new_session
from simlib.engine.state import Session, Tally
from simlib.engine.turns import play
from simlib.model.collector import collector_paused
from simlib.model.item import Item
from simlib.model.scenario import Scenario, Server
from simlib.model.steps import Step
from simlib.rules import Retain, Trigger, limit_reached, retain

COLUMNS = {
    "config.model_auto_compact_token_limit": "settings",
    "config.model_context_window": "settings",
    "config.model_post_turn_compact_threshold_percent": "settings",
    "config.tool_output_token_limit": "settings",
    "server.overhead_tokens": "assumptions",
    "server.image_tokens": "assumptions",
    "context.tool_bytes": "assumptions",
    "assume.tool_output_percent": "assumptions",
    "assume.reread_tokens": "assumptions",
}
"""The settings that can vary within a batch, and where a session holds each."""
TALLY = layout.dtype_of(Tally)


class Lowered:
    """A script, ready for either way of running."""

    def __init__(self, steps: tuple[Step, ...], server: Server, names: tuple[str, ...]) -> None:
        self.writer = ScriptWriter(steps, server, names)
        self.script = self.writer.script
        self.capacity = layout.history_capacity(self.script)

    @cached_property
    def tables(self) -> dict[int, Memory]:
        return {id(rows): layout.pack_table(rows) for rows in self.script}


def lowered(scenario: Scenario) -> Lowered:
    server, names = scenario.server, tuple(scenario.model_names)
    return remembered(scenario.steps, server.bytes_per_token, server.call_id_bytes, names)


@lru_cache(maxsize=16)  # A slider runs the same few scripts again and again.
def remembered(
    steps: tuple[Step, ...], bytes_per_token: float, call_id_bytes: int, names: tuple[str, ...]
) -> Lowered:
    return Lowered(steps, Server(bytes_per_token, call_id_bytes=call_id_bytes), names)


@dataclass(frozen=True)
class Batch:
    """Calling it with a row of values for each run gives a tally for each. It can be pickled."""

    scenario: Scenario
    paths: tuple[str, ...]  # Of `COLUMNS`.
    trigger: Trigger
    retain: Retain
    compiled: bool

    def __call__(self, values: NDArray[np.int64], kernel: Any = None) -> Memory:
        if self.compiled:
            kernel = kernel or load_kernel(self.trigger, self.retain, lambda notice: None)
        if kernel is not None:
            with suppress(OverflowError):  # A message in more parts than a compiled item can hold.
                return self.run_compiled(kernel, values)
        return np.array([astuple(self.interpret(row)) for row in values.tolist()], TALLY)

    @cached_property
    def lowered(self) -> Lowered:
        return lowered(self.scenario)

    @property
    def places(self) -> list[tuple[str, str]]:
        return [(COLUMNS[path], path.rpartition(".")[2]) for path in self.paths]

    def session(self) -> Session:
        return new_session(self.scenario, self.lowered.script, self.trigger, self.retain)

    def interpret(self, row: list[int]) -> Tally:
        s = self.session()
        for (holder, name), value in zip(self.places, row, strict=True):
            setattr(s, holder, getattr(s, holder)._replace(**{name: value}))
        play(s)
        return s.tally

    def run_compiled(self, kernel: Any, values: NDArray[np.int64]) -> Memory:
        s, tables = self.session(), dict(self.lowered.tables)
        for growing in (s.history, s.queued):  # Memory that is never touched costs nothing.
            tables[id(growing)] = np.empty(self.lowered.capacity, layout.dtype_of(Item))
        words = layout.pack(s, tables).view(np.int64)
        places = np.array([layout.word_of(place) for place in self.places], np.int64)
        tallies = np.empty(len(values), TALLY)
        kernel(
            words,
            places,
            np.ascontiguousarray(values),
            tallies.view(np.int64).reshape(len(values), -1),
        )
        return tallies


def kernel_is_loaded(trigger: Trigger, keep: Retain) -> bool:
    """Whether Codex's own rules are compiled already; then even a small sweep may use them."""
    accelerator = sys.modules.get("simlib.engine.native.kernel")
    return bool(accelerator and trigger is limit_reached and keep is retain and accelerator.stock)


@collector_paused()
def load_kernel(trigger: Trigger, retain: Retain, notify: Callable[[str], None]) -> Any:
    from simlib.engine.native.kernel import kernel_for  # numba takes half a second to import.

    return kernel_for(trigger, retain, notify)
