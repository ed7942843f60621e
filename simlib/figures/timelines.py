"""The context over time, stacked by kind, with the bounds and the compactions marked."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from simlib.analysis.composition import composition, filled_forward, size_of
from simlib.analysis.histories import history_before
from simlib.figures.style import (
    GROUP_OF,
    GROUPS,
    INK,
    PINK,
    RED,
    Drawing,
    Part,
    Spec,
    axis,
    bars,
    figure,
    label,
    line,
    margin_label,
    name_axis,
    numbers,
    panel,
    points,
    translucent,
)
from simlib.model.records import Entry, Request
from simlib.model.trace import Trace

MAX_POINTS = 1_500


class Timeline:
    """The arrays behind the figure, worked out once so that stepping through them is quick."""

    def __init__(self, trace: Trace, length: int = 0, top: float | None = None) -> None:
        """`length` and `top` pin the axes."""
        self.trace, count = trace, len(trace.requests)
        by_kind = composition(trace)
        self.stack: dict[str, Any] = {
            g: sum(by_kind[kind] for kind in kinds) for g, (_, kinds) in GROUPS.items()
        }
        columns = dict(zip(Request._fields, zip(*trace.requests, strict=True), strict=bool(count)))
        self.active, self.cap, self.inputs, limit, baseline = (
            numbers(columns.get(name, ()))
            for name in ("active_tokens", "usable", "input_tokens", "limit", "baseline")
        )
        self.limit = limit + np.nan_to_num(filled_forward(baseline))
        self.refused = np.flatnonzero(~np.array(columns.get("accepted", ()), dtype=bool))
        self.length = max(length, count, 2)
        highest = np.nanmax(np.concatenate([self.cap * 1.06, self.active, self.inputs, [1]]))
        self.top = top or 1.02 * float(highest)

    @cached_property
    def shown(self) -> Any:
        """Every request; of a long session, a sample that keeps the teeth of the saw."""
        count = len(self.trace.requests)
        if count <= MAX_POINTS:
            return np.arange(count)
        teeth = [
            c.request + step for c in self.trace.compactions[:MAX_POINTS] for step in (-1, 0, 1)
        ]
        sample = np.linspace(0, count - 1, MAX_POINTS).astype(np.int64)
        return np.unique(np.clip(np.concatenate([sample, teeth]), 0, count - 1)).astype(np.int64)

    def spec(self, upto: int | None = None, selected: int | None = None) -> Spec:
        """The session as far as request `upto`, and the compaction at index `selected` in bars."""
        upto = len(self.trace.requests) if upto is None else upto
        data = [*self.areas(upto), *self.lines(upto), *self.marks(upto, selected)]
        return figure(
            [*data, *self.bars(upto, selected)],
            480,
            xaxis=axis("request", (1, self.length), anchor="y"),
            yaxis=axis("tokens", (0, self.top), domain=[0.36, 1]),
            xaxis2=axis("tokens", (0, self.top), anchor="y2"),
            yaxis2=name_axis(domain=[0, 0.2], anchor="x2"),
            annotations=self.labels(upto),
        )

    def areas(self, upto: int) -> list[Part]:
        shown = self.shown[self.shown < upto]
        return [
            line(group, shown + 1, self.stack[group][shown], colour, width=0, showlegend=True)
            | {"stackgroup": "context", "fillcolor": translucent(colour, 0.9)}
            for group, (colour, _) in GROUPS.items()
        ]

    def lines(self, upto: int) -> list[Part]:
        shown = self.shown[self.shown < upto]
        return [
            line("Codex's count", shown + 1, self.active[shown], width=1.5),
            line("limit", *self.corners(self.limit), RED, "dash", shape="hv"),
            line("cap", *self.corners(self.cap), INK, "dot", shape="hv"),
        ]

    def corners(self, level: Any) -> tuple[Any, Any]:
        """Only the points at which a bound changes, and its two ends."""
        if len(level) == 0:
            return [], []
        changes = np.flatnonzero(np.diff(np.nan_to_num(level), prepend=-1))[:MAX_POINTS]
        return [*(changes + 1), self.length], [*level[changes], level[-1]]

    def marks(self, upto: int, selected: int | None) -> list[Part]:
        past = [c for c in self.trace.compactions[:MAX_POINTS] if c.request <= upto]
        heights = [min(c.active_tokens or 0, self.top) for c in past]
        sizes = [17 if index == selected else 11 for index in range(len(past))]
        refused = self.refused[self.refused < upto][:MAX_POINTS]
        places = [max(1, compaction.request) for compaction in past]
        return [
            points("compaction", places, heights, PINK, "diamond", size=sizes, showlegend=True),
            points(
                "refused", refused + 1, np.minimum(self.inputs[refused], self.top), RED, "x", size=8
            )
            | {"showlegend": len(refused) > 0},
        ]

    def bars(self, upto: int, selected: int | None) -> list[Part]:
        rows = {"this request": self.sizes_at(upto - 1)} if upto > 0 else {}
        if selected is not None:
            before, after = around(self.trace, selected)
            outside = self.outside_at(self.trace.compactions[selected].request - 1, before)
            rows |= {"before": before + outside, "after": after + outside}
        return [
            bars(group, list(rows), [sizes[group] for sizes in rows.values()], colour, **panel(2))
            | {"showlegend": False}
            for group, (colour, _) in GROUPS.items()
        ]

    def sizes_at(self, index: int) -> Counter[str]:
        return Counter({group: int(sizes[index]) for group, sizes in self.stack.items()})

    def outside_at(self, index: int, history: Counter[str]) -> Counter[str]:
        """What requests carry beside history, so that these bars match the stack above."""
        setup = self.sizes_at(index)["setup"] - history["setup"] if index >= 0 else 0
        return Counter(setup=max(0, setup))

    def labels(self, upto: int) -> list[Part]:
        if len(self.limit) == 0 or np.isnan(self.cap[-1] + self.limit[-1]):
            return []
        limit, cap = float(self.limit[-1]), float(self.cap[-1])
        labels = [
            margin_label(
                f"limit {limit:,.0f}",
                min(limit, self.top),
                RED,
                yanchor="top" if limit <= cap else "bottom",
            ),
            margin_label(f"cap {cap:,.0f}", cap, yanchor="bottom" if limit <= cap else "top"),
        ]
        first = min([upto, *(c.request for c in self.trace.compactions[:1])]) * 2 // 3
        has_room = first > self.length / 12  # With less, the label would cover the axis.
        if has_room and not np.isnan(height := self.active[first - 1]):
            corner: Part = {"xanchor": "right", "yanchor": "bottom"}
            labels.append(label("Codex's count", first, float(height), **corner))
        return labels


def by_group(entries: Iterable[Entry]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for entry in entries:
        sizes[GROUP_OF[entry.kind]] += size_of(entry)
    return sizes


def around(trace: Trace, index: int) -> tuple[Counter[str], Counter[str]]:
    """Tokens by group, just before a compaction and just after it."""
    return by_group(history_before(trace, index)), by_group(trace.checkpoints[index].history or ())


@Drawing
def timeline(trace: Trace, upto: int | None = None, compaction: int | None = 0) -> Spec:
    """The context at each request up to `upto`, and one compaction before and after."""
    selected = (
        compaction if compaction is not None and compaction < len(trace.compactions) else None
    )
    return Timeline(trace).spec(upto, selected)
