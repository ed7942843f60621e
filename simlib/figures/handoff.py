"""Each fact's standing in each window, and how the chance of loss compounds."""

from collections.abc import Mapping, Sequence

from simlib.analysis.facts import STANDINGS, Standing
from simlib.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    Drawing,
    Spec,
    as_text,
    axis,
    figure,
    label,
    line,
    margin_label,
    name_axis,
    regions,
)

COLOURS = dict(zip(STANDINGS, (SKY, GREEN, PINK, PINK, ORANGE, GREY), strict=True))


def caption(standing: Standing) -> str:
    text = (
        f"{standing.standing} {standing.generation}" if standing.generation else standing.standing
    )
    return f"<s>{text}</s>" if standing.superseded_by else text


@Drawing
def fact_grid(rows: Sequence[Standing]) -> Spec:
    """A number is a summary's generation. A fact is struck through once it is superseded."""
    facts = list(dict.fromkeys(row.fact for row in rows))
    windows = list(range(1 + max((row.window for row in rows), default=0)))
    found = {(row.fact, row.window): row for row in rows}
    cells = [[found[f, w].standing if (f, w) in found else "" for w in windows] for f in facts]
    heat, *_ = regions(windows, range(len(facts)), cells, COLOURS | {"": "rgba(0, 0, 0, 0)"})
    captions = [
        label(caption(row), row.window, facts.index(row.fact), "black", xanchor="center")
        for row in rows
    ]
    ticks = {"tickvals": list(range(len(facts))), "ticktext": [as_text(fact) for fact in facts]}
    return figure(
        [heat | {"xgap": 3, "ygap": 3, "opacity": 1, "hoverinfo": "skip", "hovertemplate": None}],
        70 + 34 * len(facts),
        xaxis=axis("window", dtick=1, showgrid=False),
        yaxis=name_axis(type="linear", **ticks),
        margin={"l": 70, "r": 30, "t": 6, "b": 46},
        annotations=captions,
    )


@Drawing
def compounding(chances: Mapping[str, Sequence[float]], length: int) -> Spec:
    """For each way of keeping a fact, the chance that the model has it in each window."""
    colours = dict(zip(chances, (RED, BLUE, GREEN, ORANGE, PINK), strict=False))
    names, floor = [], -1.0
    for name in sorted(chances, key=lambda name: chances[name][-1]):
        floor = max(100 * chances[name][-1], floor + 7)  # Lines that end together get a row each.
        names.append(margin_label(name, floor, colours[name]))
    dashes = ("solid", "solid", "dash", "dot", "dashdot")
    data = [
        line(
            name,
            range(len(values)),
            [100 * value for value in values],
            colours[name],
            dash,
            width=3,
        )
        for (name, values), dash in zip(chances.items(), dashes, strict=False)
    ]
    return figure(
        data,
        360,
        xaxis=axis("window", (0, length), dtick=1),
        yaxis=axis(
            "chance that the rule is still known (%)", (-3, 122), tickvals=[0, 25, 50, 75, 100]
        ),
        margin={"l": 70, "r": 190, "t": 6, "b": 46},
        annotations=names,
    )
