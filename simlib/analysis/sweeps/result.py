"""The result of a sweep: a labelled array for each total, or a flat record for each run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from math import isnan, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlib.engine.native.layout import Memory
from simlib.formats.validation import unknown_key
from simlib.model.display import SHOWN_ROWS, html_table
from simlib.model.records import Totals

FLAGS = ("looping", "complete")
MEASURES = (*Totals._fields, *FLAGS)
RECORDS_AT_ONCE = 10_000


@dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    """`result["cost"]` is an array with a dimension for each of `axes`, in their order.

    Iterating gives flat records, so `pandas.DataFrame(result)` works. In an array, a cost that is
    not known is NaN. A run with `complete` false lost part of its script: its totals are too low.
    """

    axes: Mapping[str, Sequence[Any]]
    tallies: Memory
    simulated_requests: int  # Equivalent settings ran, and count, only once.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.tallies.shape

    @property
    def records(self) -> list[dict[str, Any]]:
        return list(self)

    def __getitem__(self, measure: str) -> NDArray[Any]:
        if measure not in MEASURES:
            raise KeyError(unknown_key(str(measure), MEASURES))
        return measured(self.tallies, measure)

    def __len__(self) -> int:
        return prod(self.shape)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        names, flat = (*self.axes, *MEASURES), self.tallies.reshape(-1)
        settings = product(*self.axes.values())
        for start in range(0, len(flat), RECORDS_AT_ONCE):
            part = flat[start : start + RECORDS_AT_ONCE]
            columns = {measure: measured(part, measure).tolist() for measure in MEASURES}
            columns["cost"] = [None if isnan(cost) else cost for cost in columns["cost"]]
            for totals, setting in zip(zip(*columns.values(), strict=True), settings, strict=False):
                yield dict(zip(names, setting + totals, strict=True))

    def __repr__(self) -> str:
        sizes = " × ".join(f"{len(values):,} {name}" for name, values in self.axes.items())
        return f"<Sweep: {sizes or 'one run'}>"

    def _repr_html_(self) -> str:
        rows = [list(record.values()) for record in islice(self, SHOWN_ROWS)]
        if len(self) > SHOWN_ROWS:
            rows.append([f"… {len(self) - SHOWN_ROWS:,} more"])
        return html_table((*self.axes, *MEASURES), rows)


def measured(tallies: Memory, measure: str) -> NDArray[Any]:
    if measure == "verbatim_share":
        written = tallies["user_bytes"]
        return np.where(written > 0, tallies["verbatim_user_bytes"] / np.maximum(written, 1), 1.0)
    if measure == "looping":
        return np.asarray(tallies["loops"] > 0)
    if measure == "complete":
        return np.asarray((tallies["failed_turns"] == 0) & (tallies["unplayed_responses"] == 0))
    return tallies[measure]
