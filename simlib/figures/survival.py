"""What each route keeps of one history: item by item, and as flows of tokens."""

from collections import Counter

from simlib.analysis.survival import Journey
from simlib.figures.style import (
    COLOUR_OF,
    GROUP_OF,
    GROUPS,
    INK,
    Drawing,
    Part,
    Spec,
    axis,
    bars,
    figure,
    label,
    name_axis,
    panel,
    translucent,
)
from simlib.model.records import Entry
from simlib.rules.fates import FATES

ROW_PIXELS = 21
MAX_ROWS = 60


def column(number: int, count: int, gap: float) -> list[float]:
    return [
        number / count + gap * number / count,
        (number + 1) / count - gap * (1 - (number + 1) / count),
    ]


def heading(text: str, domain: list[float]) -> Part:
    return label(f"<b>{text}</b>", domain[0], 1, xref="paper", yref="paper", yanchor="bottom")


def item_name(position: int, entry: Entry) -> str:
    detail = f" ({entry.mail})" if entry.mail else " with images" if entry.images else ""
    return f"{position + 1}. {entry.kind}{detail}"


@Drawing
def item_by_item(journeys: dict[str, Journey], longest: int | None = None) -> Spec:
    """A row for each item of the conversation, oldest first. The solid part survives verbatim."""
    data: list[Part] = []
    layout: Part = {"annotations": [], "margin": {"l": 70, "r": 30, "t": 26, "b": 46}}
    most = longest or max(fate.estimate for journey in journeys.values() for _, fate in journey)
    for number, (route, journey) in enumerate(journeys.items()):
        pairs = [pair for pair in journey if GROUP_OF[pair[0].kind] != "setup"][-MAX_ROWS:]
        rows = [item_name(position, entry) for position, (entry, _) in enumerate(pairs)]
        fates, on = [fate for _, fate in pairs], panel(number + 1)
        colours = [COLOUR_OF[fate.kind] for fate in fates]
        lost = [max(0, fate.estimate - fate.kept_estimate) for fate in fates]
        words = [f"<b>{f.fate}</b>" if f.kept_estimate else f.fate for f in fates]
        data += [
            bars("kept", rows, [fate.kept_estimate for fate in fates], colours, **on),
            bars("lost", rows, lost, [translucent(colour, 0.3) for colour in colours], **on)
            | {
                "text": words,
                "textposition": "outside",
                "constraintext": "none",
                "cliponaxis": False,
            },
        ]
        domain, suffix = column(number, len(journeys), 0.04), on["xaxis"][1:]
        layout[f"xaxis{suffix}"] = axis(
            "estimated tokens", (0, 1.55 * most), domain=domain, anchor=on["yaxis"]
        )
        layout[f"yaxis{suffix}"] = name_axis(
            anchor=on["xaxis"], showticklabels=number == 0, dtick=1
        )
        layout["annotations"].append(heading(route, domain))
    return figure(data, 80 + ROW_PIXELS * len(rows), showlegend=False, **layout)


@Drawing
def flows(journeys: dict[str, Journey]) -> Spec:
    """Tokens, from the kind of item that held them to what became of them."""
    domains = [column(number, len(journeys), 0.06) for number in range(len(journeys))]
    return figure(
        [
            sankey(journey) | {"domain": {"x": domain}}
            for journey, domain in zip(journeys.values(), domains, strict=True)
        ],
        380,
        margin={"l": 10, "r": 30, "t": 26, "b": 16},
        annotations=[
            heading(route, domain) for route, domain in zip(journeys, domains, strict=True)
        ],
    )


def sankey(journey: Journey) -> Part:
    tokens: Counter[tuple[str, str]] = Counter()
    for _, fate in journey:
        group = GROUP_OF[fate.kind]
        tokens[group, "kept"] += min(fate.kept_estimate, fate.estimate)
        tokens[group, "cut off" if fate.fate == "cut" else fate.fate] += max(
            0, fate.estimate - fate.kept_estimate
        )
    links = +tokens
    used = {name for pair in links for name in pair}
    nodes = [name for name in (*GROUPS, *FATES, "cut off") if name in used]
    return {
        "type": "sankey",
        "valueformat": ",d",
        "valuesuffix": " tokens",
        "textfont": {"color": INK, "size": 12, "shadow": "none", "weight": "bold"},
        "node": {
            "label": nodes,
            "color": [GROUPS[name][0] if name in GROUPS else INK for name in nodes],
            "pad": 14,
            "thickness": 12,
            "line": {"width": 0},
        },
        "link": {
            "source": [nodes.index(group) for group, _ in links],
            "target": [nodes.index(fate) for _, fate in links],
            "value": list(links.values()),
            "color": [translucent(GROUPS[group][0], 0.25) for group, _ in links],
        },
    }
